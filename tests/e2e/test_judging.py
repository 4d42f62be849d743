"""The ends define the verdicts: a good side that does not pass, and test runners."""
import json
import sys

import pytest

from conftest import found, needs_llvm, verdicts_in_order

CRASHES = "kill -SEGV $$"
THROWS = "echo 'Error: thrown on purpose' >&2"
FILECHECK = "/usr/lib/llvm-14/bin/FileCheck"


def test_the_good_end_may_end_in_the_programs_own_error(repo, bisect):
    bodies = [f"{THROWS}; exit 1"] * 3 + [f"{THROWS}; {CRASHES}"] * 2
    commits = [repo.commit({"vm": f"#!/bin/sh\n# {n}\n{body}\n"}) for n, body in enumerate(bodies)]
    report = bisect("run", *repo.ends(), "--builder", "none", "--", "./vm")
    assert found(report) == [("cause", commits[3])]
    assert "does not pass: Error: thrown on purpose" in report["findings"][0]["explanation"]


@needs_llvm
@pytest.mark.parametrize("command, releases, expected", [
    ("kc | {}", ["echo old", "echo unknown option >&2; exit 1", CRASHES], ["good", "untestable", "bad"]),
    ("kc | {} && kc -O2", ["echo old", f"echo old; [ $# = 0 ] || {CRASHES}", f"echo new; [ $# = 0 ] || {CRASHES}"],
     ["good", "bad", "bad"]),
    ("not kc 2>&1 | {}", ["true", "echo unknown option >&2; exit 1", CRASHES], ["good", "other-failure", "bad"]),
], ids=["later", "earlier", "expected-to-fail"])
def test_an_unmet_check_does_not_hide_whether_it_crashes(bisect, toolchains, command, releases, expected):
    bisect.file("t.txt", "CHECK: new\n")
    report = bisect("check", *toolchains(*releases), "--bad", "../r2", "--", command.format(f"{FILECHECK} t.txt"))
    assert verdicts_in_order(report) == expected


@needs_llvm
def test_the_reproducer_gets_past_an_unmet_check(bisect, toolchains):
    bisect.file("t.txt", "CHECK: new\n")
    releases = toolchains("echo old", f"echo old; [ $# = 0 ] || {CRASHES}")
    report = bisect("run", *releases, "--good", "../r0", "--bad", "../r1", "--", f"kc | {FILECHECK} t.txt && kc -O2")
    assert "does not pass: FileCheck fails at CHECK: new" in report["findings"][0]["explanation"]
    assert "kc > /dev/null && kc -O2" in report["recipes"][0]["reproduce"]


@pytest.mark.parametrize("command", ["ctest", f"{sys.executable} -m pytest -p no:cacheprovider"],
                         ids=["ctest", "pytest"])
def test_a_test_that_always_fails_is_not_the_one_sought(bisect, toolchains, command):
    names = ("always", "bounds", "other")
    bisect.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    bisect.file("CTestTestfile.cmake", "".join(f"add_test({name} kc {name})\n" for name in names))
    bisect.file("test_a.py", "import os\n" + "".join(f"def test_{name}(): assert os.system('kc {name}') == 0\n"
                                                     for name in names))
    releases = toolchains("[ $1 != always ]", "[ $1 = bounds ]", "[ $1 = other ]")
    report = bisect("check", *releases, "--good", "../r0", "--bad", "../r2", "--", command)
    assert verdicts_in_order(report) == ["good", "good", "bad"]
    assert "bounds" in report["failure"]["summary"]


def test_match_sees_the_middle_of_standard_output(bisect, toolchains):
    releases = toolchains("seq 5000; echo bounds Failed; seq 5000; echo Errors >&2; exit 8")
    assert verdicts_in_order(bisect("check", *releases, "--match", "^bounds.*Failed", "--", "kc")) == ["bad"]


def test_an_oldest_release_that_is_untestable_is_not_called_good(bisect, toolchains):
    report = bisect("run", *toolchains("echo unknown option >&2; exit 1", CRASHES), "--bad", "../r1", "--", "kc")
    assert report["outcome"] == "not-reproduced" and "which is untestable, and bad" in bisect.stderr


def test_a_fix_that_only_rejects_the_input_says_so(bisect, toolchains):
    releases = toolchains(CRASHES, "echo 'a.c:2:1: error: no such type' >&2; exit 1")
    report = bisect("run", *releases, "--good", "../r1", "--bad", "../r0", "--", "kc")
    assert report["findings"][0]["good_side_rejects_input"] and "r1, which rejects the input" in bisect.stderr
    assert not any(words in bisect.stderr for words in ("untestable", "0 builds", "Untested"))
    report["findings"][0].update(previous="16.0.6", revision="19.1.7")
    assert bisect.raw("report", bisect.file("r.json", json.dumps(report))) == 0
    assert "Untested   17 and 18," in bisect.stdout and "just before" not in bisect.stdout


def test_a_remembered_hang_is_told_by_todays_limit(bisect, toolchains):
    releases = toolchains("[ $1 != hang ] || sleep 60")
    bisect("check", *releases, "--timeout", 0.6, "--", "kc", "hang")
    report = bisect("check", *releases, "--timeout", 0.2, "--", "kc", "hang")
    assert (report["failure"]["summary"], report["cost"]["tests"]) == ("kc did not finish in 0.2 s", 0)


def test_a_recipe_that_starts_no_tool_does_not_end_the_others(bisect, toolchains):
    recipes = [bisect.file(f"{name}.toml", f'command = "{name}"\n') for name in ("false", "kc")]
    report = bisect("run", *toolchains("", CRASHES), "--good", "../r0", "--bad", "../r1", *recipes)
    assert [recipe["outcome"] for recipe in report["recipes"]] == ["not-reproduced", "found"]
