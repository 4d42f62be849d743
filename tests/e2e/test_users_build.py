"""--build-dir: a search that starts from a build which the user has made."""
import os
import re
import shutil
import subprocess

import pytest

from conftest import found, write
from projects import CMAKE, part, project

PARTS = 12
LIBRARY = (CMAKE + f"add_library(parts {' '.join(f'part{n}.c' for n in range(PARTS))})\n"
           "add_executable(tool main.c)\ntarget_link_libraries(tool parts)\n"
           "set_target_properties(tool PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)\n"
           "target_compile_options(tool PRIVATE -UNDEBUG)\n")
TABLE = ("add_executable(maker maker.c)\n"
         "add_custom_command(OUTPUT table.inc DEPENDS maker ops.td\n"
         "  COMMAND maker < ${CMAKE_SOURCE_DIR}/ops.td > table.inc\n"
         "  COMMAND touch ${CMAKE_BINARY_DIR}/undeclared)\n"
         "target_sources(parts PRIVATE table.inc)\ntarget_include_directories(parts PRIVATE ${CMAKE_BINARY_DIR})\n")
MAKER = '#include <stdio.h>\nint main(void) {\n  char line[99];\n  return puts(fgets(line, 99, stdin)) < 0;\n}\n'


def idle(repo, count):
    for _ in range(count):
        number = 4 + len(repo.commits) % (PARTS - 4)
        repo.commit({f"part{number}.c": part(number, version=len(repo.commits))})


def history(repo, cmake="", start=None, fault=None):
    repo.commit({**project(PARTS), "CMakeLists.txt": LIBRARY + cmake, ".gitignore": "/build/\n", **(start or {})})
    idle(repo, 4)
    culprit = repo.commit(fault or {"part3.c": part(3, faults=1)})
    idle(repo, 11)
    return culprit


def build(repo, *options, folder=None, **variables):
    folder = folder or repo.path / "build"
    subprocess.run(["cmake", "-G", "Ninja", "-S", repo.path, "-B", folder, *options], check=True, capture_output=True,
                   env={**os.environ, "CCACHE_DISABLE": "1", **variables})
    subprocess.run(["ninja", "-C", folder], check=True, capture_output=True, env={**os.environ, "CCACHE_DISABLE": "1"})
    return folder


def state_of(*folders):
    """Like git, libgit2 renews the time of an object that it would otherwise have to write."""
    return {path: ("objects" in path.parts or path.lstat().st_mtime_ns, path.is_file() and path.read_bytes())
            for folder in folders for path in [folder, *folder.rglob("*")]}


def lead_from(folder, repo, bisect, bad=-1):
    """Also checks that nothing of the user's has changed."""
    before = state_of(repo.path, folder)
    report = bisect("run", *repo.ends(bad=bad), "--build-dir", folder, "--until", "lead", "--", "tool")
    assert state_of(repo.path, folder) == before
    assert {probe["origin"] for probe in report["probes"]} == {"build-dir"}, bisect.stderr
    return report


def lead_in(report):
    finding, = report["findings"]
    assert finding["is_lead"] and not finding["verified"]
    return finding["revision"]


def says(report, words):
    return any(words in note for note in report["notes"])


PRECOMPILED = "target_precompile_headers(parts PRIVATE common.h)\n"
GUARDED = {"common.h": "#pragma once\nenum { version = 0 };\n"}


