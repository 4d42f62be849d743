"""A CMake project over a miniature LLVM. The demos stack the real Halide on the real LLVM."""
import subprocess

import pytest

from conftest import Repo, found, verdicts

LLVM = """cmake_minimum_required(VERSION 3.20)
project(LLVM CXX)
foreach(name Core Unused)
  add_library(LLVM${name} STATIC lib/${name}.cpp)
  set_target_properties(LLVM${name} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY lib POSITION_INDEPENDENT_CODE ON)
  target_include_directories(LLVM${name} PUBLIC include)
endforeach()
add_executable(llc llc.cpp)
target_link_libraries(llc LLVMCore)
set_target_properties(llc PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
export(TARGETS LLVMCore LLVMUnused FILE lib/cmake/llvm/LLVMConfig.cmake)
"""
PROJECT = """cmake_minimum_required(VERSION 3.20)
project(front CXX)
find_package(LLVM REQUIRED CONFIG)
add_executable(front front.cpp)
target_link_libraries(front LLVMCore)
"""


def core(faults, name="lower"):
    return {"llvm/lib/Core.cpp": f'#include "Core.h"\nint {name}() {{ return {faults}; }}\n',
            "llvm/include/Core.h": f"int {name}();\n#define LOWER {name}\n"}


def front(faults, name="lower"):
    return {"front.cpp": f'#include "Core.h"\nint main() {{ return {name}() + {faults} > 0; }}\n'}


@pytest.fixture
def llvm(tmp_path):
    repo = Repo(tmp_path / "llvm@src")
    repo.commit({"llvm/CMakeLists.txt": LLVM, "llvm/lib/Unused.cpp": "does not compile\n", **core(0),
                 "llvm/llc.cpp": '#include "Core.h"\nint main() { return LOWER(); }\n'})
    return repo


@pytest.fixture
def project(repo):
    repo.commit({"CMakeLists.txt": PROJECT, **front(0)})
    return repo


def test_llvm_under_a_fixed_project_builds_what_it_links_and_only_links_it_again(llvm, project, bisect):
    llvm.commit()
    culprit = llvm.commit(core(1))
    llvm.commit()
    for until in ("narrowed", "verified"):
        report = bisect("run", *llvm.ends(), "--until", until, "--layer", f"{project.path}@main", "--", "front")
        assert report["cost"]["compiled"] == 3  # Core.cpp twice, and front.cpp
    assert found(report) == [("cause", culprit)]


def test_the_recipe_gets_the_lower_layers_tools(llvm, project, bisect):
    culprit = llvm.commit(core(-1))
    assert found(bisect("run", *llvm.ends(), "--layer", project.path, "--", "front && llc")) == [("cause", culprit)]


def test_a_project_over_an_installed_llvm(llvm, project, bisect, tmp_path):
    subprocess.run(["cmake", "-GNinja", "-S", llvm.path / "llvm", "-B", tmp_path / "prefix"], check=True)
    subprocess.run(["ninja", "-C", tmp_path / "prefix", "LLVMCore"], check=True)
    with open(tmp_path / "prefix/lib/cmake/llvm/LLVMConfig.cmake", "a") as config:
        config.write("set(LLVM_ENABLE_RTTI OFF)\n")
    culprit = project.commit({"CMakeLists.txt": PROJECT + "add_compile_definitions(FAULTS=${LLVM_OUR_FAULTS})\n",
                              **front("FAULTS")})
    project.commit()
    arguments = ("run", *project.ends(), "--layer", tmp_path / "prefix")
    report = bisect(*arguments, "-DLLVM_OUR_FAULTS=1", "-DLLVM_ENABLE_RTTI=ON", "--", "front")
    assert found(report) == [("cause", culprit)]
    assert "-DLLVM_ENABLE_RTTI cannot change the LLVM in" in bisect.stderr
    assert "--layer alone" in bisect.refuses(*arguments, "-DLLVM_DIR=/usr/lib/llvm-14", "--", "front")
    assert "is a repository" in bisect.refuses(*arguments, "--pair-by-date", "--", "front")


def test_a_proof_builds_the_llvm_below_once_for_both_sides(llvm, project, bisect):
    culprit = project.commit(front(1))
    command = ("run", *project.ends(), "--layer", f"{llvm.path}@main", "--", "front")
    bisect(*command)
    report = bisect(*command)
    assert found(report) == [("cause", culprit)]
    assert (report["cost"]["compiled"], report["cost"]["cached"]) == (3, 0)  # Core.cpp, and front.cpp twice


