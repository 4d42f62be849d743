"""A build that fails says what to do, and one that only needs a flag gets it."""
from pathlib import Path

import pytest

from conftest import found, repeated, verdicts
from projects import CMAKE, part, project

CXX = "cmake_minimum_required(VERSION 3.20)\nproject(p C CXX)\nadd_executable(tool main.cpp a.c b.c)\n"
TEMPLATE = ('template <class T> int size(T t) { return t.no_such_member_' + "x" * 500 + '; }\n'
            "int main() { return size(1); }\n")


def mixed(faults=0, **files):
    return {"CMakeLists.txt": CXX, "main.cpp": 'extern "C" int faults();\nint main() { return faults(); }\n',
            "a.c": f"int shared;\nint faults(void) {{ return {faults}; }}\n", "b.c": "\n",
            **{name.replace("_", "."): text for name, text in files.items()}}


MAIN = mixed()["main.cpp"]
OLD = [
    ({"main_cpp": "uint64_t wide;\n" + MAIN}, "CXXFLAGS=-include cstdint"),
    ({"main_cpp": "namespace std {}\nint top = std::numeric_limits<int>::max();\n" + MAIN}, "CXXFLAGS=-include limits"),
    ({"CMakeLists_txt": CXX + "target_compile_options(tool PRIVATE -Wall -Werror)\n", "b_c": "static int idle;\n"},
     "CFLAGS=-w"),
    ({"b_c": "int shared;\n"}, "CFLAGS=-fcommon"),
    ({"main_cpp": "int* first = 1;\n" + MAIN}, "CXXFLAGS=-fpermissive"),
]


@pytest.mark.parametrize("old, remedy, cc, cxx", [
    *((*case, "gcc", "g++") for case in OLD), (*OLD[0], "clang", "clang++"),
    ({"main_cpp": "#include <cstddef>\nstd::unique_ptr<int> none;\n" + MAIN}, "CXXFLAGS=-include memory",
     "clang", "clang++"),
    ({"b_c": "int call(void) { return faults(); }\n"}, "CFLAGS=-Wno-error=implicit-function-declaration",
     "clang-19", "clang++-19")])
def test_old_revisions_are_built_with_a_remedy(repo, bisect, old, remedy, cc, cxx):
    repo.commit(mixed(**old))
    culprit = repo.commit(mixed(1, **old))
    repo.commit(mixed(1))
    bisect.env.update(CC=cc, CXX=cxx)
    report = bisect("run", *repo.ends(), "--", "tool")
    assert found(report) == [("cause", culprit)]
    build = report["findings"][0]["build"]
    assert remedy in build["remedies"] and remedy.partition("=")[2] in build["instructions"][0]


def test_both_sides_get_the_remedy_that_one_needs(repo, bisect):
    """The commit only mends the build. It would be blamed if its parent alone had <cstdint>."""
    depends = "int main() {\n#ifdef INT8_MAX\n  return 0;\n#endif\n  return 1;\n}\n"
    repo.commit(mixed(main_cpp="uint8_t narrow;\n" + depends))
    repo.commit(mixed(main_cpp=depends))
    report = bisect("run", *repo.ends(), "--", "tool")
    finding, = report["findings"]
    assert (report["outcome"], finding["revision"]) == ("ambiguous", None) and "cstdint" in finding["explanation"]


def test_a_remedy_leaves_the_revisions_of_an_older_standard_buildable(repo, bisect):
    older = CXX + "set_property(TARGET tool PROPERTY CXX_STANDARD 98)\n"
    repo.commit(mixed(CMakeLists_txt=older))
    culprit = repo.commit(mixed(1, CMakeLists_txt=older))
    repo.commit(mixed(1, **OLD[0][0]))
    assert found(bisect("run", *repo.ends(), "--", "tool")) == [("cause", culprit)]


def test_a_remedy_that_does_not_help_is_not_kept(repo, bisect):
    repo.commit(mixed(main_cpp="uint64_t wide = undeclared;\n" + MAIN))
    report = bisect("check", "--repo", repo.path, "--bad", "main", "--", "tool")
    assert "undeclared" in report["probes"][0]["detail"] and "remedies" not in report["build"]


@pytest.mark.parametrize("builder", [(), ("--build-command", "c++ main.cpp -o tool")])
def test_a_failed_build_can_be_read_and_repeated(repo, bisect, builder):
    repo.commit(mixed())
    repo.commit(mixed(main_cpp=TEMPLATE))
    report = bisect("run", *repo.ends(), *builder, "--", "tool")
    failure = report["probes"][0]["build_failure"]
    assert "x" * 500 in failure["error"] and "required from here" in failure["error"]
    assert all(failure[part] in report["message"] for part in failure) and "--carry" not in report["message"]
    assert "x" * 500 in Path(failure["log"]).read_text()
    assert "x" * 500 in repeated(report, bisect)


def test_the_command_that_repeats_a_build_has_the_users_flags(repo, bisect):
    repo.commit(mixed(b_c="#ifdef OURS\n#error by our flag\n#endif\n"))
    bisect.env["CFLAGS"] = "-DOURS"
    report = bisect("check", "--repo", repo.path, "--bad", "main", "--", "tool")
    del bisect.env["CFLAGS"]
    assert "by our flag" in repeated(report, bisect)


@pytest.mark.parametrize("old", [{}, OLD[0][0]], ids=["as it is", "with a remedy"])
def test_a_commit_that_adds_a_forgotten_file_is_named(repo, bisect, old):
    repo.commit(mixed())
    repo.commit(mixed(1, b_c='#include "options.h"\n', **old))
    mend = repo.commit({"options.h": ""})
    assert f"--carry {mend[:12]}." in bisect("run", *repo.ends(0, 1), "--", "tool")["message"]


