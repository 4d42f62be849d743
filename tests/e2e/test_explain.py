"""Below the commit, on Debian's LLVM releases."""
import shutil
import subprocess

from test_releases import CASES, RELEASES

MISCOMPILE = ("--validate", "lli out.ll", "--", "opt", "-passes=sroa,slp-vectorizer,dce", "-S", "input.ll",
              "-o", "out.ll")
PADDING = "".join(f"define i32 @pad{n}(i32 %x) {{\n  %y = add i32 %x, {n}\n  ret i32 %y\n}}\n" for n in range(3))
NARROW_MUL = ("define <1 x i8> @f(<1 x i8> %a, <1 x i8> %b) {\n  %c = mul <1 x i8> %a, %b\n  ret <1 x i8> %c\n}\n")


def test_the_pass_of_a_miscompile(bisect):
    shutil.copy(CASES / "slp-narrowed-convert/input.ll", bisect.cwd)
    found = bisect("pass", *RELEASES, "--bad", 19, *MISCOMPILE)["recipes"][0]["pass"]
    assert "slp" in found["name"].lower() and found["verified"]
    assert f"-opt-bisect-limit={found['number']}" in found["command"] and " | " not in found["command"]


def test_the_pass_of_a_crash_in_llc(bisect):
    bisect.file("a.ll", PADDING + NARROW_MUL)
    found = bisect("pass", *RELEASES, "--bad", 15, "--", "llc", "-mtriple=amdgcn", "a.ll")["recipes"][0]["pass"]
    assert (found["name"], found["unit"], found["verified"]) == ("AMDGPU IR optimizations", "function (f)", True)


def test_a_pass_that_cannot_be_skipped(bisect):
    shutil.copy(CASES / "nvptx-i24-return/input.ll", bisect.cwd)
    report = bisect("pass", *RELEASES, "--bad", 14, "--", "llc", "-mtriple=nvptx64", "input.ll")
    assert report["recipes"][0]["pass"]["number"] is None and "must run" in bisect.stderr


def test_the_pass_in_clang(bisect):
    bisect.file("a.c", "static int one(void) { return 1; }\nint f(void) { return one(); }\n")
    report = bisect("pass", *RELEASES, "--bad", 14, "--validate", "grep -q call a.ll", "--",
                    "clang", "-O2", "-S", "-emit-llvm", "a.c", "-o", "a.ll")
    assert report["recipes"][0]["pass"]["name"] in ("InlinerPass", "IPSCCPPass", "SimplifyCFGPass", "InstCombinePass")


def test_reduces_a_crash_and_keeps_the_good_release_good(bisect):
    original = bisect.file("a.ll", "; RUN: llc -mtriple=amdgcn < %s\n" + PADDING + NARROW_MUL)
    bisect.file("a.reduced.ll", "mine")
    reduced = bisect("reduce", *RELEASES, "--bad", 15, "--good", 16, "a.ll")["recipes"][0]["reduced"]
    result = bisect.cwd / "a.reduced2.ll"
    assert result.read_text() == reduced["content"] and "@pad" not in reduced["content"]
    assert "@pad" in original.read_text() and (bisect.cwd / "a.reduced.ll").read_text() == "mine"
    runs = [subprocess.run([f"llc-{major}", "-mtriple=amdgcn", result, "-o", "-"], capture_output=True, text=True)
            for major in (15, 16)]
    assert "Broken function" in runs[0].stderr and runs[1].returncode == 0


def test_reduces_a_selection_failure(bisect):
    shutil.copy(CASES / "nvptx-i24-return/input.ll", bisect.cwd)
    report = bisect("reduce", *RELEASES, "--bad", 14, "--good", 15, "--", "llc", "-mtriple=nvptx64", "input.ll")
    reduced = report["recipes"][0]["reduced"]
    assert "call i24" in reduced["content"] and "zext" not in reduced["content"]
    assert reduced["passes_with"].startswith("15")


def test_explains_wrong_output(bisect):
    """A flag that only LLVM 19 infers stands for a miscompile, which would take minutes to reduce."""
    bisect.file("a.ll", "define i32 @f(i8 %x) {\n  %a = lshr i8 %x, 1\n  %b = zext i8 %a to i32\n  ret i32 %b\n}\n"
                + PADDING)
    finding, = bisect("run", *RELEASES, "--good", 16, "--bad", 19, "--explain", "--validate", "not grep nneg out.ll",
                      "--", "opt -passes=sroa,instcombine,dce -S a.ll -o out.ll")["findings"]
    assert "instcombine" in finding["pass"]["name"].lower()
    assert "@pad" not in finding["reduced"]["content"] and finding["reduced"]["passes_with"].startswith("16")
    assert "\n+" in finding["output_diff"]
    assert bisect.stderr.index("Caused by 19") < bisect.stderr.index("The pass is") < bisect.stderr.index("Reduced ")


def test_what_cannot_be_explained_says_why(repo, bisect, by_state):
    repo.states("gb")
    report = bisect("run", *repo.ends(), "--explain", *by_state)
    assert report["outcome"] == "found" and "side by side" in report["notes"][0]
    assert "side by side" in bisect.refuses("pass", *repo.ends(), *by_state)


def test_reduces_c(bisect, toolchains):
    """With all of its passes, cvise takes a minute even on this."""
    passes = bisect.file("../passes.json", '{"first": [], "main": [{"pass": "lines", "arg": "None"}], "last": []}')
    cvise = bisect.file("../bin/cvise", f'#!/bin/sh\nexec {shutil.which("cvise")} --pass-group-file {passes} "$@"\n')
    bisect.env["PATH"] = f"{cvise.parent}:{bisect.env['PATH']}"
    bisect.file("a.c", "int unused;\nint trigger;\nint kept;\n")
    releases = toolchains("grep -q kept $1", "! grep -q trigger $1 || kill -SEGV $$")
    report = bisect("reduce", *releases, "--good", "../r0", "--bad", "../r1", "--", "kc", "a.c")
    reduced = report["recipes"][0]["reduced"]
    assert "trigger" in reduced["content"] and "kept" in reduced["content"] and "unused" not in reduced["content"]


def test_a_candidate_that_the_reducer_has_removed_is_no_fault(bisect):
    assert bisect.raw("--still-fails", bisect.cwd, "gone.c") == 1
    assert not (bisect.cwd / "fault").exists()


def test_reduces_mlir(bisect):
    function = "func.func @{}(%a: i32) -> i32 {{\n  %b = arith.{} %a, %a : i32\n  return %b : i32\n}}\n".format
    bisect.file("a.mlir", function("unused", "addi") + function("wanted", "muli") + function("spare", "addi"))
    bisect.file("fails.sh", "#!/bin/sh\nif grep -q muli; then echo LLVM ERROR: muli >&2; exit 1; fi\n")
    report = bisect("reduce", "--toolchain", "/usr/lib/llvm-19", "--bad", 19, "--", "mlir-opt a.mlir | ./fails.sh")
    reduced = report["recipes"][0]["reduced"]["content"]
    assert "muli" in reduced and "addi" not in reduced
