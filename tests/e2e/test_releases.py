"""Real bugs, on Debian's LLVM releases."""
import json
import shlex
import shutil
from pathlib import Path

import pytest

from conftest import found, llvm, verdicts

CASES = Path(__file__).parents[1] / "fixtures/cases"
MAJORS = (13, 14, 15, 16, 19, 22)
RELEASES = [word for major in MAJORS for word in ("--toolchain", f"/usr/lib/llvm-{major}")]
I24 = (CASES / "nvptx-i24-return/input.ll").read_text()


def majors(report):
    return [(kind, revision.split(".")[0]) for kind, revision in found(report)]


@pytest.mark.parametrize("folder", sorted(CASES.glob("*/")), ids=lambda folder: folder.name)
def test_every_verdict_of_a_case(bisect, folder):
    case = json.loads((folder / "case.json").read_text())
    if case.get("validate", [""])[0] == "ptxas" and not shutil.which("ptxas"):
        pytest.skip("needs the CUDA toolkit")
    shutil.copy(folder / "input.ll", bisect.cwd)
    expected = {version.split(".")[0]: verdict for version, verdict in case["verdicts"].items()}
    options = ["--validate", shlex.join(case["validate"])] if "validate" in case else []
    if "hang" in folder.name:
        options += ["--timeout", 2]
    for bad in [("--bad", major) for major, verdict in expected.items() if verdict == "bad"] or [()]:
        report = bisect("check", *RELEASES, *bad, *options, "--", *case["command"])
        assert {version.split(".")[0]: verdict for version, verdict in verdicts(report).items()} == expected


def test_finds_installed_releases_and_both_ends_of_a_bug(bisect):
    shutil.copy(CASES / "amdgpu-set-inactive/input.ll", bisect.cwd)
    report = bisect("run", "--releases", "--bad", "15", "--find", "both", "--",
                    "llc-15", "-mtriple=amdgcn", "-mcpu=gfx1030", "input.ll")
    assert majors(report) == [("cause", "15"), ("fix", "19")]
    assert [path.name for path in bisect.cwd.iterdir()] == ["input.ll"]


@pytest.mark.parametrize("lines", [
    "; RUN: llc -mtriple=nvptx64 < %s | FileCheck %s\n; CHECK: widen_rgb\n",
    "; RUN: not --crash llc -mtriple=nvptx64 < %s 2>&1 | FileCheck %s\n; CHECK: Cannot select\n",
    "\ufeff; RUN: llc\u00a0-mtriple=nvptx64 %s \\\r\n; RUN:   -o %t.ptx\r\n; RUN: grep -q widen_rgb %t.ptx\r\n",
])
def test_run_lines(bisect, lines):
    report = bisect("run", *RELEASES, "--bad", "13", "--good", "19", bisect.file("my test.ll", lines + I24))
    assert majors(report) == [("fix", "15")]
    assert "Cannot select" in report["failure"]["summary"]


def test_a_pasted_command_with_its_authors_paths(bisect):
    bisect.file("crash.ll", "".join(f"> {line}\r" for line in f"Try:\n```llvm\n{I24}```".split("\n")))
    line = "0.\tProgram arguments: /home/them/build/bin/llc -mtriple=nvptx64 /home/them/crash.ll -o /home/them/o.s"
    assert majors(bisect("run", *RELEASES, "--bad", "14", "--good", "16", "--", line)) == [("fix", "15")]


@pytest.mark.parametrize("arguments", [["--", "! llc -mtriple=nvptx64 < a.ll 2>&1 | grep -q ERROR"],
                                       ["--validate", "grep -q widen_rgb", "--", "llc -mtriple=nvptx64 a.ll -o -"]])
def test_checks_on_standard_output(bisect, arguments):
    bisect.file("a.ll", I24)
    assert majors(bisect("run", *RELEASES, "--bad", "14", "--good", "16", *arguments)) == [("fix", "15")]


def test_the_shipped_recipe_passes_on_every_release(bisect):
    assert list(verdicts(bisect("check", *RELEASES, "nvptx-select-hang")).values()) == ["good"] * len(MAJORS)
    assert bisect.raw("recipe", "list") == 0 and "nvptx-select-hang" in bisect.stdout


def test_a_release_that_is_not_installed(bisect):
    assert "These are: 13." in bisect.refuses("check", *RELEASES, "--bad", "9", "nvptx-select-hang")


def test_options_for_a_build_are_refused(bisect):
    assert "--profile would do nothing" in bisect.refuses("check", *RELEASES, "--profile", "release", "--", "llc")


