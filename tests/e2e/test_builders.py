"""The cmake, script and prebuilt builders, with real CMake, Ninja and ccache."""
import pytest

from conftest import found, verdicts
from projects import CMAKE, part, project


def simple_history(repo):
    repo.commit(project())
    for n in range(1, 8):
        repo.commit({"part1.c": part(1, faults=1)} if n == 5 else {"part0.c": part(0, version=n)})
    return repo.commits[5]


def test_only_the_proof_is_built_twice(repo, bisect):
    culprit = simple_history(repo)
    first = bisect("run", *repo.ends(), "--", "tool")
    assert found(first) == [("cause", culprit)]
    assert first["failure"]["kind"] == "assertion" and first["cost"]["compiled"] >= 4

    again = bisect("run", *repo.ends(), "--", "tool")
    assert (again["findings"], again["run"]["id"]) == (first["findings"], first["run"]["id"])
    # One side compiles all four files, and the other only the one that the culprit edits.
    assert [again["cost"][name] for name in ("builds", "transplants", "compiled")] == [3, 0, 6]
    proven = {probe["revision"] for probe in again["probes"] if probe["clean_runs"]}
    assert proven == {*repo.commits[4:6], repo.commits[-1]}

    other = bisect("run", *repo.ends(), "--validate", "true", "--", "build/bin/tool", "another-input")
    assert found(other) == [("cause", culprit)]
    # For a new recipe, the bad end's failure is proved too.
    assert [other["cost"][name] for name in ("builds", "transplants", "compiled")] == [3, 0, 6]


def test_the_store_keeps_to_its_size(repo, bisect):
    culprit = simple_history(repo)
    bisect.env["BISECT_STORE_SIZE"] = "1K"
    assert found(bisect("run", *repo.ends(), "--", "tool")) == [("cause", culprit)]
    assert len(list(bisect.home.glob("toolchains/files/*"))) == 1
    assert bisect.raw("cache", "--trim", "0") == 0
    assert not list(bisect.home.glob("toolchains/files/*"))


def test_steps_round_a_revision_that_does_not_build(repo, bisect):
    repo.commit(project())
    repo.commit()
    broken = repo.commit({"part0.c": "int x = undeclared;\n"})
    repo.commit({"part0.c": part(0)})
    repo.commit({"part1.c": part(1, faults=1)})
    report = bisect("run", *repo.ends(), "--strategy", "halve", "--", "tool")
    assert found(report) == [("cause", repo.commits[4])]
    assert verdicts(report)[broken] == "unbuildable"
    assert "part0.c:1:9: error" in bisect.stderr


def test_tries_an_optimised_build_before_giving_up(repo, bisect):
    repo.commit(project())
    default = "#ifndef __OPTIMIZE__\n#define __OPTIMIZE__ 0\n#endif\n"
    culprit = repo.commit({"part0.c": default + part(0, "__OPTIMIZE__")})
    report = bisect("run", *repo.ends(), "--", "tool")
    assert found(report) == [("cause", culprit)]
    assert report["build"]["profile"] == "optimised" and "optimised" in report["notes"][0]


def test_cmake_options_and_a_launcher_reach_the_build(repo, bisect):
    repo.commit(project())
    culprit = repo.commit({"part0.c": part(0, "LEVEL")})
    launcher = bisect.file("launcher", f'#!/bin/sh\ntouch {bisect.cwd}/launched\nexec "$@"\n')
    report = bisect("run", *repo.ends(), "-DCMAKE_C_FLAGS=-DLEVEL=1", "--launcher", launcher, "--", "tool")
    assert found(report) == [("cause", culprit)]
    assert (bisect.cwd / "launched").exists()


def test_a_killed_compiler_is_not_a_verdict(repo, bisect):
    culprit = simple_history(repo)
    switch = bisect.file("kill", "")
    compiler = f'#!/bin/sh\ncase "$*" in *part1.c*) [ -e {switch} ] && kill -9 $$ ;; esac\nexec gcc "$@"\n'
    bisect.env["CC"] = str(bisect.file("cc", compiler))
    report = bisect("run", *repo.ends(), "--", "tool")
    assert (report["outcome"], report["probes"]) == ("error", [])
    switch.unlink()
    assert found(bisect("resume")) == [("cause", culprit)]


def test_a_tool_that_a_revision_lacks_is_not_taken_from_the_system(repo, bisect):
    repo.commit({"CMakeLists.txt": CMAKE})
    repo.commit({"CMakeLists.txt": CMAKE + "add_executable(true main.c)\n", "main.c": "int main(void) { return 1; }\n"})
    assert verdicts(bisect("check", *repo.ends(), "--", "true"))[repo.commits[0]] == "untestable"


