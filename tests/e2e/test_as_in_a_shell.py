"""A command sees what it would see in the user's shell, and changes nothing there."""
import json
import os
import shutil
import subprocess

import pytest

from conftest import llvm, verdicts_in_order


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_files_that_only_the_tools_know_of(bisect):
    bisect.file("src/seven.c", "int seven(void) { return 7; }\n")
    bisect.file("main.c", '#include <seven.h>\nint main(void) { return seven() != 7; }\n')
    bisect.file("../include/seven.h", "int seven(void);\n")
    bisect.file("flags.rsp", "-I../include main.c -Llib -lseven -fuse-ld=lld\n")
    subprocess.run("mkdir lib && cc -c src/seven.c && ar rc lib/libseven.a seven.o", shell=True, cwd=bisect.cwd,
                   check=True)
    report = bisect("check", *llvm(19), "--", "clang @flags.rsp && ./a.out")
    assert verdicts_in_order(report) == ["good"]
    assert set(report["recipes"][0]["definition"]["inputs"]) == {"flags.rsp", "main.c", "lib/libseven.a"}


@pytest.mark.parametrize("back_end", ["", "copy"])
def test_what_lies_round_the_folder_and_what_is_too_large_to_copy(bisect, toolchains, back_end):
    bisect.env["BISECT_SANDBOX"] = back_end
    bisect.file("../beside/next", "c/last\n")
    bisect.file("c/last", "found\n")
    os.truncate(bisect.file("core", ""), 1 << 40)
    releases = toolchains('env -i grep -q found "$(cat ../beside/next)" && test $(wc -c <core) = 1099511627776')
    assert verdicts_in_order(bisect("check", *releases, "--", "kc")) == ["good"]


@pytest.mark.parametrize("command, carried", [("kc app", {"app/main.k", "app/.kcrc"}),
                                              ("tar cf all.tar app; kc app", {"app/main.k", "app/.kcrc"}),
                                              ("find . -type f | xargs cat; cp -r * $TMPDIR; kc .", set()),
                                              ("cat app/.env app/notes.txt; kc .", {"app/notes.txt"})])
def test_a_report_carries_only_what_the_test_needs(bisect, toolchains, command, carried):
    for name in ("main.k", ".kcrc", ".env", "notes.txt", "deploy.sh", ".git/config"):
        bisect.file(f"app/{name}", f"echo text of app/{name}\n")
    report = bisect("check", *toolchains('[ "$1" != app ] || { . app/.kcrc; cat app/main.k; }'), "--", command)
    inputs = report["recipes"][0]["definition"]["inputs"]
    assert {name for name in inputs if "text" in inputs[name]} == carried
    assert json.dumps(report).count("text") == len(carried) * 2


def test_a_file_that_is_edited_during_the_search_makes_it_start_again(bisect, repo):
    """The good end's build edits it, as the user might just then. With the edit, the bad end passes."""
    bisect.file("mode", "strict\n")
    for body in ("cat mode", "grep -q lax mode"):
        repo.commit({"kc": f"#!/bin/sh\n{body}\n"})
    build = f"grep -q lax kc || echo lax >{bisect.cwd}/mode; mkdir $BISECT_PREFIX/bin; cp kc $BISECT_PREFIX/bin"
    assert bisect("run", *repo.ends(), "--build-command", build, "--", "kc")["outcome"] == "not-reproduced"


@pytest.mark.parametrize("command", ["clang -c a.c -o{0}/k", "clang -E a.c > {0}/k || exit 1", "cd {0} && clang -c a.c",
                                     "clang -E a.c; sed -i s/int/long/ {0}/a.c"])
def test_the_folders_own_path_can_be_written_to(bisect, command):
    for name in ("a.c", "k"):
        bisect.file(name, "int a;\n")
    before = snapshot(bisect.cwd)
    assert verdicts_in_order(bisect("check", *llvm(14), "--", command.format(bisect.cwd))) == ["good"]
    assert snapshot(bisect.cwd) == before


def test_a_link_and_its_target_are_one_file(bisect):
    bisect.file("once.h", "#pragma once\nint a = 1;\n")
    (bisect.cwd / "alias.h").symlink_to("once.h")
    bisect.file("a.c", '#include "once.h"\n#include "alias.h"\n')
    assert verdicts_in_order(bisect("check", *llvm(14), "--", "clang", "-c", "a.c")) == ["good"]


@pytest.mark.parametrize("body", ["! grep -q wrong parts/*",
                                  "test -e parts/new || echo right >parts/new; grep -q right parts/new"])
def test_a_new_file_voids_a_verdict(bisect, toolchains, body):
    for name, text, verdict in (("old", "right", "good"), ("new", "wrong", "bad")):
        bisect.file(f"parts/{name}", text)
        assert verdicts_in_order(bisect("check", *toolchains(body), "--", "kc")) == [verdict]


