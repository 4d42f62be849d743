"""`bisect track` and `status`."""
import signal
import subprocess

import pytest

from buildmaster import wait_for
from fixtures import track_demo
from projects import part, project
from suites import SMOKE
from test_flaky import flaky_script


def test_a_regression_opens_closes_and_reopens(repo, suite):
    assert suite.track() == []
    repo.states("gg")
    landed = repo.commit({"state": "b"}, "Be clever")
    repo.states("b")
    assert suite.track() == suite.track() == [("smoke", "open", landed, None)]
    assert suite.report["cost"]["tests"] == 0
    reverted = repo.commit({"state": "g"}, f'Revert "Be clever"\n\nThis reverts commit {landed}.')
    repo.states("g")
    assert suite.track() == [("smoke", "fixed", landed, reverted)]
    relanded = repo.commit({"state": "b"}, 'Reland "Be clever"')
    assert suite.track() == [("smoke", "open", relanded, None)]
    assert [event["event"] for event in suite.report["regressions"][0]["history"]] == ["opened", "fixed", "reopened"]
    fixed = repo.states("g")[0]
    suite.track()
    other = repo.states("o")[0]
    assert suite.track() == [("smoke", "fixed", relanded, fixed), ("smoke", "open", other, None)]


def test_checks_share_builds_and_are_shown_together(repo, bisect, suite):
    for name in ("a", "deep/b"):
        bisect.file(f"cases/{name}.test", f"# RUN: tool {name}\n")
    suite.configure('reproducers = "cases"\n[[check]]\nname = "gone"\ncommand = ["absent-tool"]\n', "cmake")
    repo.commit(project())
    suite.track()
    culprit = repo.commit({"part1.c": part(1, faults=1)})
    repo.commit({"part2.c": part(2, version=1)})
    assert suite.track() == [("cases/a.test", "open", culprit, None), ("cases/deep/b.test", "open", culprit, None)]
    assert suite.report["cost"]["builds"] == 4 and suite.unwatched() == {("gone", None): None}
    assert bisect.raw("track", "note", 2, "--expected", "--issue", "https://example.org/o/r/issues/1") == 0
    assert bisect.raw("status") == 0 and bisect.stdout.count("Caused by") == 1
    assert "(expected)  https://example.org/o/r/issues/1" in bisect.stdout

    last = repo.commits[-1]
    repo.commit({"part0.c": "does not compile"})
    assert len(suite.track()) == 2 and set(suite.statuses().values()) == {"unwatched"}
    assert suite.unwatched()["cases/a.test", None] == last


def test_what_stops_running_is_never_passing(repo, bisect, suite):
    bisect.env["BISECT_DEVICES"] = "cuda"
    bisect.file("gpu.toml", '[matrix]\napi = ["cuda", "metal"]\n[[step]]\ncommand = "true"\n'
                            '[[step]]\ndevice = "{api}"\ncommand = "true"\n')
    gpu = '[[check]]\nrecipe = "gpu.toml"\n'
    suite.configure(SMOKE + gpu + '[[check]]\nname = "old"\ncommand = "true"\n')
    suite.track()
    first = repo.commits[0]
    assert suite.unwatched() == {("gpu", "api=metal"): None}
    repo.states("u")
    bisect.env["BISECT_DEVICES"] = "metal"
    suite.configure(SMOKE + gpu)
    assert suite.track() == [] and set(suite.statuses().values()) == {"unwatched"}
    assert suite.unwatched() == {("smoke", None): first, ("gpu", "api=cuda"): first, ("old", None): first}


def test_a_removed_checks_regression_is_closed_by_hand(repo, bisect, suite):
    suite.track()
    cause = repo.states("b")[0]
    suite.track()
    assert "still watched" in bisect.refuses("track", "close", 1)
    suite.configure("")
    assert suite.track() == [("smoke", "open", cause, None)]
    assert bisect.raw("status") == 0 and "bisect track close 1" in bisect.stdout
    assert bisect.raw("track", "close", 1) == 0 and "closed already" in bisect.refuses("track", "close", 1)
    repo.states("b")
    assert suite.track() == [("smoke", "closed", cause, None)] and suite.unwatched() == {}
    assert bisect.raw("status") == 0 and "Closed by hand" in bisect.stdout and "Fixed by" not in bisect.stdout
    suite.configure(SMOKE)
    assert suite.track() == [("smoke", "closed", cause, None), ("smoke", "open", cause, None)]


def test_a_flaky_check_blames_nobody(repo, bisect, suite):
    suite.configure(f'[[check]]\nname = "dice"\nscript = "{flaky_script(bisect, "13579")}"\n')
    suite.track()
    for _ in range(3):
        repo.states("b")
        assert suite.track() == []
    assert suite.statuses() == {"dice": "flaky"}


