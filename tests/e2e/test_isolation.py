"""From a failing program to its file, function and pass, with real compilers and build systems."""
import re
import subprocess

import pytest

from conftest import found as proven, llvm, write
from fixtures import practice

# Clang 20 and later drop this check, which only overflow could make true.
FITS = "int fits(const char *p, unsigned long n) { return !(p + n < p); }\n"
MAIN = "int fits(const char *, unsigned long);\nint main(void) { char b[8]; return fits(b + 4, -1); }\n"
MAKEFILE = ("CFLAGS = -O2 -w\napp: $(patsubst %.c,%.o,$(wildcard *.c lib/*.c))\n\t$(CC) -o $@ $^\n"
            "check: app\n\t./app\n")
ENDS = (*llvm(19, 22), "--good", 19, "--bad", 22)
HIP = """struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
extern "C" int host_sum(int *v, int n) { int s = 0; for (int i = 0; i < n; i++) s += v[i]; return s; }
extern "C" __attribute__((global)) void kernel(char *p, unsigned long n, int *o) { if (p + n < p) *o = 0x5a595857; }
"""


def program(bisect, **files):
    for name, text in {"main.c": MAIN, "lib/fits.c": FITS, "Makefile": MAKEFILE, **files}.items():
        bisect.file(name, text)
    for n in range(3):
        bisect.file(f"sum{n}.c", f"int sum{n}(int *v, int n) {{ int s = 0; while (n--) s += v[n]; return s; }}\n")


def below(bisect, *arguments):
    return bisect("pass", *arguments)["recipes"][0]


def test_through_make_to_undefined_behaviour(bisect):
    program(bisect)
    before = sorted(bisect.cwd.rglob("*"))
    finding, = bisect("run", *ENDS, "--explain", "--", "make", "-j2", "check", "CC=clang")["findings"]
    assert finding["isolated"] == {"files": ["lib/fits.c"], "links": [], "among": 5, "function": "fits"}
    assert (finding["pass"]["name"], finding["pass"]["file"]) == ("instcombine", "lib/fits.c")
    assert finding["undefined_behaviour"]["where"].startswith("lib/fits.c:1")
    assert finding["reproducer"]["command"].startswith("opt -passes=instcombine ")
    assert "icmp ult" in finding["reproducer"]["content"] and finding["exposed"] is None
    assert "undefined behaviour of its own" in bisect.stderr and sorted(bisect.cwd.rglob("*")) == before


@pytest.mark.parametrize("sandbox", ["overlay", "landlock"])
def test_through_cmake(bisect, sandbox):
    program(bisect, **{"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(app C)\n"
                       "add_library(fits lib/fits.c sum0.c)\nadd_executable(app main.c)\n"
                       "target_link_libraries(app fits)\n"})
    bisect.env["BISECT_SANDBOX"] = sandbox
    found = below(bisect, *ENDS, "--", "cmake -B b -G Ninja -DCMAKE_C_COMPILER=clang -DCMAKE_C_FLAGS=-O2 "
                  "-DCMAKE_C_COMPILER_FORCED=ON && ninja -C b && b/app")
    assert found["isolated"]["files"] == ["lib/fits.c"] and found["pass"]["unit"] == "fits"


def large_program(bisect, makefile=MAKEFILE):
    """Its Makefile notes each compile that it asks for."""
    program(bisect, **{f"more{n}.c": f"int more{n}(int *v, int n) {{ int s = {n}; while (n--) s += v[n]; return s; }}\n"
                       for n in range(20)})
    log = bisect.file("../log/compiles", "")
    rules = f"%.o: %.c\n\techo $< >> {log}\n\t$(CC) $(CFLAGS) -c $< -o $@\nclean:\n\trm -f *.o\n"
    bisect.file("Makefile", makefile + rules)
    return log