def test_a_misspelt_tool_is_refused_before_anything_is_compiled(repo, bisect):
    simple_history(repo)
    assert "Did you mean 'tool'" in bisect.refuses("run", *repo.ends(), "--", "toool")
    assert not list(bisect.home.rglob("main.c.o"))


@pytest.mark.parametrize("build, tool, builds_again", [("cc main.c part*.c -o tool", "./tool", 4),
                                                       ("cc main.c part*.c -o $BISECT_PREFIX/tool", "tool", 3)])
def test_the_script_builder(repo, bisect, build, tool, builds_again):
    culprit = simple_history(repo)
    assert found(bisect("run", *repo.ends(), "--build-command", build, "--", tool)) == [("cause", culprit)]
    assert bisect("run", *repo.ends(), "--build-command", build, "--", tool)["cost"]["builds"] == builds_again


def test_the_prebuilt_builder_needs_no_checkout(repo, bisect):
    commits = repo.states("ggggggggg")
    for n, commit in enumerate(commits):
        if n != 4:
            bisect.file(f"archive/{commit}/bin/llc", f"#!/bin/sh\nexit {int(n >= 6)}\n")
    bisect.file("fetch.sh", '#!/bin/sh\ncp -r archive/$BISECT_REVISION/bin "$BISECT_PREFIX" || exit 125\n')
    report = bisect("run", *repo.ends(), "--builder", "prebuilt", "--build-command", "./fetch.sh", "--", "llc")
    assert found(report) == [("cause", commits[6])]
    assert report["cost"]["builds"] == 0 and not list(bisect.home.glob("workspaces/*/source/state"))


@pytest.mark.parametrize("is_installed", [False, True])
@pytest.mark.parametrize("start", ['execlp(name, name, NULL)', 'system(name) != 0',
                                   'sprintf(name, "%s-opt", argv[0]) && access(name, X_OK) == 0 && system(name) != 0'])
def test_a_helper_that_the_driver_starts_is_built(repo, bisect, start, is_installed):
    """The driver starts it from the second commit on, by a name that its binary does not hold."""
    def driver(body):
        return ("#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\nint main(int argc, char** argv) {\n"
                f'  char name[4096];\n  sprintf(name, "%s-%s", "kc", "opt");\n  return {body};\n}}\n')
    repo.commit({"CMakeLists.txt": CMAKE + "add_executable(kc kc.c)\nadd_executable(kc-opt opt.c)\n",
                 "kc.c": driver("0"), "opt.c": "int main(void) { return 0; }\n"})
    repo.commit({"kc.c": driver(start)})
    culprit = repo.commit({"opt.c": "int main(void) { return 1; }\n"})
    if is_installed:
        bisect.env["PATH"] += f":{bisect.file('../installed/kc-opt', '#!/bin/false').parent}"
    assert found(bisect("run", *repo.ends(), "--", "kc")) == [("cause", culprit)]


def test_a_second_name_is_a_program_while_the_revision_makes_it(repo, bisect):
    plain = CMAKE + "add_executable(kc kc.c)\n"
    repo.commit({"CMakeLists.txt": plain, "kc.c": "int main(void) { return 0; }\n"})
    repo.commit({"CMakeLists.txt": plain + "add_custom_command(TARGET kc POST_BUILD COMMAND cp kc kcValidator)\n"})
    report = bisect("check", *repo.ends(), "--", "kcValidator")
    assert verdicts(report) == dict(zip(repo.commits, ["untestable", "good"]))


def test_a_driver_that_cmake_writes_is_found_from_a_makefile(repo, bisect):
    repo.commit({"CMakeLists.txt": "project(kc NONE)\nconfigure_file(kc bin/kc COPYONLY)\n", "kc": "#!/bin/sh\n"})
    culprit = repo.commit({"kc": "#!/bin/sh\nexit 1\n"})
    bisect.file("Makefile", "all:\n\tkc\n")
    assert found(bisect("run", *repo.ends(), "--", "make")) == [("cause", culprit)]


def test_an_output_outside_the_workspace_is_not_removed(repo, bisect):
    mine = bisect.file("../installed/other", "mine")
    files = project()
    files["CMakeLists.txt"] += ("add_executable(other main.c)\n"
                                f"set_target_properties(other PROPERTIES RUNTIME_OUTPUT_DIRECTORY {mine.parent})\n")
    repo.commit(files)
    assert list(verdicts(bisect("check", *repo.ends()[:2], "--bad", "main", "--", "tool")).values()) == ["good"]
    assert mine.read_text() == "mine"
