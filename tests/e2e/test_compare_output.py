"""--compare-output: the two ends say what is good and what is bad."""
import json

import pytest

from conftest import found, llvm, verdicts, verdicts_in_order
from projects import CMAKE


def history(repo, *bodies):
    """One commit for each body of the program `tool`."""
    for number, body in enumerate(bodies):
        repo.commit({"CMakeLists.txt": CMAKE + "add_executable(tool main.c)\n", "count": str(number),
                     "main.c": f"#include <stdio.h>\n#include <stdlib.h>\nint main(void) {{ {body}; }}\n"})
    return repo.commits


@pytest.mark.parametrize("good, bad, summary", [
    ('puts("8")', 'puts("3")', "it prints '3' and returns 0"),
    ("return 3", "return 0", "it prints nothing and returns 0"),
    ('puts("8"); return 1', "abort()", "SIGABRT"),
], ids=["prints", "returns", "dies"])
def test_the_commit_that_changes_the_result(repo, bisect, good, bad, summary):
    commits = history(repo, good, good, good, bad, bad)
    report = bisect("run", *repo.ends(), "--compare-output", "--", "tool")
    assert found(report) == [("cause", commits[3])]
    assert summary in report["failure"]["summary"]
    assert [bisect.stderr.count(words) for words in ("other-failure", "The failure (", "Looking for")] == [0, 1, 1]


def test_a_third_output_is_another_failure(repo, bisect):
    commits = repo.states("ggobb")
    report = bisect("run", *repo.ends(), "--builder", "none", "--compare-output", "--", "cat", "state")
    assert [verdicts(report)[commit] for commit in commits[1:4]] == ["good", "other-failure", "bad"]
    assert report["outcome"] == "ambiguous"


def test_a_recipes_report_can_be_verified_elsewhere(repo, bisect, worker):
    commits = repo.states("ggbb")
    recipe = bisect.file("r.toml", 'command = "cat state count | head -c 1"\ncompare_output = true\n')
    report = bisect("run", *repo.ends(), "--builder", "none", recipe)
    assert found(report) == [("cause", commits[2])]
    again = worker("verify", worker.file("r.json", json.dumps(report)), "--repo", repo.path, "--yes")
    assert found(again) == [("cause", commits[2])]


def test_two_ends_that_print_the_same(repo, bisect):
    repo.states("ggg")
    report = bisect("run", *repo.ends(), "--builder", "none", "--compare-output", "--", "cat", "state")
    assert report["outcome"] == "not-reproduced"
    assert "in the same way as the bad end: it prints 'g' and returns 0" in report["message"]


@pytest.mark.parametrize("ends, expected", [(("--good", 14), ["good", "other-failure", "bad"]),
                                            ((), ["good", "good", "bad"])], ids=["both", "only-the-bad"])
def test_a_check_of_what_compiled_programs_return(bisect, ends, expected):
    bisect.file("a.c", "int main(void) { return __clang_major__; }\n")
    report = bisect("check", *llvm(14, 15, 16), *ends, "--bad", 16, "--compare-output", "--",
                    "clang a.c && ./a.out && echo done")
    assert verdicts_in_order(report) == expected


def test_the_status_of_a_program_under_an_emulator_is_compared(bisect, toolchains):
    makes = "printf '#!/bin/sh\\n%s\\n' '{}' >prog; chmod +x prog".format
    releases = toolchains(makes("echo syntax error; exit 8"), makes("exit 3"))
    report = bisect("check", *releases, "--good", "../r0", "--bad", "../r1", "--compare-output", "--",
                    "kc && nice ./prog && echo done")
    assert verdicts_in_order(report) == ["good", "bad"]


@pytest.mark.parametrize("options, words", [(("--bad", 15), "Give both --good and --bad"),
                                            (("--good", 14, "--bad", 15, "--any-failure"), "--any-failure"),
                                            (("--good", 14, "--bad", 15, "--metric", "wall"), "a metric")])
def test_what_it_does_not_go_with(bisect, options, words):
    assert words in bisect.refuses("run", *llvm(14, 15), *options, "--compare-output", "--", "llc", "--version")
