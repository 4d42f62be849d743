"""What is kept may be damaged or deleted, and the answer stays the same."""
import shutil
import sqlite3
import subprocess

import pytest

from conftest import found, verdicts
from projects import part, project


@pytest.fixture
def culprit(repo):
    repo.commit(project())
    return repo.commit({"part0.c": part(0, faults=1)})


@pytest.mark.parametrize("pattern, damage", [("files/*/tool", lambda data: data[::-1]),
                                             ("index/*/*/*.json", lambda data: b'{"bytes": "x"}')])
def test_a_damaged_toolchain_is_built_again(repo, bisect, pattern, damage):
    repo.commit(project())
    bisect("check", *repo.ends()[:4], "--", "tool")
    path, = (bisect.home / "toolchains").glob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    report = bisect("check", *repo.ends()[:4], "--", "tool", "again")
    assert (report["cost"]["builds"], list(verdicts(report).values())) == (1, ["good"])


@pytest.mark.parametrize("damage", [lambda data: data[:len(data) // 2], lambda data: data[:-40] + data[:-41:-1]])
def test_damaged_ccache_entries(repo, bisect, culprit, damage):
    bisect("run", *repo.ends(), "--until", "narrowed", "--", "tool")
    entries = [path for path in (bisect.home / "ccache").glob("?/?/*") if path.name != "stats"]
    for path in entries:
        path.write_bytes(damage(path.read_bytes()))
    assert entries and bisect.raw("cache", "--trim", "0", "--drop-workspaces") == 0
    report = bisect("run", *repo.ends(), "--fresh", "--until", "narrowed", "--", "tool")
    assert report["findings"][0]["revision"] == culprit and report["cost"]["compiled"] >= 5


@pytest.mark.parametrize("name, content", [("source", None), ("source/main.c", None), ("source/.git", None),
                                           ("source/part1.c", "junk"), ("checked-out", "junk"), ("builds", None)])
def test_a_damaged_workspace(repo, bisect, culprit, name, content):
    bisect("check", *repo.ends()[:4], "--", "tool")
    path, = bisect.home.glob("workspaces/*/" + name)
    if content:
        path.write_text(content)
    else:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert found(bisect("run", *repo.ends(), "--", "tool")) == [("cause", culprit)]


def test_damaged_records_are_made_again(repo, bisect, culprit):
    bisect("run", *repo.ends(), "--", "tool")
    with sqlite3.connect(bisect.home / "bisect.db") as store:
        for table, column in {"builds": "build", "outcomes": "outcome", "graphs": "graph", "runs": "summary",
                              "probes": "probe"}.items():
            store.execute(f"UPDATE {table} SET {column} = substr({column}, 1, 9)")
    assert bisect.raw("list") == 0 and "error" in bisect.stdout
    assert found(bisect("resume")) == [("cause", culprit)]


def test_the_remedy_for_a_damaged_database(repo, bisect, culprit):
    bisect("run", *repo.ends(), "--", "tool")
    (bisect.home / "bisect.db").write_bytes(b"junk" * 2000)
    assert bisect.raw("doctor") == 1 and "is damaged" in bisect.stdout
    subprocess.run(bisect("run", *repo.ends(), "--", "tool")["message"].split(": ")[-1], shell=True, check=True)
    report = bisect("run", *repo.ends(), "--", "tool")
    assert found(report) == [("cause", culprit)] and report["cost"]["builds"] == 2  # only to verify


def test_a_usage_error_loses_no_finished_run(repo, bisect):
    commits = repo.states("ggb")
    tool = bisect.file("bin/judge", "#!/bin/sh\ngrep -q g state\n")
    bisect.env["PATH"] = f"{tool.parent}:{bisect.env['PATH']}"
    assert found(bisect("run", *repo.ends(), "--builder", "none", "--", "judge")) == [("cause", commits[2])]
    tool.unlink()
    assert "judge" in bisect.refuses("resume", "1")
    assert found(bisect("report", "1")) == [("cause", commits[2])]


def test_a_report_has_the_script_that_ran(repo, bisect):
    repo.states("gb")
    text = "#!/bin/sh\ngrep -q g state\n"
    bisect("run", *repo.ends(), "--script", bisect.file("t.sh", text))
    bisect.file("t.sh", "#!/bin/sh\n")
    assert bisect("report")["recipes"][0]["definition"]["script"]["text"] == text