def test_a_metric_step_is_bisected_and_its_recovery_too(repo, suite):
    suite.configure('[[check]]\nname = "size"\ncommand = "cat value"\nmetric = "spills"\n')

    def values(*numbers):
        return [repo.commit({"value": f"spills={number}\n", "count": str(len(repo.commits))}) for number in numbers]
    values(10)
    suite.track()
    cause = values(10, 14, 14)[1]
    assert suite.track() == [("size", "open", cause, None)]
    assert suite.report["regressions"][0]["effect"]["percent"] == 40 and suite.statuses() == {"size": "regressed"}
    fix = values(14, 10)[1]
    assert suite.track() == [("size", "fixed", cause, fix)]


def test_a_finished_run_joins_and_its_fix_is_found(repo, bisect, suite, by_state):
    commits = repo.states("gbb")
    bisect("run", *repo.ends(), *by_state)
    fix = repo.states("bgg")[1]
    suite.configure("")
    assert bisect.raw("track", "add", "--name", 'the "bug"') == 0
    assert suite.track() == [('the "bug"', "fixed", commits[1], fix)]
    assert "tracked already" in bisect.refuses("track", "add", 1)


@pytest.mark.parametrize("states, state", [("gob", "open"), ("gg", "fixed")])
def test_a_force_push_opens_nothing_twice(repo, suite, states, state):
    suite.track()
    dropped = repo.states("gb")[1]
    suite.track()
    repo.git("reset", "-q", "--hard", repo.commits[0])
    new = repo.states(states.replace("o", "g"))
    assert suite.track() == [("smoke", state, new[-1] if state == "open" else dropped, None)]
    assert "rewritten" in suite.report["notes"][0]


def test_fetches_and_survives_a_fetch_that_fails(repo, bisect, suite, tmp_path):
    subprocess.run(["git", "clone", "-q", repo.path, tmp_path / "clone"], check=True)
    bisect.file("track.toml", f'repo = "../clone"\nfetch = true\nbuilder = "none"\n{SMOKE}')
    suite.track()
    expected = [("smoke", "open", repo.states("gbb")[1], None)]
    assert suite.track() == expected
    repo.path.rename(tmp_path / "away")
    assert suite.track(status=1) == expected and "cannot fetch" in suite.report["message"]


def test_a_killed_pass_and_two_at_once(repo, bisect, suite):
    bisect.file("slow.sh", f"#!/bin/sh\n[ $(cat count) = 3 ] && rm {bisect.cwd}/trap &&\n"
                           "  kill -9 $(cut -d' ' -f4 /proc/$PPID/stat)\n"
                           "! grep -q b state\n")
    suite.configure('[[check]]\nname = "smoke"\nscript = "slow.sh"\n')
    suite.track()
    expected = [("smoke", "open", repo.states("ggbbb")[2], None)]
    bisect.file("trap", "")
    assert bisect.raw("track", "--once") == -signal.SIGKILL
    passes = [bisect.start("track", "--once") for _ in range(2)]
    assert [(process.communicate(), process.returncode)[1] for process in passes] == [0, 0]
    assert suite.track() == expected and suite.report["revisions"] == 2


def test_polls_until_it_is_stopped(repo, bisect, suite):
    suite.configure("interval = 0.1\n" + SMOKE)
    state = bisect.cwd / "state.json"
    watcher = bisect.start("track", "--json", state)
    wait_for(state.exists)
    culprit = repo.states("b")[0]
    wait_for(lambda: f'"cause": "{culprit}"' in state.read_text())
    watcher.send_signal(signal.SIGINT)
    watcher.communicate()
    assert watcher.returncode == 128 + signal.SIGINT


@pytest.mark.parametrize("text, words", [
    ('brnach = "main"\n', "track.toml:3: unknown key 'brnach'. Did you mean 'branch'?"),
    ('branch = "nope"\n', "track.toml:3: "),
    ('cmake_options = ["-DSOME_LONG_OPTION=ON"]\nmin_effect = "5"\n', "track.toml:4: min_effect"),
    (SMOKE + 'metric = []\n', "track.toml:6: "),
    (SMOKE + SMOKE, "track.toml:7: another check"),
    ('[[check]]\nname = "x"\nrecipe = "halide-fft"\n', "track.toml:5: "),
    ('[[check]]\nname = "x"\n', "track.toml:3: a check needs"),
    (SMOKE + 'issue = "javascript:1"\n', "track.toml:6: "),
])
def test_a_mistake_names_its_line(bisect, suite, text, words):
    suite.configure(text)
    assert words in bisect.refuses("track", "--once")


