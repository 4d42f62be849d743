"""A finding that is taken back inside the range does not explain the range's end."""
import pytest

from conftest import found


@pytest.fixture
def any_bug(bisect):
    return ("--strategy", "halve", "--script", bisect.file("test.sh", "#!/bin/sh\n! grep -rq bug src\n"))


def history(repo, length, changes, says_so=False):
    """`changes` maps a commit's number to its files. Every commit also edits the line above the first bug."""
    first = "sound"
    for n in range(length):
        files = dict(changes.get(n, {}))
        first = files.pop("first", first)
        reverts = says_so and first == "sound" and n in changes and "first" in changes[n]
        repo.commit({"src/a": f"{n}\n{first}\n", **files},
                    f"Revert it\n\nThis reverts commit {repo.commits[min(changes)]}." if reverts else None)
    return repo.commits


@pytest.mark.parametrize("says_so", [False, True])
def test_the_later_cause_is_verified_where_the_revert_is_good(repo, bisect, any_bug, says_so):
    c = history(repo, 17, {3: {"first": "bug"}, 10: {"first": "sound"}, 13: {"src/b": "bug 2"}}, says_so)
    report = bisect("run", *repo.ends(), *any_bug)
    assert found(report) == [("cause", c[13])]
    earlier, = report["findings"][0]["superseded"]
    assert (earlier["revision"], earlier["reverted_by"]) == (c[3], c[10]) and c[3][:12] in bisect.stderr


@pytest.mark.parametrize("first, back", [({"first": "bug"}, {"first": "sound"}), ({"src/c": "bug"}, {"src/c": None})])
def test_a_cause_that_came_in_behind_the_first(repo, bisect, any_bug, first, back):
    c = history(repo, 17, {3: first, 7: {"src/b": "bug 2"}, 13: back})
    report = bisect("run", *repo.ends(), *any_bug)
    finding, = report["findings"]
    assert (finding["revision"], finding["verified"], finding["hidden"]) == (c[7], False, True)
    assert [earlier["revision"] for earlier in finding["superseded"]] == [c[3]]
    assert bisect.raw("report", "--json", "r.json") == bisect.raw("verify", "r.json", "--repo", repo.path, "-y") == 0


@pytest.mark.parametrize("moved", ["bug", "the bug, reworded"])
def test_code_that_is_only_moved_still_explains_the_bad_end(repo, bisect, any_bug, moved):
    c = history(repo, 17, {3: {"first": "bug"}, 10: {"first": "sound", "src/b": moved + "\n"}})
    report = bisect("run", *repo.ends(), *any_bug)
    assert found(report) == [("cause", c[3])] and "superseded" not in report["findings"][0]


def test_taking_back_another_part_of_the_commit_changes_nothing(repo, bisect, any_bug):
    c = history(repo, 17, {3: {"first": "bug", "src/c": "extra"}, 7: {"src/b": "bug 2"}, 10: {"src/c": None}})
    assert found(bisect("run", *repo.ends(), *any_bug)) == [("cause", c[3])]


def test_a_fix_that_was_taken_back(repo, bisect, any_bug):
    c = history(repo, 17, {0: {"first": "bug"}, 3: {"first": "sound"}, 10: {"first": "bug"}, 13: {"first": "right"}})
    report = bisect("run", *repo.ends(-1, 0), *any_bug)
    assert found(report) == [("fix", c[13])] and report["findings"][0]["superseded"][0]["revision"] == c[3]


def test_a_revert_that_cannot_be_tested(repo, bisect):
    c = history(repo, 16, {3: {"first": "bug"}, 6: {"src/b": "bug 2"}, 9: {"first": "sound", "broken": ""},
                           10: {"broken": None}})
    script = bisect.file("test.sh", "#!/bin/sh\n[ ! -e broken ] || exit 125\n! grep -rq bug src\n")
    finding, = bisect("run", *repo.ends(), "--script", script)["findings"]
    assert (finding["revision"], finding["superseded"][0]["revision"]) == (c[6], c[3])


def test_a_common_line_written_elsewhere_is_no_move(repo, bisect, any_bug):
    c = history(repo, 16, {3: {"first": "bug"}, 6: {"src/b": "bug 2"}, 9: {"first": "sound", "other": "bug\n"}})
    finding, = bisect("run", *repo.ends(), *any_bug)["findings"]
    assert (finding["revision"], finding["superseded"][0]["revision"]) == (c[6], c[3])


@pytest.mark.parametrize("lasting", [6, 13])
def test_a_step_of_a_metric_that_is_taken_back(repo, bisect, lasting):
    c = history(repo, 16, {3: {"first": "bug"}, 12: {"first": "sound"}, lasting: {"src/b": "bug 2\n"}})
    script = bisect.file("test.sh", "#!/bin/sh\necho size=$((100 + 50 * $(cat src/* | grep -c bug)))\n")
    report = bisect("run", *repo.ends(), "--metric", "size", "--script", script)
    assert [revision for kind, revision in found(report) if kind == "cause"] == [c[lasting]]
    assert [earlier["revision"] for f in report["findings"] for earlier in f.get("superseded", [])] == [c[3]]
