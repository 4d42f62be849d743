"""What is stopped or killed leaves no process behind, and no file that is trusted."""
import contextlib
import json
import os
import signal
import sqlite3

import pytest

from buildmaster import is_alive, wait_for
from conftest import found, verdicts
from fixtures.kills import kill_repeatedly


def test_killed_at_random_moments(tmp_path):
    assert kill_repeatedly(tmp_path, 10, seed=0) > 0


@pytest.mark.parametrize("detach", ["", "setsid"])
@pytest.mark.parametrize("before, after", [(["--build-command"], ["--", "true"]), (["--builder", "none", "--"], [])])
def test_no_process_outlives_a_killed_run(repo, bisect, detach, before, after):
    repo.states("gb")
    pid = bisect.cwd / "pid"
    bisect.keep(bisect.cwd)
    process = bisect.start("run", *repo.ends(), *before,
                           f"trap '' TERM; {detach} sleep 600 & echo $! > {pid}.new; mv {pid}.new {pid}; wait", *after)
    wait_for(pid.exists)
    process.kill()
    process.communicate()
    assert wait_for(lambda: not is_alive(int(pid.read_text())), 20)


def test_what_a_build_leaves_running_ends_with_the_run(repo, bisect):
    repo.states("g")
    bisect("check", *repo.ends()[:4], "--build-command", f"sleep 600 & echo $! > {bisect.cwd}/pid", "--", "true")
    assert wait_for(lambda: not is_alive(int((bisect.cwd / "pid").read_text())), 20)


@pytest.mark.parametrize("command", ["run", "track"])
def test_ctrl_c_is_heeded_in_work_that_cannot_be_interrupted(repo, bisect, command):
    commits = repo.states("ggb")
    started, go_on = bisect.cwd / "started", bisect.cwd / "go-on"
    script = bisect.file("t.sh", f"#!/bin/sh\ntouch {started}\nuntil [ -e {go_on} ]; do sleep 0.01; done\n"
                                 f"echo $$ > {started}\ngrep -q g state\n")
    bisect.file("track.toml", f'repo = "{repo.path}"\n[[check]]\nscript = "t.sh"\n')
    process = bisect.start(command, "--json", "-", *((*repo.ends(), "--script", script) if command == "run" else ()))
    wait_for(started.exists)
    with contextlib.closing(sqlite3.connect(bisect.home / "bisect.db")) as store:
        store.execute("BEGIN IMMEDIATE")  # bisect would wait a minute for this, and then fail
        go_on.touch()
        wait_for(lambda: started.read_text().endswith("\n") and not os.path.exists(f"/proc/{started.read_text()[:-1]}"))
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate()
    assert (process.returncode, json.loads(output)["outcome"]) == (130, "interrupted")
    assert errors.count("Finished verdicts are kept") == 1
    if command == "run":
        assert "bisect resume 1" in errors and found(bisect("resume")) == [("cause", commits[2])]


def test_a_recipe_that_detaches_reads_and_ignores_signals(repo, bisect):
    commits = repo.states("ggb")
    script = bisect.file("test.sh", f"#!/bin/sh\ntrap '' TERM\ncat\nsetsid sleep 600 &\necho $! >> {bisect.cwd}/pids\n"
                                    "sleep 0.1\ngrep -q g state\n")
    assert found(bisect("run", *repo.ends(), "--script", script)) == [("cause", commits[2])]
    assert not any(is_alive(pid) for pid in (bisect.cwd / "pids").read_text().split())


@pytest.mark.parametrize("folder", [".", "$BISECT_BUILD"])
def test_half_an_output_of_a_killed_build_command_is_not_used(repo, bisect, folder):
    once, started = bisect.file("once", ""), bisect.cwd / "started"
    repo.commit({"build.sh": f"#!/bin/sh\ncd {folder}\n[ -e made ] && exit\necho half > made\n"
                             f"rm {once} && touch {started} && sleep 600\necho whole > made\n"})
    arguments = (*repo.ends()[:4], "--build-command", f"./build.sh; cp {folder}/made seen",
                 "--", "grep", "whole", "seen")
    process = bisect.start("check", *arguments)
    wait_for(started.exists)
    process.kill()
    process.communicate()
    assert list(verdicts(bisect("check", *arguments)).values()) == ["good"]


def test_make_removes_its_half_output_at_the_time_limit(repo, bisect):
    repo.commit({"Makefile": "out:\n\techo half > out; grep -q g state || sleep 600; echo whole > out\n"})
    commits = repo.states("gb")
    script = bisect.file("t.sh", "#!/bin/sh\nmake && grep whole out\n")
    for revision, limit, verdict in ((commits[1], 1, "bad"), (commits[0], 600, "good")):
        report = bisect("check", "--repo", repo.path, "--bad", revision, "--timeout", limit, "--script", script)
        assert verdicts(report) == {revision: verdict}


def test_a_build_commands_two_folders_are_cleaned_together(repo, bisect):
    commits, started = repo.states("ggb"), bisect.cwd / "started"
    script = bisect.file("t.sh", f"#!/bin/sh\n[ -e {started} ] || {{ touch {started}; sleep 600; }}\ngrep -q g state\n")
    command = "[ -e $BISECT_BUILD/ready ] || touch configure $BISECT_BUILD/ready; cat configure"
    process = bisect.start("run", *repo.ends(), "--build-command", command, "--script", script)
    wait_for(started.exists)
    process.terminate()
    process.communicate()
    assert found(bisect("resume")) == [("cause", commits[2])]


def test_the_input_of_a_killed_run_is_not_the_next_runs(repo, bisect):
    commits = repo.states("gggggg")
    started = bisect.file("../kept/log", "").with_name("started")
    bisect.keep(started.parent)
    tool = bisect.file("tool.sh", f"#!/bin/sh\n[ -e {started} ] || {{ touch {started}; sleep 600; }}\n"
                                  "[ $(cat count) -lt $(cat $1) ]\n")
    arguments = (*repo.ends(), "--builder", "none", "--", tool, "limit.txt")
    bisect.file("limit.txt", "2")
    process = bisect.start("run", *arguments)
    wait_for(started.exists)
    process.kill()
    process.communicate()
    bisect.file("limit.txt", "4")
    assert found(bisect("run", *arguments)) == [("cause", commits[4])]
