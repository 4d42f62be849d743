"""Reports for issues: their forms, `verify`, and posting."""
import json
import os
import re
import shutil
import subprocess
import time

import pytest
from markdown_it import MarkdownIt

from conftest import Bisect
from fixtures.product import program
from mock_github import TOKEN
from projects import part, project
from test_explain import NARROW_MUL
from test_releases import RELEASES

HOSTILE = "``` @everyone </details><script>alert(1)</script> [x](javascript:1) `"


@pytest.fixture
def saved(repo, bisect):
    """The file of a report on a CMake project, whose commit and output try to break out."""
    repo.git("remote", "add", "origin", "https://me:hunter2secret@github.com/llvm/llvm-project.git")
    repo.commit(project())
    repo.commit({"part1.c": part(1, faults=1)}, HOSTILE + " (#4242)")
    bisect.file("say.sh", f"#!/bin/sh\nprintf '%s\\n' '{HOSTILE}' '````' \"$MY_TOKEN $GITHUB_TOKEN $HOME/x\" >&2\n"
                          "echo gh_token=ses''ameseed --password ses''ame --no-password kept.c >&2\n")
    bisect.env.update(MY_TOKEN="sesame-sesame", HOME="/srv/somebody", GITHUB_TOKEN=TOKEN)
    report = bisect("run", *repo.ends(), "-DAPI_KEY=opensesame", "--", "sh say.sh; tool")
    return bisect.file("report.json", json.dumps(report))


def render(bisect, source, form):
    assert bisect.raw("report", source, "--format", form) == 0, bisect.stderr
    return bisect.stdout


def test_the_json_has_no_secrets_or_home_folders(bisect, saved):
    assert not re.search("sesame|hunter2|somebody|t0ken", saved.read_text())
    output = json.loads(saved.read_text())["failure"]["output"]
    assert "***  ~/x" in output and "--password *** --no-password kept.c" in output
    assert not any(b"t0ken" in path.read_bytes() for path in bisect.home.glob("bisect.db*"))


def test_markdown_comes_from_the_json_alone_and_text_stays_code(repo, bisect, saved):
    from_store = render(bisect, 1, "markdown")
    shutil.rmtree(bisect.home)
    saved.write_bytes(b"\xef\xbb\xbf" + saved.read_bytes() + b"\r\n")
    text = render(bisect, saved, "markdown")
    assert text == from_store
    for part_of_it in (f"llvm-project/commit/{repo.commits[1]}", "llvm-project/pull/4242", "cmake -G Ninja",
                       f"rev={repo.commits[1]}", repo.commits[0][:12]):
        assert part_of_it in text
    html = MarkdownIt().render(text)
    prose = re.sub(r"(?s)<code.*?</code>", "", html)
    assert not re.search("@|script|javascript", prose) and prose.count("<details>") == prose.count("</details>")
    blocks = [token.content for token in MarkdownIt().parse(text) if token.info == "json"]
    assert json.loads(blocks[0]) == json.loads(saved.read_text(encoding="utf-8-sig"))
    assert "<script" not in render(bisect, saved, "html")


def test_a_long_report_gives_up_its_logs_and_keeps_its_finding(repo, bisect, saved):
    report = json.loads(saved.read_text())
    report["failure"]["output"] = report["recipes"][0]["failure"]["output"] = "é`" * 200_000
    report["probes"] *= 300
    text = render(bisect, bisect.file("long.json", json.dumps(report)), "markdown")
    assert len(text) < 65_000 and f'"revision":"{repo.commits[1]}"' in text


@pytest.mark.parametrize("save", [lambda text: "\ufeff" + text.replace("\n", " \r\n"), "```json\r\n{}\r\n```".format])
def test_a_report_as_people_save_it(bisect, saved, save):
    copy = bisect.file("copy.json", save(saved.read_text()))
    assert render(bisect, copy, "markdown") == render(bisect, saved, "markdown")


