"""A probe or a report from elsewhere may name any path. None of the user's files is written or removed."""
import json
from pathlib import Path

import pytest

UP = "../" * 12


@pytest.fixture
def precious(repo, bisect):
    path = bisect.file("mine/precious", "precious")
    for state in "gb":
        repo.commit({"state": state, "link": Path(path.parent), "tool": "#!/bin/sh\ngrep -q g state\n"})
    yield path
    assert [file.read_text() for file in path.parent.iterdir()] == ["precious"]


def names_for(path):
    return [str(path), f"a/{UP}{path}", f"{UP}{path.parent}/new"]


def test_a_probe(repo, bisect, precious):
    for name in names_for(precious):
        stand_in = bisect.file("i" * len(name), "input").name
        assert bisect.raw("next", *repo.ends(), "--builder", "none", "--", "./tool", stand_in) == 0
        probe = json.loads(bisect.stdout)["probes"][0]
        probe["data"] = bytes.fromhex(probe["data"]).replace(stand_in.encode(), name.encode()).hex()
        assert "outside its folder" in bisect.refuses("probe", bisect.file("probe.json", json.dumps(probe)))


def test_a_report(repo, bisect, precious):
    report = bisect("run", *repo.ends(), "--builder", "none", "--", "./tool")
    definition = report["recipes"][0]["definition"]

    def verify():
        return bisect.raw("verify", bisect.file("r.json", json.dumps(report)), "--repo", repo.path, "--yes")

    definition["outputs"] = [*names_for(precious), "link/precious", "link/made/x"]
    definition["inputs"] = {name: {"bytes": 1, "text": "x"} for name in ("link/new", "link/precious")}
    definition["writable"] = [str(precious.parent)]
    definition["cells"][0]["steps"][0]["output"] = str(precious)
    assert verify() == 0
    for name in names_for(precious):
        definition["inputs"] = {name: {"bytes": 1, "text": "x"}}
        assert verify() == 2 and "outside its folder" in bisect.stderr
