"""The cmake builder precompiles headers for the search where that pays, and never for the builds that decide."""
import pytest

from conftest import found, verdicts

UNITS = 12
HEAVY = "#include <filesystem>\n#include <future>\n#include <random>\n#include <regex>\n"


def project(includes, more=""):
    return {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(p CXX)\nset(CMAKE_CXX_STANDARD 17)\n"
                          "file(GLOB sources *.cpp)\nadd_executable(tool ${sources})\n",
        "common.hpp": f"#pragma once\n{includes}{more}\n",
        **{f"unit{n}.cpp": f'#include "common.hpp"\nint unit{n}() {{ return 0; }}\n' for n in range(UNITS)},
        "main.cpp": "int unit0();\nint main() { return unit0(); }\n"}


def check(repo, bisect):
    return list(verdicts(bisect("check", "--repo", repo.path, "--bad", "main", "--", "tool")).values())


def precompiled(bisect):
    manifest, = bisect.home.glob("workspaces/*/builds/*/build/tuned.ninja")
    return "MEMBER_" in manifest.read_text()


@pytest.fixture(autouse=True)
def with_clang(bisect):
    bisect.env["CXX"] = "clang++"


@pytest.mark.parametrize("includes, pays", [(HEAVY, True), ("", False)], ids=["heavy", "light"])
def test_headers_are_kept_only_where_they_save_time(repo, bisect, includes, pays):
    repo.commit(project(includes))
    assert check(repo, bisect) == ["good"]
    assert precompiled(bisect) == pays
    repo.commit({"unit3.cpp": '#include "common.hpp"\nint unit3() { return 3; }\n'})
    cost = bisect("check", "--repo", repo.path, "--bad", "main", "--", "tool")["cost"]
    assert (cost["compiled"], cost["cached"]) == (1, 0)


def test_a_header_that_changes_a_file_which_never_asked_for_it_misleads_no_answer(repo, bisect):
    """The precompiled header defines the macro for main.cpp too, which hides the bug that the culprit brings."""
    def main(status):
        return {"main.cpp": f"int main() {{\n#ifndef CAREFUL\n  return {status};\n#endif\n}}\n"}
    repo.commit({**project(HEAVY, "#define CAREFUL"), **main(0)})
    culprit = repo.commit(main(1))
    repo.commit()
    assert found(bisect("run", *repo.ends(), "--profile", "fast", "--", "tool")) == [("cause", culprit)]
    assert "clean ones only" in bisect.stderr


def test_a_project_that_does_not_link_with_them_goes_without(repo, bisect):
    needy = "#ifndef ONCE\n#define ONCE\n#endif\nint absent();\nstatic int used = absent();"
    sources = project(HEAVY, needy)
    sources["CMakeLists.txt"] = sources["CMakeLists.txt"].replace(
        "add_executable(tool ${sources})",
        "list(FILTER sources EXCLUDE REGEX main)\nadd_library(units ${sources})\nadd_executable(tool main.cpp)\n"
        "target_link_libraries(tool units)")
    repo.commit({**sources, "main.cpp": "int main() {}\n"})
    assert check(repo, bisect) == ["good"]
    assert "does not link with precompiled headers" in bisect.stderr and not precompiled(bisect)
