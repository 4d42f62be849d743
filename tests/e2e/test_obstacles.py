"""Broken stretches, carried changes, and what else a finding says."""
import pytest

from projects import part, project

TYPO = "this does not compile\n"


@pytest.mark.parametrize("kind", ["cause", "fix"])
def test_a_lead_inside_a_broken_stretch(repo, bisect, kind):
    old, new = (0, 1) if kind == "cause" else (1, 0)
    repo.commit({**project(), "part1.c": part(1, faults=old)})
    repo.commit({"part0.c": part(0) + TYPO})
    repo.commit({"part2.c": part(2, version=1)})
    culprit = repo.commit({"part1.c": part(1, faults=new)})
    repo.commit({"part2.c": part(2, version=2)})
    repair = repo.commit({"part0.c": part(0)})
    report = bisect("run", *(repo.ends() if kind == "cause" else repo.ends(-1, 0)), "--", "tool")
    finding, = report["findings"]
    assert (report["outcome"], finding["kind"], finding["verified"]) == ("ambiguous", kind, False)
    assert (finding["revision"], finding["candidates"]) == (None, repo.commits[1:])
    assert (finding["lead"]["revision"], finding["lead"]["carried"]) == (culprit, [repair])


def test_a_repair_that_brings_the_bug_is_the_lead(repo, bisect):
    repo.commit(project())
    repo.commit({"part0.c": part(0) + TYPO})
    repo.commit({"part2.c": part(2, version=1)})
    repair = repo.commit({"part0.c": part(0), "part1.c": part(1, faults=1)})
    assert bisect("run", *repo.ends(), "--", "tool")["findings"][0]["lead"]["revision"] == repair


@pytest.mark.parametrize("as_patch", [False, True])
def test_carries_a_change_to_old_revisions(repo, bisect, as_patch):
    repo.commit({**project(), "part0.c": part(0) + TYPO})
    repo.commit({"part0.c": "// moves the hunk\n" * 5 + part(0) + TYPO})
    culprit = repo.commit({"part1.c": part(1, faults=1)})
    repo.commit()
    carry = repo.commit({"part0.c": "// moves the hunk\n" * 5 + part(0)})
    if as_patch:
        carry = bisect.file("fix.patch", "\ufeff" + repo.git("format-patch", "-1", "--stdout").replace("\n", "\r\n"))
    command = ("run", *repo.ends(), "--carry", carry, "--", "tool")
    finding, = bisect(*command)["findings"]
    assert (finding["revision"], finding["verified"]) == (culprit, False)
    assert "Both were built with" in finding["explanation"]
    assert {probe["origin"] for probe in bisect(*command)["probes"]} == {"remembered"}
    assert bisect.raw("report", "--json", "r.json") == bisect.raw("verify", "r.json", "--repo", repo.path, "-y") == 0


def test_a_carried_commit_that_brings_the_bug_blames_nobody_else(repo, bisect):
    repo.commit(project())
    repo.commit({"part0.c": part(0) + TYPO})
    repo.commit()
    repair = repo.commit({"part0.c": part(0), "part1.c": part(1, faults=1)})
    finding, = bisect("run", *repo.ends(), "--carry", repair, "--", "tool")["findings"]
    assert (finding["revision"], finding["candidates"]) == (None, repo.commits[1:])


def test_a_file_that_is_no_patch_is_refused(repo, bisect, by_state):
    repo.states("gb")
    assert "as a patch" in bisect.refuses("run", *repo.ends(), "--carry", bisect.file("a.patch", "hi"), *by_state)


def test_says_where_one_failure_turns_into_the_other(repo, bisect, by_state):
    commits = repo.states("ggooobb")
    finding, = bisect("run", *repo.ends(), *by_state)["findings"]
    obstacle, = finding["obstacles"]
    assert (obstacle["verdict"], obstacle["first"], obstacle["last"]) == ("other-failure", commits[2], commits[4])
    assert f"turns into the one sought at {commits[5][:12]}" in finding["explanation"] and "in_two_steps" not in finding


@pytest.mark.parametrize("states, ends, sentence", [
    ("ggobb", (0, -1), "{} makes the test fail in another way"),
    ("bbogg", (-1, 0), "{} turns the failure into another")])
def test_a_change_in_two_steps_names_both(repo, bisect, by_state, states, ends, sentence):
    commits = repo.states(states)
    finding, = bisect("run", *repo.ends(*ends), *by_state)["findings"]
    assert finding["in_two_steps"] and not finding["verified"] and finding["candidates"] == commits[2:4]
    assert finding["steps_verified"]
    assert finding["explanation"].startswith(sentence.format(commits[2][:12]))
    assert commits[3][:12] in finding["explanation"] and "two revisions in turn" in bisect.stderr


def test_names_the_releases_that_contain_the_finding(repo, bisect, by_state):
    commits = repo.states("ggbb")
    for tag, number in (("llvmorg-9.0.0", 1), ("llvmorg-10.0.0-rc1", 2), ("llvmorg-10.0.0", 3), ("llvmorg-11-init", 3)):
        repo.git("tag", "-a", "-m", tag, tag, commits[number])
    repo.git("checkout", "-q", commits[1])
    repo.git("cherry-pick", "-x", commits[2])
    repo.git("tag", "llvmorg-9.0.1")
    finding, = bisect("run", *repo.ends(), *by_state)["findings"]
    assert finding["releases"] == ["llvmorg-9.0.1", "llvmorg-10.0.0-rc1", "llvmorg-10.0.0"]


def test_findings_are_linked_to_their_reverts(repo, bisect, by_state):
    repo.states("gg")
    landed = repo.commit({"state": "b"}, "Be clever")
    reverted = repo.commit({"state": "g"}, f'Revert "Be clever"\n\nThis reverts commit {landed}.')
    repo.commit({"state": "b"}, 'Reland "Be clever"')
    first, second, third = bisect("run", *repo.ends(0, 2), "--find", "all", *by_state)["findings"]
    assert (first["reverted_by"], second["reverts"], third["relands"]) == (reverted, landed, landed)


def test_says_when_a_scripts_failure_reads_differently(repo, bisect, by_state):
    repo.states("gobb")
    finding, = bisect("run", *repo.ends(), "--script", by_state[-1])["findings"]
    assert "reads differently" in finding["explanation"]
