"""Submodules that the user has not fetched."""
import pytest

from conftest import Repo, found
from projects import CMAKE

# It builds the script `tool`, which exits with what the first of these files holds.
PROJECT = {"CMakeLists.txt": """cmake_minimum_required(VERSION 3.20)
project(tool NONE)
execute_process(COMMAND git status)
if(EXISTS ${CMAKE_SOURCE_DIR}/link/state)
  file(READ link/state state)
else()
  file(READ state state)
endif()
configure_file(tool.in tool @ONLY)
""", "tool.in": "#!/bin/sh\n[ @state@ = g ]\n"}


@pytest.fixture
def inner(tmp_path):
    repository = Repo(tmp_path / "inner")
    repository.states("ggb")
    return repository


def pin(repo, commit, url, files):
    (repo.path / "sub").mkdir(exist_ok=True)
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},sub")
    return repo.commit({".gitmodules": f'[submodule "sub"]\npath = sub\nurl = {url}\n', **files})


def fetched(bisect):
    return bool(list(bisect.home.glob("**/submodules/*/objects")))


@pytest.mark.parametrize("how", ["cmake", "script"])
def test_one_that_nothing_looks_into_is_not_fetched(repo, bisect, inner, how):
    for version, state in zip(inner.commits, "gbb"):
        pin(repo, version, inner.path, {**PROJECT, "state": state})
    script = bisect.file("t.sh", "#!/bin/sh\ngit status\ngrep -q g state\n")
    recipe = ("--", "tool") if how == "cmake" else ("--builder", "none", "--script", script)
    report = bisect("run", *repo.ends(), *recipe)
    assert found(report) == [("cause", repo.commits[1])] and not fetched(bisect)
    assert "submodule.sub.update=none" in report["findings"][0]["build"]["instructions"][0]


@pytest.mark.parametrize("is_online", [True, False])
def test_one_that_the_build_can_do_without_is_used_if_it_can_be_had(repo, bisect, inner, is_online):
    (repo.path / "link").symlink_to("sub")
    for version, state in zip(inner.commits, "gbb"):
        pin(repo, version, inner.path if is_online else repo.path / "nowhere", {**PROJECT, "state": state})
    assert found(bisect("run", *repo.ends(), "--", "tool")) == [("cause", repo.commits[2 if is_online else 1])]


def test_a_commit_is_not_blamed_for_the_want_of_one(repo, bisect, inner):
    (repo.path / "link").symlink_to("sub")
    pin(repo, inner.commits[0], inner.path, {**PROJECT, "state": "b"})
    pin(repo, "1" * 40, inner.path, {})
    report = bisect("run", *repo.ends(), "--", "tool")
    assert report["outcome"] == "error" and "cannot be built alike: the submodule sub lacks" in report["message"]


def test_a_build_that_fails_without_one_is_no_verdict(repo, bisect, inner):
    for version in inner.commits:
        pin(repo, version, repo.path / "nowhere", {"CMakeLists.txt": CMAKE + "add_subdirectory(sub)\n"})
    report = bisect("run", *repo.ends(), "--", "tool")
    assert report["outcome"] == "error" and "the submodule sub lacks" in report["message"]


def test_a_toolchain_that_reads_one_when_it_runs_gets_it(repo, bisect, inner):
    tool = {**PROJECT, "state": "g", "tool.in": "#!/bin/sh\ngrep -q g '@CMAKE_SOURCE_DIR@/sub/state'\n"}
    for version in inner.commits:
        pin(repo, version, inner.path, tool)
    assert found(bisect("run", *repo.ends(), "--", "tool")) == [("cause", repo.commits[2])]