@pytest.mark.parametrize("compiler, cmake, options", [
    ("gcc", "", ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_FLAGS=-Werror -Wall"]),
    ("clang", "", ["-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_C_FLAGS=-gsplit-dwarf", "-DCMAKE_C_COMPILER_LAUNCHER=ccache"]),
    ("gcc", "", ["-DBUILD_SHARED_LIBS=ON", "-DCMAKE_C_COMPILER_LAUNCHER=env"]),
    ("gcc", "set_target_properties(parts PROPERTIES VERSION 1.2 SOVERSION 1)\n",
     ["-DBUILD_SHARED_LIBS=ON", "-DCMAKE_LINK_DEPENDS_NO_SHARED=ON", "-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON"]),
    ("gcc", PRECOMPILED, []),
    ("clang", PRECOMPILED, []),
    ("gcc", "", ["-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=2", "-DCMAKE_NINJA_FORCE_RESPONSE_FILE=ON"]),
], ids=["release", "debug-ccache", "shared-launcher", "versioned-library", "gcc-pch", "clang-pch", "unity-response"])
def test_the_lead_comes_from_the_builds_that_people_have(repo, bisect, compiler, cmake, options):
    culprit = history(repo, cmake, GUARDED)
    report = lead_from(build(repo, *options, CC=compiler), repo, bisect)
    assert lead_in(report) == culprit
    assert report["cost"]["builds"] == 0 and says(report, f"It was made from {repo.commits[-1][:12]}.")


def test_a_header_inside_the_precompiled_one_reaches_its_users(repo, bisect):
    culprit = history(repo, PRECOMPILED, {**GUARDED, "part3.c": part(3, faults="version")},
                      {"common.h": "#pragma once\nenum { version = 1 };\n"})
    assert lead_in(lead_from(build(repo, CC="clang"), repo, bisect)) == culprit


def test_a_table_is_generated_again_in_our_own_folder(repo, bisect, tmp_path):
    culprit = history(repo, TABLE, {"maker.c": MAKER, "ops.td": "enum { cost = 0 };\n",
                                    "part3.c": '#include "table.inc"\n' + part(3, faults="cost")},
                      {"ops.td": "enum { cost = 1 };\n"})
    assert lead_in(lead_from(build(repo, folder=tmp_path / "my répo-build"), repo, bisect)) == culprit


def test_a_change_to_one_table_of_a_file_reaches_only_those_who_ask_for_it(repo, bisect):
    def tables(cost):
        return f"#ifdef GET_NAMES\nenum {{ add }};\n#endif\n#ifdef GET_COSTS\nenum {{ cost = {cost} }};\n#endif\n"
    cmake = ("add_custom_command(OUTPUT table.inc DEPENDS ops.td COMMAND cp ${CMAKE_SOURCE_DIR}/ops.td table.inc)\n"
             "add_custom_target(tables DEPENDS table.inc)\nadd_dependencies(parts tables)\n"
             + TABLE[TABLE.index("target_sources"):])
    repo.commit({**project(PARTS), "CMakeLists.txt": LIBRARY + cmake, ".gitignore": "/build/\n", "ops.td": tables(0),
                 **{f"part{n}.c": '#define GET_NAMES\n#include "table.inc"\n' + part(n) for n in range(3)},
                 "costs.h": '#define GET_COSTS\n#include "table.inc"\n',
                 "part3.c": '#include "costs.h"\n' + part(3, faults="cost")})
    repo.commit()
    culprit = repo.commit({"ops.td": tables(1)})
    repo.states("abc")
    report = lead_from(build(repo), repo, bisect)
    assert lead_in(report) == culprit and report["cost"]["compiled"] == 1


def test_the_lead_is_the_later_of_two_patches_that_the_bug_needs(repo, bisect):
    """The first looks far more suspect, and undoing it cures the bug too."""
    main = project(PARTS)["main.c"]
    repo.commit({**project(PARTS, limit=2), "CMakeLists.txt": LIBRARY, ".gitignore": "/build/\n"})
    idle(repo, 6)
    repo.commit({"main.c": main, "test/limit.txt": "1"})
    culprit = repo.commit({"part3.c": part(3, faults=1)}, "Tidy up, NFC")
    idle(repo, 8)
    assert lead_in(lead_from(build(repo), repo, bisect)) == culprit


def test_a_configured_script_writes_to_our_folder_too(repo, bisect):
    cmake = ("configure_file(make.cmake.in make.cmake @ONLY)\n"
             "add_custom_command(OUTPUT table.inc DEPENDS ${CMAKE_BINARY_DIR}/make.cmake ops.td\n"
             "  COMMAND ${CMAKE_COMMAND} -P make.cmake)\n" + TABLE[TABLE.index("target_sources"):])
    script = 'configure_file("@CMAKE_SOURCE_DIR@/ops.td" "@CMAKE_BINARY_DIR@/table.inc" COPYONLY)\n'
    culprit = history(repo, cmake, {"make.cmake.in": script, "ops.td": "enum { cost = 0 };\n",
                                    "part3.c": '#include "table.inc"\n' + part(3, faults="cost")},
                      {"ops.td": "enum { cost = 1 };\n"})
    assert lead_in(lead_from(build(repo), repo, bisect)) == culprit


def test_a_program_that_is_not_linked_again_reads_the_new_files_beside_it(repo, bisect):
    cmake = ("add_custom_command(OUTPUT bin/limit DEPENDS limit COMMAND cp ${CMAKE_SOURCE_DIR}/limit bin/limit)\n"
             "add_custom_target(resources DEPENDS bin/limit)\nadd_dependencies(tool resources)\n")
    main = ("#include <assert.h>\n#include <stdio.h>\n#include <string.h>\n#include <unistd.h>\nint main(void) {\n"
            '  char path[999] = "";\n  readlink("/proc/self/exe", path, 900);\n'
            '  strcpy(strrchr(path, 47), "/limit");\n  assert(fgetc(fopen(path, "r")) == 48);\n}\n')
    culprit = history(repo, cmake, {"main.c": main, "limit": "0"}, {"limit": "1"})
    assert lead_in(lead_from(build(repo), repo, bisect)) == culprit


def test_a_step_after_the_link_does_not_install_a_transplant(repo, bisect, tmp_path):
    installed = tmp_path / "installed"
    culprit = history(repo, f"add_custom_command(TARGET tool POST_BUILD COMMAND cp bin/tool {installed})\n")
    folder = build(repo)
    assert lead_in(lead_from(folder, repo, bisect)) == culprit
    assert installed.read_bytes() == (folder / "bin/tool").read_bytes()


@pytest.mark.parametrize("route", ["variable", "command", "script"])
def test_the_users_libraries_never_stand_in_for_a_revisions(repo, bisect, route):
    """With the bad end's library, the commit that begins to call it would be blamed."""
    cmake = LIBRARY.replace("(parts ", "(parts SHARED ") + "install(TARGETS tool parts)\n"
    repo.commit({**project(PARTS), "CMakeLists.txt": cmake, "main.c": "int main(void) { return 0; }\n",
                 ".gitignore": "/build/\n"})
    repo.commit({"main.c": project(PARTS)["main.c"]})
    culprit = repo.commit({"part3.c": part(3, faults=1)})
    idle(repo, 1)
    folder = build(repo)
    script = ["--builder", "script", "--build-command",
              'cmake -B b -DCMAKE_INSTALL_PREFIX="$BISECT_PREFIX" -DCMAKE_INSTALL_RPATH=\\$ORIGIN/../lib '
              '&& make -C b install']
    if route != "command":
        bisect.env["LD_LIBRARY_PATH"] = str(folder)
    command = ["env", f"LD_LIBRARY_PATH={folder}", "tool"] if route == "command" else ["tool"]
    report = bisect("run", *repo.ends(), *(script if route == "script" else []), "--", *command)
    assert found(report) == [("cause", culprit)]


def test_a_program_that_only_a_shell_can_find_is_pointed_out(repo, bisect):
    history(repo)
    build(repo)
    bisect.cwd = repo.path
    report = bisect("run", *repo.ends(-2), "--", "sh", "-c", "build/bin/tool")
    assert report["outcome"] == "not-reproduced" and says(report, "A shell runs build/bin/tool")


def test_a_table_that_comes_out_the_same_compiles_nothing(repo, bisect):
    history(repo, TABLE, {"maker.c": MAKER, "ops.td": "enum { cost = 0 };\n",
                          **{f"part{n}.c": '#include "table.inc"\n' + part(n) for n in range(3)}})
    folder = build(repo)
    write(repo.path / "ops.td", "enum { cost = 0 };\n")
    repo.commit()
    report = bisect("run", *repo.ends(-2), "--build-dir", folder, "--until", "lead", "--", "tool")
    assert report["cost"]["builds"] > 0 and report["cost"]["compiled"] == report["cost"]["cached"] == 0
    assert says(report, "It is not up to date, by 1 step.")


def test_a_tool_that_is_named_in_its_folder_is_enough_and_the_answer_is_still_verified(repo, bisect):
    culprit = history(repo)
    folder = build(repo)
    bisect.cwd = repo.path
    report = bisect("run", "--good", repo.commits[0], "--bad", "main", "--", "build/bin/tool")
    assert found(report) == [("cause", culprit)]
    assert says(report, f"The search starts from the build in {folder}")
    assert {probe["revision"] for probe in report["probes"] if probe["clean_runs"]} == {
        culprit, repo.commits[4], repo.commits[-1]}
    assert report["cost"]["builds"] == 3 and report["findings"][0]["at_bad_end"]["cures"]


def test_edits_are_left_out_whether_they_were_built_or_not(repo, bisect):
    culprit = history(repo)
    write(repo.path / "part1.c", part(1, faults=1))
    folder = build(repo)
    write(repo.path / "part2.c", "half a thought")
    report = lead_from(folder, repo, bisect)
    assert lead_in(report) == culprit and says(report, "The edits to 2 files of its checkout are left out.")


def test_an_edit_that_was_built_and_taken_back_is_left_out_too(repo, bisect):
    culprit = history(repo)
    write(repo.path / "part1.c", part(1, faults=1))
    folder = build(repo)
    repo.git("stash", "-q")
    assert lead_in(lead_from(folder, repo, bisect)) == culprit


def test_a_checkout_that_has_moved_on_spoils_nothing(repo, bisect):
    culprit = history(repo)
    folder = build(repo)
    repo.commit({"common.h": "enum { version = 1 };\n", "part3.c": part(3)})
    report = lead_from(folder, repo, bisect, bad=-2)
    assert lead_in(report) == culprit and report["cost"]["builds"] == 0
    built, head = (commit[:12] for commit in repo.commits[-2:])
    assert says(report, f"It was made from {built}. Its checkout has moved on to {head}.")


def test_commits_in_the_same_second_as_the_link_fall_on_their_own_side_of_it(repo, bisect):
    """Git's log of checkouts has only whole seconds."""
    history(repo)
    folder = build(repo)
    idle(repo, 3)
    log = repo.path / ".git/logs/HEAD"
    log.write_text(re.sub(r"> \d+ ", f"> {int((folder / 'bin/tool').stat().st_mtime)} ", log.read_text()))
    assert says(lead_from(folder, repo, bisect), f"It was made from {repo.commits[-4][:12]}.")


def test_a_build_of_an_earlier_revision_serves_a_later_bad_end(repo, bisect):
    history(repo, fault={"part3.c": part(3, version=1)})
    folder = build(repo)
    culprit = repo.commit({"part3.c": part(3, faults=1)})
    idle(repo, 5)
    report = lead_from(folder, repo, bisect)
    assert lead_in(report) == culprit and says(report, f"It was made from {repo.commits[-7][:12]}.")


def test_a_build_that_is_half_done_is_finished_elsewhere(repo, bisect):
    culprit = history(repo)
    folder = build(repo)
    for name in ("bin/tool", "libparts.a", "CMakeFiles/parts.dir/part1.c.o"):
        (folder / name).unlink()
    report = lead_from(folder, repo, bisect)
    assert lead_in(report) == culprit and says(report, "It is not up to date, by 3 steps.")


def test_a_build_that_changes_under_us_is_dropped(repo, bisect):
    culprit = history(repo)
    folder = build(repo)
    bisect.keep(folder)
    report = bisect("run", *repo.ends(), "--build-dir", folder, "--", "sh", "-c", f"touch '{folder}/libparts.a'; tool")
    assert found(report) == [("cause", culprit)] and says(report, "has changed, so the search goes on without it")


def test_a_build_that_does_not_fail_is_dropped(repo, bisect):
    culprit = history(repo, fault={"part3.c": "#ifndef CURED\n" + part(3, faults=1) + "#else\n" + part(3) + "#endif\n"})
    report = bisect("run", *repo.ends(), "--build-dir", build(repo, "-DCMAKE_C_FLAGS=-DCURED"), "--", "tool")
    assert found(report) == [("cause", culprit)] and says(report, "is not used: the bad end is good there.")
    assert "build-dir" not in {probe["origin"] for probe in report["probes"]}


@pytest.mark.parametrize("position", ["middle", "last"])
def test_a_failure_that_needs_the_users_settings_is_never_verified(repo, bisect, position):
    fault = {"part3.c": "#ifdef THEIRS\n" + part(3, faults=1) + "#else\n" + part(3) + "#endif\n"}
    history(repo, fault=fault if position == "middle" else {"part3.c": part(3, version=1)})
    if position == "last":
        repo.commit(fault)
    folder = build(repo, "-DCMAKE_C_FLAGS=-DTHEIRS")
    report = bisect("run", *repo.ends(), "--build-dir", folder, "--profile", "fast", "--", "tool")
    assert (report["outcome"], report["findings"]) == ("not-reproduced", []) and says(report, "is not used")


def other_cmake_files(repo, folder):
    repo.commit({"CMakeLists.txt": LIBRARY + "add_compile_options(-O1)\n"})
    return folder


def copied(repo, folder):
    return shutil.copytree(folder, repo.path.parent / "copy")


def linked_outward(repo, folder):
    (folder / "bin").rename(repo.path.parent / "bin")
    (folder / "bin").symlink_to(repo.path.parent / "bin")
    return folder


def cleaned(repo, folder):
    subprocess.run(["ninja", "-C", folder, "clean"], check=True, capture_output=True)
    return folder


@pytest.mark.parametrize("spoil, reason", [
    (other_cmake_files, "the bad end has other CMake files"), (copied, "it was moved or copied from"),
    (linked_outward, "it writes outside its folder"), (cleaned, "nothing that the test needs has been compiled")])
def test_a_build_that_cannot_help_is_named_and_a_cold_one_is_made(repo, bisect, spoil, reason):
    culprit = history(repo)
    folder = spoil(repo, build(repo))
    report = bisect("run", *repo.ends(), "--build-dir", folder, "--until", "narrowed", "--", "tool")
    assert report["findings"][0]["revision"] == culprit and says(report, f"{folder} is not used: {reason}")


def test_a_folder_that_is_no_ninja_build_is_refused(repo, bisect):
    repo.commit(project())
    repo.commit()
    assert "it has no build.ninja" in bisect.refuses("run", *repo.ends(), "--build-dir", repo.path, "--", "tool")
    assert "no such folder" in bisect.refuses("run", *repo.ends(), "--build-dir", "biuld", "--", "tool")


def test_what_a_step_or_a_program_writes_undeclared_does_not_reach_the_build(repo, bisect):
    cmake = (TABLE.replace("touch ${CMAKE_BINARY_DIR}/undeclared", "echo more >> names.txt")
             + "add_custom_command(OUTPUT names.txt COMMAND echo base > names.txt)\n"
             "add_custom_target(names DEPENDS names.txt)\nadd_dependencies(parts names)\n"
             "target_compile_options(tool PRIVATE --coverage)\ntarget_link_options(tool PRIVATE --coverage)\n")
    start = {"maker.c": MAKER, "ops.td": "0\n",
             "part3.c": part(3).replace("return 0", 'return\n#include "table.inc"\n')}
    culprit = history(repo, cmake, start, {"ops.td": "1\n"})
    assert lead_from(build(repo), repo, bisect)["findings"][0]["revision"] == culprit
