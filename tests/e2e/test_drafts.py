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
    bisect.keep(bisect.cwd)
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
    assert "compare_output = true" in bisect.stdout
    assert verdicts_in_order(bisect("check", *llvm(14, 15), "--bad", 15, "bug")) == ["good", "bad"]


def drafted(bisect, issue):
    assert bisect.raw("recipe", "new", "bug", "--from", bisect.file("issue.md", issue)) == 0, bisect.stderr
    return [line[len('command = "'):-1] for line in bisect.stdout.splitlines() if line.startswith("command = ")]


C = "```c\nint a;\n```\n"
CPP = "```c++\nint a;\n```\n"
IR = "```llvm\ndefine void @f() {\n  ret void\n}\n```\n"


MAIN = "```c\nint main() {}\n```\n"
ANY_RELEASE = "-c -fno-crash-diagnostics -Wno-unknown-warning-option -Qunused-arguments"


@pytest.mark.parametrize("issue, commands", [
    ("```\n$ cat a.c\nint a;\n$ clang-ca68038 -c a.c\n```\n", ["clang -c a.c"]),
    ("```\n$ echo 'nop' | clang -c -x assembler -o /tmp/a.o -\n$ ld.lld /tmp/a.o\n```\n",
     ["echo nop | clang -c -x assembler -o a.o -", "ld.lld a.o"]),
    (C + "Program arguments: clang -cc1 -main-file-name a.c -O1 -x c -mllv\n", [f"clang -O1 {ANY_RELEASE} -x c a.c"]),
    ("Run `opt -passes=gvn` on\n" + IR, ["opt -passes=gvn < input.ll"]),
    ("```\n$ cat a.c\nint a;\n$ clang -c a.c\n$ ar rc l.a a.o\n$ ld.lld -r l.a\n```\n",
     ["clang -c a.c", "ar rc l.a a.o", "ld.lld -r l.a"]),
    (C + "```\n$ clang -c a.c\n$ llvm-objcopy -g a.o b.o\n$ ld.lld b.o\n```\n",
     ["clang -c a.c", "llvm-objcopy -g a.o b.o", "ld.lld b.o"]),
    (C + "```\n$ clang -c a.c\n$ ld.lld a.o -o a\n$ ld.lld --icf=all a.o -o a\nld.lld: error: no\n```\n",
     ["clang -c a.c", "ld.lld --icf=all a.o -o a"]),
    (MAIN + "```\n$ clang-tk a.c && ./a.out\n$ clang -flto a.c\nld: error: no\n```\n", ["clang -flto a.c"]),
    (MAIN + "```\n$ clang a.c && ./a.out\n$ clang -O2 a.c\n$ ls\n$ ./a.out\nAborted\n```\n",
     ["clang -O2 a.c", "./a.out"]),
    (MAIN + "After `clang -O2 t.c -o t` it gets a Segmentation fault.\n", ["clang -O2 t.c -o t", "./t"]),
    (MAIN + "```\n> clang --target=aarch64-linux-gnu t.c\n> qemu-aarch64 -L /usr/aarch64-linux-gnu a.out\n8\n```\n",
     ["clang --target=aarch64-linux-gnu t.c", "qemu-aarch64 -L /usr/aarch64-linux-gnu a.out"]),
    (IR + "```\n$ llc a.ll -o a.ptx\n$ /opt/cuda/bin/ptxas a.ptx\n```\n", ["llc a.ll -o a.ptx", "ptxas a.ptx"]),
    (C + "$ clang -v\nclang version 15\n$ clang -O1 -c a.c\n", ["clang -O1 -c a.c"]),
    ("```\n$ cat a.c\nint a;\n$ clang a.c\n^C\n```\n", ["clang a.c -c"]),
    (C + "```\nclang.exe -O2 ^\n  -c a.c\n```\n", ["clang -O2 -c a.c"]),
    (C + '```\nPS> g++ -O1 "main.cpp"\ninternal compiler error: x\n```\n', ["g++ -O1 main.cpp -c"]),
    ("```\n# RUN: split-file %s %t\n# RUN: llvm-mc %t/a.s\n#--- a.s\nnop\n```\n",
     ["split-file ./input.s ./input.s.tmp", "llvm-mc ./input.s.tmp/a.s"]),
    (IR.replace("define", "; bin/opt -passes=licm -S t.ll\ndefine"), ["opt -passes=licm -S t.ll"]),
    (C + "`clang -O2 -c a.c` crashes, but `clang -O1 -c a.c` works.\n", ["clang -O2 -c a.c", "clang -O1 -c a.c"]),
    (C + "```\n$ clang -g -c a.c  # it's this; see\n```\n", ["clang -g -c a.c"]),
    (C + "`clang -shared a.c -Wl,--wrap=a`\n", ["clang -shared a.c -Wl,--wrap=a"]),
    (CPP + "```\nann$ PATH=/opt/bin:$PATH clang++ -std=c++23 -c a.cpp\n```\n", ["clang++ -std=c++23 -c a.cpp"]),
    (C + "$ ./cc1 -quiet -O2 a.c\ninternal compiler error: x\n", ["gcc -S -O2 a.c"]),
    (C + "$ x86_64-pc-linux-gnu-gcc -O2 -fno-tree-dce -fno-tree-fre\n-fno-ipa-cp -c a.c\n",
     ["gcc -O2 -fno-tree-dce -fno-tree-fre -fno-ipa-cp -c a.c"]),
    (C + TRACE.format("/opt/bin/clang++ -S <source>"), ["clang++ -S input.cpp"]),
    (C + "`clang-cl /O2 /c a.c`\n", ["clang-cl /O2 /c a.c"]),
    (C + "`clang -MF d/a.d -o d/a.o -c a.c`\n", ["clang -o a.o -c a.c"]),
    (TRACE.format("clang -c big.c") + "Reduced, for `llc -O1 small.ll`:\n" + IR, ["llc -O1 small.ll"]),
    ("```fortran\nend\n```\n```\n$ flang-new -c a.F90\n```\n", ["flang-new -c a.F90"]),
    ("```\nsubroutine s\nend subroutine\n```\n" + TRACE.format("/opt/bin/flang-21 -fc1 -emit-obj a.f03"),
     ["flang -fc1 -emit-obj a.f03"]),
    (CPP + "```\n$ /opt/rocm/bin/hipcc -O3 -c k.cpp\n```\n", ["clang++ -x hip -O3 -c k.cpp"]),
    (IR + "```\nllc -o - <in>.ll -mcpu=sm_80\n```\n", ["llc -o - in.ll -mcpu=sm_80"]),
    (C + "`<build dir>/bin/clang <input file> -c -o <out>`\n", ["clang input.c -c -o out"]),
    (IR + "`llc <a.ll> a.s`\n", ["llc < a.ll > a.s"]),
    (IR + "`llc --debug -debug-only isel a.ll`\n", ["llc a.ll"]),
    (C + "`clang --debug -c a.c -mllvm -debug-only=licm`\n", ["clang --debug -c a.c"]),
    ("```llvm\nmodule {\n}\n```\n```bash\nmlir-opt a.mlir --cse\n```\n", ["mlir-opt a.mlir --cse"]),
])
def test_the_commands_that_are_shown(bisect, issue, commands):
    assert drafted(bisect, issue) == commands
    assert "Save it" not in bisect.stdout and "no command was found" not in bisect.stdout