@pytest.mark.parametrize("content, words", [("{", "not JSON"), ("[]", "not the JSON report"), ("[" * 999, "nests"),
                                            ('{"schema": 2, "findings": [], "probes": [], "cost": {}}', "Upgrade"),
                                            ('{"schema": 1, "findings": [], "probes": [], "cost": {}}', "schema")])
def test_a_file_that_is_no_report(bisect, content, words):
    assert words in bisect.refuses("report", bisect.file("r.json", content), "--format", "html")


def test_verify_asks_first_and_tests_again_elsewhere(repo, saved, tmp_path):
    (tmp_path / "far").mkdir()
    far = Bisect(tmp_path / "far")
    command = ("verify", saved, "--repo", repo.path)
    assert "sh say.sh; tool" in far.refuses(*command) and os.listdir(far.home) == ["preload"]
    answered = subprocess.run([program(), *command], input="y\n", env=far.env, capture_output=True, text=True)
    assert answered.returncode == 0 and answered.stdout.startswith(f"Confirmed: {repo.commits[1][:12]}")

    report = json.loads(saved.read_text())
    report["findings"][0].update(previous=repo.commits[1], revision=repo.commit())
    assert far("verify", far.file("wrong.json", json.dumps(report)), "--repo", repo.path, "--yes")["findings"] == []
    report["recipes"][0]["definition"]["inputs"]["../out"] = {"text": ""}
    assert "outside" in far.refuses("verify", far.file("odd.json", json.dumps(report)), "--repo", repo.path, "--yes")


def test_verify_on_releases(bisect):
    source = bisect.file("a.ll", NARROW_MUL)
    report = bisect("run", *RELEASES, "--bad", 15, "--good", 16, "--", "llc", "-mtriple=amdgcn", "a.ll")
    source.unlink()
    assert bisect("verify", bisect.file("r.json", json.dumps(report)), "-y")["cost"]["tests"] > 0


def test_posting_again_updates_our_own_comment(bisect, github, saved):
    post = ("report", saved, "--post", "o/r#7")
    github.add("/repos/o/r/issues/7/comments", "reporter", body="It crashes.")
    assert bisect.raw(*post) == 0
    ours = github.posts.pop()
    copied = github.add(ours["path"], "mimic", body=ours["body"] + "!")
    github.add(ours["path"], "bot", body=ours["body"][:60])
    assert bisect.raw(*post) == 0
    assert [post["body"] for post in github.posts] == ["It crashes.", copied["body"], ours["body"]]
    assert "t0ken" not in bisect.stdout + bisect.stderr


def test_waits_out_rate_limits_and_a_failed_post_can_be_retried(bisect, github, saved):
    github.faults = [("GET", 429, {}, {"Retry-After": "1"}),
                     ("POST", 403, {}, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()))}),
                     ("POST", 502, {"message": "Bad gateway"})]
    post = ("report", "--post", f"{github.site}/o/r/issues/7")
    assert bisect.raw(*post) == 1 and bisect.stderr.count("asks for a wait") == 2 and "To try again" in bisect.stderr
    assert bisect.raw(*post) == 0 and len(github.posts) == 1


def test_a_run_posts_only_when_asked_and_checks_first(repo, bisect, github, by_state):
    repo.states("gb")
    bisect("run", *repo.ends(), *by_state)
    assert github.posts == []
    bisect("run", *repo.ends(), "--post", "o/r#7", *by_state)
    assert repo.commits[1] in github.posts[0]["body"]
    assert "OWNER/REPO#N" in bisect.refuses("run", *repo.ends(), "--post", "o/../r#7", *by_state)
    del bisect.env["GITHUB_TOKEN"]
    assert "GH_TOKEN" in bisect.refuses("run", *repo.ends(), "--post", "o/r#7", *by_state)


def test_the_token_follows_no_link_out_of_the_api(bisect, github, saved):
    github.faults = [("GET", 200, [], {"Link": f'<{github.site}/elsewhere>; rel="next"'})]
    assert bisect.raw("report", "--post", "o/r#7") == 1 and "does not get the token" in bisect.stderr
