"""Faults of the machine, and recipes that misbehave."""
import os
import shutil
import sqlite3
import time

import pytest

from buildmaster import is_alive, wait_for
from conftest import found, verdicts
from fixtures.kills import kill_repeatedly
from projects import part, project


def test_killed_at_random_moments(tmp_path):
    assert kill_repeatedly(tmp_path, 10, seed=0) > 0


def test_no_process_outlives_a_killed_run(repo, bisect):
    repo.states("gb")
    pid = bisect.cwd / "pid"
    process = bisect.start("run", *repo.ends(), "--build-command",
                           f"trap '' TERM; sleep 600 & echo $! > {pid}.new; mv {pid}.new {pid}; wait", "--", "true")
    wait_for(pid.exists)
    process.kill()
    process.communicate()
    assert wait_for(lambda: not is_alive(int(pid.read_text())), 20)


def test_a_recipe_that_detaches_reads_and_ignores_signals(repo, bisect):
    commits = repo.states("ggb")
    script = bisect.file("test.sh", f"#!/bin/sh\ntrap '' TERM\ncat\nsetsid sleep 600 &\necho $! >> {bisect.cwd}/pids\n"
                                    "sleep 0.1\ngrep -q g state\n")
    assert found(bisect("run", *repo.ends(), "--script", script)) == [("cause", commits[2])]
    assert not any(is_alive(pid) for pid in (bisect.cwd / "pids").read_text().split())


def test_a_clock_that_steps_back_leaves_no_stale_object(repo, bisect):
    repo.commit(project())
    repo.commit({"part0.c": part(0, faults=1)})
    bisect("check", *repo.ends()[:4], "--", "tool")
    for path in bisect.home.glob("workspaces/*/builds/**/*"):
        os.utime(path, (time.time() + 3600,) * 2)
    assert found(bisect("run", *repo.ends(), "--", "tool")) == [("cause", repo.commits[1])]


@pytest.mark.parametrize("pattern, damage", [("files/*/tool", lambda data: data[::-1]),
                                             ("index/*/*/*.json", lambda data: b'{"bytes": "x"}')])
def test_a_damaged_toolchain_is_built_again(repo, bisect, pattern, damage):
    repo.commit(project())
    bisect("check", *repo.ends()[:4], "--", "tool")
    path, = (bisect.home / "toolchains").glob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    report = bisect("check", *repo.ends()[:4], "--", "tool", "again")
    assert (report["cost"]["builds"], list(verdicts(report).values())) == (1, ["good"])


def test_a_repository_that_vanishes_is_no_verdict(repo, bisect, tmp_path):
    commits = repo.states("ggggbbbb")
    script = bisect.file("test.sh", f"#!/bin/sh\nrm {tmp_path}/once && mv '{repo.path}' {tmp_path}/away\n"
                                    "grep -q g state\n")
    (tmp_path / "once").touch()
    report = bisect("run", *repo.ends(), "--script", script)
    assert (report["outcome"], list(verdicts(report).values())) == ("error", ["bad"])
    shutil.move(tmp_path / "away", repo.path)
    assert found(bisect("resume")) == [("cause", commits[4])]


@pytest.mark.parametrize("version, tables", [(1, "marks samples reductions suites tips series annotations errands"),
                                             (2, "suites tips series annotations errands")])
def test_an_older_store_is_migrated(repo, bisect, by_state, version, tables):
    commits = repo.states("ggb")
    before = bisect("run", *repo.ends(), *by_state)
    with sqlite3.connect(bisect.home / "bisect.db") as store:
        store.executescript("".join(f"DROP TABLE {name};" for name in tables.split()))
        store.execute(f"PRAGMA user_version = {version}")
    assert bisect("report") == before
    assert bisect("mark", commits[1], "skip")["outcome"] == "ambiguous"


def test_doctor_and_cache(repo, bisect, by_state):
    repo.states("gb")
    assert bisect.raw("doctor", "--repo", repo.path) == 0 and "for the none builder" in bisect.stdout
    bisect("run", *repo.ends(), *by_state)
    assert bisect.raw("cache", "--drop-workspaces") == 0 and not list(bisect.home.glob("workspaces/*/source"))
    assert bisect("run", *repo.ends(), "--fresh", *by_state)["outcome"] == "found"
    bisect.env["PATH"] = str(bisect.cwd)
    assert bisect.raw("doctor") == 1 and "apt install ninja-build" in bisect.stdout
