"""Builds that are not their revision's. The proof must lead to the right commit all the same."""
import pytest

from conftest import found
from projects import CMAKE, part, project

READS_WIDTH = "extern const char width[];\nint main(void) { return width[0] != '0'; }\n"
EMBEDS = CMAKE + ("add_executable(tool main.c data.c)\n"
                  "set_source_files_properties(data.c PROPERTIES COMPILE_OPTIONS -Wa,-I${CMAKE_SOURCE_DIR})\n")
SECTION = r'".section .rodata\n.global width\nwidth: "'

# The project's files, and the change that only a clean build is sure to see.
UNSEEN = {
    "incbin": ({"CMakeLists.txt": EMBEDS, "main.c": READS_WIDTH, "width.txt": "0",
                "data.c": f'__asm__({SECTION} ".incbin \\"width.txt\\"\\n.text");\n'}, {"width.txt": "1"}),
    "a directive in pieces": ({"CMakeLists.txt": EMBEDS, "main.c": READS_WIDTH, "width.s": '.ascii "0"\n',
                               "data.c": f'__asm__({SECTION} ".inc" "lude \\"width.s\\"\\n.text");\n'},
                              {"width.s": '.ascii "1"\n'}),
    "an undeclared input": ({"CMakeLists.txt": CMAKE + "add_executable(tool main.c data.c)\nadd_custom_command(OUTPUT "
                                                       "data.c COMMAND cp ${CMAKE_SOURCE_DIR}/table data.c)\n",
                             "main.c": READS_WIDTH, "table": 'const char width[] = "0";\n'},
                            {"table": 'const char width[] = "1";\n'}),
    "a header named by a macro": ({"CMakeLists.txt": CMAKE + "add_executable(tool main.c)\ninclude_directories(a b)\n",
                                   "main.c": "#define Q(x) #x\n#define H(x) Q(x.h)\n#include H(v)\n"
                                             "int main(void) { return FAULT; }\n",
                                   "a/other": "", "b/v.h": "#define FAULT 0\n"}, {"a/v.h": "#define FAULT 1\n"}),
    "data read when it runs": ({"CMakeLists.txt": CMAKE + "add_executable(tool main.c)\ntarget_compile_definitions("
                                                          'tool PRIVATE TOP="${CMAKE_SOURCE_DIR}")\n',
                                "main.c": "#include <stdio.h>\nint main(void) { char path[999] = TOP;\n"
                                          '__builtin_strcat(path, "/data"); return fgetc(fopen(path, "r")) - 48; }\n',
                                "data": "0"}, {"data": "1"}),
}


def unseen_history(repo, kind):
    """An innocent commit after the culprit makes the build look at the files again."""
    files, change = UNSEEN[kind]
    repo.commit(files)
    repo.commit()
    culprit = repo.commit(change)
    repo.commit()
    repo.commit({name: text + "int again;\n" for name, text in files.items() if name == ("data.c" if "data.c" in files
                                                                                         else "main.c")})
    repo.commit()
    return culprit


@pytest.mark.parametrize("kind", UNSEEN)
def test_a_change_that_an_incremental_build_misses(repo, bisect, kind):
    culprit = unseen_history(repo, kind)
    assert found(bisect("run", *repo.ends(), "--", "tool")) == [("cause", culprit)]


@pytest.mark.parametrize("kind", UNSEEN)
def test_the_second_of_a_pair_takes_nothing_stale_from_the_first(repo, bisect, kind):
    culprit = unseen_history(repo, kind)
    report = bisect("run", *repo.ends(1, 2), "--", "tool")
    assert found(report) == [("cause", culprit)]
    assert (report["cost"]["builds"], report["notes"]) == (2, [])


def test_a_contradiction_is_reported_and_narrowing_alone_does_not_see_it(repo, bisect):
    culprit = unseen_history(repo, "incbin")
    bisect("check", "--repo", repo.path, "--bad", repo.commits[0], "--", "tool")
    narrowed, = bisect("run", *repo.ends(), "--until", "narrowed", "--", "tool")["findings"]
    assert (narrowed["revision"], narrowed["verified"]) == (repo.commits[4], False) and narrowed["confidence"] < 1
    report = bisect("run", *repo.ends(), "--", "tool")
    assert found(report) == [("cause", culprit)] and "built cleanly" in report["notes"][0]
    assert all((probe["verdict"] == "bad") == (repo.commits.index(probe["revision"]) >= 2)
               for probe in report["probes"])