@pytest.mark.parametrize("issue, commands", [
    ("# Clang crashes at -O2\nWith -fno-inline it does not.\n" + C, ["clang -O2 input.c -c"]),
    ("# A crash with -passes=sroa\n" + IR, ["opt -passes=sroa input.ll"]),
    ("Product: gcc\nSummary: ICE with -std=c++20\n\ntemplate <class T> T a;\n", ["g++ -std=c++20 input.cpp -c"]),
    (MAIN + "```\n<source>:1:1: \x1b[31merror: \x1b[0mno\n```\n", ["clang input.c"]),
    ("# Wrong code at -O1\n" + MAIN, ["clang -O1 input.c", "./a.out"]),
])
def test_a_report_without_a_command_is_marked(bisect, issue, commands):
    assert drafted(bisect, issue) == commands
    assert "# Missing: no command was found in the report." in bisect.stdout


@pytest.mark.parametrize("issue, words", [
    (C + "`clang -O2 -S a.c` leaves a call in.\n", "needs a validator"),
    ('```c\n#include "mine.h"\n```\n`clang -c a.c`\n', "Missing: the report does not show the header mine.h"),
    (C + "```c\nint b;\n```\n`clang -c a.c`\n", "Several blocks could be a.c"),
    (C + "```\n$ clang -c a.c\n$ gcc -c a.c\na.c:1:1: error: no\n```\n", "shows other commands too"),
    (C + TRACE.format("clang -cc1 -main-file-name a.c -fmath-err"), "cut short"),
    (IR + "`llc -mcpu=<cpu> a.ll`\n", "Missing: -mcpu=<cpu> is the reporter's placeholder"),
    (IR + "`llc a.ll --debug`\n", "--debug was left out"),
    (IR + "`llc a.ll -debug 2>&1 | grep spill`\n", "-debug needs a build with assertions"),
    ("# Clang hangs\n" + MAIN, "a step that runs the program was added"),
])
def test_a_draft_says_what_it_cannot_tell(bisect, issue, words):
    drafted(bisect, issue)
    assert words in bisect.stdout


