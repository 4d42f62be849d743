"""A build folder that moves from revision to revision follows the usual changes. The others cost only time."""
from pathlib import Path

import pytest

from conftest import found, verdicts
from projects import CMAKE

MAIN_FAILS_IF_SET = "int main(void) { return FAULT; }\n"
SOUND, FAULTY = "#define FAULT 0\n", "#define FAULT 1\n"


@pytest.mark.parametrize("files, change", [
    pytest.param({"CMakeLists.txt": CMAKE + "include(options.cmake)\nadd_executable(tool main.c)\n"
                                            "target_compile_definitions(tool PRIVATE FAULT=$<BOOL:${RISKY}>)\n",
                  "options.cmake": 'option(RISKY "" OFF)\n', "main.c": MAIN_FAILS_IF_SET},
                 {"options.cmake": 'option(RISKY "" ON)\n'}, id="an option's default"),
    pytest.param({"CMakeLists.txt": CMAKE + "file(STRINGS docs/level.md level)\nadd_executable(tool main.c)\n"
                                            "target_compile_definitions(tool PRIVATE FAULT=${level})\n",
                  "docs/level.md": "0\n", "main.c": MAIN_FAILS_IF_SET},
                 {"docs/level.md": "1\n"}, id="a file that only CMake reads"),
    pytest.param({"CMakeLists.txt": CMAKE + "file(GLOB sources *.c)\nadd_executable(tool ${sources})\n",
                  "main.c": "int FAULT;\n" + MAIN_FAILS_IF_SET},
                 {"new.c": "extern int FAULT;\n__attribute__((constructor)) void set(void) { FAULT = 1; }\n"},
                 id="a globbed file"),
    pytest.param({"CMakeLists.txt": CMAKE + "add_library(core SHARED core.c)\nadd_executable(tool main.c)\n"
                                            "target_link_libraries(tool core)\n",
                  "core.c": "int FAULT = 0;\n", "main.c": "extern int FAULT;\n" + MAIN_FAILS_IF_SET},
                 {"core.c": "int FAULT = 1;\n"}, id="a shared library"),
    pytest.param({"CMakeLists.txt": CMAKE + "add_executable(core main.c)\nconfigure_file(tool.in tool COPYONLY)\n",
                  "tool.in": '#!/bin/sh\nexec "$(dirname "$0")/core"\n', "main.c": "int main(void) { return 0; }\n"},
                 {"main.c": "int main(void) { return 1; }\n"}, id="a generated wrapper"),
    pytest.param({"CMakeLists.txt": CMAKE + "add_executable(tool main.c)\n"
                                            'target_compile_definitions(tool PRIVATE TOP="${CMAKE_SOURCE_DIR}")\n',
                  "data": "0",
                  "main.c": "#include <stdio.h>\n"
                            "int main(void) { return fgetc(fopen(TOP \"/data\", \"r\")) - '0'; }\n"},
                 {"data": "1"}, id="data that is read from the checkout"),
    pytest.param({"CMakeLists.txt": CMAKE + "add_executable(tool main.c)\ninclude(ExternalProject)\n"
                                            "ExternalProject_Add(c SOURCE_DIR ${CMAKE_SOURCE_DIR}/c CONFIGURE_COMMAND "
                                            "true INSTALL_COMMAND true BUILD_COMMAND cp <SOURCE_DIR>/v.h "
                                            "${CMAKE_BINARY_DIR} BUILD_BYPRODUCTS ${CMAKE_BINARY_DIR}/v.h)\n"
                                            "add_dependencies(tool c)\ninclude_directories(${CMAKE_BINARY_DIR})\n",
                  "c/v.h": SOUND, "main.c": '#include "v.h"\n' + MAIN_FAILS_IF_SET},
                 {"c/v.h": FAULTY}, id="an external project"),
])
def test_an_incremental_build_follows(repo, bisect, files, change):
    """`check` makes no fresh build, so nothing would mend a stale one."""
    old, new = repo.commit(files), repo.commit(change)
    for revision, verdict in ((old, "good"), (new, "bad")):
        assert verdicts(bisect("check", "--repo", repo.path, "--bad", revision, "--", "tool")) == {revision: verdict}


@pytest.mark.parametrize("files, change, cmake_before", [
    pytest.param({"inc/v.h": SOUND}, {"v.h": FAULTY}, "", id="a header that hides another"),
    pytest.param({"inc": Path("a")}, {"inc": Path("b")}, "", id="a link that leads elsewhere"),
    pytest.param({"inc/v.h": FAULTY}, {}, "configure_file(a/v.h v.h COPYONLY)\n", id="a header no longer configured"),
])
def test_what_an_incremental_build_misses_misleads_no_answer(repo, bisect, files, change, cmake_before):
    cmake = CMAKE + "add_executable(tool main.c)\ninclude_directories(${CMAKE_BINARY_DIR} inc)\n"
    old = repo.commit({"CMakeLists.txt": cmake + cmake_before, "main.c": '#include "v.h"\n' + MAIN_FAILS_IF_SET,
                       "a/v.h": SOUND, "b/v.h": FAULTY, **files})
    culprit = repo.commit({"CMakeLists.txt": cmake, **change})
    repo.commit()
    bisect("check", "--repo", repo.path, "--bad", old, "--", "tool")
    assert found(bisect("run", *repo.ends(), "--", "tool")) == [("cause", culprit)]


def work_for(bisect, repo, revision):
    cost = bisect("check", "--repo", repo.path, "--bad", revision, "--", "tool")["cost"]
    return cost["builds"], cost["compiled"], cost["cached"]


def test_a_configured_header_that_comes_back_the_same_rebuilds_nothing(repo, bisect):
    cmake = CMAKE + "configure_file(v.in v.h)\nadd_executable(tool main.c)\ninclude_directories(${CMAKE_BINARY_DIR})\n"
    repo.commit({"CMakeLists.txt": cmake, "v.in": SOUND, "main.c": '#include "v.h"\n' + MAIN_FAILS_IF_SET})
    bisect("check", *repo.ends()[:4], "--", "tool")
    later = repo.commit({"CMakeLists.txt": cmake + "option(UNUSED unused ON)\n", "unrelated.h": ""})
    program, = bisect.home.glob("workspaces/*/builds/*/build/tool")
    linked = program.stat().st_mtime_ns
    assert work_for(bisect, repo, later) == (1, 0, 0)
    assert program.stat().st_mtime_ns == linked
