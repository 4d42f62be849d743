"""Repositories that do not hold every file that their commits list."""
import pytest

from conftest import found
from projects import part, project


def lose(repo, commit, path):
    name = repo.git("rev-parse", f"{commit}:{path}")
    (repo.path / ".git/objects" / name[:2] / name[2:]).unlink()


@pytest.fixture
def culprit(repo):
    repo.commit({**project(), "data/large.bin": "first"})
    repo.commit({"data/large.bin": "second"})
    culprit = repo.commit({"part1.c": part(1, faults=1), "data/large.bin": "third"})
    repo.commit({"part2.c": part(2, version=1)})
    return culprit


def test_a_file_that_the_build_never_reads_does_not_stop_a_run(repo, bisect, culprit):
    for commit in repo.commits[1:3]:
        lose(repo, commit, "data/large.bin")
    assert found(bisect("run", *repo.ends(), "--", "tool")) == [("cause", culprit)]


def test_nor_does_one_that_a_script_never_reads(repo, bisect, culprit):
    lose(repo, culprit, "data/large.bin")
    script = bisect.file("t.sh", "#!/bin/sh\n! grep -q 'return 1' part1.c\n")
    assert found(bisect("run", *repo.ends(), "--builder", "none", "--script", script)) == [("cause", culprit)]


def test_a_source_that_is_needed_is_named(repo, bisect, culprit):
    lose(repo, "main", "part2.c")
    report = bisect("run", *repo.ends(), "--", "tool")
    assert report["outcome"] == "error" and "lacks the contents of part2.c" in report["message"]


@pytest.mark.parametrize("test", ["grep -qs . data/large.bin", "ls data | grep -q large"])
def test_a_script_that_misses_a_file_gives_no_verdict(repo, bisect, culprit, test):
    lose(repo, culprit, "data/large.bin")
    report = bisect("run", *repo.ends(), "--builder", "none", "--script", bisect.file("t.sh", f"#!/bin/sh\n{test}\n"))
    assert report["outcome"] == "error" and "data/large.bin" in report["message"]


def test_a_build_that_quietly_does_without_a_file_gives_no_answer(repo, bisect):
    files = project()
    files["CMakeLists.txt"] += "file(GLOB extra extra/*.c)\ntarget_sources(tool PRIVATE ${extra})\n"
    files["main.c"] = "__attribute__((weak)) int status(void) { return 1; }\nint main(void) { return status(); }\n"
    repo.commit({**files, "extra/status.c": "int status(void) { return 0; }\n", "extra/other.c": ""})
    repo.commit({"extra/status.c": "int status(void) { return 0; } /* the same */\n"})
    lose(repo, "main", "extra/status.c")
    report = bisect("run", *repo.ends(), "--", "tool")
    assert report["outcome"] == "error" and "extra/status.c" in report["message"]
