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
    ("# Clang hangs\n```\n$ cat a.c\nint a;\n$ clang a.c\na.c:1:1: warning: odd [-Wunused]\n^C\n```\n", "clang a.c -c"),
    ("# C++14: Clang rejects this\n```c++\nint a;\n```\n", "clang++ -std=c++14 -c input.cpp"),
    ("# A union\n```c\nint a;\n```\nis accepted in GCC, and not in Clang.\n\nComment 1 by X\nSee gcc, gcc and gcc.\n",
     "clang -c input.c"),
    ("# Clang: it is never destroyed\nLSan says so.\n```c\nint main() {}\n```\n", "clang -fsanitize=address input.c"),
    ("# Clang accepts invalid code\nIt is rejected by gcc; see gcc's tracker.\n```c\nint a;\n```\n",
     "not clang -c input.c"),
    ("# Clang hangs at -O2\n```c\nint a;\n```\n```llvm\n; RUN: opt < %s\ndefine void @f() {\n```\n",
     "clang -O2 -c input.c"),
    ("# A false positive\n```c\nint a;\n```\n`clang --analyze a.c`\n", "clang --analyze a.c -Xclang -analyzer-werror"),
    ("# Clang fails for AArch32\n```c\n#include <stdint.h>\n```\n",
     "clang --target=armv7a-linux-gnueabihf -c input.c -nostdlibinc"),
    ("# LLD rejects this\n```\n.text\nnop\n```\n```\nSECTIONS {\n}\n```\n", "ld.lld input.o -T script.lds"),
    ("# Clang and modules\n```c++\nexport module a;\n```\n", "clang++ -xc++-module -std=c++20 -c input.cpp"),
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


def drafted(bisect, issue):
    assert bisect.raw("recipe", "new", "bug", "--from", bisect.file("issue.md", issue)) == 0, bisect.stderr
    return [line[len('command = "'):-1] for line in bisect.stdout.splitlines() if line.startswith("command = ")]


C = "```c\nint a;\n```\n"
CPP = "```c++\nint a;\n```\n"
IR = "```llvm\ndefine void @f() {\n  ret void\n}\n```\n"


@pytest.mark.parametrize("issue, options", [
    ("# Clang crashes at -O{s,2,3}\n" + C, "-Os"),
    ("# Clang crashes\nAll is fine at -O1, but it crashes at O3.\n" + C, "-O3"),
    ("# Clang crashes\nIt crashes at -O1 (-O2 is fine).\n" + C, "-O1"),
    ("# Clang crashes\nUse `-g -m32`. With -fno-inline the crash goes away.\n" + C, "-g -m32"),
    ("# Clang crashes\nIt works without -fwrapv. It crashes only without -fPIC.\n" + C, "-fwrapv"),
    ("# Clang crashes\nPass -mllvm -enable-foo=1 -target riscv64 -DBIG -pedantic.\n" + C,
     "-mllvm -enable-foo=1 -target riscv64 -DBIG -pedantic"),
    ("# Clang crashes\n" + C + "Comment 1 Ann\nI needed -O2, and tried -fsanitize=address.\n", "-O2"),
    ('# Clang crashes\n```c\n/* { dg-options "-O1 -ftrapv" } */\nint a;\n```\n', "-O1 -ftrapv"),
    ("# Clang crashes in C23\n" + C, "-std=c2x"),
    ("# Clang crashes\nIt is fine with -std=c++17, but crashes with --std=c++23.\n" + CPP, "-std=c++2b"),
    ("# Clang rejects this in C++14 mode\n" + CPP, "-std=c++14"),
    ("# Clang rejects this\nIt is accepted in C++14 mode.\n" + CPP, "-std=c++17"),
    ("# Clang rejects this\n" + CPP + "```\n$ g++ -std=c++20 -c a.cpp\n```\n", "-std=c++20"),
    ("# Clang rejects this\n```\ntemplate <class T> using Box = Pair<T, T>;\nBox b{1, 2};\n```\n", "-std=c++20"),
    ("# Clang rejects this\n```\nstruct Key {};\ntemplate <Key k> int slot;\n```\n", "-std=c++20"),
    ("# [RISCV] Clang crashes\n" + C, "--target=riscv64"),
])
def test_options_in_prose(bisect, issue, options):
    command, = drafted(bisect, issue)
    assert " ".join(command.split()[1:-2]) == options


