"""Only what is needed is published, and only bisect's own files are changed. Every secret here is made up."""
import contextlib
import json
import os
import random
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from buildmaster import wait_for
from conftest import found, write
from test_sharing import render

INSTALL = 'install -D kc "$BISECT_PREFIX/bin/kc"'
BOOM = "echo LLVM ERROR: boom $* >&2; exit 1"


@pytest.fixture
def culprit(repo):
    return [repo.commit({"kc": f"#!/bin/sh\n{body}\n"}) for body in ("true", BOOM)][1]


def holders(folder, word):
    return [path for path in folder.rglob("*") if path.is_file() and word.encode() in path.read_bytes()]


def test_a_typed_secret_stays_masked_without_its_variable(repo, bisect, culprit):
    secret = bisect.env["LICENSE_TOKEN"] = "é-sesame's-2000"
    bisect.file("kc.cfg", f"license {secret}\n")
    command = ("run", *repo.ends(), "--builder", "none", "--", "./kc", "x" * 40, secret, "y" * 60, "kc.cfg")
    reports = [bisect(command[0], "--until", "narrowed", *command[1:])]
    del bisect.env["LICENSE_TOKEN"]
    reports += [bisect("report"), bisect("resume", "--until", "verified"), bisect(*command)]
    assert "sesame" not in json.dumps(reports) + bisect.stderr
    assert found(reports[-1]) == [("cause", culprit)] and reports[-1]["run"]["id"] == 1


def test_a_tracked_secret_stays_masked_without_its_variable(bisect, suite):
    bisect.env["MY_TOKEN"] = "sesame-2000"
    suite.configure('[[check]]\nname = "a"\ncommand = "no-such-sesame-2000"\n')
    suite.track()
    del bisect.env["MY_TOKEN"]
    assert bisect.raw("status") == 0 and "no-such-***" in bisect.stdout


def test_a_printed_secret_is_never_stored(repo, bisect, culprit):
    repo.commit({"tail": "sesame" * 6})
    printing = 'echo "error: ghs_1_$(cat tail).a.b" >&2'
    bisect("check", *repo.ends(), "--builder", "none", "--", f"{printing}; false")
    assert "error: ***" in bisect.stdout
    bisect("check", *repo.ends(), "--build-command", f"{printing}; false", "--", "kc")
    assert [path.name for path in holders(bisect.home, "ghs_1_sesame")] == []


@pytest.mark.parametrize("builder", ["script", "prebuilt"])
def test_a_build_command_is_published_only_on_request(repo, bisect, worker, github, culprit, builder):
    fetch = f'cd "$BISECT_PREFIX" && git -C "{repo.path}" archive --prefix=bin/ $BISECT_REVISION | tar -x'
    command = f": intranet; {fetch}"
    report = bisect("run", *repo.ends(), "--builder", builder, "--build-command", command, "--post", "o/r#7",
                    "--", "kc")
    assert report["build"]["command"] == command
    saved = bisect.file("r.json", json.dumps(report))
    for text in (github.posts[0]["body"], render(bisect, 1, "html"), render(bisect, saved, "markdown")):
        assert "intranet" not in text and "BISECT_BUILD_COMMAND" in text
    verify = ("verify", worker.file("r.md", github.posts[0]["body"]), "--repo", repo.path, "--yes")
    assert "--build-command" in worker.refuses(*verify)
    again = worker(*verify, "--build-command", fetch)
    assert found(again) == [("cause", culprit)] and again["build"]["builder"] == builder
    assert bisect.raw("report", "--format", "markdown", "--publish-build-command") == 0 and "intranet" in bisect.stdout


def test_a_dashboard_has_no_build_command_and_replaces_only_its_own_pages(repo, bisect, culprit):
    bisect.file("track.toml", f"repo = '{repo.path}'\nbuild_command = ': intranet; {INSTALL}'\n"
                              f"[[check]]\nname = 'a'\ncommand = 'kc'\ngood = '{repo.commits[0]}'\n")
    assert bisect.raw("track", "--once") == 0
    repo.commit({"kc": None})
    assert bisect.raw("track", "--once", "--dashboard", "site") == 0
    site = bisect.cwd / "site"
    assert holders(site, "intranet") == []
    assert bisect.raw("dashboard", "site", "--publish-build-command") == 0 and len(holders(site, "intranet")) == 2
    page = write(next(site.glob("run-*.html")), 'mine, about id="bisect-dashboard"')
    assert page.name in bisect.refuses("dashboard", "site") and page.read_text().startswith("mine")


