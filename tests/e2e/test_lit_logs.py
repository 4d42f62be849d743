"""A lit log as a recipe."""
import json
import subprocess

from conftest import found, verdicts_in_order
from projects import lit_suite, llc, llvm_project


def summary(group, *names):
    return f"********************\n{group} Tests ({len(names)}):\n" + "".join(f"  {name}\n" for name in names) + "\n"


def test_each_test_is_searched_as_the_bad_end_has_it(bisect, repo):
    repo.commit({**llvm_project(), **llc("div")})
    mends = repo.commit(llc())
    breaks = repo.commit(llc("sub"))
    repo.commit({"lld/test/lit.cfg.py": lit_suite("lld"), "lld/test/Inputs/word": "sub\n",
                 "lld/test/X86/add.ll": "; RUN: llc %{readfile:%S/../Inputs/word}\n",
                 "llvm/test/X86/add.ll": "; XFAIL: *\n; RUN: llc div > %t\n"})
    repo.git("checkout", "-q", repo.commits[0])
    log = summary("Failed", "lld :: X86/add.ll", "lld :: gone.ll", "LLVM-Unit :: ADT/./ADTTests/Int/Add")
    bisect.file("stdio", log + summary("Unexpectedly Passed", "LLVM :: X86/add.ll"))
    report = bisect("run", *repo.ends(), "stdio")
    assert found(report) == [("cause", mends), ("cause", breaks)]
    assert [finding["recipes"] for finding in report["findings"]] == [["LLVM :: X86/add.ll"], ["lld :: X86/add.ll"]]
    assert [name in " ".join(report["notes"]) for name in ("gone.ll", "ADTTests")] == [True, True]


def test_a_unit_test_is_built_and_run_and_the_tests_come_back_to_resume(bisect, repo):
    repo.commit({**llvm_project(), **llc("--gtest_filter=Int.Add")})
    bisect.file("check.log", summary("Failed", "LLVM-Unit :: ADT/./ADTTests/Int/Add"))
    assert verdicts_in_order(bisect("check", "--repo", repo.path, "--bad", "main", "check.log")) == ["bad"]
    assert bisect.raw("cache", "--drop-workspaces") == 0 and not list(bisect.home.rglob("add.ll"))
    assert verdicts_in_order(bisect("resume", 1)) == ["bad"]
    assert list(bisect.home.glob("workspaces/tests/*/source/llvm/test/X86/add.ll"))


def test_of_hundreds_on_standard_input_ten_are_taken_from_far_apart(bisect, toolchains):
    # Unit tests, because lit need not be asked about them.
    tests = [*(f"LLVM-Unit :: ADT/./kc/Int/Add{n}" for n in range(300)), "LLVM-Unit :: IR/./kc/3/16",
             "MLIR-Unit :: IR/./kc/Sizes/Int/Add/0"]
    bisect.file("llvm/test/Unit/lit.cfg.py", lit_suite("LLVM-Unit"))
    bisect.file("mlir/test/Unit/lit.cfg.py", lit_suite("MLIR-Unit"))
    log = "".join(f"2026-03-04T05:06:07.1234567Z FAIL: {test} (1 of 999)\r\n" for test in tests)
    report = json.loads(subprocess.check_output(bisect.command("check", "--json", "-", *toolchains(""), "-"),
                                                input=log.encode(), cwd=bisect.cwd, env=bisect.env))
    commands = {recipe["reproduce"] for recipe in report["recipes"]}
    assert {"kc --gtest_filter=Int.Add0", "kc", "kc '--gtest_filter=Sizes?Int?Add?0'"} <= commands
    assert len(commands) == 10 and "and 289 more" in report["notes"][0]


def test_a_log_that_gives_no_test_says_why(bisect, repo):
    repo.commit(llvm_project())
    repo.commit()
    for log, reason in [("PASS: LLVM :: X86/add.ll (1 of 1)\nTesting Time: 0.01s\n", "no failed lit test"),
                        ("FAILED: llc.o\nninja: build stopped: subcommand failed.\n", "no failed lit test"),
                        (summary("Failed", "LLVM :: X86/new.ll"), "X86/new.ll: its suite has no such file"),
                        (summary("Failed", "LLVM :: ../CMakeLists.txt"), "its suite has no such file"),
                        (summary("Failed", "Other :: a.ll"), "no lit.cfg.py has that suite's name")]:
        assert reason in bisect.refuses("run", *repo.ends(), bisect.file("output.txt", log))