def test_opens_one_issue_for_a_commit_and_comments_on_the_fix(repo, suite, github):
    suite.configure('[github]\nopen_issues_in = "o/r"\n' + SMOKE + SMOKE.replace("smoke", "twin"))
    suite.track()
    cause = repo.states("b")[0]
    github.faults = [("POST", 500, {})] * 2
    suite.track(status=1)
    suite.track()
    suite.track()
    assert [post["path"] for post in github.posts] == ["/repos/o/r/issues", "/repos/o/r/issues/0/comments"]
    assert cause in github.posts[0]["body"] and suite.report["regressions"][1]["issue"] == github.posts[0]["html_url"]
    fix = repo.states("g")[0]
    suite.track()
    assert len(github.posts) == 4 and fix in github.posts[2]["body"]


def test_the_demo(tmp_path, capsys):
    track_demo.track(tmp_path / "demo")
    assert "index.html" in capsys.readouterr().out and (tmp_path / "demo/dashboard/fixed.html").exists()


def test_cells_that_different_commits_broke_are_different_regressions(repo, bisect, suite):
    bisect.file("r.toml", 'command = "test ! -e {cell}"\n[matrix]\ncell = ["a", "b"]\n')
    suite.configure('[[check]]\nrecipe = "r.toml"\n')
    suite.track()
    first, _, second = repo.commit({"b": ""}), repo.commit(), repo.commit({"a": ""})
    assert suite.track() == [("r", "open", first, None), ("r", "open", second, None)]
    assert [one["cells"] for one in suite.report["regressions"]] == [["cell=b"], ["cell=a"]]


def test_what_broke_while_the_device_was_away_is_found(repo, bisect, suite):
    bisect.file("r.toml", '[[step]]\ncommand = "true"\n[[step]]\ndevice = "cuda"\ncommand = "grep -q g state"\n')
    suite.configure('[[check]]\nrecipe = "r.toml"\n')
    for devices, states in (("cuda", "g"), ("none", "gbb"), ("cuda", "b")):
        bisect.env["BISECT_DEVICES"] = devices
        repo.states(states)
        regressions = suite.track()
    assert regressions == [("r", "open", repo.commits[3], None)]


def test_a_force_push_that_drops_a_slowdown_closes_it(repo, suite):
    suite.configure('[[check]]\nname = "size"\ncommand = "cat value"\nmetric = "n"\n')
    for value in (1, 2):
        slow = repo.commit({"value": f"n={value}\n"})
        suite.track()
    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.commit()
    assert suite.track() == [("size", "fixed", slow, None)]


def test_a_search_that_fails_holds_up_no_other(repo, bisect, suite):
    bisect.file("odd.sh", "#!/bin/sh\n[ $(cat count) = 1 ] && exit 200\n! grep -q b state\n")
    suite.configure('[[check]]\nname = "odd"\nscript = "odd.sh"\n' + SMOKE)
    suite.track()
    cause = repo.states("gb")[1]
    assert suite.track(status=1) == [("odd", "open", None, None), ("smoke", "open", cause, None)]


def test_one_stray_failure_does_not_hide_a_solid_one(repo, bisect, suite):
    bisect.file("blip.sh", f"#!/bin/sh\n! rm {bisect.cwd}/blip && ! grep -q b state\n")
    suite.configure('[[check]]\nname = "t"\nscript = "blip.sh"\n')
    bisect.file("blip", "")
    suite.track()
    cause = repo.states("gbb")[1]
    assert suite.track() == [("t", "open", cause, None)]


def test_earlier_steps_are_not_noise_and_part_of_a_recovery_is_no_fix(repo, suite):
    suite.configure('[[check]]\nname = "size"\ncommand = "cat value"\nmetric = "n"\n')
    for value in (100, 150, 200, 150, 100, 300, 160):
        repo.commit({"value": f"n={value}\n"})
        regressions = suite.track()
    assert [state for _, state, _, _ in regressions] == ["fixed", "fixed", "open"]


def test_a_fix_is_found_behind_the_next_failure(repo, suite):
    suite.track()
    cause = repo.states("b")[0]
    suite.track()
    _, fix, other = repo.states("bgo")
    assert suite.track() == [("smoke", "fixed", cause, fix), ("smoke", "open", other, None)]


def test_an_unwatched_check_is_tried_again_at_the_same_tip(repo, bisect, suite):
    bisect.file("d.sh", f"#!/bin/sh\n[ -d {bisect.cwd}/outage ] && exit 125\n! grep -q b state\n")
    suite.configure('[[check]]\nname = "t"\nscript = "d.sh"\n')
    suite.track()
    cause = repo.states("b")[0]
    (bisect.cwd / "outage").mkdir()
    assert suite.track() == []
    (bisect.cwd / "outage").rmdir()
    assert suite.track() == [("t", "open", cause, None)]