@pytest.mark.parametrize("issue, command", [
    ("# Cannot select\nThis needs -mtriple=avr and -O1.\n" + IR, "llc -mtriple=avr -O1 input.ll"),
    ("# A crash with -passes=sroa\n" + IR, "opt -passes=sroa -S input.ll"),
    ("# A crash\n" + IR.replace("define", "; bin/opt -passes=licm -S t.ll\ndefine"), "opt -passes=licm -S t.ll"),
    ("Product: gcc\nComponent: c++\n\nClang and clang-cl take it.\n\nint a;\n", "g++ -std=c++17 -c input.cpp"),
    (C + "`clang -O2 -c a.c` crashes, but `clang -O1 -c a.c` works.\n", "clang -O2 -c a.c"),
    (C + "```\n$ clang -Wall -c a.c\na.c:1:5: warning: odd [-Wodd]\n$ clang -c a.c\n```\n",
     "clang -Wall -c a.c -Werror=odd"),
    ("# Bogus -Wmissing-braces in Clang\n" + C, "clang -Wmissing-braces -c input.c -Werror=missing-braces"),
    ("# Trouble with --wrap\n" + C + "`clang -shared a.c -Wl,--wrap=a`\n", "clang -shared a.c -Wl,--wrap=a"),
    (CPP + "```\nann$ PATH=/opt/bin:$PATH clang++ -std=c++23 -c a.cpp\n```\n", "clang++ -std=c++2b -c a.cpp"),
    (C + "$ ./cc1 -quiet -O2 a.c\ninternal compiler error: x\n", "gcc -S -O2 a.c"),
    (C + "$ x86_64-pc-linux-gnu-gcc -O2 -fno-tree-dce -fno-tree-fre\n-fno-ipa-cp -c a.c\n",
     "gcc -O2 -fno-tree-dce -fno-tree-fre -fno-ipa-cp -c a.c"),
    ("# Clang should not warn\nIt does with -Wodd.\n" + C, "clang -Wodd -c input.c -Werror=odd"),
    ("# Clang should not reject this\n" + C, "clang -c input.c"),
    ("# A Clang regression\n" + C + "The error is spurious:\n```\n<source>:1:5: error: no\n```\n", "clang -c input.c"),
    ("This does not compile with GCC. Its error has no diagnostics.\n" + C, "gcc -c input.c"),
    ("# Clang asserts\nThis should be rejected.\n" + C, "clang -c input.c"),
    ("# Clang crashes in C mode\n" + CPP, "clang -c input.c"),
    (CPP + TRACE.format("/opt/bin/clang -S <source>"), "clang -S input.c"),
    ("# Clang crashes on `struct s { s(); };` with clang++\n", "clang++ -std=c++17 -c input.cpp"),
    ("# Clang: undefined reference\n```c\nint main() {}\n```\n", "clang input.c"),
    (C + "```\n$ clang -g -c a.c  # crashes\n$ clang -c a.c  # OK\n```\n", "clang -g -c a.c"),
    (C + "`clang-cl /O2 /c a.c`\n", "clang-cl /O2 /c a.c"),
    (C + "`clang --prefix=<some folder> -MF d/a.d -o d/a.o -c a.c`\n", "clang -o a.o -c a.c"),
    ("```c\nint f(void);\nint main() { return f(); }\n```\n`clang a.c` crashes.\n", "clang a.c -c"),
    (TRACE.format("clang -c big.c") + "Reduced, for `llc -O1 small.ll`:\n" + IR, "llc -O1 small.ll"),
    ("It takes -std=c++20.\n" + CPP + TRACE.format("clang -cc1 -main-file-name a.cpp -fmath-err"),
     "clang -c -fno-crash-diagnostics -Wno-unknown-warning-option -Qunused-arguments -std=c++20 a.cpp"),
    ("```c\n#include <stdio.h>\n```\n" + TRACE.format("clang -cc1 -triple arm64-apple-macosx -main-file-name a.c a.c"),
     "clang -c -fno-crash-diagnostics -Wno-unknown-warning-option -Qunused-arguments a.c"),
])
def test_the_command_that_is_meant(bisect, issue, command):
    assert drafted(bisect, issue) == [command]


