"""The gcc builder on a miniature of GCC's layout. `./dev demo gcc-ice` runs it on real source."""
import pytest

from conftest import found, verdicts

CONFIGURE = """#!/bin/sh
source=$(dirname "$0")
{ printf 'S = %s\\nCC = %s\\nCFLAGS = %s\\nOPTIONS = %s\\n' "$source" "$CC" "$CFLAGS" "$*"
  cat "$source/Makefile.in"; } >Makefile
"""
MAKEFILE = """TARGET-gcc = cc1 xgcc
all-gcc: $(addprefix gcc/,$(TARGET-gcc))
gcc/%.o: $(S)/gcc/%.c
\tmkdir -p gcc/.deps
\t$(CC) -c $(CFLAGS) -o $@ -MMD -MF gcc/.deps/$*.Po $<
gcc/cc1 gcc/cc1plus: gcc/fold.o gcc/parse.o
\t$(CC) $^ -o $@
gcc/xgcc gcc/xg++:
\tmkdir -p gcc && cp $(S)/gcc/driver.sh $@
gcc/specs gcc/stmp-int-hdrs:
\tmkdir -p gcc && echo '$(OPTIONS)' >$@
all-target-%:
\techo $* $(if $(libgcc_cv_dfp),,$(subst libgcc,decimals,$(filter libgcc,$*))) >>libraries
BIN = $(DESTDIR)/nonexistent/gcc/bin
install-gcc:
\t$(MAKE) install
s-tm-texi:
\tfalse
install: s-tm-texi
\tmkdir -p $(BIN)
\tprintf '#!/bin/sh\\necho %s\\n' "$$(echo $$(sort libraries))" | tee $(BIN)/gcc >$(BIN)/g++
\tchmod +x $(BIN)/*
install-target-%: ;
-include gcc/.deps/*.Po
"""
PARSE = """#include <stdio.h>
#include "fold.h"
int fold(void);
int main(void) {
  if (fold()) fputs("a.c:1:1: internal compiler error: in fold, at fold.c:1\\n", stderr);
  return fold();
}
"""


def fold(faults):
    return {"gcc/fold.c": f'#include "fold.h"\nint fold(void) {{ return {faults}; }}\n'}


MINIATURE = {"configure": CONFIGURE, "Makefile.in": MAKEFILE, "gcc/BASE-VER": "14.0.0\n", "gcc/parse.c": PARSE,
             "gcc/fold.h": "", "gcc/driver.sh": '#!/bin/sh\ncat "${1#-B}specs"\nexec "${1#-B}cc1"\n',
             "gcc/testsuite/a.c": "", **fold(0)}


def test_finds_an_internal_error(repo, bisect):
    repo.commit(MINIATURE)
    repo.commit()
    culprit = repo.commit(fold(1))
    repo.commit({"gcc/fold.h": "enum { unused };\n"})
    report = bisect("run", *repo.ends(), "--", "gcc", "-c", bisect.file("a.c", ""))
    assert found(report) == [("cause", culprit)]
    assert report["build"]["builder"] == "gcc" and report["cost"]["cached"] > 0
    assert report["findings"][0]["at_bad_end"] == {"reverts_cleanly": True, "cures": True}
    assert not list(bisect.home.glob("workspaces/*/source/gcc/testsuite"))


def test_a_new_header_that_hides_another_is_found(repo, bisect):
    """ccache does not see it, so the two clean builds must not share."""
    repo.commit({**MINIATURE, "Makefile.in": MAKEFILE.replace("$(CFLAGS)", "$(CFLAGS) -I$(S)/include"),
                 "include/faults.h": "enum { faults };\n",
                 "gcc/fold.c": '#include "faults.h"\nint fold(void) { return faults; }\n'})
    culprit = repo.commit({"gcc/faults.h": "enum { faults = 1 };\n"})
    repo.commit()
    assert found(bisect("run", *repo.ends(), "--", "gcc", "-S")) == [("cause", culprit)]


def test_old_c_gets_its_remedy_under_make(repo, bisect):
    repo.commit({**MINIATURE, "gcc/fold.h": "int shared;\n"})
    culprit = repo.commit(fold(1))
    report = bisect("run", *repo.ends(), "--", "gcc", "-S")
    assert found(report) == [("cause", culprit)]
    assert report["findings"][0]["build"]["remedies"] == ["CFLAGS=-fcommon"]


def test_a_step_that_is_killed_is_no_verdict(repo, bisect):
    repo.commit({**MINIATURE, "Makefile.in": "all-gcc:\n\tkill -9 $$$$\n"})
    report = bisect("check", "--repo", repo.path, "--bad", "main", "--", "gcc", "-S")
    assert report["outcome"] == "error" and "because of this machine" in report["message"]


