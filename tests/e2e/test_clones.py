"""Repositories as people have them."""
import subprocess

import pytest

from conftest import Repo, found
from fixtures.history import git
from projects import part, project


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def clone(repo, *options):
    repo.git("config", "uploadpack.allowFilter", "true")
    path = repo.path.with_name("its clône")
    subprocess.run(["git", "clone", "-q", *options, f"file://{repo.path}", path], check=True)
    return path


@pytest.mark.parametrize("options", ["--bare", "--depth=5", "--filter=blob:none", "--filter=blob:none --sparse",
                                     "--filter=blob:none --depth=5 --no-checkout", "--mirror --filter=blob:none"])
def test_kinds_of_clone(repo, bisect, options):
    repo.commit(project())
    for n in range(1, 9):
        repo.commit({"part0.c": part(0, faults=int(n >= 6), version=n)})
    path = clone(repo, *options.split())
    before = snapshot(path)
    report = bisect("run", "--repo", path, "--good", repo.commits[4], "--bad", "main", "--", "tool")
    assert found(report) == [("cause", repo.commits[6])] and snapshot(path) == before


def test_a_linked_worktree_that_is_dirty(repo, bisect, by_state, tmp_path):
    commits = repo.states("ggbb")
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "linked")
    (tmp_path / "linked/state").write_text("g")
    report = bisect("run", "--repo", tmp_path / "linked", "--good", "HEAD~3", "--bad", "HEAD", *by_state)
    assert found(report) == [("cause", commits[2])]


def test_links_and_attributes(repo, bisect):
    (repo.path / "link").symlink_to("state")
    repo.commit({".gitattributes": "*.txt text eol=crlf\n", "a.txt": "x\n"})
    commits = repo.states("ggb")
    script = bisect.file("t.sh", "#!/bin/sh\n[ -L link ] && [ $(wc -c < a.txt) = 3 ] || exit 125\ngrep -q g link\n")
    assert found(bisect("run", *repo.ends(1), "--script", script)) == [("cause", commits[2])]


@pytest.mark.parametrize("initialised", [True, False])
def test_a_submodule_follows_its_commits(repo, bisect, tmp_path, initialised):
    inner = Repo(tmp_path / "inner")
    versions = inner.states("ggbb")
    repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", "../inner", "third party")
    for version in versions:
        git(repo.path / "third party", "checkout", "-q", version)
        repo.commit()
    path = repo.path if initialised else clone(repo)
    if initialised:
        inner.path.rename(tmp_path / "away")
    script = bisect.file("t.sh", "#!/bin/sh\ngrep -q g 'third party/state'\n")
    report = bisect("run", "--repo", path, *repo.ends()[2:], "--script", script)
    assert found(report) == [("cause", repo.commits[2])]


def test_a_remote_that_is_gone_is_no_verdict(repo, bisect, by_state, tmp_path):
    repo.states("ggbb")
    path = clone(repo, "--filter=blob:none")
    repo.path.rename(tmp_path / "away")
    assert "cannot fetch" in bisect("run", "--repo", path, *repo.ends()[2:], *by_state)["message"]


@pytest.mark.parametrize("options, good, remedy", [("--depth=2", "main~3", "--unshallow"),
                                                   ("--filter=tree:0", "main~1", "--refetch")])
def test_a_clone_that_lacks_too_much(repo, bisect, by_state, options, good, remedy):
    repo.states("ggbb")
    assert remedy in bisect.refuses("run", "--repo", clone(repo, options), "--good", good, "--bad", "main", *by_state)


@pytest.mark.parametrize("extension, value, remedy", [("objectformat", "sha256", "fast-import"),
                                                      ("refstorage", "reftable", "refs migrate")])
def test_formats_that_cannot_be_read(repo, bisect, by_state, extension, value, remedy):
    repo.states("gb")
    repo.git("config", "core.repositoryformatversion", "1")
    repo.git("config", f"extensions.{extension}", value)
    assert remedy in bisect.refuses("run", *repo.ends(), *by_state)