@pytest.mark.parametrize("sandbox", ["overlay", "landlock"])
def test_a_large_build_makes_only_what_changes_and_the_users_dates_stay(bisect, sandbox):
    log = large_program(bisect)
    bisect.env["BISECT_SANDBOX"] = sandbox
    dates = {file: file.stat().st_mtime_ns for file in bisect.cwd.rglob("*.c")}
    report = bisect("pass", *ENDS, "--writable", log.parent, "--", "make clean && make -j2 check CC=clang")
    found = report["recipes"][0]
    assert found["isolated"]["files"] == ["lib/fits.c"] and found["pass"]["name"] == "instcombine"
    # Both toolchains, the three proofs, and at most twice while the file is sought.
    assert log.read_text().split().count("main.c") <= 8 < report["cost"]["tests"] / 2
    assert dates == {file: file.stat().st_mtime_ns for file in dates}


@pytest.mark.parametrize("ends", [ENDS, (*llvm(22), "--bad", 22)], ids=["both", "bad"])
def test_a_build_that_does_not_make_a_file_again_misleads_no_answer(bisect, ends):
    log = large_program(bisect, MAKEFILE + "lib/fits.o:\n\t$(CC) $(CFLAGS) -c lib/fits.c -o $@\n")
    found = below(bisect, *ends, "--writable", log.parent, "--", "make -j2 check CC=clang")
    assert (found["pass"]["file"], found["pass"]["name"]) == ("lib/fits.c", "instcombine")


@pytest.mark.parametrize("place, files", [("table.c", ["lib/fits.c"]), ("embed.h", None)])
def test_a_cached_object_of_generated_data_is_not_blamed(bisect, place, files):
    program(bisect, **{
        "table.c": '#include "embed.h"\n', "embed.h": "",
        place: '__asm__(".globl table\\ntable: .incbin \\"table.bin\\"");\n',
        "app.c": "extern const char table[];\nint main(void) { return table[0] != '0'; }\n",
        "Makefile": "CFLAGS = -O2 -w\ncheck: app\n\t./app\napp: app.o table.o\ntable.o: table.bin\n"
                    "table.bin: main\n\t./main; echo $$? > $@\nmain: main.o lib/fits.o\n"})
    bisect.raw("pass", *ENDS, "--", "make check CC=clang")
    named = [line.split()[1].rstrip(",") for line in bisect.stdout.splitlines() if line.startswith("  File ")]
    assert named == (files or [])


def test_two_files_together_in_one_command(bisect):
    program(bisect, **{"sources": "lib/fits.c\nmain.c\nsum1.c\n",
                       "new.c": "int is_new(void) { return __clang_major__ > 19; }\n",
                       "main.c": "int is_new(void);\n" + MAIN.replace("return", "return is_new() &&")})
    found = below(bisect, *ENDS, "--", "clang -O2 -w new.c sum0.c @sources -o app && ./app")
    assert sorted(found["isolated"]["files"]) == ["lib/fits.c", "new.c"]
    assert (found["pass"]["file"], found["pass"]["unit"]) == ("lib/fits.c", "fits")


def test_without_a_good_end_the_first_of_several_sources(bisect):
    program(bisect)
    found = below(bisect, *llvm(22), "--bad", 22, "--", "clang -O2 -w lib/fits.c main.c sum0.c -o app && ./app")
    assert "isolated" not in found and (found["pass"]["file"], found["pass"]["unit"]) == ("lib/fits.c", "fits")


def test_the_link(bisect):
    program(bisect, **{"main.c": "int main(void) { return 0; }\n"})
    found = below(bisect, *ENDS, "--validate", "not grep -qa 'LLD 22' app", "--",
                  "clang -O2 -fuse-ld=lld main.c sum0.c -o app")
    assert (found["isolated"]["files"], found["isolated"]["links"]) == ([], ["app"])
    assert found["pass"]["name"] is None


