"""The llvm builder on a miniature of LLVM's layout. `./dev demo nvptx-select-hang` runs it on real source."""
import pytest

from conftest import found, repeated, verdicts

TOP = """cmake_minimum_required(VERSION 3.20)
project(LLVM CXX)
set(LLVM_ALL_TARGETS
  NVPTX
  X86
  )
include_directories(include ${CMAKE_BINARY_DIR})
add_executable(llvm-tblgen utils/TableGen/tblgen.cpp)
add_custom_command(OUTPUT Table.inc COMMAND llvm-tblgen < ${CMAKE_SOURCE_DIR}/Table.td > Table.inc
                   DEPENDS Table.td llvm-tblgen)
file(GLOB core lib/*.cpp)
add_library(Core STATIC ${core} Table.inc)
add_executable(llc tools/llc/llc.cpp)
target_link_libraries(llc Core)
target_compile_definitions(llc PRIVATE "TARGETS=\\"${LLVM_TARGETS_TO_BUILD}|${LLVM_EXPERIMENTAL_TARGETS_TO_BUILD}\\"")
add_executable(opt tools/opt/opt.cpp)
set_target_properties(llc opt PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
"""


def header(name, body):
    return f"#ifndef {name}_H\n#define {name}_H\n{body}\n#endif\n"


def miniature(units):
    return {
        "llvm/CMakeLists.txt": TOP,
        "llvm/Table.td": "0\n",
        "llvm/utils/TableGen/tblgen.cpp":
            '#include <cstdio>\nint main() { printf("enum { table = %c };", getchar()); }\n',
        "llvm/include/Core.h": header("CORE", '#include "Table.inc"\nint elsewhere();\nstruct Core { static int '
                                              "faults() { return table; } "
                                              "static int unused() { return elsewhere(); } };"),
        "llvm/include/Needy.h": header("NEEDY", "inline int needy() { return Late; }"),
        "llvm/lib/Target/SPIRV/README": "",
        "llvm/lib/Clash.cpp": "int Core;\nstruct Core {};\n",
        **{f"llvm/lib/Unit{n}.cpp": f'#include "Core.h"\nenum {{ Late }};\n#include "Needy.h"\n'
                                    f"int unit{n}() {{ return Core::faults(); }}\n" for n in range(units)},
        "llvm/tools/llc/llc.cpp":
            '#include <cstdio>\nint unit0();\nint main() { puts(TARGETS); return unit0(); }\n',
        "llvm/tools/opt/opt.cpp": "does not compile\n",
    }


@pytest.mark.parametrize("compiler, units, shares_code", [("clang++", 52, True), ("g++", 8, False)])
def test_builds_with_precompiled_headers_and_falls_back(repo, bisect, compiler, units, shares_code):
    repo.commit(miniature(units))
    repo.commit()
    culprit = repo.commit({"llvm/Table.td": "1\n"})
    repo.commit()
    bisect.env["CXX"] = compiler
    assert found(bisect("run", *repo.ends(), "--jobs", "5", "--", "llc", "-mtriple=nvptx64")) == [("cause", culprit)]
    pch, = bisect.home.glob("workspaces/*/builds/*/build/bisect-pch")
    listed = "".join(path.read_text() for path in pch.glob("*.h"))
    assert "Core.h" in listed and "Needy.h" not in listed
    assert {line.split("/")[-1] for line in (pch / "fallbacks").read_text().split()} == {"Clash.cpp.o"}
    progress = bisect.stderr.partition("\nCaused by")[0]
    assert bool(list(pch.glob("*.a"))) == shares_code and "without" not in progress


def test_transplants_on_a_tuned_build(repo, bisect):
    repo.commit(miniature(8))
    culprit = repo.commit({"llvm/lib/Unit0.cpp": "int unit0() { return 1; }\n"})
    repo.commit({"llvm/Table.td": "0\n\n"})
    report = bisect("run", *repo.ends(), "--", "llc", "-mtriple=nvptx64")
    assert found(report) == [("cause", culprit)]
    assert report["findings"][0]["at_bad_end"] == {"reverts_cleanly": True, "cures": True}