def test_a_metric_is_measured_again_on_clean_builds(repo, bisect):
    culprit = unseen_history(repo, "incbin")
    report = bisect("run", *repo.ends(), "--metric", "n", "--", "tool; echo n=$((10 + $?))")
    assert found(report) == [("cause", culprit)]


def test_tracking_verifies_on_clean_builds(repo, bisect):
    culprit = unseen_history(repo, "incbin")
    bisect.file("track.toml", f'repo = "{repo.path}"\n[[check]]\nname = "a"\ncommand = "tool"\n'
                              f'good = "{repo.commits[0]}"\n')
    assert bisect.raw("track", "--once") == 0 and culprit[:12] in bisect.stdout


def test_a_file_that_another_run_left_in_the_checkout(repo, bisect):
    repo.commit({"CMakeLists.txt": CMAKE + "configure_file(v.in v.h)\nadd_executable(tool main.c)\n"
                                           "include_directories(${CMAKE_BINARY_DIR})\n",
                 "v.in": "#define FAULT 0\n", "main.c": '#include "v.h"\nint main(void) { return FAULT; }\n'})
    repo.commit()
    culprit = repo.commit({"v.in": "#define FAULT 1\n"})
    repo.commit()
    for revision in (0, -1):  # it makes the bad end pass, and then the good end fail
        bisect("check", "--fresh", "--repo", repo.path, "--bad", repo.commits[revision], "--build-command",
               "cp v.in v.h", "--", "true")
        assert found(bisect("run", "--fresh", *repo.ends(), "--profile", "fast", "--", "tool")) == [("cause", culprit)]


@pytest.mark.parametrize("also_linked", ["", "target_link_libraries(tool runtime)\n"])
def test_a_runtime_beside_the_compiler(repo, bisect, also_linked):
    repo.commit({"CMakeLists.txt": CMAKE + "add_executable(tool main.c)\nadd_library(runtime STATIC runtime.c)\n"
                                           "add_dependencies(tool runtime)\n" + also_linked,
                 "runtime.c": "int main(void) { return 0; }\n",
                 "main.c": "#include <libgen.h>\n#include <stdio.h>\n#include <stdlib.h>\nint main(int n, char** v) {\n"
                           'char line[999]; sprintf(line, "cc %s/libruntime.a && ./a.out", dirname(v[0]));\n'
                           "return system(line) != 0; }\n"})
    repo.commit()
    culprit = repo.commit({"runtime.c": "int main(void) { return 1; }\n"})
    repo.commit()
    for _ in range(2):
        assert found(bisect("run", *repo.ends(), "--any-failure", "--", "tool")) == [("cause", culprit)]


def limited_history(repo, cmake):
    """The tool fails from the commit whose number is the LIMIT that it was built with."""
    for n in range(6):
        repo.commit({"CMakeLists.txt": CMAKE + "add_executable(tool main.c)\n" + cmake,
                     "main.c": '#ifndef LIMIT\n#include <limit.h>\n#endif\n'
                               f'int main(void) {{ return {n} >= LIMIT; }}\n'})
    return repo.commits


@pytest.mark.parametrize("cmake, options, text", [
    ("include_directories(SYSTEM OUTSIDE)\n", [], "#define LIMIT {}\n"),
    ("file(STRINGS OUTSIDE/limit.h limit)\nadd_compile_definitions(LIMIT=${limit})\n", [], "{}\n"),
    ("", ["--build-command", "cc -IOUTSIDE main.c -o $BISECT_PREFIX/tool"], "#define LIMIT {}\n")],
    ids=["a header", "a file that CMake reads", "a build command"])
def test_a_file_outside_that_the_build_reads_has_changed(repo, bisect, cmake, options, text):
    outside = str(bisect.cwd / "outside")
    commits = limited_history(repo, cmake.replace("OUTSIDE", outside))
    command = ("run", *repo.ends(), *(option.replace("OUTSIDE", outside) for option in options), "--", "tool")
    for limit in (2, 4):
        bisect.file("outside/limit.h", text.format(limit))
        assert found(bisect(*command)) == [("cause", commits[limit])]


def test_a_variable_that_only_the_build_reads(repo, bisect):
    commits = limited_history(repo, "add_compile_definitions(LIMIT=$ENV{WIDTH})\n")
    for limit in (2, 4):
        bisect.env["WIDTH"] = str(limit)
        assert found(bisect("run", *repo.ends(), "--", "tool")) == [("cause", commits[limit])]


