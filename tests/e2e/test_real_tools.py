"""However a command reaches a real tool, it gets each release's own."""
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from conftest import found, llvm, verdicts, verdicts_in_order
from fixtures.product import ROOT

CASES = ROOT / "tests/fixtures/cases"
VARIABLES = ("FORCE_LLD_DIAGNOSTICS_CRASH", "LLVM_DISABLE_SYMBOLIZATION")
NESTED = "#define A(x) x x x x x x x x\nint f(int n) { return A(A(A(A(A(A(~ ~ ~ ~)))))) n; }"


@dataclass
class Case:
    tool: str
    good: int
    bad: int
    name: str  # of the input
    text: str
    kind: str
    options: str = ""
    check: str = ""  # it is given the product, and fails if that is wrong

    @property
    def product(self):
        return {"llc": "a.s", "ld.lld": "a.out"}.get(self.tool, "a.o")


def c_cases(tool, macro, good, bad, crash):
    def source(part):
        return f'#if {macro} == {bad}\n{part}\n#else\nchar mark[] = "RIGHT";\n#endif\nint x;\n'
    return [Case(tool, good, bad, "a.c", source(crash), "crash", "-c"),
            Case(tool, good, bad, "a.c", source("int y = z;"), "rejected-input", "-c"),
            Case(tool, good, bad, "a.c", source(""), "wrong-output", "-c", "grep -q RIGHT")]


CASES_BY_TOOL = [
    *c_cases("clang", "__clang_major__", 15, 19, "#pragma clang __debug crash"),
    *c_cases("gcc", "__GNUC__", 11, 12, NESTED),
    Case("llc", 15, 14, "a.ll", (CASES / "nvptx-i24-return/input.ll").read_text(), "fatal-error", "-mtriple=nvptx64"),
    Case("llc", 14, 15, "a.ll", "define i8 @f() {\n  ret i8 udiv (i8 6, i8 3)\n}\n", "rejected-input"),
    Case("llc", 19, 15, "a.ll", (CASES / "nvptx-unnamed-function/input.ll").read_text(), "wrong-output",
         "-mtriple=nvptx64", r"grep -q 'ld.param.*\[__unnamed_1_param'"),
    Case("ld.lld", 14, 19, "a.o", "", "crash"),
    Case("ld.lld", 14, 19, "a.o", "", "error", "--version-script=names"),
    Case("ld.lld", 14, 19, "a.o", "", "wrong-output", "", "grep -q LLD.14"),
]
# A name with a version, and the system's path, are always those of the bad release.
WAYS = {
    "with -o": "{tool} {arguments} -o {product}",
    "without -o": "{tool} {arguments}",
    "-S": "{tool} -S {name} && cp a.s {product}",
    "a launcher": "timeout 60 {versioned} {arguments}",
    "ccache": "ccache {versioned} {arguments} -o {product}",
    "a version": "{versioned} {arguments}",
    "no environment": "env -i PATH=/usr/bin {variables} {path} {arguments}",
    "a pipeline": "{tool} {arguments} -o /dev/stdout | cat > piped && mv piped {product}",
    "Make": "make",
    "CMake": "ninja -C build && cp build/{product} .",
}


def is_tried(case, way):
    """Each tool meets each way with one of its three kinds of failure, in turn, and all three without -o."""
    if (case.options != "-c" and way in ("-S", "ccache")) or (case.tool, way) == ("gcc", "a pipeline"):
        return False
    tool, kind = divmod(CASES_BY_TOOL.index(case), 3)
    return way == "without -o" or kind == (tool + list(WAYS).index(way)) % 3


TABLE = [(case, way) for case in CASES_BY_TOOL for way in WAYS if is_tried(case, way)]


def releases_of(case, folder):
    if case.tool != "gcc":
        return llvm(case.good, case.bad)
    for major in (case.good, case.bad):
        (folder / f"gcc{major}/bin").mkdir(parents=True)
        (folder / f"gcc{major}/bin/gcc").symlink_to(shutil.which(f"gcc-{major}"))
    return [word for major in (case.good, case.bad) for word in ("--toolchain", folder / f"gcc{major}")]