@pytest.mark.parametrize("code", ["int a;`", "`int a;`", "`int a;"])
def test_a_leftover_backtick_is_no_source(bisect, code):
    assert drafted(bisect, f"# Clang crashes\n```c\n{code}\n```\n") == ["clang -c input.c"]
    assert next(bisect.cwd.glob("*/input.c")).read_text() == "int a;\n"


def test_a_link_that_works_is_no_step(bisect):
    issue = C + "```\n$ clang -c a.c\n$ ld.lld a.o -o a\n$ ld.lld --icf=all a.o -o a\nld.lld: error: no\n```\n"
    assert drafted(bisect, issue) == ["clang -c a.c", "ld.lld --icf=all a.o -o a"]


def test_an_object_that_objcopy_makes_is_no_input(bisect):
    issue = C + "```\n$ clang -c a.c\n$ llvm-objcopy -g a.o b.o\n$ ld.lld b.o\n```\n"
    assert drafted(bisect, issue) == ["clang -c a.c", "llvm-objcopy -g a.o b.o", "ld.lld b.o"]


def program(body):
    return ("```c\nint printf(const char *, ...);\nenum { bad = __clang_major__ == 15 };\n"
            f"int main() {{ {body} }}\n```\n")


ONLY_15_IS_SILENT = "```c\n#if __clang_major__ != 15\n{}\n#endif\n```\n"


@pytest.mark.parametrize("issue", [
    "# A Clang puzzle\nThis prints 1, but it should print 0.\n" + program('printf("%d\\n", bad);'),
    "# A Clang puzzle\nIt prints 8 instead of 7.\n" + program('printf("sum: %d\\n", 7 + bad);'),
    "# A Clang puzzle\n" + program('printf("a\\n%d\\n", bad);') + "Expected output:\n```\na\n0\n```\n",
    "# A Clang puzzle\nClang returns 4, GCC returns 3.\n" + program("return 3 + bad;"),
    "# Clang's program aborts at run time\n" + program("if (bad) __builtin_abort();"),
    f"# Wrong code\n```c\n{MISCOMPILED}```\nBuild it with `clang -O2 t.c -o t`.\n",
    f"```c\n{MISCOMPILED}```\n```\n$ clang -O2 t.c && ./a.out\n0\n```\n",
    f"# Clang miscompiles at -O2\n```c\n{MISCOMPILED}```\nSee `opt -passes=gvn t.ll` on\n" + IR,
    "# Wrong code at -O0\n" + program('\n#ifndef __OPTIMIZE__\nif (bad) printf("-");\n#endif\nprintf("1\\n");') +
    "```\n$ clang -O0 t.c && ./a.out\n-1\n$ clang -O1 t.c && ./a.out\n1\n```\n",
    "# Clang accepts invalid code\n" + ONLY_15_IS_SILENT.format("int a = ;"),
    "# A Clang puzzle\nThis should be rejected.\n" + ONLY_15_IS_SILENT.format("int a = ;") +
    "```\n$ clang-14 -std=c99 -c a.c\na.c:2:9: error: no\n$ clang-15 -c a.c\n```\n",
    "# Clang: -Wunused-variable false negative\n" + ONLY_15_IS_SILENT.format("static int a;"),
    "# A Clang miscompilation\nElsewhere it correctly prints 0.\n" + program('printf("%d\\n", bad);'),
    "# No compiler error from Clang for this\n" + ONLY_15_IS_SILENT.format("int a = ;"),
    "# A Clang puzzle\nThe output should be `ab`.\n" + program('printf("a"); if (!bad) printf("b");'),
    "# Clang rejects the line under BROKEN\n```c\n#ifdef BROKEN\nint a[__clang_major__ == 15 ? -1 : 1];\n#endif\n```\n",
    "# Clang rejects this\n```c++\nexport module m;\nexport int a[__clang_major__ == 15 ? -1 : 1];\n```\n",
], ids=["should-print", "part-of-output", "block", "status", "checks-itself", "not-run", "one-run", "beside-ir",
        "unoptimised", "accepts-invalid", "should-be-rejected", "missing-warning", "correctly", "no-error",
        "output-should-be", "guarded", "module"])