@pytest.mark.parametrize("in_llvm", [True, False])
def test_when_both_moved_it_finds_the_layer_first(llvm, project, bisect, in_llvm):
    culprit = llvm.commit(core(1)) if in_llvm else project.commit(front(1))
    llvm.commit()
    project.commit()
    report = bisect("run", *project.ends(), "--layer", f"{llvm.path}@{llvm.commits[0]}..main", "--", "front")
    assert found(report) == [("cause", culprit)]
    assert f"search is in {llvm.path if in_llvm else project.path}" in " ".join(report["notes"])


def test_pairs_by_date_across_a_change_of_interface(llvm, project, bisect, monkeypatch):
    def on_day(day, repo, files):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2090-01-{day:02} 12:00 +0000")
        return repo.commit(files)
    on_day(1, project, front(0, "renamed"))
    on_day(2, llvm, core(0, "renamed"))
    culprit = on_day(3, llvm, core(1, "renamed"))
    command = ("run", *llvm.ends(), "--layer", f"{project.path}@{project.commits[0]}")
    assert "unbuildable" in bisect(*command, "--", "front")["message"]
    report = bisect(*command, "--pair-by-date", "--", "front")
    assert found(report) == [("cause", culprit)]
    assert project.commits[1][:12] in report["findings"][0]["explanation"]


def found_inside(report):
    inside = report["findings"][0]["inside"]
    assert inside["verified"], inside["explanation"]
    return found(report)[0][1], inside["revision"]


def test_each_commit_gets_the_llvm_that_it_pins_and_only_what_runs_is_compiled(llvm, project, bisect):
    idle = {f"llvm/lib/Idle{n}.cpp": f"int idle{n}() {{ return 0; }}\n" for n in range(30)}
    sources = "target_sources(LLVMCore PRIVATE " + " ".join(name[5:] for name in idle) + ")\n"
    pins = [llvm.commit({**idle, "llvm/CMakeLists.txt": LLVM + sources}), llvm.commit(core("0 * 1"))]
    llvm.commit()
    culprit = llvm.commit(core(1))
    pins.append(llvm.commit())
    for pin in pins:
        bump = project.commit({"cmake/llvm-hash.txt": pin + "\n", "cmake/amd-llvm-hash.txt": pins[0]})
        project.commit(front(f"0 * {len(project.commits)}"))
    report = bisect("run", *project.ends(1), "--dependency", llvm.path, "--", "front")
    assert found_inside(report) == (bump, culprit)
    assert report["cost"]["partial_builds"] > 0


def test_a_build_command_gets_the_llvm_that_is_pinned(llvm, project, bisect):
    llvm.commit({"llvm/lib/Unused.cpp": ""})
    culprit = llvm.commit(core(1))
    for pin in llvm.commits[1:]:
        bump = project.commit({"llvm.json": f'{{"build": 1, "llvm_hash": "{pin}"}}\n'})
    command = ('echo "int lower(); int main() { return lower(); }" |'
               ' c++ -xc++ - -xnone "$BISECT_LLVM"/lib/*Core.a -o front')
    report = bisect("run", *project.ends(1), "--dependency", llvm.path, "--build-command", command, "--", "front")
    assert found_inside(report) == (bump, culprit)
    for finding, clone in (report["findings"][0], project), (report["findings"][0]["inside"], llvm):
        script = "\n".join([*finding["build"]["instructions"], "front || echo $?"])
        assert subprocess.run(["sh", "-ec", script], cwd=clone.path, env={**bisect.env, "TMPDIR": str(bisect.cwd)},
                              capture_output=True, text=True).stdout.endswith("\n1\n")


def test_a_project_that_builds_its_llvm_itself_goes_on_doing_so(llvm, project, bisect):
    culprit = llvm.commit(core(1))
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", llvm.path, "llvm-project")
    own = PROJECT.replace("find_package(LLVM REQUIRED CONFIG)", "add_subdirectory(llvm-project/llvm EXCLUDE_FROM_ALL)\n"
                          "if(NOT TARGET LLVMCore)\n  find_package(LLVM REQUIRED CONFIG)\nendif()")
    for pin in llvm.commits:
        project.git("-C", "llvm-project", "checkout", "-q", pin)
        bump = project.commit({"CMakeLists.txt": own})
    assert found_inside(bisect("run", *project.ends(1), "--", "front")) == (bump, culprit)
    assert "over LLVM" not in bisect.stderr


