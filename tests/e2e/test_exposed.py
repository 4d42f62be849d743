"""Whether a commit caused a crash, or only exposed it."""
import shutil
import subprocess

from conftest import found, llvm, write
from test_explain import NARROW_MUL
from test_releases import CASES


def test_a_change_that_only_lets_the_input_reach_an_older_fault(bisect):
    """Both have LLVM 15's llc. The older opt happens to delete the function that it cannot compile."""
    for name, passes in (("r0", "internalize,globaldce"), ("r1", "verify")):
        write(bisect.cwd.parent / name / "bin/opt", f'#!/bin/sh\nexec opt-15 -passes={passes} "$@"\n')
        write(bisect.cwd.parent / name / "bin/llc", '#!/bin/sh\n[ "$1" = --version ] || exec llc-15 "$@"\n')
    bisect.file("a.ll", NARROW_MUL)
    finding, = bisect("run", "--toolchain", "../r0", "--toolchain", "../r1", "--good", "../r0", "--bad", "../r1", "--",
                      "opt a.ll | llc -mtriple=amdgcn")["findings"]
    assert finding["exposed"] is True and "the fault is older" in bisect.stderr
    reproducer = finding["reproducer"]
    assert finding["older_cause_command"].endswith("-- " + reproducer["command"])
    bisect.file(reproducer["input"], reproducer["content"])
    line = reproducer["command"].replace("llc", "llc-15", 1)
    run = subprocess.run(line, shell=True, cwd=bisect.cwd, capture_output=True)
    assert b"Broken function" in run.stderr


def test_the_true_cause(bisect):
    shutil.copy(CASES / "slp-broken-dominance/input.ll", bisect.cwd)
    report = bisect("run", *llvm(16, 19), "--good", 16, "--bad", 19, "--",
                    "opt -passes=verify,slp-vectorizer -slp-threshold=-1000 -S input.ll")
    assert found(report) and report["findings"][0]["exposed"] is False and "reproducer" not in report["findings"][0]


def test_a_failure_outside_any_pass_is_not_tried(bisect):
    bisect.file("a.c", "#if __clang_major__ > 16\n#pragma clang __debug crash\n#endif\n")
    report = bisect("run", *llvm(16, 19), "--good", 16, "--bad", 19, "--", "clang -c a.c")
    assert found(report) and report["findings"][0]["exposed"] is None
