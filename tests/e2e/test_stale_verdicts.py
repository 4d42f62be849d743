"""Verdicts that are not this test's: remembered, marked, stray, or from a script that has been edited."""
import pytest

from conftest import found


@pytest.fixture
def by_limit(repo, bisect):
    """The tool fails from the commit whose number is in a file that nothing names, and that the trace passes over."""
    repo.states("x" * 8)
    tool = bisect.file("tool.sh", f"""#!/bin/sh
folder=/proc/self/root{bisect.cwd}; read first <$folder/limit; read count <count
fails=$((count >= $(printenv LIMIT || echo $first)))
echo n=$((100 + 100 * fails))
[ $fails = 0 ] || printenv QUIET >&2
""")
    return ("--builder", "none", "--", tool)


@pytest.mark.parametrize("first, then, metric", [(2, 5, []), (5, 2, []), (0, 4, []), (9, 4, []),
                                                 (2, 5, ["--metric", "n"]), (0, 4, ["--metric", "n"])])
def test_a_file_that_the_test_reads_has_changed(repo, bisect, by_limit, first, then, metric):
    bisect.env.update({"QUIET": "1"} if metric else {})
    bisect.file("limit", str(first))
    outcome = bisect("run", *repo.ends(), *metric, *by_limit)["outcome"]
    assert outcome == ("found" if 0 < first < 8 else "not-reproduced")
    bisect.file("limit", str(then))
    report = bisect("run", *repo.ends(), *metric, *by_limit)
    assert found(report) == [("cause", repo.commits[then])]
    assert "what is remembered is dropped" in report["notes"][0]


def test_a_variable_that_the_test_reads_has_changed(repo, bisect, by_limit):
    bisect.file("limit", "0")
    for limit in (3, 6):
        bisect.env["LIMIT"] = str(limit)
        assert found(bisect("run", *repo.ends(), *by_limit)) == [("cause", repo.commits[limit])]


def test_a_script_that_is_edited_during_the_run(repo, bisect):
    commits = repo.states("x" * 20)
    later = bisect.file("later.sh", "#!/bin/sh\n[ $(cat count) -lt 4 ]\n")
    script = bisect.file("test.sh", f"#!/bin/sh\n[ $(cat count) != 13 ] || mv {later} $0\n[ $(cat count) -lt 13 ]\n")
    report = bisect("run", *repo.ends(), "--script", script)
    assert found(report) == [("cause", commits[4])]
    assert report["recipes"][0]["definition"]["script"]["text"] == script.read_text()


def test_what_a_script_leaves_in_the_checkout(repo, bisect):
    commits = repo.states("gggbbb")
    script = bisect.file("test.sh", "#!/bin/sh\n[ -e made ] || cp state made\ngrep -q g made\n")
    assert found(bisect("run", *repo.ends(), "--script", script)) == [("cause", commits[3])]


def test_an_obstacle_that_has_since_been_removed(repo, bisect):
    commits = repo.states("gguubb")
    script = bisect.file("test.sh", f"#!/bin/sh\ncd {bisect.cwd}; [ -e mended ] && m=u; cd - >/dev/null\n"
                                    "grep -q [g$m] state && exit 0\ngrep -q u state && exit 125\nexit 1\n")
    assert bisect("run", *repo.ends(), "--script", script)["outcome"] == "ambiguous"
    bisect.file("mended", "")
    assert found(bisect("run", *repo.ends(), "--script", script)) == [("cause", commits[4])]


@pytest.mark.parametrize("stray_at", [0, 4, 5, 9])
@pytest.mark.parametrize("stray", ["echo 'error: the runner went away' >&2; exit 1", "exit 125"])
def test_one_stray_failure(repo, bisect, stray_at, stray):
    commits = repo.states("gggggbbbbb")
    bisect.keep(bisect.cwd)
    tool = bisect.file("tool.sh", f"#!/bin/sh\nif [ $(cat count) = {stray_at} ] && "
                                  f"mkdir {bisect.cwd}/once 2>/dev/null\n"
                                  f"then {stray}; fi\ngrep -q g state || {{ echo 'LLVM ERROR: no' >&2; exit 1; }}\n")
    report = bisect("run", *repo.ends(), "--strategy", "halve", "--builder", "none", "--", tool)
    assert found(report) == [("cause", commits[5])] and "LLVM ERROR" in report["failure"]["summary"]


def test_a_false_mark_on_a_merges_other_parent(repo, bisect, by_state):
    repo.states("g")
    repo.git("checkout", "-qb", "side")
    side = repo.states("bb")
    repo.git("checkout", "-q", "main")
    repo.commit()
    repo.git("merge", "-q", "--no-edit", "side")
    repo.commit()
    assert found(bisect("run", *repo.ends(), *by_state)) == [("cause", side[0])]
    finding, = bisect("mark", side[1], "good")["findings"]
    assert not finding["verified"] and "marked by hand, but tested as bad" in finding["explanation"]


def test_narrowing_stops_where_git_would(repo, bisect, by_state):
    commits = repo.states("g" * 5 + "b" * 12)
    report = bisect("run", *repo.ends(), "--until", "narrowed", *by_state)
    finding, = report["findings"]
    assert (report["outcome"], finding["revision"], finding["verified"]) == ("found", commits[5], False)
    assert finding["confidence"] < 1 and report["cost"]["tests"] == len(report["probes"])
    verified = bisect("run", *repo.ends(), *by_state)
    assert found(verified) and verified["run"]["id"] == report["run"]["id"]
    assert verified["findings"][0]["confidence"] == 1


@pytest.mark.parametrize("prunes", [False, True])
def test_resuming_after_a_force_push(repo, bisect, by_state, prunes):
    commits = repo.states("ggbbb")
    bisect("run", "--repo", repo.path, "--bad", "main", "--find", "both", *by_state)
    repo.git("reset", "-q", "--hard", commits[1])
    repo.commit()
    if not prunes:
        assert found(bisect("resume")) == [("cause", commits[2])]
        return
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    message = bisect.refuses("resume")
    assert "force-pushed" in message and "bisect resume" not in message


@pytest.mark.parametrize("failing, cause", [("2 6 7", 6), ("2", None)])
def test_the_old_answer_holds_but_no_longer_explains_the_bad_end(repo, bisect, failing, cause):
    commits = repo.states("x" * 8)
    script = bisect.file("test.sh", f"#!/bin/sh\nd={bisect.cwd}\n! grep -qw $(cat count) $d/fail'ing'\n")
    bisect.file("failing", "2 3 4 5 6 7")
    assert found(bisect("run", *repo.ends(), "--script", script)) == [("cause", commits[2])]
    bisect.file("failing", failing)
    report = bisect("run", *repo.ends(), "--script", script)
    assert [finding["revision"] for finding in report["findings"]] == ([commits[cause]] if cause else [])
