"""Whatever a search goes by, only its proof decides. Every build here is real."""
import signal
import subprocess

import pytest

from buildmaster import wait_for
from conftest import Repo, found
from projects import CMAKE, part, project
from test_fleet import search

# Nothing declares that rules.h is made from rules.txt, so only an edit to make.sh renews it.
RULES = ("add_custom_command(OUTPUT rules.h DEPENDS make.sh\n"
         "  COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/make.sh ${CMAKE_CURRENT_SOURCE_DIR} > rules.h)\n"
         "include_directories(${CMAKE_BINARY_DIR})\n")
MAKE = 'echo "#define ROOM $(cat "$1/rules.txt")"\n'


def uses(width, depth=0):
    return {"main.c": f'#include <assert.h>\n#include "rules.h"\nint main(void) {{\n  int width = {width}, '
                      f"depth = {depth};\n  assert(width <= ROOM);\n  assert(depth == 0);\n}}\n"}


START = {"CMakeLists.txt": CMAKE + RULES + "add_executable(tool main.c rules.h)\n", "make.sh": MAKE,
         "rules.txt": "4", ".gitignore": "/build/\n", **uses(4)}

# The commits after START, and which of them is the cause.
HISTORIES = {
    "the cause shows late": ([{"rules.txt": "2"}, None, {"make.sh": MAKE + "# innocent\n"}], 1),
    "the bad end shows a failure that was mended": ([uses(8), {"rules.txt": "8"}, uses(8, depth=1)], 3),
}


def build_each(repo, bisect):
    for commit in repo.commits:
        bisect("check", "--repo", repo.path, "--bad", commit, "--", "tool")


def from_the_store(repo, bisect, worker, *options):
    build_each(repo, bisect)
    return bisect("run", *repo.ends(), *options, "--", "tool")


def with_many_jobs(repo, bisect, worker):
    return from_the_store(repo, bisect, worker, "--jobs", "16")


def from_a_shared_store(repo, bisect, worker):
    bisect.env["BISECT_SHARED_STORE"] = worker.env["BISECT_SHARED_STORE"] = str(worker.cwd / "shared")
    build_each(repo, worker)
    return bisect("run", *repo.ends(), "--", "tool")


def from_an_archive(repo, bisect, worker):
    build_each(repo, worker)
    assert worker.raw("archive", "add", "--repo", repo.path, "--to", "archive", f"{repo.commits[0]}..main", "--",
                      "tool") == 0
    report = bisect("run", *repo.ends(), "--archive", worker.cwd / "archive", "--", "tool")
    assert report["cost"]["builds"] == 0
    return report


def from_the_users_build(repo, bisect, worker):
    subprocess.run(["cmake", "-GNinja", "-S", repo.path, "-B", repo.path / "build"], check=True, capture_output=True)
    for commit in repo.commits:
        repo.git("checkout", "-q", commit)
        subprocess.run(["ninja", "-C", repo.path / "build"], check=True, capture_output=True)
    report = bisect("run", *repo.ends(), "--build-dir", repo.path / "build", "--", "tool")
    assert "The search starts from the build" in bisect.stderr
    return report


def on_a_fleet(repo, bisect, worker):
    build_each(repo, worker)
    return search(bisect, worker, 2, (*repo.ends(), "--", "tool"))[0]


@pytest.mark.parametrize("history", HISTORIES)
@pytest.mark.parametrize("source", [from_the_store, with_many_jobs, from_a_shared_store, from_an_archive,
                                    from_the_users_build, on_a_fleet])
def test_stale_builds_from_every_source(repo, bisect, worker, source, history):
    changes, cause = HISTORIES[history]
    for files in (START, *changes):
        repo.commit(files)
    assert found(source(repo, bisect, worker)) == [("cause", repo.commits[cause])]


@pytest.mark.parametrize("searched", ["the project", "llvm"])
def test_stale_builds_of_a_layer(repo, bisect, tmp_path, searched):
    llvm = Repo(tmp_path / "llvm")
    llvm.commit({"llvm/CMakeLists.txt": CMAKE.replace("(p ", "(LLVM ") + RULES + """add_library(LLVMCore core.c rules.h)
set_target_properties(LLVMCore PROPERTIES ARCHIVE_OUTPUT_DIRECTORY lib)
export(TARGETS LLVMCore FILE lib/cmake/llvm/LLVMConfig.cmake)
""", "llvm/lib/x": "", "llvm/include/x": "", "llvm/make.sh": MAKE, "llvm/rules.txt": "8",
                 "llvm/core.c": '#include "rules.h"\nint room(void) { return ROOM; }\n'})
    llvm.commit({"llvm/rules.txt": "4"})
    llvm.commit({"llvm/make.sh": MAKE + "# innocent\n"})
    for width in (4, 8, 16):
        repo.commit({"CMakeLists.txt": CMAKE + "find_package(LLVM REQUIRED CONFIG)\nadd_executable(tool main.c)\n"
                                               "target_link_libraries(tool LLVMCore)\n",
                     "main.c": f"int room(void);\nint main(void) {{ return {width} > room(); }}\n"})
    ends, layer = (repo, f"{llvm.path}@{llvm.commits[1]}") if searched == "the project" else (
        llvm, f"{repo.path}@{repo.commits[1]}")
    bisect("check", "--repo", repo.path, "--bad", "main", "--layer", f"{llvm.path}@{llvm.commits[0]}", "--", "tool")
    bisect("check", "--repo", ends.path, "--bad", ends.commits[1], "--layer", layer, "--", "tool")
    assert found(bisect("run", *ends.ends(), "--layer", layer, "--", "tool")) == [("cause", ends.commits[1])]