def test_a_path_of_ones_own_does_not_bring_the_systems_tool_back(bisect, toolchains):
    report = bisect("check", *toolchains("true", tool="llc"), "--", "llc; PATH=/usr/bin sh -c 'clang --version'")
    assert verdicts_in_order(report) == ["untestable"]


def test_nor_in_place_of_a_tool_that_the_toolchain_has(bisect):
    bisect.file("test.sh", "#!/bin/sh\nPATH=/usr/bin:$PATH\nclang --version | grep -q 'version 15'\n")
    assert verdicts_in_order(bisect("check", *llvm(15), "--", "./test.sh")) == ["good"]


def test_an_output_in_a_response_file_is_thrown_away(bisect):
    bisect.file("a.c", "int a;\n")
    bisect.file("flags.rsp", f"-c {bisect.cwd}/a.c\r\n-o {bisect.cwd}/a.o\r\n")
    before = snapshot(bisect.cwd)
    assert verdicts_in_order(bisect("check", *llvm(14), "--", "clang @flags.rsp && test -s a.o")) == ["good"]
    assert snapshot(bisect.cwd) == before


def test_a_verdict_lasts_as_long_as_what_was_read(bisect, toolchains):
    command = ("check", *toolchains("! grep -qs strict .settings"), "--", "kc")
    for content, verdict in ((None, "good"), ("strict", "bad"), ("lax", "good"), ("strict", "bad"), (None, "good")):
        if content or (bisect.cwd / ".settings").exists():
            bisect.file(".settings", content)
        assert verdicts_in_order(bisect(*command)) == [verdict]
    assert bisect(*command)["cost"]["tests"] == 0


def test_a_run_is_resumed_without_the_files_that_it_read(bisect, toolchains):
    bisect.file("hidden/part", "7\n")
    releases = toolchains("grep -q 7 hidden/part", "grep -q 7 hidden/part && echo LLVM ERROR: seven >&2; exit 1")
    report = bisect("run", *releases, "--good", "../r0", "--bad", "../r1", "--", "kc")
    assert report["recipes"][0]["definition"]["inputs"]["hidden/part"]["text"] == "7\n"
    shutil.rmtree(bisect.cwd / "hidden")
    again = bisect("resume")
    assert again["failure"] == report["failure"] and again["findings"][0]["verified"]


@pytest.mark.parametrize("arguments", [["--", "clang a.c && ./a.out"], ["--", "clang a.c; ./a.out"],
                                       ["--validate", "./a.out", "--", "clang", "a.c"]])
def test_the_program_that_runs_is_the_one_just_made(bisect, arguments):
    bisect.file("a.c", "int main(void) { return __clang_major__ == 15; }\n")
    subprocess.run(["clang-15", "a.c"], cwd=bisect.cwd, check=True)
    assert verdicts_in_order(bisect("check", *llvm(14, 15), "--bad", 15, *arguments)) == ["good", "bad"]


@pytest.mark.parametrize("command", ["ld.lld", "clang | ld.lld", "clang; ld.lld-9 || true", "./link.sh",
                                     "clang -fuse-ld=lld"])
def test_the_systems_tool_never_stands_in(bisect, toolchains, command):
    for name in ("ld.lld", "ld.lld-9"):
        bisect.file(f"../system/{name}", f"#!/bin/sh\ntouch {bisect.cwd}/ran\n")
    bisect.env["PATH"] = f"{bisect.cwd.parent}/system:{bisect.env['PATH']}"
    bisect.keep(bisect.cwd)
    bisect.file("link.sh", "#!/bin/sh\nlinker=ld\n$linker.lld\n")
    report = bisect("check", *toolchains('[ $# = 0 ] || "ld.${1#*=}"', tool="clang"), "--", command)
    assert verdicts_in_order(report) == ["untestable"] and "has no ld.lld" in report["probes"][0]["detail"]
    assert not (bisect.cwd / "ran").exists()


@pytest.mark.parametrize("options, source", [("-cc1 -triple dxil-pc-shadermodel6.3-library -fsyntax-only", "a.hlsl"),
                                             ("-### -fopenmp -fopenmp-targets=x86_64-linux-gnu", "a.c")])
def test_a_release_need_not_have_the_helpers_of_other_years(bisect, options, source):
    bisect.file(source, "void f() {}\n")
    assert verdicts_in_order(bisect("check", *llvm(19), "--", "clang", *options.split(), source)) == ["good"]


@pytest.mark.parametrize("on_path", [True, False])
def test_a_driver_without_its_linker_is_untestable(bisect, on_path):
    alone = bisect.cwd.parent / "alone/bin"
    alone.mkdir(parents=True)
    shutil.copy("/usr/lib/llvm-19/bin/clang", alone)
    bisect.file("a.hip", "int x;\n")
    if on_path:
        bisect.env["PATH"] += ":/usr/lib/llvm-19/bin"
    report = bisect("check", "--toolchain", alone.parent, "--", *([] if on_path else ["env", "PATH=" + str(alone)]),
                    "clang", "-c", "--offload-arch=gfx900", "-nogpulib", "-nogpuinc", "a.hip")
    assert verdicts_in_order(report) == ["untestable"] and "has no lld" in report["probes"][0]["detail"]


