"""`bisect mark`, and git's logs in both directions."""
import pytest

from conftest import found, verdicts


def test_a_mark_settles_what_the_test_cannot(repo, bisect, by_state):
    commits = repo.states("gguuubb")
    assert bisect("run", *repo.ends(), *by_state)["outcome"] == "ambiguous"
    assert bisect("mark", commits[2], "good")["findings"][0]["candidates"] == commits[3:6]
    finding, = bisect("mark", commits[3][:8], "bad")["findings"]
    assert (finding["revision"], finding["verified"]) == (commits[3], False)
    assert bisect("run", *repo.ends(), *by_state)["findings"] == [finding]
    assert bisect("mark", f"{commits[1]}..{commits[3]}", "clear")["findings"][0]["candidates"] == commits[2:6]


def test_a_correction_moves_the_search_to_a_verified_answer(repo, bisect, by_state):
    commits = repo.states("ggbbbgbbbbb")
    bisect("run", *repo.ends(), "--strategy", "halve", *by_state)
    assert bisect.raw("mark", "--later", commits[5], "bad") == 0
    report = bisect("resume")
    assert found(report) == [("cause", commits[2])]
    assert verdicts(report)[commits[5]] == "bad"


def test_a_skipped_revision_is_no_answer(repo, bisect, by_state):
    commits = repo.states("ggbb")
    bisect("run", *repo.ends(), *by_state)
    assert bisect("mark", "skip", commits[2])["findings"][0]["candidates"] == commits[2:]
    assert "bad end" in bisect.refuses("mark", commits[3], "good")
    assert "good, bad, skip" in bisect.refuses("mark", commits[1], "god")


@pytest.mark.parametrize("claim, checked", [("good", False), ("bad", True)])
def test_goes_on_from_a_git_log_and_checks_it(repo, bisect, by_state, claim, checked):
    commits = repo.states("g" * 11 + "b" * 5)
    repo.git("bisect", "start", "HEAD", commits[0])
    repo.git("bisect", claim, commits[8])
    log = bisect.file("log", "\ufeff" + repo.git("bisect", "log").replace("\n", " \r\n"))
    report = bisect("run", "--repo", repo.path, "--log", log, *by_state)
    assert found(report) == [("cause", commits[11])]
    assert any("The test counts" in note for note in report["notes"]) == checked


@pytest.mark.parametrize("states, ends, word", [("gguggbbb", (0, -1), "bad"), ("bbubbggg", (-1, 0), "fixed")])
def test_git_replays_the_log_and_it_reads_back(repo, bisect, by_state, states, ends, word):
    commits = repo.states(states)
    first = found(bisect("run", *repo.ends(*ends), *by_state))
    assert bisect.raw("log") == 0
    log = bisect.file("log", bisect.stdout)
    assert f"{commits[5]} is the first {word} commit" in repo.git("bisect", "replay", log)
    assert found(bisect("run", "--repo", repo.path, "--log", log, *by_state)) == first


def test_a_mistake_in_a_log_names_its_line(repo, bisect, by_state):
    repo.states("gb")
    log = bisect.file("log", "git bisect start\ngit bisect god main\n")
    assert "log:2: 'god'" in bisect.refuses("run", "--repo", repo.path, "--log", log, *by_state)


def test_a_mark_against_tested_verdicts_counts_and_says_so(repo, bisect, by_state):
    commits = repo.states("gggggbbbbb")
    bisect("run", *repo.ends(), *by_state)
    report = bisect("mark", commits[2], "bad")
    assert (report["findings"][0]["revision"], report["findings"][0]["verified"]) == (commits[2], False)
    assert "contradicts" in report["notes"][0]