def test_a_remedy_reaches_only_the_pair_that_needs_it(repo, bisect):
    """With -w the probe for an attribute succeeds, which would make the commit that adds the probe fail."""
    probe = ("include(CheckCSourceCompiles)\nset(CMAKE_REQUIRED_FLAGS -Werror)\n"
             'check_c_source_compiles("__attribute__((unheard_of)) int main(void) { return 0; }" FAULT)\n')
    for cmake, unused in [("", ""), (probe, ""), (probe + "set(FAULT 1)\n", ""), (probe + "set(FAULT 1)\n", "int u;")]:
        repo.commit({"CMakeLists.txt": CMAKE + cmake + "add_compile_options(-Wall -Werror -DFAULT=0${FAULT})\n"
                                                       "add_executable(tool main.c)\n",
                     "main.c": f"int main(void) {{ {unused} return FAULT; }}\n"})
    report = bisect("run", *repo.ends(), "--", "tool")
    assert found(report) == [("cause", repo.commits[2])]
    assert "remedies" not in report["findings"][0]["build"] and "builds only with" in bisect.stderr


def test_the_bad_end_of_an_earlier_invocation_is_not_trusted(repo, bisect):
    room = bisect.file("rules.h", "#define ROOM 4\n")
    start = {"CMakeLists.txt": CMAKE + f"include_directories({bisect.cwd})\nadd_executable(tool main.c)\n", **uses(4)}
    for files in (start, uses(16), uses(8), uses(8, depth=1)):
        repo.commit(files)
    assert found(bisect("run", *repo.ends(), "--", "tool")) == [("cause", repo.commits[1])]
    room.write_text("#define ROOM 8\n")
    assert found(bisect("run", *repo.ends(), "--", "tool")) == [("cause", repo.commits[3])]


def test_a_build_command_that_fills_one_folder_elsewhere(repo, bisect):
    commits = repo.states("ggbb")
    build = f"cp state {bisect.cwd}/built"
    script = bisect.file("test.sh", f"#!/bin/sh\ngrep -q g {bisect.cwd}/built\n")
    assert found(bisect("run", *repo.ends(), "--build-command", build, "--script", script)) == [("cause", commits[2])]


def test_a_mark_from_another_shell_during_the_search(repo, bisect):
    commits = repo.states("ggb" + "b" * 9)
    mark = f"cd {bisect.cwd}; {bisect.program} mark --later {commits[0]} skip"
    script = bisect.file("test.sh", f"#!/bin/sh\n[ $(cat count) != 2 ] || ({mark}) >&2\ngrep -q g state\n")
    assert found(bisect("run", "--repo", repo.path, "--bad", "main", "--script", script)) == [("cause", commits[2])]
    assert bisect.raw("log") == 0 and f"skip {commits[0]}" in bisect.stdout


def test_the_sides_take_turns_in_more_than_one_second(repo, bisect):
    repo.states("gb")
    log = bisect.cwd / "log"
    script = bisect.file("test.sh", f"#!/bin/sh\necho $(cat state) $(date +%s) >> {log}\ngrep -q g state\n")
    report = bisect("run", *repo.ends(), "--script", script)
    states, seconds = zip(*(line.split() for line in log.read_text().splitlines()[-4:]))
    assert found(report) and "".join(states) == "bggb" and seconds[0] != seconds[-1]


def test_a_finished_run_builds_its_pair_again_and_a_stopped_one_keeps_what_it_has_compiled(repo, bisect):
    repo.commit(project(6))
    repo.commit({"part1.c": part(1, faults=1)})
    hold, started = bisect.cwd / "hold", bisect.cwd / "started"
    bisect.keep(bisect.cwd)
    command = ("run", *repo.ends(), "--", "sh", "-c", f"touch {started}; while [ -e {hold} ]; do sleep 0.1; done; tool")
    for _ in range(2):
        report = bisect(*command)
        assert found(report) and [report["cost"][name] for name in ("builds", "compiled", "cached")] == [2, 8, 6]
    assert not list(bisect.home.glob("workspaces/*/pairs/*"))
    hold.touch()
    started.unlink()
    process = bisect.start(*command, "x")
    wait_for(started.exists)
    process.send_signal(signal.SIGINT)
    process.communicate()
    hold.unlink()
    report = bisect("resume")
    assert found(report) and (report["cost"]["builds"], report["cost"]["compiled"]) == (2, 1)


def test_a_side_has_the_binaries_of_a_quick_build(repo, bisect):
    repo.commit(project())
    repo.commit({"part1.c": part(1, faults=1)})
    for until in ("narrowed", "verified"):
        bisect("run", *repo.ends(), "--until", until, "--", "tool")
    assert len(list(bisect.home.glob("toolchains/files/*"))) == 2


def test_releases_are_tested_again_for_each_proof(bisect, toolchains):
    releases = toolchains("true", "echo 'LLVM ERROR: no' >&2; exit 1")
    for _ in range(2):
        report = bisect("run", *releases, "--good", "../r0", "--bad", "../r1", "--", "kc")
        assert found(report) and [probe["clean_runs"] for probe in report["probes"]] == [2, 2]
