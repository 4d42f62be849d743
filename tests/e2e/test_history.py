"""Shapes of history, and revisions as people type them."""
import pytest

from conftest import found, verdicts


@pytest.mark.parametrize("states, good, bad, kind, answer", [
    ("gb", 0, 1, "cause", 1),
    ("gbbbbbbbb", 0, -1, "cause", 1),
    ("ggggggggb", 0, -1, "cause", 8),
    ("bbbbggggg", -1, 0, "fix", 4),
    ("gguuuugggbbb", 0, -1, "cause", 9),
    ("ggoooooggbbb", 0, -1, "cause", 9),
    ("ggbboooooobb", 0, -1, "cause", 2),
    ("uuuuuugbb", 0, -1, "cause", 7),
    ("guuuugbuuuub", 0, -1, "cause", 6),
])
def test_finds_the_change(repo, bisect, by_state, states, good, bad, kind, answer):
    commits = repo.states(states)
    report = bisect("run", *repo.ends(good, bad), *by_state)
    assert found(report) == [(kind, commits[answer])]
    assert report["findings"][0]["previous"] == commits[answer - 1]
    assert {verdicts(report)[commit] for commit in commits[answer - 1:answer + 1]} == {"good", "bad"}


@pytest.mark.parametrize("states, good, bad", [("gguoubb", 0, -1), ("bbuuugg", -1, 0)])
def test_names_every_candidate_across_a_gap(repo, bisect, by_state, states, good, bad):
    commits = repo.states(states)
    report = bisect("run", *repo.ends(good, bad), *by_state)
    finding, = report["findings"]
    assert report["outcome"] == "ambiguous"
    assert (finding["revision"], finding["verified"], finding["previous"]) == (None, False, commits[1])
    assert finding["candidates"] == commits[2:6]


@pytest.mark.parametrize("states, words", [("gggg", "does not fail"), ("bbbb", "in the same way"),
                                           ("oobb", "not good but failing in another way")])
def test_ends_that_do_not_behave_as_stated(repo, bisect, by_state, states, words):
    repo.states(states)
    report = bisect("run", *repo.ends(), *by_state)
    assert (report["outcome"], report["findings"]) == ("not-reproduced", [])
    assert words in report["message"]


def test_match_and_any_failure_override_the_signature(repo, bisect, by_state):
    commits = repo.states("ggoobb")
    for option in (["--any-failure"], ["--match", "LLVM ERROR"]):
        assert found(bisect("run", *repo.ends(), *option, *by_state)) == [("cause", commits[2])]


def test_one_end_looks_outward(repo, bisect, by_state):
    commits = repo.states("ggggggbbbggggggggg")
    cause, fix = ("cause", commits[6]), ("fix", commits[9])
    at_bad = ("run", "--repo", repo.path, "--bad", commits[7])
    assert found(bisect(*at_bad, *by_state)) == [cause]
    assert found(bisect(*at_bad, "--find", "fix", *by_state)) == [fix]
    assert found(bisect(*at_bad, "--find", "both", *by_state)) == [cause, fix]
    assert found(bisect("run", "--repo", repo.path, "--good", commits[10], *by_state)) == [fix]


def test_a_failure_as_old_as_the_history(repo, bisect, by_state):
    repo.states("uubbbb")
    assert "as old as" in bisect("run", "--repo", repo.path, "--bad", "main", *by_state)["message"]


def test_find_all_follows_reverts_and_relands(repo, bisect, by_state):
    repo.states("gggg")
    landed = repo.commit({"state": "b"}, "Be clever (#101)")
    repo.states("bb")
    reverted = repo.commit({"state": "g"}, 'Revert "Be clever" (#102)\n\nReverts example/compiler#101')
    relanded = repo.commit({"state": "b"}, 'Reapply "Be clever" (#102) (#103)')
    repo.states("bbbbbbbbb")
    for number, commit in enumerate([landed, reverted, relanded]):
        repo.git("tag", f"v{number}.0", commit)
    repo.git("checkout", "-q", "v0.0")
    repo.git("tag", "v0.1", repo.commit())
    repo.git("tag", "v0.2", repo.commit({"state": "g"}, f"Take it back\n\nThis reverts commit {landed}."))
    report = bisect("run", *repo.ends(0, -3), "--find", "all", *by_state)
    assert found(report) == [("cause", landed), ("fix", reverted), ("cause", relanded)]
    assert [one["releases"] for one in report["findings"]] == [["v0.0", "v0.1", "v2.0"], ["v1.0"], ["v2.0"]]