def test_what_an_earlier_revision_left_does_not_break_the_build(repo, bisect):
    repo.commit(MINIATURE)
    repo.commit({"gcc/fold.h": None, "gcc/fold.c": "int fold(void) { return 0; }\n",
                 "gcc/parse.c": PARSE.replace('#include "fold.h"\n', "")})
    report = bisect("check", "--repo", repo.path, "--bad", repo.commits[0], "--good", "main", "--", "gcc", "-S")
    assert list(verdicts(report).values()) == ["good", "good"]


@pytest.mark.parametrize("command, source, wanted", [
    ("gcc -c a.c", "", "--disable-bootstrap .*--enable-languages=c .*--disable-lto.* --with-arch=ours"),
    ("gcc -S a.ii", "", r"--enable-languages=c,c\+\+ "),
    ("timeout 9 avr-gcc -c a.c", "", "--target=avr"),
    ("x86_64-linux-musl-gcc -c a.c", "", "--target=x86_64-linux-musl"),
    ("g++ -E a.c >native; avr-gcc -c a.c", "#include <vector>\n", "--enable-languages=c .*--target=avr"),
    ("gcc a.c", "", "^libgcc$"),
    ("gcc a.c", "_Decimal64 price;\n", "^libgcc decimals$"),
    ("gcc a.c", "_Atomic __int128 count;\n", "^libatomic libgcc$"),
    ("gcc -fopenmp a.c", "", "^libgcc libgomp$"),
    ("g++ -c a.c", "#include <vector>\n", r"^libgcc libstdc\+\+-v3$"),
])
def test_builds_only_what_the_command_needs(repo, bisect, command, source, wanted):
    repo.commit(MINIATURE)
    for name in ("a.c", "a.ii"):
        bisect.file(name, source)
    report = bisect("check", "--repo", repo.path, "--bad", "main", "--configure-option=--with-arch=ours",
                    "--validate", f"grep -Ee '{wanted}' out", "--", f"{command} >out")
    assert list(verdicts(report).values()) == ["good"]


def test_gccs_names_for_revisions(repo, bisect):
    old = repo.commit(MINIATURE, "Begin\n\nFrom-SVN: r123456")
    base, first, fork = repo.states("ggg")
    repo.git("tag", "basepoints/gcc-13", base)
    repo.git("checkout", "-q", "-b", "releases/gcc-13")
    release, branch = repo.states("rr")
    repo.git("tag", "releases/gcc-13.2.0", release)
    repo.git("checkout", "-q", "main")
    next_base, tip = repo.states("gg")
    bump = repo.commit({"gcc/DATESTAMP": "20230601\n"})
    repo.commit()
    repo.commit({"gcc/DATESTAMP": "20230602\n"})
    repo.git("tag", "basepoints/gcc-14", next_base)
    names = {"r13-0": base, "r13-1": first, "r13-2": fork, "r13-4": branch, "r14-1": tip, "r123456": old,
             f"r14-9999-g{first[:14]}": first, f"g:{first}": first, "releases/gcc-13": branch, "13": release,
             "gcc-13.2": release, "gcc (Debian 13.2.0-4) 13.2.0": release, "GNU Fortran (GCC) 13.2.0": release,
             "r13-2^": first, "r13-2~2": base, f"https://gcc.gnu.org/git/?p=gcc.git;a=commit;h={first}": first,
             f"gcc version 14.0.0 20230601 (experimental) [master r14-1-g{tip[:11]}] (GCC)": tip,
             f"gcc (Compiler-Explorer-Build-gcc-{tip}-binutils-2.40) 14.0.0 20230601 (experimental)": tip,
             "cc (GCC) 14.0.0 20230601 (experimental)": bump}
    for name, commit in names.items():
        report = bisect("check", "--repo", repo.path, "--bad", name, "--builder", "none", "--", "true")
        assert report["range"]["bad"] == commit, name
    for name, words in (("r14-9", "newer than this clone"), ("r15-1", "basepoints/gcc-15")):
        assert words in bisect.refuses("check", "--repo", repo.path, "--bad", name, "--", "gcc")


@pytest.mark.parametrize("arguments, words", [(("--", "true"), "runs no compiler"),
                                              (("-DX=1", "--", "gcc"), "does not run CMake"),
                                              (("--", "avr-gcc -v && arm-none-eabi-gcc -v"), "one target")])
def test_mistakes(repo, bisect, arguments, words):
    repo.commit(MINIATURE)
    assert words in bisect.refuses("check", "--repo", repo.path, "--bad", "main", *arguments)