def test_the_pair_shares_objects_and_fresh_builds_again(repo, bisect):
    repo.commit(project(10))
    repo.commit({"part1.c": part(1, faults=1), "docs/new.md": ""})
    bisect.env.update(CCACHE_DIR=str(bisect.cwd / "ccache"), CCACHE_IGNOREHEADERS=str(bisect.home))
    for options in ([], ["--fresh"]):
        report = bisect("run", *options, *repo.ends(), "--", "tool")
        assert [report["cost"][name] for name in ("builds", "compiled", "cached")] == [2, 12, 10]
        assert found(report) and all(probe["clean_runs"] > 0 for probe in report["probes"])


@pytest.mark.parametrize("fault, holds", [("1", True), ("ONLY_WITH_ASSERTIONS", False)])
def test_confirms_in_another_profile(repo, bisect, fault, holds):
    flag = "#ifdef NDEBUG\n#define ONLY_WITH_ASSERTIONS 0\n#else\n#define ONLY_WITH_ASSERTIONS 1\n#endif\n"
    for value in ("0", "0", fault):
        repo.commit({"CMakeLists.txt": CMAKE + "add_executable(tool main.c)\n",
                     "main.c": flag + f"int main(void) {{ return {value}; }}\n"})
    report = bisect("run", *repo.ends(), "--confirm-with", "release", "-DX=1", "--", "tool")
    finding, = report["findings"]
    assert found(report) == [("cause", repo.commits[2])]
    assert (finding["profile"], finding["build"]["cmake_options"]) == ("fast", ["-DX=1"])
    assert (finding["confirmation"]["profile"], finding["confirmation"]["holds"]) == ("release", holds)
    assert ("also holds" if holds else "does not hold") in bisect.stderr
    assert "--confirm-with needs" in bisect.refuses("run", *repo.ends(), "--confirm-with", "release", "--builder",
                                                    "none", "--", "true")


def test_each_finding_is_verified_in_its_own_profile(repo, bisect):
    for n in range(4):
        repo.commit({"CMakeLists.txt": CMAKE + "add_executable(tool main.c)\n",
                     "main.c": "#ifndef __OPTIMIZE__\n#define __OPTIMIZE__ 0\n#endif\nint main(int n, char** v) {\n"
                               f"return n > 1 ? {n} >= 3 - 2 * __OPTIMIZE__ : __OPTIMIZE__ && {n} >= 2; }}\n"})
    recipes = bisect.file("a.toml", 'command = "tool x"'), bisect.file("b.toml", 'command = "tool"')
    report = bisect("run", *repo.ends(), *recipes)
    assert [(one["revision"], one["profile"]) for one in report["findings"]] == [
        (repo.commits[2], "optimised"), (repo.commits[3], "fast")]
    assert bisect.raw("report", "--json", "r.json") == bisect.raw("verify", "r.json", "--repo", repo.path, "-y") == 0


@pytest.mark.parametrize("how", ["--script", "--build-command"])
def test_the_users_own_commands_take_nothing_stale_from_ccache(repo, bisect, how):
    culprit = unseen_history(repo, "a directive in pieces")
    bisect.env["CCACHE_DIR"] = str(bisect.cwd / "cache")
    build = "ccache gcc -c data.c && gcc main.c data.o -o tool"
    test = ([how, bisect.file("test.sh", f"#!/bin/sh\n{build} && ./tool\n"), "--builder", "none"]
            if how == "--script" else [how, build, "--", "./tool"])
    assert found(bisect("run", *repo.ends(), *test)) == [("cause", culprit)]


@pytest.mark.parametrize("listed", ["made.h", ""])
def test_a_file_that_a_rule_made_and_cmake_now_writes_is_kept(repo, bisect, listed):
    rest = "add_executable(tool main.c part.c %s)\ninclude_directories(${CMAKE_BINARY_DIR})\n"
    written = CMAKE + 'file(WRITE ${CMAKE_BINARY_DIR}/made.h "")\n' + rest % listed
    by_rule = CMAKE + "add_custom_command(OUTPUT made.h COMMAND touch made.h)\n" + rest % "made.h"
    repo.commit({"CMakeLists.txt": by_rule, "main.c": '#include "made.h"\nint main(void) { return 0; }\n',
                 "part.c": "int part;\n"})
    repo.commit({"CMakeLists.txt": written})
    for commit, compiled in zip(repo.commits, (2, 1)):
        report = bisect("check", "--repo", repo.path, "--bad", commit, "--", "tool")
        assert report["probes"][0]["verdict"] == "good"
        assert report["cost"]["compiled"] + report["cost"]["cached"] <= compiled