def test_a_pass_in_the_linker(bisect):
    bisect.file("lib.c", "void *frame(void) { return __builtin_frame_address(0); }\n")
    bisect.file("main.c", "void *frame(void);\nint main(void) { return frame() == __builtin_frame_address(0); }\n")
    found = below(bisect, *llvm(19), "--bad", 19, "--validate", "./app", "--",
                  "clang -O2 -flto -fuse-ld=lld main.c lib.c -o app")
    assert (found["pass"]["name"], found["pass"]["file"]) == ("InlinerPass", "app")
    assert f"-Wl,-mllvm,-opt-bisect-limit={found['pass']['number']}" in found["pass"]["command"]
    assert found["reproducer"]["command"].startswith("opt -passes=inline")


def test_the_device_is_told_from_the_host(bisect):
    bisect.file("k.hip", HIP)
    found = below(bisect, *llvm(22), "--bad", 22, "--validate", "grep -qa WXYZ k.o", "--",
                  "clang++ -w -O2 -x hip -nogpuinc -nogpulib --offload-arch=gfx906 -c k.hip -o k.o")["pass"]
    assert (found["name"], found["unit"], found["target"]) == ("instcombine", "kernel", "gfx906")
    for number, status in ((found["number"], 1), (found["number"] - 1, 0)):
        line = re.sub(r"limit=\d+", f"limit={number}", found["command"])
        line = f"PATH=/usr/lib/llvm-22/bin:$PATH; {line}"
        assert subprocess.run(line, shell=True, cwd=bisect.cwd, capture_output=True).returncode == status


def test_a_missed_optimisation_blames_no_pass(bisect):
    bisect.file("a.c", "#if __clang_major__ > 19\nvolatile\n#endif\nstatic int off;\nvoid unused(void);\n"
                "void f(void) { if (off) unused(); }\n")
    test = ("--validate", "not grep -q unused a.s", "--", "clang -O2 -S a.c -o a.s")
    found = below(bisect, *ENDS, *test)["pass"]
    assert found["name"] is None and "missed optimisation. With the good toolchain, IPSCCPPass" in found["note"]
    assert "cannot be told" in below(bisect, *llvm(22), "--bad", 22, *test)["pass"]["note"]


def test_a_metric(bisect):
    """The two toolchains are one `opt`, of which the bad one inlines less."""
    for name, threshold in (("good", 1000), ("bad", -1000)):
        write(bisect.cwd.parent / name / "bin/opt", f'#!/bin/sh\nexec opt-19 -inline-threshold={threshold} "$@"\n')
    bisect.file("a.ll", "define i32 @one(i32 %x) {\n  %y = mul i32 %x, %x\n  ret i32 %y\n}\n"
                "define i32 @f(i32 %x) {\n  %y = call i32 @one(i32 %x)\n  ret i32 %y\n}\n")
    ends = ("--toolchain", "../good", "--toolchain", "../bad", "--good", "../good", "--bad", "../bad")
    test = ("--", "opt '-passes=function(sroa),cgscc(inline),function(dce)' -S a.ll | grep -c call | sed s/^/calls=/")
    found = below(bisect, *ends, "--metric", "calls", "--", "sh", "-c", test[1])["pass"]
    assert (found["name"], found["unit"]) == ("InlinerPass", "(f)") and "0 and 1 after it" in found["note"]
    assert "varies from run to run" in bisect.refuses("pass", *ends, "--metric", "wall", "--", "opt -S a.ll")


def test_a_program_without_undefined_behaviour(bisect):
    bisect.file("main.c", "int main(void) { return __clang_major__ > 19; }\n")
    finding, = bisect("run", *ENDS, "--explain", "--", "sh -c 'clang -O1 m*.c -o app && ./app'")["findings"]
    assert finding["undefined_behaviour"] is None and "front end, or in a pass that must run" in finding["pass"]["note"]


