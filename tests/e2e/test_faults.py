"""Faults of the machine are no verdicts."""
import os
import shutil
import time

import pytest

from conftest import found, verdicts
from projects import CMAKE, part, project


@pytest.mark.parametrize("pattern", ["builds/**/*", "builds/**/part0.c.o", "**/*"])
def test_a_clock_that_steps_back_leaves_no_stale_object(repo, bisect, pattern):
    repo.commit(project())
    repo.commit({"part0.c": part(0, faults=1)})
    bisect("check", *repo.ends()[:4], "--", "tool")
    for path in bisect.home.glob("workspaces/*/" + pattern):
        os.utime(path, (time.time() + 3600,) * 2)
    assert found(bisect("run", *repo.ends(), "--", "tool")) == [("cause", repo.commits[1])]


def test_a_clock_that_steps_back_during_the_users_make(repo, bisect):
    repo.commit({"Makefile": "out: state\n\tcp state out\n"})
    commits = repo.states("ggbbb")
    once = bisect.file("once", "")
    command = f"make && if rm {once}; then touch -d '1 hour' out state ../checked-out; fi"
    report = bisect("run", *repo.ends(1), "--build-command", command, "--", "grep", "-q", "g", "out")
    assert found(report) == [("cause", commits[2])]


def test_a_compiler_killed_in_one_of_cmakes_checks(repo, bisect):
    once = bisect.file("once", "")
    repo.commit({"CMakeLists.txt": CMAKE + "include(CheckIncludeFile)\ncheck_include_file(stdio.h HAS)\n"
                                           "check_include_file(absent.h LACKS)\n"
                                           "add_executable(tool main.c)\nadd_compile_definitions(HAS=0${HAS})\n",
                 "main.c": "int main(void) { return !HAS; }\n"})
    compiler = f'#!/bin/sh\ncase "$*" in *CheckIncludeFile*) rm {once} 2>&- && kill -9 $$ ;; esac\nexec gcc "$@"\n'
    bisect.env["CC"] = str(bisect.file("cc", compiler))
    assert "CMake's checks" in bisect("check", *repo.ends()[:4], "--", "tool")["message"]
    assert list(verdicts(bisect("resume")).values()) == ["good"]


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_compiler_killed_inside_a_script(repo, bisect, shell):
    commits = repo.states("ggb")
    compiler = bisect.file("cc", f"#!/bin/sh\nrm {bisect.file('once', '')} 2>&- && kill -9 $$\ngrep -q g state\n")
    report = bisect("run", *repo.ends(), "--script", bisect.file("t.sh", f"#!/bin/{shell}\n{compiler} || exit 1\n"))
    assert (report["outcome"], report["probes"]) == ("error", [])
    assert found(bisect("resume")) == [("cause", commits[2])]


def test_a_script_may_kill_on_purpose(repo, bisect):
    commits = repo.states("ggb")
    script = bisect.file("t.sh", "#!/bin/sh\ngrep -q g state || timeout -s KILL 0.01 sleep 600 || exit 1\n")
    assert found(bisect("run", *repo.ends(), "--script", script)) == [("cause", commits[2])]


def test_jobs_fit_a_containers_memory(repo, bisect):
    repo.commit(project())
    bisect.wrapper = [*bisect.in_namespace("--map-root-user", "--mount"), "sh", "-c",
                      'cd /sys/fs && mount -t tmpfs limits cgroup && echo 1600000000 > cgroup/memory.max && cd - >&2 '
                      '&& exec "$@"', "sh"]
    bisect.file("bin/ninja", f'#!/bin/sh\necho "$*" >> {bisect.cwd}/calls\nexec {shutil.which("ninja")} "$@"\n')
    bisect.env["PATH"] = f"{bisect.cwd}/bin:{bisect.env['PATH']}"
    bisect("check", *repo.ends()[:4], "--", "tool")
    assert "-j 1 " in (bisect.cwd / "calls").read_text()


def test_folders_that_a_script_makes_read_only(repo, bisect):
    commits = [repo.commit({"sub/state": state, "sub/" + str(n): ""}) for n, state in enumerate("ggbb")]
    bisect.wrapper = bisect.in_namespace("--map-user=1000", "--map-group=1000")
    script = bisect.file("t.sh", '#!/bin/sh\nmkdir -p "$TMPDIR/a/b"\nchmod -R a-w . "$TMPDIR"\ngrep -q g sub/state\n')
    assert found(bisect("run", *repo.ends(), "--script", script)) == [("cause", commits[2])]
    assert bisect.raw("cache", "--drop-workspaces") == 0


def test_a_repository_that_vanishes_is_no_verdict(repo, bisect, tmp_path):
    commits = repo.states("ggggbbbb")
    script = bisect.file("test.sh", f"#!/bin/sh\nrm {tmp_path}/once && mv '{repo.path}' {tmp_path}/away\n"
                                    "grep -q g state\n")
    (tmp_path / "once").touch()
    report = bisect("run", *repo.ends(), "--script", script)
    assert (report["outcome"], list(verdicts(report).values())) == ("error", [])
    assert "has gone" in bisect("resume")["message"]
    shutil.move(tmp_path / "away", repo.path)
    assert found(bisect("resume")) == [("cause", commits[4])]


def test_doctor_and_cache(repo, bisect, by_state):
    repo.states("gb")
    assert bisect.raw("doctor", "--repo", repo.path) == 0 and "for the none builder" in bisect.stdout
    bisect("run", *repo.ends(), *by_state)
    assert bisect.raw("cache", "--drop-workspaces") == 0 and not list(bisect.home.glob("workspaces/*/source"))
    assert bisect("run", *repo.ends(), "--fresh", *by_state)["outcome"] == "found"
    bisect.env["PATH"] = str(bisect.cwd)
    assert bisect.raw("doctor") == 1 and "apt install ninja-build" in bisect.stdout
