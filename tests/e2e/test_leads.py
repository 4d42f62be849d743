"""The lead: the commit that a transplant points to, told before it is verified."""
import json
import re

from conftest import found
from projects import part, project

# The planner goes by timings, so a transplant must be far cheaper than a build.
PARTS = 60


def history(repo, fault=1, before=0):
    """Every probe is a full build, and the change that matters is the only one to a source file."""
    def wide(count):
        for _ in range(count):
            repo.commit({"common.h": f"enum {{ version = {len(repo.commits)} }};\n"}, "Count on. NFC")
    repo.commit({**project(PARTS), "part3.c": part(3, faults=before)})
    wide(12)
    change = repo.commit({"part3.c": part(3, faults=fault)}, "Change the third part")
    wide(30)
    return change


def test_it_stops_at_the_lead_and_says_how_to_verify(repo, bisect):
    culprit = history(repo)
    report = bisect("run", *repo.ends(), "--until", "lead", "--", "tool")
    finding, = report["findings"]
    assert (report["outcome"], finding["revision"], finding["previous"]) == ("found", culprit, repo.commits[12])
    assert finding["is_lead"] and not finding["verified"] and finding["confidence"] < 1
    assert report["cost"]["builds"] == 1
    assert f"Probably caused by {culprit[:12]}" in bisect.stderr
    verified = bisect(*finding["explanation"].partition("To verify it: bisect ")[2].split())
    assert found(verified) == [("cause", culprit)] and "is_lead" not in verified["findings"][0]


def test_a_fix_has_a_lead_too(repo, bisect):
    fix = history(repo, fault=0, before=1)
    finding, = bisect("run", *repo.ends(-1, 0), "--until", "lead", "--", "tool")["findings"]
    assert (finding["kind"], finding["revision"], finding["is_lead"]) == ("fix", fix, True)
    # Whichever revision is built when the planner comes to the fix, that is where it is moved.
    action, base = re.match(r"With it (applied|undone), (\w+) (?:passes|fails)\.", finding["explanation"]).groups()
    has_fix = [commit[:12] for commit in repo.commits].index(base) >= repo.commits.index(fix)
    assert action == ("undone" if has_fix else "applied")


def test_without_transplants_it_stops_where_git_would(repo, bisect, by_state):
    commits = repo.states("gggbb")
    finding, = bisect("run", *repo.ends(), "--until", "lead", *by_state)["findings"]
    assert (finding["revision"], finding["verified"], "is_lead" in finding) == (commits[3], False, False)


def test_an_ordinary_run_writes_and_posts_the_lead_and_then_replaces_it(repo, bisect, github, tmp_path):
    culprit = history(repo)
    report, early = bisect.file("../kept/report.json", ""), tmp_path / "kept/early.json"
    report.unlink()
    bisect.keep(report.parent)
    # Each test keeps the first report that it sees.
    command = f"test -e {early} || cp {report} {early}; tool"
    github.faults.append(("PATCH", 500, {"message": "Not yet"}))
    assert bisect.raw("run", *repo.ends(), "--json", report, "--post", "o/r#1", "--", "sh", "-c", command) == 0
    lead, = json.loads(early.read_text())["findings"]
    assert (lead["revision"], lead["verified"], lead["is_lead"]) == (culprit, False, True)
    assert found(json.loads(report.read_text())) == [("cause", culprit)]
    post, = github.posts
    assert "### Caused by" in post["body"] and not github.faults


def test_a_lead_that_cannot_be_posted_does_not_end_the_search(repo, bisect, github):
    culprit = history(repo)
    github.faults.append(("POST", 403, {"message": "Resource not accessible"}))
    assert found(bisect("run", *repo.ends(), "--post", "o/r#1", "--", "tool")) == [("cause", culprit)]
    assert "its lead is not out" in bisect.stderr and len(github.posts) == 1