def test_an_attached_input_is_marked_and_can_be_added(bisect):
    assert drafted(bisect, TRACE.format("llc -mtriple=amdgcn big.ll")) == ["llc -mtriple=amdgcn big.ll"]
    assert "# Missing: the report does not show big.ll." in bisect.stdout
    assert "'big.ll' does not exist" in bisect.refuses("check", *TWO, "bug")
    bisect.file("bug/big.ll", NARROW_MUL)
    assert verdicts_in_order(bisect("check", *TWO, "bug")) == ["bad", "good"]


GNU_STYLE = ("/* { dg-do compile } */\nb, c;\n/* It counts\n   the calls. */\nstatic unsigned long\ncount (int a,\n"
             "       int d)\n{\n  return a + d;\n}\n")
PLAIN_CPP = "template <class T>\n  requires true\nstruct Leaf : T\n{\n};\nusing Tree =\n  Leaf<int>;\n"
PLAIN_IR = 'target triple = "avr"\n\ndefine void @f() {\nentry:\n  ret void\n}\n\ndeclare void @g()\n'


@pytest.mark.parametrize("issue, source", [
    (f"GCC crashes on this:\n\n{GNU_STYLE}\nThanks a lot (as ever)\n", GNU_STYLE),
    (f"Try:\n{PLAIN_CPP}\n<source>:7:3: error: no\n  Leaf<int>;\n  ^\nint b;\n", PLAIN_CPP),
    (f"Run `llc t.ll` on\n\n{PLAIN_IR}\nand see.\n", PLAIN_IR),
    ("```int a;\nint b;```\nClang crashes.\n", "int a;\nint b;\n"),
    ("```c\nint a;\n```\nAnd a.c:\n```c\nint b;\n```\n`clang -c a.c`\n", "int b;\n"),
], ids=["gnu-style", "echoed-line", "ir", "on-the-fence", "named"])
def test_which_text_is_the_source(bisect, issue, source):
    drafted(bisect, issue)
    assert [file.read_text() for file in (bisect.cwd / "bug").iterdir() if file.name != "recipe.toml"] == [source]


def test_a_header_is_the_block_that_has_its_name(bisect):
    drafted(bisect, '```c\n#include "b.h"\n```\nb.h:\n```c\nint b;\n```\n`clang -c a.c`\n')
    assert (bisect.cwd / "bug/b.h").read_text() == "int b;\n"


@pytest.mark.parametrize("begin, end", [("<<EOF", "EOF"), (" << \\!", "!"), ("<<'END-C'", "END-C")])
def test_a_script_that_writes_its_own_source(bisect, begin, end):
    bisect.file("issue.md", f"```\n#!/bin/sh\ncat >a.c {begin}\nint a;\n{end}\n\nclang -c a.c\n```\n")
    assert bisect.raw("recipe", "new", "bug", "--from", "issue.md") == 0
    assert (bisect.cwd / "bug/a.c").read_text() == "int a;\n"


def test_from_a_command(bisect):
    original = bisect.file("my bug.ll", NARROW_MUL)
    command = ("recipe", "new", "bug", "--validate", "grep -q mul", "--", "llc", "-mtriple=amdgcn", original, "-o", "-")
    assert bisect.raw(*command) == 0
    original.unlink()
    assert list(verdicts(bisect("check", *TWO, "bug")).values()) == ["bad", "good"]
    bisect.file("my bug.ll", "")
    assert "exists already" in bisect.refuses(*command)


def test_a_report_that_shows_nothing_is_refused(bisect):
    issue = bisect.file("issue.md", "It crashes.")
    assert "no `Program arguments:`" in bisect.refuses("recipe", "new", "bug", "--from", issue)
    assert not (bisect.cwd / "bug").exists()


def test_a_file_that_only_a_later_step_could_make_is_an_input(bisect):
    drafted(bisect, IR + "```\n$ clang -c -emit-llvm a.ll\n$ llc a.bc\nSegmentation fault\n```\n")
    assert "define" in (bisect.cwd / "bug/a.ll").read_text()


def test_what_a_terminal_shows_is_not_the_source(bisect):
    drafted(bisect, IR + "```\nme@host:~/tmp$ opt -O1 a.ll -S\ndefine void @optimised() {\n  ret void\n}\n```\n")
    assert "optimised" not in (bisect.cwd / "bug/a.ll").read_text()