def test_tablegen_is_optimised_only_for_large_tables(repo, bisect):
    repo.commit({**miniature(1), "llvm/lib/Target/X86/X86.td": "x" * 2_000_000, "llvm/utils/TableGen/tblgen.cpp":
                 '#include <cstdio>\n#ifndef __OPTIMIZE__\n#define __OPTIMIZE__ 0\n#endif\n'
                 'int main() { printf("enum { table = %d };", __OPTIMIZE__); }\n'})
    for triple, verdict in (("nvptx64", "good"), ("x86_64", "bad")):
        report = bisect("check", "--repo", repo.path, "--bad", "main", "--", "llc", f"-mtriple={triple}")
        assert list(verdicts(report).values()) == [verdict]


def test_a_broken_header_makes_the_revision_unbuildable(repo, bisect):
    repo.commit(miniature(8))
    repo.commit({"llvm/include/Core.h": header("CORE", "int broken = undeclared;")})
    report = bisect("check", *repo.ends(), "--", "llc", "-mtriple=nvptx64")
    assert verdicts(report) == {repo.commits[0]: "good", repo.commits[1]: "unbuildable"}


@pytest.mark.parametrize("triple, targets", [("nvptx64", "NVPTX|"), ("spirv64", "|SPIRV")])
def test_builds_only_the_back_end_of_the_modules_triple(repo, bisect, triple, targets):
    repo.commit(miniature(1))
    bisect.file("a.ll", f'target triple = "{triple}"\n')
    recipe = bisect.file("recipe.toml", f'command = "llc a.ll"\nexpected_output = "{targets}"\n')
    assert list(verdicts(bisect("check", "--repo", repo.path, "--bad", "main", recipe)).values()) == ["good"]


@pytest.mark.parametrize("command, words", [(["lcc"], "Did you mean 'llc'"), (["true"], "runs no LLVM tool"),
                                            (["llc", "-mtriple=nvtpx"], "no back end for 'nvtpx'"),
                                            (["llc", "missing.ll"], "'missing.ll' does not exist")])
def test_mistakes_are_refused_before_a_checkout(repo, bisect, command, words):
    repo.commit(miniature(1))
    repo.commit()
    assert words in bisect.refuses("run", *repo.ends(), "--", *command)
    assert not (bisect.home / "workspaces").exists()


@pytest.mark.parametrize("reads_tests", [False, True])
def test_tests_are_checked_out_only_if_the_build_reads_them(repo, bisect, reads_tests):
    repo.commit({**miniature(1), "llvm/test/CMakeLists.txt": "", "clang/test/a.c": "",
                 "llvm/CMakeLists.txt": TOP + "add_subdirectory(test)\n" * reads_tests})
    culprit = repo.commit({"llvm/Table.td": "1\n", "llvm/test/table.ll": ""})
    assert found(bisect("run", *repo.ends(), "--", "llc", "-mtriple=nvptx64")) == [("cause", culprit)]
    bisect("check", "--fresh", "--repo", repo.path, "--bad", culprit, "--", "llc", "-mtriple=nvptx64")
    source, = bisect.home.glob("workspaces/*/source")
    assert (source / "llvm/Table.td").exists()
    assert (source / "llvm/test").exists() == (source / "clang/test").exists() == reads_tests


def project(name, code):
    """One more project of the miniature. Its programs print what LLVM was configured with."""
    return {f"{name}/CMakeLists.txt": code, f"{name}/main.cpp": '#include <cstdio>\nint main() { puts(WITH); }\n'}


