"""Builds that hold only the code that the test runs."""
import random

import pytest

from conftest import found
from projects import CMAKE

IDLE = 36


def idle_files(suffix="c"):
    return {f"idle{n}.{suffix}": f"int idle{n}(void) {{\n  return {n};\n}}\n" for n in range(IDLE)}


def step(name, value):
    return f'#include "common.h"\nint {name}(void) {{\n  return {value};\n}}\n'


def tool(start="", main=""):
    """It runs `first` and `second`, and the idle files only if it is given an argument."""
    names = [f"idle{n}" for n in range(IDLE)]
    return {
        "CMakeLists.txt": CMAKE + "file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)\nadd_executable(tool ${sources})\n",
        "common.h": "enum { version = 0 };\nextern int bias;\n",
        "main.c": "#include <assert.h>\n#include <signal.h>\n#include <unistd.h>\nint bias;\n" +
                  "".join(f"int {name}(void);\n" for name in [*names, "first", "second"]) +
                  f"static int (*const table[])(void) = {{{', '.join(names)}}};\n{start}"
                  f"int main(int count, char** words) {{\n  {main}\n  if (count > 1) return table[count]();\n"
                  "  assert(first() + second() + bias < 1);\n}\n",
        "first.c": step("first", 0), "second.c": step("second", 0), **idle_files()}


def busy(repo, count):
    """Commits that cannot be moved cheaply, so that the search has to probe."""
    for _ in range(count):
        repo.commit({"common.h": f"enum {{ version = {len(repo.commits)} }};\nextern int bias;\n"})


def narrowed(bisect, repo, *options, command=("tool",)):
    report = bisect("run", *repo.ends(), "--until", "narrowed", "--jobs", "2", *options, "--", *command)
    return report["findings"][0]["revision"], report


def objects(bisect):
    return {path.name.split(".")[0] for path in bisect.home.glob("workspaces/*/builds/*/build/**/*.dir/**/*.o")}


def test_a_copy_of_the_program_gains_the_files_that_it_reaches(repo, bisect):
    files = tool()
    files["CMakeLists.txt"] += "add_custom_target(alias COMMAND cp $<TARGET_FILE:tool> second-name DEPENDS tool)\n"
    repo.commit(files)
    culprit = repo.commit({"second.c": step("second", 1)})
    busy(repo, 1)
    revision, report = narrowed(bisect, repo, command=("second-name",))
    assert revision == culprit and objects(bisect) == {"main", "first", "second"}


def test_the_first_build_and_every_probe_compile_only_what_runs(repo, bisect):
    repo.commit(tool())
    busy(repo, 3)
    culprit = repo.commit({"second.c": step("second", 1)})
    busy(repo, 3)
    revision, report = narrowed(bisect, repo, "--strategy", "halve")
    assert revision == culprit and objects(bisect) == {"main", "first", "second"}
    assert report["cost"]["partial_builds"] == report["cost"]["builds"] > 3
    assert report["notes"] == []

    # Neither the toolchains nor their verdicts serve anything else.
    check = bisect("check", "--repo", repo.path, "--bad", "main", "--", "tool")
    assert check["cost"]["builds"] == 1 and len(objects(bisect)) == IDLE + 3
    assert found(bisect("resume", report["run"]["id"], "--until", "verified")) == [("cause", culprit)]


def test_a_search_that_is_typed_again_builds_nothing(repo, bisect):
    repo.commit(tool())
    culprit = repo.commit({"second.c": step("second", 1)})
    busy(repo, 1)
    narrowed(bisect, repo)
    revision, report = narrowed(bisect, repo)
    assert (revision, report["cost"]["builds"]) == (culprit, 0)


def test_files_are_followed_through_moves_renames_and_splits(repo, bisect):
    repo.commit(tool())
    culprit = repo.commit({"second.c": step("second", 1)})
    repo.commit({"second.c": None, "lib/second.c": '#include "../common.h"\nint second(void) {\n  return 1;\n}\n'})
    repo.commit({"first.c": None, "one.c": "int deep(void);\nint first(void) {\n  return deep();\n}\n",
                 "made.c": "#define MAKE(name) int d##name(void) { return 0; }\nMAKE(eep)\n"
                           "int other(void) { return 0; }\n"})
    revision, report = narrowed(bisect, repo, "--strategy", "halve")
    assert revision == culprit and report["cost"]["partial_builds"] == report["cost"]["builds"]