@pytest.mark.parametrize("command", ["flang", "flang-new-19", "env flang"])
def test_flang_is_found_under_both_of_its_names(bisect, command):
    for release, name, program in (("old", "flang-new", "true"), ("new", "flang", "false")):
        bisect.file(f"../{release}/bin/{name}", Path(shutil.which(program)).read_bytes()).chmod(0o755)
    bisect.file("../old/bin/flang", "#!/bin/sh\nexit 3\n")
    report = bisect("check", "--toolchain", "../old", "--toolchain", "../new", "--", *command.split())
    assert list(verdicts(report).values()) == ["good", "bad"]


@pytest.mark.parametrize("command", [["c++", "-fsyntax-only", "a.cpp"], ["make", "CXX=c++", "a.o"]])
def test_a_link_to_gcc_is_searched_in_gccs_releases(bisect, command):
    bisect.file("a.cpp", 'static_assert(__GNUC__ < 12, "too new");\n')
    assert majors(bisect("run", "--releases", "--good", 11, "--bad", 12, "--", *command)) == [("cause", "12")]


def test_homebrews_lld_belongs_to_the_llvm_of_its_version(bisect):
    for keg, version in (("llvm@90/90.1.0_2", "90.1.0"), ("llvm/91.1.0", "91.1.0")):
        config = bisect.file(f"../brew/Cellar/{keg}/bin/llvm-config", f"#!/bin/sh\necho {version}\n")
        bisect.file(f"../brew/opt/{keg.split('/')[0]}", config.parents[1])
    for keg, status in (("lld@90/90.1.0", 0), ("lld/91.0.0", 0), ("lld/91.1.0_1", 1)):
        bisect.file(f"../brew/Cellar/{keg}/bin/ld.lld", f"#!/bin/sh\nexit {status}\n")
    bisect.env["HOMEBREW_PREFIX"] = str(bisect.cwd.parent / "brew")
    report = bisect("run", "--releases", "--good", 90, "--bad", 91, "--", "ld.lld")
    assert found(report) == [("cause", "91.1.0")]


def test_apples_numbers_are_not_llvms(bisect, toolchains):
    line = "Apple clang version 16.0.0 (clang-1600.0.26.6)"
    apple = toolchains(f"echo '{line}'", tool="clang")
    assert list(verdicts(bisect("check", *apple, "--", "clang"))) == [str(bisect.cwd.parent / "r0")]
    assert "numbers of its own" in bisect.refuses("check", *RELEASES, "--bad", line, "--", "clang")


@pytest.mark.parametrize("command", ["clang-tk -c a.c", "clangtk -c a.c; test -f a.o"])
def test_a_reporters_own_name_for_the_compiler(bisect, command):
    bisect.file("a.c", "#if __clang_major__ == 19\n#pragma clang __debug crash\n#endif\n")
    report = bisect("run", *RELEASES, "--good", 16, "--bad", 19, "--", command)
    assert majors(report) == [("cause", "19")] and report["recipes"][0]["reproduce"].count("tk") == 0


def test_a_crash_that_ends_as_the_verifier_learns_to_refuse_the_input(bisect):
    bisect.file("a.ll", "define void @f() {\n  %a = alloca i32\n  store volatile i32 1, ptr %a\n  ret void\n}\n")
    report = bisect("run", *RELEASES, "--good", 22, "--bad", 19, "--", "llc -O0 -mtriple=amdgcn -mcpu=gfx942 a.ll")
    assert majors(report) == [("fix", "22")] and report["findings"][0]["good_side_rejects_input"]


def test_a_failure_as_old_as_every_release_leads_on_to_its_fix(bisect):
    bisect.file("example.ll", I24)
    line = "/opt/compiler-explorer/clang-trunk/bin/llc -o /app/output.s -mtriple=nvptx64 <source>"
    assert majors(bisect("run", *RELEASES, "--bad", 14, "--", line)) == [("fix", "15")]
    bisect.file("other.ll", I24)
    assert "in place of <source>" in bisect.refuses("run", *RELEASES, "--bad", 14, "--", line)


@pytest.mark.parametrize("ends", [(), ("--bad", 12), ("--good", 18)])
def test_releases_need_no_end_that_is_installed(bisect, ends):
    bisect.file("a.ll", I24)
    report = bisect("run", *RELEASES, *ends, "--", "llc -mtriple=nvptx64 a.ll")
    assert majors(report) == [("fix", "15")]
    assert report["notes"] == [f"{end} is not installed, so the search does without that end." for end in ends[1:]]


