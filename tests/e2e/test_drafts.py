"""`bisect recipe new`."""
import subprocess

import pytest

from conftest import verdicts
from test_explain import NARROW_MUL

TWO = ("--toolchain", "/usr/lib/llvm-15", "--toolchain", "/usr/lib/llvm-16", "--bad", "15")
TRACE = ("```\nLLVM ERROR: Broken function found\nStack dump:\n0.\tProgram arguments: {}\n"
         "1.\tRunning pass 'Module Verifier'\n```\n")


def quoted(text):
    return "".join(f"> {line}\n" for line in text.splitlines())


@pytest.mark.parametrize("issue", [
    f"```llvm\n{NARROW_MUL}```\n" + TRACE.format("/home/reporter/bin/llc -mtriple=amdgcn /home/reporter/bug.ll"),
    TRACE.format("/opt/reporter/bin/llc -o /reporter/out.s -mtriple=amdgcn <source>") + f"~~~\n{NARROW_MUL}~~~\n",
    f"<details>\n\n```\n{NARROW_MUL}```\n</details>\n" + TRACE.format(r"C:\reporter\llc.exe -mtriple=amdgcn"),
    quoted(f"```ll\n; RUN: not --crash llc -mtriple=amdgcn < %s 2>&1 | FileCheck %s\n{NARROW_MUL}```"),
    f"Fine:\n```\ndefine void @g() {{\n ret void\n}}\n```\nbug.ll:\n```\n{NARROW_MUL}```\n"
    "Run `./reporter/bin/llc-15 -mtriple=amdgcn bug.ll -o -` to see it.\n",
], ids=["dump", "compiler-explorer", "windows-stdin", "quoted-run-line", "prose"])
def test_from_an_issue(bisect, issue):
    bisect.file("issue.md", "\ufeff" + ('# A "narrow" mul\n' + issue).replace("\n", "\r\n"))
    assert bisect.raw("recipe", "new", "bug", "--from", "issue.md") == 0, bisect.stderr
    assert "reporter" not in (bisect.cwd / "bug/recipe.toml").read_text()
    assert list(verdicts(bisect("check", *TWO, "bug")).values()) == ["bad", "good"]


def test_nothing_pasted_is_run(bisect):
    bisect.file("issue.md", f"```\n; RUN: llc $(touch {bisect.cwd}/ran) < %s\n{NARROW_MUL}```\n")
    assert bisect.raw("recipe", "new", "bug", "--from", "issue.md") == 0
    assert "Read it before you run it" in bisect.stdout and not (bisect.cwd / "ran").exists()


def test_from_a_clang_crash(bisect, tmp_path):
    source = bisect.file("a.c", "#pragma clang __debug parser_crash\n")
    subprocess.run(["clang-14", "-c", source, f"-fcrash-diagnostics-dir={tmp_path}/crash"], capture_output=True)
    script, = tmp_path.glob("crash/*.sh")
    assert bisect.raw("recipe", "new", "bug", "--from", script) == 0, bisect.stderr
    assert str(tmp_path) not in bisect.stdout
    report = bisect("check", "--toolchain", "/usr/lib/llvm-14", "bug")
    assert (report["failure"]["kind"], list(verdicts(report).values())) == ("crash", ["bad"])


def test_from_a_command(bisect):
    original = bisect.file("my bug.ll", NARROW_MUL)
    command = ("recipe", "new", "bug", "--validate", "grep -q mul", "--", "llc", "-mtriple=amdgcn", original, "-o", "-")
    assert bisect.raw(*command) == 0
    original.unlink()
    assert list(verdicts(bisect("check", *TWO, "bug")).values()) == ["bad", "good"]
    bisect.file("my bug.ll", "")
    assert "exists already" in bisect.refuses(*command)


@pytest.mark.parametrize("issue, words", [("It crashes.", "no `Program arguments:`"),
                                          (TRACE.format("llc big.ll"), "attachment")])
def test_an_issue_that_lacks_something(bisect, issue, words):
    assert words in bisect.refuses("recipe", "new", "bug", "--from", bisect.file("issue.md", issue))
    assert not (bisect.cwd / "bug").exists()
