"""The benchmark that sets bisect beside halving and `git bisect run`."""
import pytest

from bench.compare import compare
from projects import part, project


@pytest.mark.parametrize("faults", [(0, 0, 0, 1, 1, 1), (1, 1, 1, 0, 0, 0)])
def test_all_three_ways_agree(repo, tmp_path, monkeypatch, faults):
    repo.commit({**project(), "part1.c": part(1, faults=faults[0])})
    for n, count in enumerate(faults[1:], 1):
        repo.commit({"part1.c": part(1, faults=count, version=n)})
    monkeypatch.setenv("BISECT_DEV_FOLDER", str(tmp_path / "work"))
    ends = repo.ends(-1, 0) if faults[0] else repo.ends()
    figures = compare([*map(str, ends), "--", "tool"])
    assert {way: row["answer"] for way, row in figures.items()} == dict.fromkeys(("bisect", "halve", "expert"),
                                                                                 repo.commits[3])
    assert all(row["compiled"] > 4 and row["builds"] >= 2 for row in figures.values())


def test_halving_that_is_stopped_names_no_answer(repo, tmp_path, monkeypatch):
    repo.commit(project())
    for n in range(1, 6):
        repo.commit({"part1.c": part(1, faults=int(n >= 3), version=n)})
    monkeypatch.setenv("BISECT_DEV_FOLDER", str(tmp_path / "work"))
    row = compare([*map(str, repo.ends()), "--ways", "halve", "--halve-for", "0.01", "--", "sleep 9; tool"])["halve"]
    assert row["stopped"] and "answer" not in row


def test_counting_agrees_with_what_the_expert_really_compiles(repo, tmp_path, monkeypatch):
    repo.commit(project())
    for n in range(1, 20):
        repo.commit({"common.h": f"enum {{ version = {n} }};\n"} if n % 5 == 0
                    else {"part1.c": part(1, faults=int(n >= 12), version=n)})
    monkeypatch.setenv("BISECT_DEV_FOLDER", str(tmp_path / "work"))
    real, counted = (compare([*map(str, repo.ends()), *options, "--ways", "expert", "--", "tool"])["expert"]
                     for options in ([], ["--count-for", repo.commits[12]]))
    assert real["answer"] == repo.commits[12] and counted["estimated"]
    assert (counted["builds"], counted["compiled"]) == (real["builds"], real["compiled"])