def test_mistakes(llvm, project, bisect):
    llvm.commit()
    assert "must be LLVM" in bisect.refuses("run", *llvm.ends(), "--layer", llvm.path, "--", "front")
    assert "DIR@REV" in bisect.refuses("run", *llvm.ends(), "--layer", "nowhere@main", "--", "front")
    assert "--layer HALIDE" in bisect.refuses("run", *llvm.ends(), "halide-bool-cast")


def halide(version, llvm_range):
    return {"CMakeLists.txt": f"cmake_minimum_required(VERSION 3.20)\nproject(\n  Halide\n  VERSION {version}.0.0)\n"
                              f"find_package(\n  Halide_LLVM {llvm_range} REQUIRED  # a remark (of ours)\n"
                              "  COMPONENTS WebAssembly X86\n  OPTIONAL_COMPONENTS ARM)\n"}


def test_halide_gets_the_llvm_that_its_ends_ask_for(repo, bisect):
    repo.commit({"CMakeLists.txt": "project(Halide VERSION 16.0.0)\n", "dependencies/llvm/CMakeLists.txt":
                 "if (LLVM_PACKAGE_VERSION VERSION_LESS 13.0)\nif (LLVM_PACKAGE_VERSION VERSION_GREATER 14.0)\n"})
    repo.commit({"CMakeLists.txt": "project(Halide VERSION 16.0.0)\n", "dependencies/llvm/CMakeLists.txt": None})
    repo.commit(halide(19, "17...20"))
    repo.commit(halide(90, "90...99"))
    bisect("run", *repo.ends(0, 1), "--dry-run", "halide-bool-cast")
    assert "/usr/lib/llvm-14" in bisect.stderr
    assert "no LLVM suits both ends" in bisect.refuses("run", *repo.ends(0, 2), "halide-bool-cast")
    assert "takes LLVM 17 to 20, not 16" in bisect.refuses("run", *repo.ends(1, 2), "--layer", 16, "halide-bool-cast")
    assert "LLVM 90 or later. Install llvm-90-dev" in bisect.refuses("run", *repo.ends(1, 3), "halide-bool-cast")


def test_halide_names_its_back_ends_and_needs_lld(llvm, repo, bisect, tmp_path):
    repo.commit(halide(19, "17...20"))
    llvm.commit()
    bisect("run", *llvm.ends(), "--layer", repo.path, "--dry-run", "halide-fft-metal")
    assert "for AArch64, WebAssembly, X86" in bisect.stderr
    prefix = bisect.file("prefix/lib/cmake/llvm/LLVMConfig.cmake", "set(LLVM_VERSION_MAJOR 19)\n").parents[3]
    assert bisect.raw("check", "--repo", repo.path, "--bad", "main", "--layer", prefix, "halide-fft-metal") == 1
    assert "apt install liblld-19-dev" in bisect.stderr


def test_one_clang_compiles_halides_runtime_across_a_new_version_of_llvm(llvm, repo, bisect):
    """This Halide fails with Clang 15. The commit that only raises LLVM's version is not to blame for that."""
    repo.commit({"Halide.cpp": "", "CMakeLists.txt": """cmake_minimum_required(VERSION 3.20)
project(Halide VERSION 14.0.0)
find_package(LLVM REQUIRED CONFIG)
find_package(Clang REQUIRED CONFIG)
get_target_property(clang clang IMPORTED_LOCATION)
execute_process(COMMAND ${clang} -dumpversion OUTPUT_VARIABLE version)
string(SUBSTRING ${version} 0 2 major)
file(WRITE ${CMAKE_BINARY_DIR}/include/Halide.h "static_assert(${major} != 15);")
add_library(Halide Halide.cpp)
target_link_libraries(Halide LLVMCore)
"""})
    for major in (14, 15):
        llvm.commit({"llvm/CMakeLists.txt": LLVM.replace("LLVMConfig", "Exports") + f"""
file(WRITE ${{CMAKE_BINARY_DIR}}/lib/cmake/llvm/LLVMConfig.cmake [[set(LLVM_VERSION_MAJOR {major})
include(${{CMAKE_CURRENT_LIST_DIR}}/Exports.cmake)
add_executable(llvm-as IMPORTED)]])
"""})
    command = ("--layer", repo.path, "--profile", "fast", "--", "halide-c++", "-fsyntax-only", "a.cpp")
    bisect.file("a.cpp", '#include "Halide.h"\n')
    assert list(verdicts(bisect("check", "--repo", llvm.path, "--bad", "main", *command)).values()) == ["bad"]
    assert bisect("run", *llvm.ends(1), *command)["outcome"] == "not-reproduced"
