"""The home on a small disk that really fills up."""
import contextlib
import json
import random
import subprocess
import time
from pathlib import Path

import pytest

from conftest import found, verdicts
from fixtures.kills import CULPRIT, construct
from projects import CMAKE


class Disk:
    """A tmpfs that only bisect sees. From outside it is reached through the process that holds it."""

    def __init__(self, holder, home):
        self.path = Path(f"/proc/{holder}/root{home}")

    def fill(self):
        with contextlib.suppress(OSError), open(self.path / "filler", "ab", buffering=0) as filler:
            while True:
                filler.write(bytes(1 << 20))

    def free(self):
        (self.path / "filler").unlink()


@pytest.fixture
def disk(bisect):
    bisect.home.mkdir()
    mount = 'mount -t tmpfs -o size=32m,nr_inodes=4k disk "$0" && echo && exec cat'
    with subprocess.Popen([*bisect.in_namespace("--map-root-user", "--mount"), "sh", "-c", mount, bisect.home],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        bisect.wrapper = ["nsenter", "--user", "--mount", "--preserve-credentials", f"--target={holder.pid}",
                          "env", f"--chdir={bisect.cwd}"]
        yield Disk(holder.pid, bisect.home)


def test_filling_at_random_moments(bisect, disk, tmp_path):
    commits, rng = construct(tmp_path / "repo"), random.Random(0)
    arguments = ("--repo", tmp_path / "repo", "--good", commits[0], "--bad", "main", "--", "tool")
    outcomes = []
    for number in range(8):
        process = bisect.start("run", "--json", "-", *arguments)
        time.sleep(rng.uniform(0, number / 6))  # the first run meets a full disk however fast the machine is
        disk.fill()
        report = json.loads(process.communicate()[0])
        disk.free()
        outcomes.append((report["outcome"], process.returncode))
        for revision, verdict in verdicts(report).items():
            assert verdict == ("bad" if commits.index(revision) >= CULPRIT else "good")
    assert ("error", 1) in outcomes and set(outcomes) <= {("error", 1), ("found", 0)}
    assert found(bisect("run", *arguments)) == [("cause", commits[CULPRIT])]


def test_a_disk_that_is_full_from_the_start(repo, bisect, disk, by_state):
    commits = repo.states("ggb")
    disk.fill()
    assert bisect("run", *repo.ends(), *by_state)["outcome"] == "error"
    assert bisect.raw("doctor") == 1
    disk.free()
    assert found(bisect("run", *repo.ends(), *by_state)) == [("cause", commits[2])]


@pytest.mark.parametrize("fill", ['cat /dev/zero > "$BISECT_HOME/filler"',
                                  'cd "$TMPDIR"; seq 5000 | xargs touch'], ids=["bytes", "inodes"])
@pytest.mark.parametrize("status", [0, 1])
def test_a_script_that_says_nothing_of_it(repo, bisect, disk, fill, status):
    commits = repo.states("ggb")
    once = bisect.file("once", "")
    (disk.path / "filler").touch()
    script = bisect.file("t.sh", f"#!/bin/sh\nexec 2>&-\nrm {once} && {{ {fill}; exit {status}; }}\ngrep -q g state\n")
    report = bisect("run", *repo.ends(), "--script", script)
    assert (report["outcome"], report["probes"]) == ("error", [])
    disk.free()
    assert found(bisect("resume")) == [("cause", commits[2])]


def test_half_a_generated_file_is_not_built_upon(repo, bisect, disk):
    once = bisect.file("once", "")
    repo.commit({
        "CMakeLists.txt": CMAKE + "add_custom_command(OUTPUT fix.h COMMAND ${CMAKE_SOURCE_DIR}/generate)\n"
                                  "add_executable(tool main.c fix.h)\ninclude_directories(${CMAKE_BINARY_DIR})\n",
        "generate": f'#!/bin/sh\nexec 2>&-\nrm {once} && cat /dev/zero > "$BISECT_HOME/filler"\n'
                    'echo "#define FIXED" > fix.h\ntrue\n',
        "main.c": '#include "fix.h"\nint main(void) {\n#ifndef FIXED\n  return 1;\n#endif\n}\n'})
    assert "is full" in bisect("check", *repo.ends()[:4], "--", "tool")["message"]
    disk.free()
    assert verdicts(bisect("check", *repo.ends()[:4], "--", "tool")) == {repo.commits[0]: "good"}