@pytest.mark.parametrize("end", ["good", "bad"])
def test_the_commit_that_mends_the_build_is_named(repo, bisect, end):
    repo.commit({**project(), "part0.c": "int x = undeclared;\n\n\n\n" + part(0)} if end == "good" else project())
    repo.commit({"part1.c": part(1, faults=1), "part0.c": "int x = undeclared;\n\n\n\n" + part(0)})
    repo.commit({"part0.c": "int x = undeclared;\n\n\n\n" + part(0, version=1)})
    mend = repo.commit({"part0.c": "int x;\n\n\n\n" + part(0, version=1)})
    ends = repo.ends(0, 1 if end == "bad" else -1)
    assert f"--carry {mend[:12]}." in bisect("run", *ends, "--", "tool")["message"]
    assert bisect("run", *ends, "--carry", mend, "--", "tool")["findings"][0]["candidates"] == [repo.commits[1]]


@pytest.mark.parametrize("files, install, words", [
    ({"b_c": "#include <absent/thing.h>\n"}, {"include/absent/thing.h": ""}, "header absent/thing.h"),
    ({"CMakeLists_txt": CXX + "target_link_libraries(tool absent)\n"}, {"lib/libabsent.a": "!<arch>\n"},
     "library absent"),
    ({"CMakeLists_txt": CXX + "add_custom_command(TARGET tool POST_BUILD COMMAND absent)\n"},
     {"bin/absent": "#!/bin/sh\n"}, "program absent"),
    ({"CMakeLists_txt": CXX + "find_package(Absent REQUIRED)\n"}, {"lib/cmake/Absent/AbsentConfig.cmake": ""},
     "package Absent"),
    ({"CMakeLists_txt": CXX + "find_package(PkgConfig)\npkg_check_modules(A REQUIRED absent)\n"},
     {"lib/pkgconfig/absent.pc": "Name: absent\nDescription: none\nVersion: 1\n"}, "package absent"),
])
def test_what_the_host_lacks_is_no_verdict(repo, bisect, files, install, words):
    repo.commit(mixed(**files))
    culprit = repo.commit(mixed(1))
    prefix = bisect.cwd / "prefix"
    bisect.env.update(CPATH=f"{prefix}/include", LIBRARY_PATH=f"{prefix}/lib", CMAKE_PREFIX_PATH=str(prefix),
                      PATH=f"{prefix}/bin:{bisect.env['PATH']}")
    report = bisect("run", *repo.ends(), "--", "tool")
    assert report["outcome"] == "error" and f"lacks the {words}. Install it" in report["message"]
    assert repo.commits[0] not in verdicts(report)
    for name, content in install.items():
        bisect.file(f"prefix/{name}", content)
    assert found(bisect("run", *repo.ends(), "--", "tool")) == [("cause", culprit)]


@pytest.mark.parametrize("code, words", [
    ("find_library(ABSENT absent)\ntarget_link_libraries(tool ${ABSENT})\n", "sought as ABSENT"),
    ("set(CMAKE_Fortran_COMPILER absent)\nenable_language(Fortran)\n", "compiler cannot build it")])
def test_what_cmake_does_not_find_is_no_verdict(repo, bisect, code, words):
    repo.commit(mixed(CMakeLists_txt=CXX + code))
    report = bisect("check", "--repo", repo.path, "--bad", "main", "--", "tool")
    assert report["outcome"] == "error" and words in report["message"] and ".log" in report["message"]


@pytest.mark.parametrize("early, late", [
    ({"b_c": "#include <ours.h>\n", "CMakeLists_txt": CXX + "include_directories(.)\n"}, {"ours.h": ""}),
    ({"CMakeLists_txt": CXX + "target_link_libraries(tool Ours)\n"},
     {"CMakeLists.txt": CXX + "add_library(Ours b.c)\ntarget_link_libraries(tool Ours)\n"})], ids=["header", "library"])
def test_what_the_project_gets_only_later_is_not_the_hosts(repo, bisect, early, late):
    repo.commit(mixed())
    repo.commit()
    broken = repo.commit(mixed(**early))
    repo.commit(late)
    culprit = repo.commit({"a.c": mixed(1)["a.c"]})
    report = bisect("run", *repo.ends(), "--strategy", "halve", "--", "tool")
    assert found(report) == [("cause", culprit)] and verdicts(report)[broken] == "unbuildable"


def test_a_header_that_the_project_forgot_is_its_own_fault(repo, bisect):
    repo.commit({**mixed(b_c="#include <ours/new.h>\n"), "include/ours/old.h": ""})
    report = bisect("check", "--repo", repo.path, "--bad", "main", "--", "tool")
    assert list(verdicts(report).values()) == ["unbuildable"]


def test_a_commit_that_only_looks_like_the_hosts_fault_can_be_skipped(repo, bisect):
    repo.commit(mixed())
    repo.commit()
    typo = repo.commit(mixed(b_c="#include <stdoi.h>\n"))
    repo.commit(mixed())
    culprit = repo.commit(mixed(1))
    report = bisect("run", *repo.ends(), "--strategy", "halve", "--", "tool")
    assert f"bisect mark {typo[:12]} skip" in report["message"]
    assert found(bisect("mark", typo, "skip")) == [("cause", culprit)]


@pytest.mark.parametrize("end", [0, 1])
def test_a_cmake_that_is_too_old_is_found_before_any_build(repo, bisect, end):
    for n in (0, 1):
        repo.commit({**project(), "CMakeLists.txt": CMAKE.replace("3.20", "99.1" if n == end else "3.20")})
    assert bisect.raw("run", *repo.ends(), "--", "tool") == 1
    assert "needs CMake 99.1" in bisect.stderr and "micromamba" in bisect.stderr
    assert not (bisect.home / "workspaces").exists()
