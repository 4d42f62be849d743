"""Repositories as people have them."""
import subprocess

import pytest

from conftest import Repo, found
from fixtures.history import git
from projects import CMAKE, part, project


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


def test_a_linked_worktree_that_is_relative_and_dirty(repo, bisect, by_state, tmp_path):
    commits = repo.states("ggbb")
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "linked")
    # What --relative-paths does, from git 2.48 on.
    (tmp_path / "linked/.git").write_text(f"gitdir: ../{repo.path.name}/.git/worktrees/linked\n")
    (repo.path / ".git/worktrees/linked/gitdir").write_text("../../../../linked/.git\n")
    repo.git("config", "core.repositoryformatversion", "1")
    repo.git("config", "extensions.relativeWorktrees", "true")
    (tmp_path / "linked/state").write_text("g")
    report = bisect("run", "--repo", tmp_path / "linked", "--good", "HEAD~3", "--bad", "HEAD", *by_state)
    assert found(report) == [("cause", commits[2])]


def test_links_and_attributes(repo, bisect):
    (repo.path / "link").symlink_to("state")
    repo.commit({".gitattributes": "*.txt text eol=crlf\n", "a.txt": "x\n"})
    commits = repo.states("ggb")
    script = bisect.file("t.sh", "#!/bin/sh\n[ -L link ] && [ $(wc -c < a.txt) = 3 ] || exit 125\ngrep -q g link\n")
    assert found(bisect("run", *repo.ends(1), "--script", script)) == [("cause", commits[2])]


def with_submodule(repo, inner, url=None, name="sub"):
    """One commit for each of the inner repository's."""
    repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", url or f"file://{inner.path}", name)
    for version in inner.commits:
        git(repo.path / name, "checkout", "-q", version)
        repo.commit()


@pytest.fixture
def inner(tmp_path):
    repository = Repo(tmp_path / "inner")
    repository.git("config", "uploadpack.allowFilter", "true")
    repository.states("ggbb")
    return repository


@pytest.mark.parametrize("initialised", [True, False])
def test_a_submodule_follows_its_commits(repo, bisect, inner, tmp_path, initialised):
    with_submodule(repo, inner, "../inner", "third party")
    path = repo.path if initialised else clone(repo)
    if initialised:
        inner.path.rename(tmp_path / "away")
    script = bisect.file("t.sh", "#!/bin/sh\ngrep -q g 'third party/state'\n")
    report = bisect("run", "--repo", path, *repo.ends()[2:], "--script", script)
    assert found(report) == [("cause", repo.commits[2])]


def test_a_bare_repository_without_a_configuration(repo, bisect, by_state):
    commits = repo.states("ggbb")
    path = clone(repo, "--bare")
    (path / "config").unlink()
    assert found(bisect("run", "--repo", path, *repo.ends()[2:], *by_state)) == [("cause", commits[2])]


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


@pytest.mark.parametrize("attributes, path", [("*.def eol=crlf", "sub/t.def"), ("*.def ident", "-first.def")])
@pytest.mark.parametrize("recipe", ["script", "cmake"])
def test_attributes_that_change_within_the_range(repo, bisect, attributes, path, recipe):
    repo.commit({path: "$Id$\n", "main.c": "int main(void) { return SIZE != 5; }\n",
                 "CMakeLists.txt": CMAKE + f"file(SIZE ${{CMAKE_SOURCE_DIR}}/{path} size)\n"
                                           "add_executable(tool main.c)\nadd_compile_definitions(SIZE=${size})\n"})
    repo.states("ggg")
    culprit = repo.commit({".gitattributes": attributes + "\n"})
    repo.states("ggg")
    script = bisect.file("t.sh", f"#!/bin/sh\n[ $(wc -c < ./{path}) = 5 ]\n")
    how = ("--builder", "none", "--script", script) if recipe == "script" else ("--", "tool")
    report = bisect("run", *repo.ends(), *how)
    assert found(report) == [("cause", culprit)] and report["findings"][0]["confidence"] == 1


@pytest.mark.parametrize("rules", [".gitattributes", ".git/info/attributes"])
def test_files_are_filtered_as_git_filters_them(repo, bisect, rules):
    """The file is kept in base64 from the third commit on, as if it had moved to Git LFS."""
    repo.git("config", "filter.big.clean", "base64")
    repo.git("config", "filter.big.smudge", "base64 -d")
    if rules == ".gitattributes":
        repo.states("gg")
    repo.commit({rules: "state filter=big\nother filter=unknown\n", "state": "g\n", "other": "kept"})
    commits = repo.states("ggbb")
    before = snapshot(repo.path)
    script = bisect.file("t.sh", "#!/bin/sh\ngrep -qx kept other || [ ! -e other ] || exit 125\ngrep -qx g state\n")
    assert found(bisect("run", *repo.ends(), "--script", script)) == [("cause", commits[2])]
    assert snapshot(repo.path) == before

    repo.git("config", "filter.big.smudge", "no-such-program")
    report = bisect("run", "--fresh", *repo.ends(), "--script", script)
    assert report["outcome"] == "error" and "cannot check out state" in report["message"]


def test_a_hooks_variables_do_not_lead_git_to_the_users_repository(repo, bisect, inner):
    with_submodule(repo, inner)
    script = bisect.file("t.sh", "#!/bin/sh\ngit reset -q --hard\ngrep -q g sub/state\n")
    before = snapshot(repo.path)
    bisect.env.update(GIT_DIR=str(repo.path / ".git"), GIT_INDEX_FILE=str(repo.path / ".git/index"))
    assert found(bisect("run", *repo.ends(), "--script", script)) == [("cause", repo.commits[2])]
    assert snapshot(repo.path) == before


def test_a_blobless_submodule(repo, bisect, inner):
    with_submodule(repo, inner)
    path = clone(repo, "--filter=blob:none")
    git(path, "-c", "protocol.file.allow=always", "submodule", "-q", "update", "--init", "--filter=blob:none")
    script = bisect.file("t.sh", "#!/bin/sh\ngrep -q g sub/state\n")
    assert found(bisect("run", "--repo", path, *repo.ends()[2:], "--script", script)) == [("cause", repo.commits[2])]


def test_a_submodule_that_is_added_and_has_moved(repo, bisect, inner, tmp_path):
    repo.states("gg")
    with_submodule(repo, inner)
    path = clone(repo)
    inner.path.rename(tmp_path / "moved")
    script = bisect.file("t.sh", "#!/bin/sh\n[ ! -e sub/state ]\n")
    message = bisect("run", "--repo", path, *repo.ends()[2:], "--script", script)["message"]
    subprocess.run(message.split("run: ")[1].replace("NEW-URL", str(tmp_path / "moved")), shell=True, check=True)
    assert found(bisect("resume")) == [("cause", repo.commits[2])]


def test_a_history_joined_by_git_replace(repo, bisect, by_state):
    old = repo.states("ggb")
    repo.git("checkout", "-q", "--orphan", "new")
    repo.git("replace", "--graft", repo.states("bb")[0], old[-1])
    report = bisect("run", "--repo", repo.path, "--good", "new~4", "--bad", "new", *by_state)
    assert found(report) == [("cause", old[2])]


def test_the_remedy_for_a_shallow_clone_works_in_any_folder(repo, bisect, by_state):
    commits = repo.states("ggbb")
    arguments = ("run", "--repo", clone(repo, "--depth=1"), "--good", "main~3", "--bad", "main", *by_state)
    subprocess.run(bisect.refuses(*arguments).split("Run: ")[1], shell=True, cwd=bisect.cwd, check=True)
    assert found(bisect(*arguments)) == [("cause", commits[2])]
