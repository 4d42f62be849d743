"""`bisect recipe new`."""
import subprocess

import pytest

from conftest import llvm, verdicts, verdicts_in_order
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


@pytest.mark.parametrize("as_issue", [False, True])
def test_a_newer_clangs_crash_serves_for_older_releases(bisect, tmp_path, as_issue):
    text = "#if WANTED && __cplusplus > 201703\n#pragma clang __debug parser_crash\n#endif\n"
    source = bisect.file("a.cpp", text)
    crash = subprocess.run(["clang++-19", "-std=c++20", "-DWANTED", "-fno-integrated-cc1", "-c", source,
                            f"-fcrash-diagnostics-dir={tmp_path}/crash"], capture_output=True, text=True)
    issue = bisect.file("issue.md", f"```c++\n{text}```\n```\n{crash.stderr}```\n")
    assert bisect.raw("recipe", "new", "bug", "--from", issue if as_issue else next(tmp_path.glob("crash/*.sh"))) == 0
    assert verdicts_in_order(bisect("check", *llvm(14, 19), "--bad", 19, "bug")) == ["bad", "bad"]


MISCOMPILED = ('int printf(const char *, ...);\nint main(void) {\n#if __OPTIMIZE__ && __clang_major__ == 15\n'
               '  printf("0\\n");\n#else\n  printf("1\\n");\n#endif\n}\n')


@pytest.mark.parametrize("issue", [
    f"```c\n{MISCOMPILED}```\n```console\nme@box:~/bugs$ clang-trunk -O2 t.c -o t && ./t\n0\n"
    "me@box:~/bugs$ clang-trunk t.c -o t && ./t\n1\n```\n",
    "Seen today.\n\n[1] % clangtk -v\nclang version 15\n[2] %\n[3] % clangtk -O1 t.c\n[4] % timeout -s 9 5 ./a.out\n0\n"
    f"[5] % clangtk -O0 t.c; ./a.out\n1\n[6] % cat t.c\n{MISCOMPILED}\nThanks for looking.\n",
    f"```\n$ cat >t.c <<EOF\n{MISCOMPILED}EOF\n$ gcc -O2 t.c && ./a.out\n1\n"
    "$ ~/llvm/bin/clang -O2 \\\n    t.c && ./a.out\n0\n```\nSo clang is wrong.\n",
    f"# Clang miscompiles this at -O2\n```\n{MISCOMPILED}```\n",
], ids=["prompts", "plain-text", "beside-gcc", "no-command"])
@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"])
def test_from_a_report_of_wrong_code(bisect, issue, save):
    assert bisect.raw("recipe", "new", "bug", "--from", bisect.file("issue.md", save(issue))) == 0, bisect.stderr
    assert verdicts_in_order(bisect("check", *llvm(14, 15), "--bad", 15, "bug")) == ["good", "bad"]


@pytest.mark.parametrize("issue, command", [
    ("# Clang rejects this\n```\ntemplate <class T> concept any = true;\n```\n", "clang++ -std=c++20 -c input.cpp"),
    ("# Clang crashes\nhttps://gcc.godbolt.org/z/a, gcc is fine\n```c\nint a;\n```\n", "clang -c input.c"),
    ("```\n$ cat a.c\nint a;\n$ clang-ca68038 -c a.c\n```\n", "clang -c a.c"),
    ("```\n$ echo 'nop' | clang -c -x assembler -o /tmp/a.o -\n$ ld.lld /tmp/a.o\n```\n",
     "echo nop | clang -c -x assembler -o a.o -"),
    ("```c\nint a;\n```\nProgram arguments: clang -cc1 -main-file-name a.c -O1 -x c -mllv\n",
     "clang -O1 -c -fno-crash-diagnostics -Wno-unknown-warning-option -Qunused-arguments -x c a.c"),
    ("# Clang's false positive\n```c\nint a;\n```\n", "clang -c input.c -Wall -Wextra -Werror"),
    ("# Clang crashes at -O2\n```c\nint a;\n```\n`gcc -c a.c` is fine.\n", "clang -O2 -c input.c"),
    ("Run `opt -passes=gvn` on\n```llvm\ndeclare void @f()\n```\n", "opt -passes=gvn < input.ll"),
    ("```\n$ cat a.c\nint a;\n$ clang -c a.c\n$ llvm-ar rc l.a a.o\n$ ld.lld -r l.a\n```\n", "llvm-ar rc l.a a.o"),
    ("# This is valid\nGCC trunk accepts it.\n```c\nint a;\n```\n", "clang -c input.c"),
    ("```\n$ cat a.c\nint main;\n$ clang-tk a.c && ./a.out\n$ clang -flto a.c\nld: error: no\n```\n",
     "clang -flto a.c"),
    ("```c\nint a;\n```\n$ clang -v\n" + "Found GCC installation: /usr/lib/gcc/12\n" * 3 + "$ clang -O1 -c a.c\n",
     "clang -O1 -c a.c"),
    ("# Wunused-label fires in Clang\n```c\nint a;\n```\n", "clang -c input.c -Werror=unused-label"),
    ("# Clang and modules\n```c++\nexport module a;\n```\n", "clang++ -std=c++20 -c input.cpp"),
    ("```c\nint a;\n```\n```\nclang.exe -O2 ^\n  -c a.c\n```\n", "clang -O2 -c a.c"),
    ("```\n$ cat a.c\nb;\nmain() {}\n$ gcc a.c && ./a.out\n```\n",
     "gcc a.c -Wno-implicit-int -Wno-implicit-function-declaration -Wno-int-conversion"),
    ("# Clang in C++23 mode\n```c++\nint a;\n```\n", "clang++ -std=c++2b -c input.cpp"),
    ("# A bogus warning in gcc\n```\nvoid f(bool b) {}\n```\n```\na.cc:1:1: warning: odd [-Wunused-parameter]\n```\n",
     "g++ -std=c++17 -c input.cpp -Werror=unused-parameter"),
    ('```\nint a;\n```\n```\nPS> g++ -O1 "main.cpp"\ninternal compiler error: x\n```\n', "g++ -O1 main.cpp -c"),
    ("```\n# RUN: split-file %s %t\n# RUN: llvm-mc %t/a.s\n#--- a.s\nnop\n```\n", "llvm-mc ./input.s.tmp/a.s"),
])
def test_what_a_report_takes_for_granted(bisect, issue, command):
    assert bisect.raw("recipe", "new", "bug", "--from", bisect.file("issue.md", issue)) == 0, bisect.stderr
    assert f'command = "{command}"' in bisect.stdout


def test_a_script_that_writes_its_own_source(bisect):
    bisect.file("issue.md", "```\n#!/bin/sh\ncat >a.c <<EOF\nint a;\nEOF\n\nclang -c a.c\n```\n")
    assert bisect.raw("recipe", "new", "bug", "--from", "issue.md") == 0
    assert (bisect.cwd / "bug/a.c").read_text() == "int a;\n"


def test_a_draft_says_what_the_report_leaves_out(bisect):
    bisect.file("issue.md", f'```\n$ cat t.c\n#include "mine.h"\n{MISCOMPILED}$ clang -O2 t.c && ./a.out\n0\n```\n')
    assert bisect.raw("recipe", "new", "bug", "--from", "issue.md") == 0
    assert "does not show the right output" in bisect.stdout and "header mine.h" in bisect.stdout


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
