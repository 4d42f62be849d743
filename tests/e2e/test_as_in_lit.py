"""A test runs as it does in lit."""
import pytest

from conftest import llvm, verdicts_in_order

SUITE = """import lit.formats
from lit.llvm import llvm_config
config.name = "Mine"
config.test_format = lit.formats.ShTest(True)
llvm_config.use_default_substitutions()
llvm_config.use_clang()
llvm_config.feature_config([("--assertion-mode", {"ON": "asserts"})])
config.substitutions.append(("%greeting", "hello"))
config.environment["FROM_SUITE"] = "yes"
"""


def check(bisect, name, text):
    report = bisect("check", *llvm(19), bisect.file(name, text))
    return verdicts_in_order(report)[0], report["probes"][0]["detail"]


@pytest.mark.parametrize("text", [
    "// RUN: %clang_cc1 -fsyntax-only %s\n#include <stdarg.h>\nva_list list;\n",
    "// RUN: mkdir -p %t/{a,b} && cd %t/b\n// RUN: %clang -c %s -o here.o\n// RUN: test -f %t/b/here.o\n",
    "// RUN: export WORD=kept\n// RUN: env | grep WORD=kept\n",
    "// RUN: word=$(echo kept); mkdir %t; pushd %t\n// RUN: touch $word\n// RUN: test -f %t/kept\n",
    "// RUN: echo %{/t:regex_replacement} | grep 'c.tmp$'\n",
    "// RUN: %clang_analyze_cc1 -triple %itanium_abi_triple %s\n// RUN: echo 100%%abcd | grep 0%%a\n",
    "// RUN: printf read > %t.f\n// RUN: test %{readfile:%t.f} = read && test -d %T\n",
    "// RUN: grep -q shared %S/../Inputs/data/one.txt\n",
    "// REQUIRES: x86-registered-target, system-linux || system-darwin\n// UNSUPPORTED: asserts\n// RUN: true\n",
], ids=["builtin-headers", "cd", "export", "variable", "regex", "clangs-own", "readfile", "inputs-above",
        "requires"])
@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"])
def test_what_lit_tests_do(bisect, text, save):
    bisect.file("Inputs/data/one.txt", "shared\n")
    assert check(bisect, "X86/my test.c", save(text + "// RUN: llc --version\n")) == ("good", None)


def test_paths_and_names_stay_text(bisect):
    bisect.env["BISECT_HOME"] = str(bisect.cwd.parent / "my home")
    text = """; RUN: test -f "%s" && test -f '%s' && test -f %s && touch %t.a && rm %t*\n; RUN: llc --version\n"""
    assert check(bisect, "a $(exit 1) 'b.ll", text) == ("good", None)


@pytest.mark.parametrize("condition, feature", [("REQUIRES: asserts", "asserts"), ("UNSUPPORTED: x86", "x86")])
def test_a_test_that_does_not_apply_is_untestable(bisect, condition, feature):
    verdict, detail = check(bisect, "a.ll", f"; {condition}\n; RUN: false\n")
    assert verdict == "untestable" and feature in detail


def test_a_suites_own_substitutions_and_conditions(bisect):
    bisect.file("test/lit.cfg.py", SUITE)
    bisect.file("test/On/lit.local.cfg", 'config.substitutions.append(("%local", "there"))\n')
    bisect.file("test/Off/lit.local.cfg", "config.unsupported = True\n")
    lines = ("// RUN: echo %greeting %local $FROM_SUITE | grep 'hello there yes'\n"
             "// RUN: %if asserts %{ false %} %else %{ %clang_cc1 -fsyntax-only %s %}\n#include <stddef.h>\n")
    assert check(bisect, "test/On/a.c", lines) == ("good", None)
    assert check(bisect, "test/On/b.c", "// RUN: not %clang -c %s -o absent/b.o\n") == ("good", None)
    assert check(bisect, "test/Off/a.c", "// RUN: false\n")[0] == "untestable"
    assert not list(bisect.cwd.rglob("Output")) and not list(bisect.cwd.rglob("__pycache__"))


def test_a_suite_gets_what_its_template_and_its_format_would_give_it(bisect):
    bisect.file("test/lit.site.cfg.in", """@LIT_SITE_CFG_IN_HEADER@
config.extra_paths = "@MY_EXTRA_PATHS@".split(";")
config.substitutions.append(("%option", "on" if @MY_OPTION@ else "off"))
lit_config.load_config(config, "@MY_SOURCE_DIR@/test/lit.cfg")
""")
    bisect.file("test/lit.cfg", """import lit.formats, subprocess
config.environment["PATH"] = ":".join([config.llvm_tools_dir] + config.extra_paths)
assert b"X86" in subprocess.check_output([config.llvm_tools_dir + "/llvm-config", "--targets-built"])
config.test_format = lit.formats.ShTest(preamble_commands=["echo %option > %t"])
""")
    assert check(bisect, "test/a.ll", "; RUN: grep off %t && llc --version\n") == ("good", None)


def test_a_crash_in_a_suites_test_belongs_to_its_step(bisect):
    bisect.file("test/lit.cfg.py", SUITE)
    test = "// RUN: mkdir %t && cd %t\n// RUN: %clang_cc1 -emit-llvm %s -o - | FileCheck %s\n" \
           "#pragma clang __debug parser_crash\n"
    report = bisect("check", *llvm(19), bisect.file("test/a.c", test))
    assert report["failure"]["kind"] == "crash"


@pytest.mark.parametrize("is_in_suite", [False, True])
@pytest.mark.parametrize("line, name", [("%mystery %s", "%mystery"), ("llc %mystery_flags %s", "%mystery_flags"),
                                        ("llc %{mystery} %s", "%{mystery}"), ("llc %some_flags %s", "%some_flags")])
def test_an_unknown_substitution_is_named(bisect, is_in_suite, line, name):
    if is_in_suite:
        bisect.file("lit.cfg.py", SUITE)
    assert name in bisect.refuses("check", *llvm(19), bisect.file("a.ll", f"; RUN: {line}\n"))
