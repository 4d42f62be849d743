"""Stopping and resuming, stored runs, and what the user sees."""
import json
import os
import pty
import re
import signal
import subprocess
import termios
import time
from pathlib import Path

import pytest

from conftest import VALIDATOR, found
from fixtures.product import program
from projects import part, project


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_resumes_and_tests_only_the_bad_end_again_for_the_proof(repo, bisect, stop):
    commits = repo.states("g" * 5 + "b" * 16)
    log = bisect.cwd / "log"
    script = bisect.file("test.sh", f"#!/bin/sh\ngit rev-parse HEAD >> {log}\n"
                                    f"[ $(wc -l < {log}) = 3 ] && exec sleep 600\ngrep -q g state\n")
    process = bisect.start("run", *repo.ends(), "--script", script, "--json", "-")
    while process.poll() is None and not (log.exists() and len(log.read_text().split()) == 3):
        time.sleep(0.02)
    finished = log.read_text().split()[:2]
    assert bisect.raw("report") == 0 and "is still going" in bisect.stdout and "To go on" not in bisect.stdout
    left = re.search(r"\d+ commits left of 20", bisect.stdout)[0]
    process.send_signal(stop)
    output, errors = process.communicate()
    if stop != signal.SIGKILL:
        assert process.returncode == 128 + stop and "bisect resume 1" in errors
        assert (json.loads(output)["outcome"], len(json.loads(output)["probes"])) == ("interrupted", 2)
        VALIDATOR.validate(json.loads(output))
    assert bisect.raw("list") == 0 and "interrupted" in bisect.stdout and left in bisect.stdout
    assert bisect.raw("report") == 0 and left in bisect.stdout and "bisect resume 1" in bisect.stdout

    assert found(bisect("resume")) == [("cause", commits[5])]
    assert [log.read_text().split().count(commit) for commit in finished] == [2, 1]
    assert bisect.raw("list") == 0 and commits[5][:12] in bisect.stdout


def test_the_summary_and_the_stored_report(repo, bisect, by_state):
    commits = repo.states("ggbb")
    assert bisect.raw("run", *repo.ends(), "--json", "report.json", *by_state) == 0
    summary = bisect.stdout
    for expected in (commits[2], "Test author <author@example.org>", "ran out of registers", "tool.sh"):
        assert expected in summary
    assert "\r" not in bisect.stderr and "\x1b" not in bisect.stderr
    assert "#!/bin/sh" not in summary and "rev=" in Path(summary.split()[-1]).read_text()
    assert bisect.raw("report") == 0 and "rev=" in bisect.stdout
    assert bisect("report", "1") == json.loads((bisect.cwd / "report.json").read_text())


def on_terminal(bisect, *arguments, rows=24):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (rows, 80))
    process = subprocess.Popen([program(), *map(str, arguments)], env={**bisect.env, "TERM": "xterm"}, cwd=bisect.cwd,
                               stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError):
        while True:
            shown += os.read(ours, 4096)
    process.wait()
    return shown.decode()


def last_screen(shown, rows=24):
    """What is still to be seen above the prompt."""
    lines = [line.rpartition("\r")[2] for line in shown.split("\r\n")[:-1]]
    return "\n".join([line[at:at + 80] for line in lines for at in range(0, len(line) or 1, 80)][1 - rows:])


def test_a_terminal_shows_the_range_left(repo, bisect):
    repo.commit(project())
    repo.commit()
    repo.commit({"part0.c": part(0, faults=1)})
    assert "\r2 commits left, test " in on_terminal(bisect, "run", *repo.ends(), "--", "tool")


def test_a_terminal_ends_with_the_answer_however_much_there_is(repo, bisect, by_state):
    repo.states("g" + "u" * 30 + "b")
    screen = last_screen(on_terminal(bisect, "run", *repo.ends(), *by_state))
    assert "Caused by one of 31 revisions" in screen and screen.replace("\n", "").endswith("reports/1.txt")

    assert bisect.raw("report", "--json", "-") == 0
    report = json.loads(bisect.stdout)
    finding = {**report["findings"][0], "revision": repo.commits[1], "candidates": repo.commits[1:2],
               "commit": {"subject": "Say a lot " * 99}}
    for count, rows, words in ((1, 16, "Not verified"), (9, 24, "(not verified)  Say a lot"), (50, 24, "and 30 more")):
        saved = bisect.file("r.json", json.dumps({**report, "findings": [finding] * count}))
        screen = last_screen(on_terminal(bisect, "report", saved, rows=rows), rows)
        assert screen.count("Caused by") == min(count, 20) and words in screen


def test_a_long_status_ends_with_what_is_most_urgent(repo, bisect, suite):
    suite.track()
    repo.states("b")
    suite.track()
    assert "main: 1 open regression" in last_screen(on_terminal(bisect, "status", rows=8), 8)


def test_check_gives_each_verdict_once(bisect, toolchains):
    shown = on_terminal(bisect, "check", *toolchains("true", "kill -SEGV $$"), "--", "kc")
    assert re.findall(r" (good|bad)\b", shown) == ["good", "bad"]


def test_two_runs_at_once(repo, bisect, by_state):
    commits = repo.states("g" * 9 + "b" * 9)
    processes = [bisect.start("run", *repo.ends(good=n), *by_state) for n in (0, 0, 1)]
    assert all(commits[9] in process.communicate()[0] for process in processes)


@pytest.mark.parametrize("arguments, words", [
    (["--good", "main", "--bad", "main", "--", "true"], "the same commit"),
    (["--", "true"], "give --bad"),
    (["--bad", "main", "--builder", "none"], "nothing to run"),
    (["--bad", "main", "--", "true"], "--build-command"),
    (["--bad", "main", "--builder", "cmkae", "--", "true"], "Did you mean 'cmake'"),
    (["--bad", "main", "--builder", "none", "--", "no-such-tool"], "no-such-tool"),
    (["--bad", "main", "--builder", "none", "nvptx-select-hung"], "Did you mean 'nvptx-select-hang'"),
    (["--bad", "main", "--godo=x", "--", "true"], "Did you mean '--good'"),
    (["--bad", "main", "--profile", "fast", "-DCMAKE_BUILD_TYPE=Debug", "--", "true"], "Give one of them"),
    (["--bad", "main", "--timeout", "0", "--", "true"], "above zero"),
    (["--bad", "main", "--script", "gone.sh"], "no such file"),
    (["--bad", "main", "--json", "no/folder.json", "--", "true"], "cannot write"),
])
def test_bad_usage_names_the_cause(repo, bisect, arguments, words):
    repo.states("gb")
    assert words in bisect.refuses("run", "--repo", repo.path, *arguments)
    assert bisect.raw("list") == 0 and "no runs" in bisect.stdout
