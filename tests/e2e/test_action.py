"""The GitHub Action's script, with the variables that action.yml gives it, in a clone as actions/checkout makes it."""
import json
import re
import subprocess

import pytest
import yaml

from conftest import found
from fixtures.history import git
from fixtures.product import ROOT

ACTION = yaml.safe_load((ROOT / "src/action/action.yml").read_text())
STEP, = [step for step in ACTION["runs"]["steps"] if "run" in step]


@pytest.fixture
def action(bisect, repo, by_state, tmp_path):
    """Returns the step's exit status, its summary and its outputs."""
    def run(reference, event, **inputs):
        checkout = tmp_path / "checkout"
        git(tmp_path, "init", "-q", checkout)
        git(checkout, "remote", "add", "origin", repo.path.as_uri())
        git(checkout, "fetch", "-q", "--no-tags", "--depth=1", "origin", reference)
        git(checkout, "checkout", "-q", "FETCH_HEAD")
        inputs = {**{name: one.get("default", "") for name, one in ACTION["inputs"].items()}, "program": bisect.program,
                  "command": str(by_state[-1]), "options": "--builder=none\n", **inputs}
        context = {"runner.temp": str(tmp_path), **event, **{f"inputs.{name}": text for name, text in inputs.items()}}

        def evaluate(expression):
            return next(filter(None, map(context.get, expression[1].split(" || "))), "")

        variables = {name: re.sub(r"\$\{\{ (.*?) \}\}", evaluate, text) for name, text in STEP["env"].items()}
        summary, outputs = bisect.file("summary", ""), bisect.file("outputs", "")
        status = subprocess.call(["bash", "-e", "-c", STEP["run"]], cwd=checkout, env={
            **bisect.env, **variables, "GITHUB_ACTION_PATH": ROOT / "src/action", "GITHUB_STEP_SUMMARY": summary,
            "GITHUB_OUTPUT": outputs})
        return status, summary.read_text(), dict(line.split("=", 1) for line in outputs.read_text().splitlines())
    return run


def report_in(outputs):
    with open(outputs["report"]) as file:
        return json.load(file)


@pytest.mark.parametrize("before", [1, 3, None], ids=["green", "already-red", "new-branch"])
def test_a_push(action, repo, before):
    commits = repo.states("ggbbb")
    status, summary, outputs = action("main", {"github.event.before": commits[before] if before else "0" * 40})
    assert (status, found(report_in(outputs))) == (0, [("cause", commits[2])])
    assert commits[2][:12] in summary


def test_a_pull_request_starts_from_its_merge_base_and_names_stay_text(action, repo, tmp_path):
    base = repo.states("gg")[-1]
    branch = "$(touch${IFS}ran);'\""
    repo.git("branch", branch)
    culprit = repo.states("gbb")[1]
    repo.git("checkout", "-q", "--detach", base)
    repo.git("merge", "-q", "--no-ff", "main")
    repo.git("update-ref", "refs/pull/7/merge", "HEAD")
    repo.git("branch", "-D", "main")
    _, _, outputs = action("refs/pull/7/merge", {"github.base_ref": branch, "github.event.before": culprit})
    assert (report_in(outputs)["range"]["good"], found(report_in(outputs))) == (base, [("cause", culprit)])
    assert "${{" not in STEP["run"] and not (tmp_path / "checkout/ran").exists()


@pytest.mark.parametrize("inputs, reason", [({"good": "no such"}, "there is no revision 'no such'"),
                                            ({"program": "absent"}, "there is no program 'absent'")])
def test_the_summary_says_why_there_was_no_search(action, repo, inputs, reason):
    repo.states("gb")
    status, summary, outputs = action("main", {}, **inputs)
    assert status != 0 and reason in summary and "report" not in outputs