@pytest.mark.parametrize("handler", ["", "signal(SIGSEGV, leave);",
                                     "__sysv_signal(SIGSEGV, leave);",
                                     "sigset_t all; sigfillset(&all); sigprocmask(SIG_BLOCK, &all, 0);"])
def test_a_real_fault_is_a_failure_and_a_hole_is_not(repo, bisect, handler):
    repo.commit(tool(start="static void leave(int number) {\n  _exit(70);\n}\n", main=handler))
    culprit = repo.commit({"second.c": step("second", "*(volatile int*)0")})
    busy(repo, 1)
    revision, report = narrowed(bisect, repo, "--strategy", "halve")
    assert revision == culprit and objects(bisect) == {"main", "first", "second"}
    assert ("70" if "leave" in handler else "SIGSEGV") in report["recipes"][0]["failure"]["summary"]


CXX_PROJECT = {
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(p CXX)\nfile(GLOB idle idle*.cpp)\n"
                      "add_library(passes ${KIND} pass.cpp table.cpp count.cpp sum.cpp ${idle})\n"
                      "add_executable(tool main.cpp)\ntarget_link_libraries(tool passes)\n",
    "pass.h": "namespace ir {\nstruct Pass {\n  virtual ~Pass();\n  virtual int run();\n};\nextern int table[9000];\n"
              "extern thread_local int count;\ntemplate <class T> T sum(T a);\nextern template int sum(int);\n}\n",
    "pass.cpp": '#include "pass.h"\nusing namespace ir;\nPass::~Pass() {}\n#include "run.inc"\n',
    "run.inc": "int Pass::run() {\n  return sum(table[8000]) + count;\n}\n",
    "table.cpp": '#include "pass.h"\nint ir::table[9000] = {1};\n',
    "count.cpp": '#include "pass.h"\nnamespace ir {\nthread_local int count = 0;\n}\n',
    "sum.cpp": '#include "pass.h"\ntemplate <class T> T ir::sum(T a) {\n  return a;\n}\ntemplate int ir::sum(int);\n',
    "main.cpp": '#include "pass.h"\nint idle1();\nint main(int count, char**) {\n'
                "  if (count > 1) return idle1();\n  ir::Pass* pass = new ir::Pass;\n"
                "  if (pass->run()) __builtin_trap();\n}\n",
    **idle_files("cpp")}


@pytest.mark.parametrize("compiler, linker, kind", [("g++", "bfd", "STATIC"), ("clang++", "lld", "SHARED"),
                                                    ("clang++", "mold", "OBJECT")])
def test_classes_tables_templates_and_libraries(repo, bisect, compiler, linker, kind):
    repo.commit(CXX_PROJECT)
    culprit = repo.commit({"count.cpp": CXX_PROJECT["count.cpp"].replace("= 0", "= 1")})
    repo.commit()
    bisect.env["CXX"] = compiler
    revision, report = narrowed(bisect, repo, f"-DKIND={kind}", f"-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld={linker}")
    assert revision == culprit and report["notes"] == []
    assert objects(bisect) == {"main", "pass", "table", "count", "sum"}


def hook(value):
    """It overrides a weak function, so nothing faults for want of it."""
    return f"int hook(void) {{\n  return {value};\n}}\n"


def hooked_tool():
    return {**tool(start="__attribute__((weak)) " + hook(0), main="bias = hook();"), "plug.c": hook(0)}


@pytest.mark.parametrize("start", ["__attribute__((constructor)) static void start(void) { bias += VALUE; }",
                                   "#define ON_START(x) __attribute__((constructor)) void start(void) { x; }\n"
                                   "ON_START(bias += VALUE)\nint unused(void) { return 0; }"])
def test_a_file_that_registers_itself_is_taken(repo, bisect, start):
    repo.commit({**tool(), "plug.c": f'#include "common.h"\n#define VALUE 0\n{start}\n'})
    culprit = repo.commit({"plug.c": f'#include "common.h"\n#define VALUE 1\n{start}\n'})
    busy(repo, 1)
    revision, report = narrowed(bisect, repo)
    assert revision == culprit and report["notes"] == [] and "idle0" not in objects(bisect)