def test_the_right_result_is_in_the_prose(bisect, issue):
    drafted(bisect, issue)
    assert verdicts_in_order(bisect("check", *llvm(14, 15), "--bad", 15, "bug")) == ["good", "bad"]


@pytest.mark.parametrize("issue, doubt", [
    ("# Clang miscompiles this\n" + program('printf("%d", bad);'), "Add it as expected_output"),
    ("# Clang miscompiles this\n" + C, "no step runs or checks"),
    ("# Wrong code on AArch64 with Clang\n" + program("return bad;"), "build for this machine"),
])
def test_a_draft_says_what_it_cannot_tell(bisect, issue, doubt):
    drafted(bisect, issue)
    assert doubt in bisect.stdout


GNU_STYLE = ("/* { dg-do compile } */\nb, c;\n/* It counts\n   the calls. */\nstatic unsigned long\ncount (int a,\n"
             "       int d)\n{\n  return a + d;\n}\n")
PLAIN_CPP = "template <class T>\n  requires true\nstruct Leaf : T\n{\n};\nusing Tree =\n  Leaf<int>;\n"
PLAIN_IR = 'target triple = "avr"\n\ndefine void @f() {\nentry:\n  ret void\n}\n\ndeclare void @g()\n'


@pytest.mark.parametrize("issue, source", [
    (f"GCC crashes on this:\n\n{GNU_STYLE}\nThanks a lot (as ever)\n", GNU_STYLE),
    (f"Try:\n{PLAIN_CPP}\n<source>:7:3: error: no\n  Leaf<int>;\n  ^\nint b;\n", PLAIN_CPP),
    (f"Run `llc t.ll` on\n\n{PLAIN_IR}\nand see.\n", PLAIN_IR),
    ("```int a;\nint b;```\nClang crashes.\n", "int a;\nint b;\n"),
    ("This is fine:\n```c\nint a;\n```\nThis is not:\n```c\nint b;\n```\n", "int b;\n"),
    ("```c\nvoid f() {\n  ...\n}\n```\nIn full:\n```c\nvoid f() {}\n```\n", "void f() {}\n"),
    ('```c\n#include "ours.h"\nint a;\n```\nOn its own:\n```c\nint b;\n```\n', "int b;\n"),
    ("```c\nint a;\n```\n```c\nint b;\n```\n```\na.c:1:5: error: no\n    1 | int b;\n      |     ^\n```\n", "int b;\n"),
    ("Given\n```c\nstruct S {};\n```\nClang rejects\n```c\nS s;\n```\n", "struct S {};\nS s;\n"),
], ids=["gnu-style", "echoed-line", "ir", "on-the-fence", "control", "elided", "foreign-header", "blamed", "continued"])
def test_which_text_is_the_source(bisect, issue, source):
    drafted(bisect, issue)
    assert [file.read_text() for file in (bisect.cwd / "bug").iterdir() if file.name != "recipe.toml"] == [source]


def test_a_header_in_backquotes(bisect):
    drafted(bisect, '```c\n#include "b.h"\n```\nb.h:\n`int b;`\n\n`clang -c a.c`\n')
    assert (bisect.cwd / "bug/b.h").read_text() == "int b;\n"


@pytest.mark.parametrize("begin, end", [("<<EOF", "EOF"), (" << \\!", "!"), ("<<'END-C'", "END-C")])
def test_a_script_that_writes_its_own_source(bisect, begin, end):
    bisect.file("issue.md", f"```\n#!/bin/sh\ncat >a.c {begin}\nint a;\n{end}\n\nclang -c a.c\n```\n")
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