def test_an_archive_has_no_build_command_and_still_serves_it(repo, bisect, worker, culprit, tmp_path):
    archive, build = tmp_path / "archive", ("--build-command", f": intranet; {INSTALL}", "--", "kc")
    add = ("archive", "add", "--repo", repo.path, "..".join(repo.commits), "--to")
    assert worker.raw(*add, archive, *build) == 0 and holders(archive, "intranet") == []
    report = bisect("run", *repo.ends(), "--archive", archive, *build)
    assert found(report) == [("cause", culprit)] and report["cost"]["builds"] == 0
    assert worker.raw(*add, tmp_path / "open", "--publish-build-command", *build) == 0
    assert len(holders(tmp_path / "open", "intranet")) == 2
    write(tmp_path / "blog/entries/a.md", "mine")
    assert "something else" in worker.refuses(*add, tmp_path / "blog", *build)


def test_an_endless_index_is_a_gap(repo, bisect, culprit):
    class Endless(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                for _ in range(500):
                    self.wfile.write(bytes(1 << 20))

    with HTTPServer(("127.0.0.1", 0), Endless) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        report = bisect("run", *repo.ends(), "--archive", f"http://127.0.0.1:{server.server_port}",
                        "--build-command", INSTALL, "--", "kc")
    assert found(report) == [("cause", culprit)] and "too large" in report["notes"][0]


def test_a_large_input_is_kept_once_and_serves_a_resumed_run(repo, bisect, culprit):
    content = random.Random(1).randbytes(5 << 20)
    bisect.file("a.bc", content)
    bisect("run", *repo.ends(), "--until", "narrowed", "--builder", "none", "--",
           f"test $(wc -c < a.bc) = {len(content)} && ./kc a.bc")
    (bisect.cwd / "a.bc").unlink()
    report = bisect("resume", "--until", "verified")
    assert found(report) == [("cause", culprit)]
    assert report["recipes"][0]["definition"]["inputs"]["a.bc"]["bytes"] == len(content)
    assert (bisect.home / "bisect.db").stat().st_size < 1 << 20


def test_a_shared_store_is_trimmed_only_on_request(repo, bisect, culprit, tmp_path):
    shared = tmp_path / "team"
    others = [write(shared / name, "mine") for name in ("incoming/a", "files/notes/a")]
    bisect.env.update(BISECT_SHARED_STORE=str(shared), BISECT_STORE_SIZE="1")
    for commit in repo.commits:
        bisect("check", "--repo", repo.path, "--bad", commit, "--build-command", INSTALL, "--", "kc")
    assert len(list(shared.glob("files/*/bin/kc"))) == 2
    assert bisect.raw("cache", "--trim-shared", 0) == 0 and list(shared.glob("files/*/bin/kc")) == []
    assert all(path.exists() for path in others)


def test_a_patch_leaves_the_times_of_the_users_objects(repo, bisect):
    repo.commit({"d/old name": "#!/bin/sh\nexit 125\n" + "# filler\n" * 9, "gone": "a\n"})
    repo.commit({"d/old name": None, "d/kc": "#!/bin/sh\nexit 0\n" + "# filler\n" * 9, "gone": None})
    patch = bisect.file("mend.patch", repo.git("diff", "-M", *repo.commits) + "\n")
    objects = list((repo.path / ".git/objects").rglob("*"))
    for path in objects:
        os.utime(path, (1, 1))
    report = bisect("check", "--repo", repo.path, "--bad", repo.commits[0], "--carry", patch, "--build-command",
                    'test ! -e gone && install -D d/kc "$BISECT_PREFIX/bin/kc"', "--", "kc")
    assert report["probes"][0]["verdict"] == "good" and report["probes"][0]["carried"] == ["mend.patch"]
    assert {path.stat().st_mtime for path in objects} == {1}


def test_the_scratch_of_a_killed_run_goes_and_a_live_runs_stays(repo, bisect, toolchains):
    releases = toolchains("true")
    waiting = bisect.start("check", *releases, "--timeout", 600, "--", "kc && sleep 600")
    try:
        made = wait_for(lambda: list(bisect.home.glob("scratch/1/*/*")))
        bisect("check", *releases, "--", "kc")
        assert made[0].parent.exists()
    finally:
        waiting.kill()
        waiting.communicate()
    bisect("check", *releases, "--", "kc")
    assert list(bisect.home.glob("scratch/*/*")) == []