@pytest.mark.parametrize("until", ["narrowed", "verified"])
def test_a_failure_that_only_a_whole_build_shows(repo, bisect, until):
    repo.commit(hooked_tool())
    culprit = repo.commit({"plug.c": hook(1)})
    busy(repo, 2)
    report = bisect("run", *repo.ends(), "--until", until, "--jobs", "2", "--", "tool")
    assert report["findings"][0]["revision"] == culprit
    note, = report["notes"]
    assert "builds are whole from now on" in note


@pytest.mark.parametrize("seed", range(3))
def test_no_wrong_commit_is_verified_where_partial_builds_lie(repo, bisect, seed):
    """For a while the hook cancels a fault that a partial build sees, so it blames an earlier commit."""
    lie, culprit = sorted(random.Random(seed).sample(range(1, 7), 2))
    repo.commit(hooked_tool())
    for position in range(1, 8):
        if position == lie:
            repo.commit({"second.c": step("second", 1), "plug.c": hook(-1)})
        elif position == culprit:
            repo.commit({"plug.c": hook(0)})
        else:
            busy(repo, 1)
    report = bisect("run", *repo.ends(), "--jobs", "2", "--", "tool")
    assert found(report) == [("cause", repo.commits[culprit])]
    assert report["cost"]["partial_builds"] > 0


def test_a_partial_build_that_does_not_link_gives_way_to_whole_ones(repo, bisect):
    files = tool()
    files["CMakeLists.txt"] = (CMAKE + "file(GLOB idle idle*.c)\nadd_library(parts first.c second.c twin.c ${idle})\n"
                               "add_executable(tool main.c)\ntarget_link_libraries(tool parts)\n")
    # The whole link never takes this member, which names the test's option.
    repo.commit({**files, "twin.c": 'const char* name = "fast";\nint first(void) {\n  return 0;\n}\nint bias = 0;\n'})
    culprit = repo.commit({"second.c": step("second", 1)})
    busy(repo, 1)
    revision, report = narrowed(bisect, repo, command=("sh", "-c", "tool", "tool", "-fast"))
    assert revision == culprit and report["cost"]["partial_builds"] == 0
    assert any("A partial build has failed" in note for note in report["notes"])


def test_on_many_cores_the_first_build_is_whole(repo, bisect):
    repo.commit(tool())
    repo.commit({"second.c": step("second", 1)})
    busy(repo, 1)
    bisect("run", *repo.ends(), "--until", "lead", "--jobs", "16", "--", "tool")
    assert len(objects(bisect)) == IDLE + 3


LLVM = """cmake_minimum_required(VERSION 3.20)
project(LLVM CXX)
set(LLVM_ALL_TARGETS X86)
include_directories(include ${CMAKE_BINARY_DIR})
file(GLOB emitters utils/TableGen/*.cpp)
add_library(obj.llvm-tblgen OBJECT ${emitters})
add_executable(llvm-tblgen $<TARGET_OBJECTS:obj.llvm-tblgen>)
add_custom_command(OUTPUT Table.inc COMMAND llvm-tblgen > Table.inc DEPENDS llvm-tblgen)
file(GLOB core lib/*.cpp)
add_library(Core STATIC ${core} Table.inc)
add_subdirectory(lib/Target/X86)
add_executable(opt tools/opt/opt.cpp)
target_link_libraries(opt X86 Core)
set_target_properties(opt PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
"""


def legacy_pass(name, body="return 0;"):
    return (f'#include "Pass.h"\n#define DEBUG_TYPE "{name.lower()}"\nusing namespace llvm;\nchar llvm::{name}ID;\n'
            f"static int run(PassRegistry& all) {{ {body} }}\n"
            f"void llvm::initialize{name}Pass(PassRegistry& all) {{ all.add({{&{name}ID, DEBUG_TYPE, run}}); }}\n")


