"""Real bugs, on Debian's LLVM releases."""
import json
import shlex
import shutil
from pathlib import Path

import pytest

from conftest import found, verdicts

CASES = Path(__file__).parents[1] / "fixtures/cases"
MAJORS = (13, 14, 15, 16, 19, 22)
RELEASES = [word for major in MAJORS for word in ("--toolchain", f"/usr/lib/llvm-{major}")]
I24 = (CASES / "nvptx-i24-return/input.ll").read_text()


def majors(report):
    return [(kind, revision.split(".")[0]) for kind, revision in found(report)]


@pytest.mark.parametrize("folder", sorted(CASES.glob("*/")), ids=lambda folder: folder.name)
def test_every_verdict_of_a_case(bisect, folder):
    case = json.loads((folder / "case.json").read_text())
    if case.get("validate", [""])[0] == "ptxas" and not shutil.which("ptxas"):
        pytest.skip("needs the CUDA toolkit")
    shutil.copy(folder / "input.ll", bisect.cwd)
    expected = {version.split(".")[0]: verdict for version, verdict in case["verdicts"].items()}
    options = ["--validate", shlex.join(case["validate"])] if "validate" in case else []
    if "hang" in folder.name:
        options += ["--timeout", 2]
    for bad in [("--bad", major) for major, verdict in expected.items() if verdict == "bad"] or [()]:
        report = bisect("check", *RELEASES, *bad, *options, "--", *case["command"])
        assert {version.split(".")[0]: verdict for version, verdict in verdicts(report).items()} == expected


def test_finds_installed_releases_and_both_ends_of_a_bug(bisect):
    shutil.copy(CASES / "amdgpu-set-inactive/input.ll", bisect.cwd)
    report = bisect("run", "--releases", "--bad", "15", "--find", "both", "--",
                    "llc-15", "-mtriple=amdgcn", "-mcpu=gfx1030", "input.ll")
    assert majors(report) == [("cause", "15"), ("fix", "19")]
    assert [path.name for path in bisect.cwd.iterdir()] == ["input.ll"]


@pytest.mark.parametrize("lines", [
    "; RUN: llc -mtriple=nvptx64 < %s | FileCheck %s\n; CHECK: widen_rgb\n",
    "; RUN: not --crash llc -mtriple=nvptx64 < %s 2>&1 | FileCheck %s\n; CHECK: Cannot select\n",
    "\ufeff; RUN: llc\u00a0-mtriple=nvptx64 %s \\\r\n; RUN:   -o %t.ptx\r\n; RUN: grep -q widen_rgb %t.ptx\r\n",
])
def test_run_lines(bisect, lines):
    report = bisect("run", *RELEASES, "--bad", "13", "--good", "19", bisect.file("my test.ll", lines + I24))
    assert majors(report) == [("fix", "15")]
    assert "Cannot select" in report["failure"]["summary"]


def test_a_pasted_command_with_its_authors_paths(bisect):
    bisect.file("crash.ll", "".join(f"> {line}\r" for line in f"Try:\n```llvm\n{I24}```".split("\n")))
    line = "0.\tProgram arguments: /home/them/build/bin/llc -mtriple=nvptx64 /home/them/crash.ll -o /home/them/o.s"
    assert majors(bisect("run", *RELEASES, "--bad", "14", "--good", "16", "--", line)) == [("fix", "15")]


@pytest.mark.parametrize("arguments", [["--", "! llc -mtriple=nvptx64 < a.ll 2>&1 | grep -q ERROR"],
                                       ["--validate", "grep -q widen_rgb", "--", "llc -mtriple=nvptx64 a.ll -o -"]])
def test_checks_on_standard_output(bisect, arguments):
    bisect.file("a.ll", I24)
    assert majors(bisect("run", *RELEASES, "--bad", "14", "--good", "16", *arguments)) == [("fix", "15")]


def test_the_shipped_recipe_passes_on_every_release(bisect):
    assert list(verdicts(bisect("check", *RELEASES, "nvptx-select-hang")).values()) == ["good"] * len(MAJORS)
    assert bisect.raw("recipe", "list") == 0 and "nvptx-select-hang" in bisect.stdout


def test_a_release_that_is_not_installed(bisect):
    assert "These are: 13." in bisect.refuses("check", *RELEASES, "--bad", "9", "nvptx-select-hang")