def set_up(bisect, case, way, path):
    bisect.file(case.name, case.text)
    if case.tool == "ld.lld":
        bisect.file("names", "{ global: gone; };\n")
        subprocess.run(["as", "-o", "a.o"], input=b".globl _start\n_start: nop\n", cwd=bisect.cwd, check=True)
    if (case.tool, case.kind) == ("ld.lld", "crash"):
        bisect.env["FORCE_LLD_DIAGNOSTICS_CRASH"] = "1"
    bisect.env["LLVM_DISABLE_SYMBOLIZATION"] = "1"
    bisect.file("Makefile", f"TOOL = {case.tool}-{case.bad}\nall:\n\t$(TOOL) {case.options} {case.name}\n")
    if way == "CMake":
        bisect.file("CMakeLists.txt", f"""cmake_minimum_required(VERSION 3.20)
project(a NONE)
add_custom_target(a ALL {path} {case.options} {case.name} -o build/{case.product} WORKING_DIRECTORY {bisect.cwd})
""")
        subprocess.run(["cmake", "-G", "Ninja", "-B", "build"], cwd=bisect.cwd, check=True, stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("case, way", TABLE, ids=[f"{case.tool}, {case.kind}, {way}" for case, way in TABLE])
def test_a_way_to_write_the_command(bisect, case, way):
    versioned = f"{case.tool}-{case.bad}"
    path = shutil.which(versioned)
    set_up(bisect, case, way, path)
    command = WAYS[way].format(tool=case.tool, versioned=versioned, path=path, name=case.name, product=case.product,
                               arguments=f"{case.options} {case.name}",
                               variables=" ".join(f"{name}=1" for name in VARIABLES if name in bisect.env))
    check = ["--validate", f"{case.check} {case.product}"] if case.check else []
    arguments = (*releases_of(case, bisect.cwd.parent), "--good", case.good, "--bad", case.bad, *check, "--", command)
    # Where only one release writes a file that the other looks for, the search as a whole is tried.
    report = bisect("run" if way in ("without -o", "CMake") else "check", *arguments)
    by_release = {int(revision.partition(".")[0]): verdict for revision, verdict in verdicts(report).items()}
    assert by_release == {case.good: "good", case.bad: "bad"} and report["failure"]["kind"] == case.kind
    assert report["outcome"] == "checked" or found(report)


@pytest.fixture(params=["overlay", "landlock", "copy"])
def project(request, bisect):
    """Only Clang 15 rejects it. The copy alone has no watch on the programs that start, as macOS has none."""
    bisect.env["BISECT_SANDBOX"] = request.param
    if bisect.raw("doctor") != 0 and "does not offer" in bisect.stdout:
        pytest.skip(f"this system does not offer {request.param}")
    bisect.file("a.c", "int a[__clang_major__ == 15 ? -1 : 1];\nint main(void) { return 0; }\n")
    bisect.file("Makefile", "V := $(shell $(CC) --version)\na.o: a.c\n\t$(CC) -c a.c\n")
    return bisect


@pytest.mark.parametrize("command", ["make CC=clang-15", "CC=clang-15 make"])
def test_make_with_a_variable(project, command):
    assert verdicts_in_order(project("check", *llvm(14, 15), "--bad", 15, "--", command)) == ["good", "bad"]


def test_a_build_folder_that_was_configured_with_the_systems_compiler(bisect):
    bisect.file("a.c", "int main(void) { return __clang_major__ == 15; }\n")
    bisect.file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(a C)\nadd_executable(a a.c)\n")
    subprocess.run("cmake -G Ninja -B build -DCMAKE_C_COMPILER=clang-15 && ninja -C build", shell=True, check=True,
                   cwd=bisect.cwd, stdout=subprocess.DEVNULL)
    ends = (*llvm(14, 15), "--good", 14, "--bad", 15, "--")
    assert "`ninja -t clean && ninja`" in bisect.refuses("run", *ends, "ninja -C build && build/a")
    report = bisect("run", *ends, "ninja -C build -t clean && ninja -C build && build/a")
    assert report["findings"][0]["verified"]


def test_a_newer_cmake_takes_old_policies_and_scans_for_no_modules(repo, bisect):
    code = ("cmake_minimum_required(VERSION {})\nproject(p CXX)\nset(CMAKE_CXX_STANDARD 20)\n"
            "add_executable(tool a.cpp b.cpp)\n")
    repo.commit({"CMakeLists.txt": code.format("2.8"), "a.cpp": "int main() { return 0; }\n",
                 "b.cpp": "#include <cstddef>\n"})
    repo.commit({"CMakeLists.txt": code.format("3.28")})
    culprit = repo.commit({"a.cpp": "int main() { return 1; }\n"})
    bisect.env.update(PATH=f"{ROOT}/build/conda-cmake/bin:{bisect.env['PATH']}", CXX="clang++-19")
    report = bisect("check", *repo.ends(), "--", "tool")
    assert verdicts(report) == {repo.commits[0]: "good", culprit: "bad"}
    report = bisect("run", *repo.ends(), "--", "tool")
    assert found(report) == [("cause", culprit)] and report["cost"]["cached"] > 0


def test_cc_is_the_gcc_under_test(bisect):
    bisect.file("a.c", "int a[__GNUC__ == 12 ? -1 : 1];\n")
    releases = releases_of(Case("gcc", 11, 12, "", "", ""), bisect.cwd.parent)
    assert verdicts_in_order(bisect("check", *releases, "--bad", 12, "--", "make", "a.o")) == ["good", "bad"]


def test_a_run_without_the_toolchain_is_no_verdict(project):
    report = project("check", *llvm(14), "--", "make")
    assert verdicts_in_order(report) == ["untestable"] and "`make CC=clang`" in report["probes"][0]["detail"]


@pytest.mark.parametrize("validator", ["clang-14 -c a.c", "timeout 9 clang-14 -c a.c",
                                       "/usr/bin/clang-14 -c a.c || false"])
def test_a_validator_with_a_version_stays_fixed(project, validator):
    assert verdicts_in_order(project("check", *llvm(15), "--validate", validator, "--", "clang-14 -E a.c")) == ["good"]


@pytest.mark.parametrize("command", ["clang -c a.c", "timeout 9 clang-14 -c a.c"])
def test_a_toolchain_may_wrap_the_systems_tool(bisect, toolchains, command):
    bisect.file("a.c", "int a[WRAPPED];\n")
    releases = toolchains('exec clang-14 -DWRAPPED=1 "$@"', tool="clang")
    assert verdicts_in_order(bisect("check", *releases, "--", command)) == ["good"]


def test_a_script_gets_the_toolchain_by_any_path(bisect):
    bisect.file("t.sh", "#!/bin/sh\necho 'int a[__clang_major__ == 15 ? -1 : 1];' |\n"
                        "  /usr/bin/clang-15 -xc -fsyntax-only -\n")
    assert verdicts_in_order(bisect("check", *llvm(14, 15), "--bad", 15, "--script", "t.sh")) == ["good", "bad"]


@pytest.mark.parametrize("command", ["tools/clang -c a.c", "make", "./clang-wrapper -c a.c"])
def test_a_wrapper_of_the_users_keeps_its_options(project, command):
    project.file("a.c", "int a[WRAPPED == __clang_major__ ? -1 : 1];\n")
    project.file("Makefile", "all:\n\ttools/clang -c a.c\n")
    for name in ("tools/clang", "clang-wrapper"):
        project.file(name, '#!/bin/sh\nexec clang -DWRAPPED=15 "$@"\n')
    assert verdicts_in_order(project("check", *llvm(14, 15), "--bad", 15, "--", command)) == ["good", "bad"]


def test_a_link_keeps_what_its_name_says(bisect):
    bisect.file("aarch64-linux-gnu-clang", Path("/usr/bin/clang-14"))
    bisect.file("a.c", "#if defined __aarch64__ && __clang_major__ == 15\n#error\n#endif\n")
    report = bisect("check", *llvm(15, 19), "--bad", 15, "--", "./aarch64-linux-gnu-clang -c a.c")
    assert verdicts_in_order(report) == ["bad", "good"]


def test_gccs_other_programs_are_of_its_release(bisect):
    bisect.file("a.c", "int main(void) { return 0; }\n")
    report = bisect("check", "--releases", "--", "cpp a.c a.i && gcc --coverage a.i -o a && ./a && gcov a.i")
    assert set(verdicts_in_order(report)) == {"good"} and len(report["probes"]) >= 2


@pytest.mark.parametrize("command", ["make && llvm-nm a.o", "clang --version && make"])
def test_looking_at_an_old_product_is_no_use_of_the_toolchain(bisect, command):
    bisect.file("a.c", "int a;\n")
    bisect.file("Makefile", "V := $(shell clang --version)\na.o: a.c\n\tclang -c a.c\n")
    subprocess.run(["make", "-s"], cwd=bisect.cwd, check=True)
    assert verdicts_in_order(bisect("check", *llvm(15), "--", command)) == ["untestable"]


def test_a_verdict_is_not_remembered_past_a_change_of_flags_or_of_an_untraced_read(bisect):
    bisect.file("a.c", '#include <a.h>\n#ifdef BAD\n#error\n#endif\n')
    bisect.file("Makefile", "all:\n\tenv -i /usr/bin/clang -I. $(CFLAGS) -c a.c\n")
    for header, flags, verdict in (("", "", "good"), (None, "-DBAD", "bad"), ("#define BAD\n", "", "bad")):
        if header is not None:
            bisect.file("a.h", header)
        bisect.env["CFLAGS"] = flags
        assert verdicts_in_order(bisect("check", *llvm(15), "--any-failure", "--", "make")) == [verdict]
