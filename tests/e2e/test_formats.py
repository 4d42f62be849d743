"""What users stored with any release opens, whole, in this one."""
import json
import platform
import sqlite3

import pytest

from conftest import found
from fixtures.release_files import INSTALLED, RELEASES, construct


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


@pytest.mark.parametrize("archive", sorted(RELEASES.glob("*/archive")), ids=lambda folder: folder.parent.name)
def test_a_released_archive(bisect, archive, tmp_path):
    commits = construct(tmp_path / "repo")
    assert bisect.raw("archive", "list", archive) == 0, bisect.stderr
    assert [line.split()[0] for line in bisect.stdout.splitlines()] == [commit[:12] for commit in commits]
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        pytest.skip("its entries are for another kind of machine")
    report = bisect("run", "--repo", tmp_path / "repo", "--good", commits[0], "--bad", commits[3],
                    "--archive", archive, *INSTALLED)
    assert found(report) == [("cause", commits[2])]
    assert "archive" in {probe["origin"] for probe in report["probes"]}


def test_a_store_from_a_newer_release_is_refused(repo, bisect, by_state):
    repo.states("gb")
    bisect("run", *repo.ends(), *by_state)
    sqlite3.connect(bisect.home / "bisect.db").execute("PRAGMA user_version = 99")
    assert "Upgrade bisect" in bisect("run", *repo.ends(), *by_state)["message"]