def test_a_crash_in_the_front_end_gives_the_preprocessed_file(bisect):
    program(bisect, **{"inc/crash.h": "#if __clang_major__ > 19\n#pragma clang __debug parser_crash\n#endif\n",
                       "Makefile": MAKEFILE.replace("-w", "-w -Iinc -DANSWER=42 -MMD"),
                       "broken.c": 'int answer = ANSWER;\n#include "crash.h"\n'})
    found = below(bisect, *llvm(22), "--bad", 22, "--", "make CC=clang")
    assert found["pass"]["file"] == "broken.c" and "front end" in found["pass"]["note"]
    assert found["reproducer"]["fails"] and "answer = 42" in found["reproducer"]["content"]
    assert "-Iinc" not in found["reproducer"]["command"]


def test_the_probes_of_a_search_compile_only_the_file_that_matters(bisect, tmp_path):
    practice.construct_llvm(tmp_path / "llvm")
    files = {f"part{n}.c": f"int part{n};\n" for n in range(20)}
    files.update({"main.c": "int main(void) { char c = -1; return c != -1; }\n", "Makefile": MAKEFILE})
    for name, text in files.items():
        bisect.file(name, text)
    ends = ("--repo", tmp_path / "llvm", "--good", 15, "--bad", "main")
    bisect("check", *ends, "--", "make check CC=clang")
    report = bisect("run", *ends, "--", "make check CC=clang")
    assert proven(report) and report["findings"][0]["commit"]["subject"] == "Fold the extension of a char"
    assert "The failure needs only main.c" in bisect.stderr and "from now on" not in bisect.stderr


def test_a_build_that_goes_on_is_no_hang(bisect, toolchains):
    """After a toolchain that finishes at once, the limit is five seconds."""
    releases = toolchains("exit 0", "sleep 1", "exit 1")
    report = bisect("run", *releases, "--good", "../r0", "--bad", "../r2", "--",
                    "for n in 1 2 3 4 5 6; do kc $n || exit; done")
    assert [revision[-2:] for _, revision in proven(report)] == ["r2"]
    assert [probe["verdict"] for probe in report["probes"] if probe["revision"].endswith("r1")] == ["good"]


@pytest.mark.parametrize("good, bad", [(14, 22), (22, 14)])
def test_files_that_only_have_to_match_the_linker_are_not_named(bisect, good, bad):
    """LLD 14 cannot read the bitcode of Clang 22."""
    fits = f"int fits(const char *p, unsigned long n) {{ return __clang_major__ == {bad}; }}\n"
    program(bisect, **{"lib/fits.c": fits})
    found = below(bisect, *llvm(14, 22), "--good", good, "--bad", bad, "--",
                  "clang -O1 -flto -fuse-ld=lld sum0.c lib/fits.c main.c -o app && ./app")["isolated"]
    assert (found["files"], found["links"]) == (["lib/fits.c"], [])


def test_the_same_command_in_two_projects_is_two_runs(bisect):
    runs = []
    for name in ("one", "two"):
        bisect.cwd = bisect.cwd.parent / name
        bisect.file("a.c", f"int {name};\n")
        bisect.file("Makefile", "a.o:\n")
        runs.append(bisect("check", *llvm(19), "--", "make CC=clang")["run"]["id"])
    assert runs[0] != runs[1]


def test_a_diagnostic_that_an_optimisation_would_have_prevented(bisect):
    bisect.file("a.c", '#if __clang_major__ > 19\nvolatile\n#endif\nstatic int off;\n'
                '__attribute__((error("a bug"))) void never(void);\nvoid f(void) { if (off) never(); }\n')
    assert "missed optimisation" in below(bisect, *ENDS, "--", "clang -O2 -c a.c")["pass"]["note"]


def test_no_file_is_named_for_a_fault_in_another_tool(bisect):
    bisect.file("a.c", "int a;\n")
    report = bisect("pass", *ENDS, "--", "clang -c a.c && llvm-nm --version | grep -q 'version 19'")
    assert "isolated" not in report["recipes"][0] and "Another tool" in report["notes"][0]