def test_a_release_tag_goes_through_the_merge_base(repo, bisect, by_state):
    base = repo.states("ggg")[-1]
    main = repo.states("gggbb")
    repo.git("checkout", "-q", "-b", "release/15.x", base)
    repo.states("gg")
    repo.git("tag", "-am", "Release", "llvmorg-15.0.7")
    report = bisect("run", "--repo", repo.path, "--good", "15", "--bad", "trunk", *by_state)
    assert found(report) == [("cause", main[3])]
    assert report["range"]["merge_base"] == base
    assert "merge base" in bisect.stderr


@pytest.mark.parametrize("fixes", [False, True])
def test_descends_into_a_merged_branch(repo, bisect, by_state, fixes):
    old, new = "bg" if fixes else "gb"
    first = repo.states(old * 2)[0]
    repo.git("checkout", "-q", "-b", "topic")
    topic = repo.states(old * 2 + new * 3)
    repo.git("checkout", "-q", "main")
    repo.commit()
    repo.git("merge", "-q", "--no-edit", "topic")
    last = repo.commit()
    good, bad = (last, first) if fixes else (first, last)
    report = bisect("run", "--repo", repo.path, "--good", good, "--bad", bad, *by_state)
    assert found(report) == [("fix" if fixes else "cause", topic[2])]


@pytest.mark.parametrize("broken_from", [0, 2])
def test_a_merged_history_with_a_root_of_its_own(repo, bisect, broken_from):
    good = repo.commit({"ours": ""})
    repo.git("switch", "-q", "--orphan", "theirs")
    theirs = [repo.commit({f"theirs{n}": "", **({"bug": ""} if n == broken_from else {})}) for n in range(4)]
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-edit", "--allow-unrelated-histories", "-X", "ours", "theirs")
    merge = repo.git("rev-parse", "HEAD")
    script = bisect.file("test.sh", "#!/bin/sh\n! test -e bug\n")
    report = bisect("run", "--repo", repo.path, "--good", good, "--bad", repo.commit(), "--script", script)
    assert found(report) == [("cause", theirs[broken_from] if broken_from else merge)]


def test_a_fault_that_only_the_merge_has(repo, bisect):
    repo.commit()
    repo.git("checkout", "-q", "-b", "topic")
    repo.commit({"left": ""})
    repo.git("checkout", "-q", "main")
    repo.commit({"right": ""})
    repo.git("merge", "-q", "--no-edit", "topic")
    merge = repo.git("rev-parse", "HEAD")
    repo.commit()
    script = bisect.file("test.sh", "#!/bin/sh\n! test -e left || ! test -e right\n")
    report = bisect("run", *repo.ends(), "--script", script)
    assert found(report) == [("cause", merge)]
    assert "only the merge" in report["findings"][0]["explanation"]