def test_a_linker_that_the_machine_lacks_is_no_verdict(bisect):
    bisect.file("a.c", "int main(void) {}\n")
    report = bisect("check", *llvm(19), "--", "clang", "--target=avr", "-mmcu=atmega328", "-B.", "a.c")
    assert report["outcome"] == "error" and "avr-ld is not installed" in report["message"]


def test_a_program_of_one_release_is_not_the_systems_in_another(bisect, toolchains):
    report = bisect("check", *toolchains({"other": "true"}, {"true": "exit 0"}), "--", "true")
    assert verdicts_in_order(report) == ["untestable", "good"]


def test_a_program_is_found_wherever_the_build_leaves_it(bisect, repo):
    repo.commit({"cc.sh": "#!/bin/sh\nexit 0\n"})
    report = bisect("check", "--repo", repo.path, "--bad", "main", "--build-command",
                    "mkdir -p out/x && cp cc.sh out/x/false", "--", "false")
    assert verdicts_in_order(report) == ["good"]


@pytest.mark.parametrize("output", ["-o /dev/stdout", "-o/dev/stdout", "-o -"])
def test_the_validator_reads_standard_output_by_any_name(bisect, output):
    bisect.file("a.c", "int marker;\n")
    report = bisect("check", *llvm(14), "--validate", "grep -q marker", "--", f"clang -S a.c {output}")
    assert verdicts_in_order(report) == ["good"]


@pytest.mark.parametrize("command", ["clang -c a.c mian.c", "clang -c a.c && clang a.o mian.c", "clang @mian.rsp",
                                     "clang a.c mian.c; ./a.out", "llc < mian.ll", "opt main.l",
                                     "clang -x c -c mian.inc"])
def test_a_mistyped_input_is_refused(bisect, command):
    for name in ("a.c", "main.c", "main.rsp", "main.ll", "main.inc"):
        bisect.file(name, "")
    assert "Did you mean 'main." in bisect.refuses("check", *llvm(14), "--", command)


def test_a_mistyped_script_is_refused(bisect):
    assert "'./typo.sh' is neither" in bisect.refuses("check", *llvm(14), "--", "./typo.sh")


def test_a_file_that_an_earlier_step_makes_is_not_missing(bisect):
    bisect.file("a.c", "int main(void) { return 0; }\n")
    report = bisect("check", *llvm(14), "--", "clang -S -emit-llvm a.c && llc a.ll && clang -c a.s"
                    " && llvm-ar rc new.a a.o")
    assert verdicts_in_order(report) == ["good"]


def test_a_secret_from_a_settings_file_is_masked(bisect, toolchains):
    bisect.file(".env", "LICENSE_TOKEN=madeup7Hq2LmX9\n")
    bisect.file("Makefile", "include .env\nall:\n\t@kc $(LICENSE_TOKEN)\n")
    report = bisect("check", *toolchains('echo "LLVM ERROR: no seat for $1" >&2; exit 1'), "--", "make")
    assert "no seat for ***" in report["failure"]["summary"] and "madeup" not in json.dumps(report)


def test_a_file_on_standard_input_is_the_commands(bisect, toolchains):
    with bisect.file("t.ll", "boom\n").open() as bisect.stdin:
        report = bisect("check", *toolchains("! grep -q boom"), "--", "kc", "-o", "-")
    assert (verdicts_in_order(report), report["recipes"][0]["reproduce"]) == (["bad"], "kc -o - < t.ll")
    bisect.stdin = subprocess.DEVNULL
    bisect.file("t.ll", None)
    assert verdicts_in_order(bisect("resume", 1)) == ["bad"]


@pytest.mark.parametrize("command, offset, verdict, notes", [
    ("kc own.ll -", 0, "bad", 0), ("kc -O2; exit", 0, "bad", 0), ("kc -O2", 2, "good", 0),
    ("kc own.ll -o -", 0, "good", 1), ("kc < own.ll", 0, "good", 1)])
def test_standard_input_may_be_a_file_for_another_reason(bisect, toolchains, command, offset, verdict, notes):
    bisect.file("own.ll", "fine\n")
    with bisect.file("list", "1\nboom\n").open("rb", buffering=0) as bisect.stdin:
        bisect.stdin.seek(offset)
        report = bisect("check", *toolchains("! grep -q boom"), "--", command)
        assert bisect.stdin.tell() == offset
    assert verdicts_in_order(report) == [verdict]
    assert sum("standard input" in note for note in report["notes"]) == notes