def miniature_opt(fold):
    names = ["Fold", "Loops", *(f"Idle{n}" for n in range(IDLE))]
    return {
        "llvm/CMakeLists.txt": LLVM,
        "llvm/utils/TableGen/Main.cpp":
            "void emit();\nvoid rare();\nint main(int n, char**) { n > 1 ? rare() : emit(); }\n",
        "llvm/utils/TableGen/Emit.cpp": '#include <stdio.h>\nvoid emit() { puts("enum { table };"); }\n',
        "llvm/utils/TableGen/Rare.cpp": "void rare() {}\n",
        "llvm/include/Pass.h":
            '#include "Table.inc"\nnamespace llvm {\nstruct PassRegistry;\nextern int cost;\n'
            "struct Info { const void* id; const char* name; int (*run)(PassRegistry&); };\n"
            "struct PassRegistry { Info passes[99]; int count = 0; void add(Info info) { passes[count++] = info; }\n"
            "  const Info* getPassInfo(const void* id) const; };\n" +
            "".join(f"extern char {name}ID;\nvoid initialize{name}Pass(PassRegistry&);\n" for name in names) + "}\n",
        "llvm/lib/Registry.cpp":
            '#include "Pass.h"\nint llvm::cost;\n'
            'const llvm::Info* llvm::PassRegistry::getPassInfo(const void* id) const {\n'
            "  for (auto& pass : passes) if (pass.id == id) return &pass;\n  return nullptr;\n}\n",
        **{f"llvm/lib/{name}.cpp": legacy_pass(name) for name in names},
        "llvm/lib/Fold.cpp": legacy_pass("Fold", fold),
        "llvm/lib/Target/X86/CMakeLists.txt": "add_library(X86 STATIC X86.cpp)\ntarget_link_libraries(X86 Core)\n",
        "llvm/lib/Target/X86/X86.cpp":
            'namespace llvm { extern int cost; }\nextern "C" void LLVMInitializeX86Target() { llvm::cost = 1; }\n',
        "llvm/tools/opt/opt.cpp":
            '#include <string.h>\n#include "Pass.h"\nextern "C" void LLVMInitializeX86Target();\n'
            "int main(int, char** words) {\n  llvm::PassRegistry all{};\n  LLVMInitializeX86Target();\n" +
            "".join(f"  initialize{name}Pass(all);\n" for name in names) +
            "  for (int i = 0; i < all.count; ++i)\n"
            "    if (!strcmp(all.passes[i].name, words[1] + 1)) return all.passes[i].run(all);\n  return 9;\n}\n"}


@pytest.mark.parametrize("fault, back_end", [("__builtin_trap();", set()), ("if (cost) __builtin_trap();", {"X86"})])
def test_passes_and_back_ends_are_registered_only_if_they_are_used(repo, bisect, fault, back_end):
    fold = "return all.getPassInfo(&LoopsID)->run(all);"
    repo.commit(miniature_opt(fold))
    culprit = repo.commit({"llvm/lib/Loops.cpp": legacy_pass("Loops", fault + " return 0;")})
    repo.commit()
    bisect.file("a.ll", 'target triple = "x86_64-unknown-linux-gnu"\n')
    revision, report = narrowed(bisect, repo, "--profile", "fast", command=("opt", "-fold", "a.ll"))
    assert revision == culprit and report["notes"] == []
    generator = {"Main", "Emit"} | ({"Rare"} if back_end else set())
    assert objects(bisect) == {"opt", "Registry", "Fold", "Loops"} | generator | back_end


def test_a_proof_never_takes_its_failure_from_a_build_without_the_back_end(repo, bisect):
    """An older crash is hidden once the back end has a cost, and only a build without it still shows that one."""
    files = miniature_opt("return all.getPassInfo(&LoopsID)->run(all);")
    back_end = "llvm/lib/Target/X86/X86.cpp"
    repo.commit({**files, back_end: files[back_end].replace("= 1", "= 0")})
    repo.commit({"llvm/lib/Loops.cpp": legacy_pass("Loops", "if (!cost) __builtin_trap(); return 0;")})
    repo.commit({back_end: files[back_end]})
    culprit = repo.commit({back_end: files[back_end].replace("= 1;", "= 1; __builtin_abort();")})
    repo.commit()
    bisect.file("a.ll", 'target triple = "x86_64-unknown-linux-gnu"\n')
    report = bisect("run", *repo.ends(), "--jobs", "2", "--", "opt", "-fold", "a.ll")
    assert found(report) == [("cause", culprit)] and report["cost"]["partial_builds"] > 0
    bad_end, = (probe for probe in report["probes"] if probe["revision"] == repo.commits[-1])
    assert bad_end["clean_runs"] == 0