PROJECTS = {
    "llvm/CMakeLists.txt": TOP + """set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
string(REPLACE ";" "+" with "${LLVM_ENABLE_PROJECTS};${LLVM_TARGETS_TO_BUILD}")
function(add_any_tool name)
  add_executable(${name} main.cpp)
  target_compile_definitions(${name} PRIVATE "WITH=\\"${with}\\"")
endfunction()
foreach(project ${LLVM_ENABLE_PROJECTS})
  add_subdirectory(../${project} ${project})
endforeach()
""",
    **project("clang", "add_any_tool(clang)\nadd_any_tool(diagtool)\nadd_any_tool(clang-offload-bundler)\n"),
    **project("flang", "add_any_tool(flang-new)\n"),
    **project("mlir", "add_any_tool(mlir-cpu-runner)\n"),
    **project("lld", "add_any_tool(lld)\n"),
    **project("ours", "add_any_tool(our-opt)\n"),
}


@pytest.mark.parametrize("command, configured, programs", [
    ("our-opt", "ours+", {"our-opt"}),
    ("timeout 9 diagtool", "clang+", {"diagtool"}),
    ("flang -fsyntax-only", "clang+flang+mlir+X86", {"flang-new"}),
    ("mlir-runner", "mlir+X86", {"mlir-cpu-runner"}),
    ("clang -c -fopenmp -fopenmp-targets=nvptx64 -nogpulib", "clang+NVPTX+X86", {"clang", "clang-offload-bundler"}),
])
def test_tools_and_projects_come_from_the_revision(repo, bisect, command, configured, programs):
    repo.commit({**miniature(1), **PROJECTS})
    recipe = bisect.file("recipe.toml", f'command = "{command}"\nexpected_output = "{configured}"\n')
    assert list(verdicts(bisect("check", "--repo", repo.path, "--bad", "main", recipe)).values()) == ["good"]
    assert {path.name for path in bisect.home.glob("workspaces/*/builds/*/build/bin/*")} == programs


def test_whatever_the_driver_looks_for_is_built(repo, bisect):
    """No command line foretells these: first a program that the later revision lacks, and then LLD."""
    def driver(helper):
        return ("#include <string>\n#include <unistd.h>\nint main(int, char** argv) {\n  std::string self = argv[0];\n"
                f'  std::string path = self.substr(0, self.rfind("/")) + "/{helper}";\n'
                "  return access(path.c_str(), X_OK) ? 1 : execv(path.c_str(), argv);\n}\n")
    old = {"clang/CMakeLists.txt": "add_executable(clang driver.cpp)\nadd_any_tool(clang-packer)\n"}
    repo.commit({**miniature(1), **PROJECTS, **old, "clang/driver.cpp": driver("clang-packer")})
    repo.commit({"clang/CMakeLists.txt": "add_executable(clang driver.cpp)\n", "clang/driver.cpp": driver("lld")})
    report = bisect("check", *repo.ends(), "--", "clang", "-fsyntax-only")
    assert list(verdicts(report).values()) == ["good", "good"]


def test_an_old_revision_gets_a_python_that_runs(repo, bisect):
    repo.commit({**miniature(1), "llvm/CMakeLists.txt": TOP + """set(Python_ADDITIONAL_VERSIONS 2.7)
include(FindPythonInterp)
execute_process(COMMAND ${PYTHON_EXECUTABLE} -c pass COMMAND_ERROR_IS_FATAL ANY)
"""})
    stub = bisect.file("../stubs/python2.7", "#!/bin/sh\nexit 127\n")
    bisect.env["PATH"] = f"{stub.parent}:{bisect.env['PATH']}"
    report = bisect("check", "--repo", repo.path, "--bad", "main", "-DLLVM_ENABEL_ZLIB=ON", "--", "llc")
    assert list(verdicts(report).values()) == ["good"]
    assert bisect.stderr.count("does nothing") == 1 and "-DLLVM_ENABEL_ZLIB does nothing" in bisect.stderr