def test_without_ends_a_crash_outranks_a_later_error_and_both_changes_are_found(bisect, toolchains):
    crashes = "kill -SEGV $$"
    report = bisect("run", *toolchains("true", crashes, crashes, "true", "echo no >&2; exit 1"), "--", "kc")
    assert [(kind, Path(revision).name) for kind, revision in found(report)] == [("cause", "r1"), ("fix", "r3")]


def test_without_ends_two_crashes_are_the_users_to_choose_from(bisect, toolchains):
    report = bisect("run", *toolchains("kill -SEGV $$", "true", "echo 'LLVM ERROR: no' >&2; exit 1"), "--", "kc")
    assert report["findings"] == [] and "more than one way" in report["message"] and "SIGSEGV" in report["message"]


def test_without_ends_a_crash_on_invalid_code_stays_the_failure(bisect):
    bisect.file("a.c", "#if __clang_major__ == 16\n#pragma clang __debug crash\n#endif\nint a = b;\n")
    assert majors(bisect("run", *llvm(15, 16, 19), "--", "clang -c a.c")) == [("cause", "16"), ("fix", "19")]


def test_without_ends_new_syntax_is_not_taken_for_the_bug(bisect):
    bisect.file("a.c", "typeof_unqual(1) a;\n")
    report = bisect("run", *llvm(15, 19), "--", "clang -std=c2x -c a.c")
    assert report["outcome"] == "not-reproduced" and "If that is the bug, add --bad 15.0.6." in report["message"]


def test_a_release_without_the_tool_is_no_candidate(bisect):
    report = bisect("run", *llvm(14, 16, 19), "--bad", 19, "--validate", "grep -q 'LLD 14' version", "--",
                    "ld.lld --version > version")
    assert majors(report) == [("cause", "19")] and list(verdicts(report)) == ["19.1.7", "14.0.6"]


def test_a_compile_that_crashed_is_good_where_only_the_link_fails(bisect):
    bisect.file("a.c", "#if __clang_major__ < 19\n#pragma clang __debug crash\n#endif\n")
    assert majors(bisect("run", *llvm(15, 16, 19), "--", "clang a.c")) == [("fix", "19")]


def test_a_good_end_without_the_tool_is_left_out(bisect):
    bisect.file("a.c", "#if __clang_major__ < 16\n#pragma clang __debug crash\n#endif\n")
    report = bisect("run", *llvm(13, 15, 16), "--good", 13, "--bad", 15, "--", "clang -c a.c")
    assert majors(report) == [("fix", "16")] and "13.0.1 lacks a tool" in report["notes"][0]


def test_a_link_that_fails_earlier_in_a_build_is_not_good(bisect):
    bisect.file("gen.c", "#if __clang_major__ > 16\nint main(void) { return 0; }\n#endif\n")
    bisect.file("z.c", "#if __clang_major__ > 15\n#pragma clang __debug crash\n#endif\n")
    bisect.file("Makefile", "all: gen z.o\n")
    report = bisect("run", *llvm(16, 19), "--bad", 19, "--", "make CC=clang")
    assert report["findings"] == []


def test_a_later_error_that_may_be_right_is_pointed_out(bisect, toolchains):
    report = bisect("run", *toolchains("kill -SEGV $$", "echo no room >&2; exit 1"), "--", "kc")
    assert report["outcome"] == "not-reproduced" and "ends in an error (no room), add --good" in report["message"]


def test_a_good_release_that_is_not_installed(bisect):
    bisect.file("a.ll", I24)
    report = bisect("run", *RELEASES, "--bad", 14, "--good", 18, "--", "llc -mtriple=nvptx64 a.ll")
    assert majors(report) == [("fix", "15")] and report["notes"] == ["18 is not installed, so the good end is 19.1.7."]


@pytest.mark.parametrize("since_16, answer", [
    ("#define WHAT better", [("fix", "16")]),
    ("#define WHAT better\n#if __clang_major__ > 16\nenum { better };\n#endif", []),
    ("#error earlier\n#define WHAT poor", []),
], ids=["reworded", "accepted-later", "hidden"])
def test_the_fix_of_a_wrong_diagnostic_is_another_for_its_line(bisect, since_16, answer):
    bisect.file("a.c", f"#if __clang_major__ < 16\n#define WHAT poor\n#else\n{since_16}\n#endif\nint a = WHAT;\n")
    report = bisect("run", *llvm(15, 16, 19), "--bad", 15, "--match", "identifier 'poor'", "--",
                    "clang -Wfatal-errors -c a.c")
    assert [(one["kind"], one["revision"][:2]) for one in report["findings"] if one["verified"]] == answer
