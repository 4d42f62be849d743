"""What users stored with any release opens, whole, in this one."""
import json
import sqlite3

import pytest

from conftest import found
from fixtures.release_files import RELEASES, construct


def assert_within(old, new, where=""):
    """Fields may be added."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_within(value, new[key], f"{where}.{key}")
    elif isinstance(old, list):
        assert len(old) == len(new), where
        for one, other in zip(old, new):
            assert_within(one, other, where)
    else:
        assert old == new, where


@pytest.fixture(params=sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)
def release(request, bisect):
    bisect.home.mkdir()
    with sqlite3.connect(bisect.home / "bisect.db") as store:
        store.executescript((request.param / "store.sql").read_text())
    return request.param


@pytest.mark.parametrize("command", ["list", "status"])
def test_a_released_store(bisect, release, command):
    assert bisect.raw(command, "--json", "-") == 0, bisect.stderr
    assert_within(json.loads((release / f"{command}.json").read_text()), json.loads(bisect.stdout))


def test_a_released_report(bisect, release, tmp_path):
    commits = construct(tmp_path / "repo")
    assert bisect.raw("report", release / "report.json", "--format", "markdown") == 0
    assert commits[2][:12] in bisect.stdout
    assert found(bisect("verify", "--yes", "--repo", tmp_path / "repo", release / "report.json")) == [
        ("cause", commits[2])]


def test_a_released_probe_and_its_result(bisect, release, tmp_path):
    construct(tmp_path / "repo")
    assert bisect.raw("probe", "--repo", tmp_path / "repo", release / "probe.json") == 0, bisect.stderr
    assert json.loads(bisect.stdout)["summary"] == json.loads((release / "result.json").read_text())["summary"]
    assert bisect.raw("record", release / "result.json") == 0 and "recorded" in bisect.stdout


@pytest.mark.parametrize("version, tables", [(1, "marks samples reductions suites tips series annotations errands"),
                                             (2, "suites tips series annotations errands")])
def test_an_older_store_is_migrated(repo, bisect, by_state, version, tables):
    commits = repo.states("ggb")
    before = bisect("run", *repo.ends(), *by_state)
    with sqlite3.connect(bisect.home / "bisect.db") as store:
        store.executescript("".join(f"DROP TABLE {name};" for name in tables.split()))
        store.execute(f"PRAGMA user_version = {version}")
    assert bisect("report") == before
    assert bisect("mark", commits[1], "skip")["outcome"] == "ambiguous"


def test_a_store_from_a_newer_release_is_refused(repo, bisect, by_state):
    repo.states("gb")
    bisect("run", *repo.ends(), *by_state)
    sqlite3.connect(bisect.home / "bisect.db").execute("PRAGMA user_version = 99")
    assert "Upgrade bisect" in bisect("run", *repo.ends(), *by_state)["message"]