def test_on_a_mac_clang_is_told_of_the_sdk(repo, bisect):
    top = PROJECTS["llvm/CMakeLists.txt"].replace("${LLVM_ENABLE_PROJECTS};", "${DEFAULT_SYSROOT};")
    repo.commit({**miniature(1), **PROJECTS, "llvm/CMakeLists.txt": top,
                 "llvm/cmake/config.guess": "echo arm64-apple-darwin24.1.0\n"})
    xcrun = bisect.file("../mac/xcrun", "#!/bin/sh\necho /SDKs/MacOSX.sdk\n")
    bisect.env["PATH"] += f":{xcrun.parent}"
    report = bisect("check", "--repo", repo.path, "--bad", "main", "--validate", "grep /SDKs/MacOSX.sdk out",
                    "--", "clang -fsyntax-only >out && printenv LLVM_DISABLE_CRASH_REPORT")
    assert list(verdicts(report).values()) == ["good"]


def test_a_revision_from_before_the_project_is_untestable(repo, bisect):
    repo.commit({**miniature(1), "llvm/CMakeLists.txt": PROJECTS["llvm/CMakeLists.txt"]})
    repo.commit(PROJECTS)
    assert verdicts(bisect("check", *repo.ends(), "--", "our-opt")) == dict(zip(repo.commits, ["untestable", "good"]))


def test_the_default_triple_is_the_hosts_whatever_the_back_ends(repo, bisect):
    repo.commit({**miniature(1), "llvm/cmake/config.guess": "echo our-own-host\n",
                 "llvm/CMakeLists.txt": TOP.replace("${LLVM_TARGETS_TO_BUILD}", "${LLVM_DEFAULT_TARGET_TRIPLE}")})
    recipe = bisect.file("recipe.toml", 'command = "llc -march=nvptx64"\nexpected_output = "our-own-host|"\n')
    assert list(verdicts(bisect("check", "--repo", repo.path, "--bad", "main", recipe)).values()) == ["good"]


@pytest.mark.parametrize("through", ["store", "archive"])
def test_a_side_with_more_back_ends_verifies_nothing(repo, bisect, worker, tmp_path, through):
    """From the second commit on, llc fails if it has the back end that the test does not need."""
    llc = "#include <cstring>\nint unit0();\nint main() { return unit0() && strlen(SPARE); }\n"
    repo.commit({**miniature(1), "llvm/tools/llc/llc.cpp": llc, "llvm/CMakeLists.txt": TOP + """
target_compile_definitions(llc PRIVATE "SPARE=\\"${LLVM_EXPERIMENTAL_TARGETS_TO_BUILD}\\"")"""})
    culprit = repo.commit({"llvm/Table.td": "1\n"})
    both = "llc -mtriple=nvptx64 && llc -mtriple=spirv64"
    archive = ("--archive", tmp_path / "archive") if through == "archive" else ()
    if archive:
        assert worker.raw("archive", "add", "--repo", repo.path, "--to", archive[1], culprit, "--", both) == 0
    else:
        assert found(bisect("run", *repo.ends(), "--", both)) == [("cause", culprit)]
    report = bisect("run", *repo.ends(), *archive, "--", "llc -mtriple=nvptx64")
    assert (report["outcome"], report["findings"]) == ("not-reproduced", [])


def test_a_response_file_names_the_back_end(repo, bisect):
    repo.commit({**miniature(1), **PROJECTS})
    repo.commit()
    bisect.file("options.rsp", '\ufeff"--target=nvptx64"\r\n-S\r\n')
    bisect.file("objects.rsp", "-o out\nobjects/lto.o\n")
    bisect.file("objects/lto.o", "").write_bytes(b"BC\xc0\xde mainriscv64-unknown-linux")
    for command, back_end in (("clang @options.rsp", "NVPTX"), ("lld @objects.rsp", "RISCV")):
        bisect("run", *repo.ends(), "--dry-run", "--", command)
        assert f" for {back_end} (" in bisect.stderr


def test_the_command_that_repeats_a_build_has_its_profile(repo, bisect):
    repo.commit({**miniature(1), "llvm/lib/Unit0.cpp": "#ifndef __OPTIMIZE__\n#error only at -O0\n#endif\n"})
    report = bisect("check", "--repo", repo.path, "--bad", "main", "--", "llc", "-mtriple=nvptx64")
    assert "only at -O0" in repeated(report, bisect)