def test_revisions_as_people_type_them(repo, bisect, by_state, monkeypatch):
    for day in range(1, 7):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2023-05-0{day}T12:00:00Z")
        repo.states("g")
    c = repo.commits
    for name, commit in {"15-init": c[0], "15.0.6": c[1], "15.0.10": c[2], "21.1.0-rc2": c[3]}.items():
        repo.git("tag", f"llvmorg-{name}", commit)
    repo.git("update-ref", "refs/remotes/origin/release/17.x", c[4])
    for typed, commit in {
        "15": c[2], "15.0.6": c[1], " llvmorg-15.0.6\n": c[1], "21.1.0-rc2": c[3], "21": c[3], "17": c[4],
        "release/17.x": c[4], "trunk": c[5], "main~2": c[3], c[1][:7]: c[1], c[1].upper(): c[1], "2023-05-03": c[2],
        "2023-05-03 13:00 +0200": c[1], f"llvmorg-15-init-3-g{c[3][:12]}": c[3],
        f"https://github.com/llvm/llvm-project/commit/{c[4]}#diff-1": c[4],
        f"clang version 16.0.0git (https://github.com/llvm/llvm-project.git {c[4]})": c[4],
        "Debian clang version 15.0.6-4+b1": c[1],
    }.items():
        assert list(verdicts(bisect("check", "--repo", repo.path, "--bad", typed, *by_state))) == [commit], typed
    for typed, words in {"15.0.7": "no revision '15.0.7'", "mian": "Did you mean 'main'", "2020-01-01": "starts at",
                         "clang version 16.0.0git": "development version", "03/05/2023": "YYYY-MM-DD"}.items():
        assert words in bisect.refuses("check", "--repo", repo.path, "--bad", typed, *by_state)


def test_pull_requests_as_revisions(repo, bisect, by_state):
    repo.git("remote", "add", "origin", "git@github.com:me/compiler.git")
    c = [repo.commit({"state": "g"}, subject) for subject in (
        "Start (#1)", "Fold (#10)", 'Revert "Fold (#10)" (#11)', "Fold (#10)", "Merge pull request #12 from x", "WIP")]
    repo.git("update-ref", "refs/pull/13/head", c[5])
    for typed, commit in {"#1": c[0], "#10": c[1], "example/compiler#11": c[2], "#12^": c[3], "#13": c[5],
                          "https://github.com/example/compiler/pull/10/files#diff-1": c[1]}.items():
        assert list(verdicts(bisect("check", "--repo", repo.path, "--bad", typed, *by_state))) == [commit], typed
    for typed, words in {"#14": "pull/14/head", "https://github.com/example/other/pull/10": "of other"}.items():
        assert words in bisect.refuses("check", "--repo", repo.path, "--bad", typed, *by_state)


def test_the_users_repository_is_never_changed(repo, bisect):
    commits = repo.states("gggbbb")
    (repo.path / "state").write_text("edited")
    script = bisect.file("test.sh",
                         "#!/bin/sh\ngrep -q g state; status=$?\necho x > state; git tag -f t\nexit $status\n")

    def snapshot():
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in repo.path.rglob("*")}
    before = snapshot()
    assert found(bisect("run", *repo.ends(), "--script", script)) == [("cause", commits[3])]
    assert snapshot() == before


def test_checkouts_are_exact_and_leave_other_files_alone(repo, bisect):
    repo.commit({"same": "1", "thing": "a file", "odd [*] name": "1", "tool": "plain"})
    repo.commit({"thing": None, "odd [*] name": "2"})
    repo.commit({"thing/inside": "a folder", "tool": "#!/bin/sh\n"})
    (repo.path / "link").symlink_to("tool")
    repo.commit({})
    times = set()
    for index in (0, 3, 1, 2, 0):
        bisect("check", "--fresh", "--repo", repo.path, "--bad", repo.commits[index], "--builder", "none", "--", "true")
        source, = bisect.home.glob("workspaces/*/source")
        assert repo.git("-C", str(source), "status", "--porcelain") == ""
        assert repo.git("-C", str(source), "rev-parse", "HEAD") == repo.commits[index]
        times.add((source / "same").stat().st_mtime_ns)
    assert len(times) == 1


def test_find_all_does_not_blame_the_merge_as_well(repo, bisect, by_state):
    repo.states("gg")
    repo.git("checkout", "-q", "-b", "topic")
    topic = repo.states("gbb")
    repo.git("checkout", "-q", "main")
    repo.commit()
    repo.git("merge", "-q", "--no-edit", "topic")
    repo.commit()
    assert found(bisect("run", *repo.ends(), "--find", "all", *by_state)) == [("cause", topic[1])]
