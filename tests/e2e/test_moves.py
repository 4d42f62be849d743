"""What a transplant can move: rewritten commits, headers and tables."""
from conftest import found, leads
from projects import CMAKE, part, project

# The planner goes by timings, so a transplant must be far cheaper than a build, and the culprit far from the middle.
PARTS = 100


def guarded(text):
    return f"#ifndef COMMON_H\n#define COMMON_H\n{text}#endif\n"


def keep_apart(repo, count, header="wide.h"):
    """Commits that make every probe a full build."""
    for _ in range(count):
        repo.commit({header: f"enum {{ width = {len(repo.commits)} }};\n"}, "Count on. NFC")


def start(repo, **files):
    sources = project(PARTS)
    sources["CMakeLists.txt"] += "target_compile_options(tool PRIVATE -include ${CMAKE_SOURCE_DIR}/wide.h -Werror)\n"
    repo.commit({**sources, "wide.h": "", **files})
    keep_apart(repo, 20)


def test_a_commit_is_undone_with_the_clean_ups_that_rewrote_it(repo, bisect):
    start(repo)
    culprit = repo.commit({"part3.c": part(3, faults=1)})
    keep_apart(repo, 40)
    clean_up = repo.commit({"part3.c": part(3, faults="(1)")}, "Add parentheses. NFC")
    keep_apart(repo, 10)
    report = bisect("run", *repo.ends(), "--", "tool")
    assert found(report) == [("cause", culprit)]
    assert [culprit, clean_up] in leads(report)
    assert report["cost"]["compiled"] < 2.5 * PARTS


def test_a_changed_signature_reaches_only_the_files_that_use_it(repo, bisect):
    def version(parameters, argument, body):
        return {"common.h": guarded(f"int weight({parameters});\n"),
                "part3.c": part(3, faults=f"weight({argument})"),
                "part4.c": part(4) + f"\n\nint weight({parameters}) {{ return {body}; }}\n"}
    start(repo, **version("void", "", "0"))
    culprit = repo.commit(version("int size", "1", "size"))
    keep_apart(repo, 50)
    report = bisect("run", *repo.ends(), "--", "tool")
    assert found(report) == [("cause", culprit)]
    assert [culprit] in leads(report)
    assert report["cost"]["compiled"] < 3.5 * PARTS


def test_a_table_that_many_files_need_is_moved(repo, bisect):
    rule = ("add_custom_command(OUTPUT table.inc DEPENDS ops.td COMMAND cp ${CMAKE_SOURCE_DIR}/ops.td table.inc)\n"
            "target_sources(tool PRIVATE table.inc)\ntarget_include_directories(tool PRIVATE ${CMAKE_BINARY_DIR})\n")
    start(repo, **{f"part{n}.c": '#include "table.inc"\n' + part(n, faults="cost") for n in range(PARTS // 20)},
          **{"ops.td": "enum { cost = 0 };\n"})
    first = repo.commit({"CMakeLists.txt": (repo.path / "CMakeLists.txt").read_text() + rule})
    keep_apart(repo, 20)
    culprit = repo.commit({"ops.td": "enum { cost = 1 };\n", "test/ops.txt": ""})
    keep_apart(repo, 50)
    report = bisect("run", "--repo", repo.path, "--good", first, "--bad", "main", "--", "tool")
    assert found(report) == [("cause", culprit)]
    assert [culprit] in leads(report)


def test_a_test_that_is_named_after_the_reproducer_points_to_its_commit(repo, bisect):
    def main(status, number):
        return f"int main(void) {{ return {status}; }} /* {number} */\n"
    repo.commit({"CMakeLists.txt": CMAKE + "add_executable(tool main.c)\n", "main.c": main(0, 0)})
    for n, topic in enumerate(["vector", "branch", "image", "memory", "atomic"] * 3):
        repo.commit({"main.c": main(int(n >= 2), n + 1), f"test/{topic if n < 5 else 'other'}-{n}.ll": ""})
    reproducer = bisect.file("bug.ll", "image_load image_store\n" * 3)
    bisect("check", "--repo", repo.path, "--bad", "main", "--", "tool", reproducer)
    plan = bisect("run", *repo.ends(), "--dry-run", "--", "tool", reproducer)["recipes"][0]["plan"]
    assert plan["suspects"][0]["revision"] == repo.commits[3]
    assert any('"image"' in reason for reason in plan["suspects"][0]["reasons"])


def test_an_inline_function_reaches_only_the_files_that_call_it(repo, bisect):
    def header(weight):
        return guarded(f"static inline int weight(void) {{\n  return {weight};\n}}\n")
    start(repo, **{"common.h": header(0), "part3.c": part(3, faults="weight()")})
    culprit = repo.commit({"common.h": header(1)})
    keep_apart(repo, 50)
    report = bisect("run", *repo.ends(), "--", "tool")
    assert found(report) == [("cause", culprit)]
    assert [culprit] in leads(report)
    assert report["cost"]["compiled"] < 3.5 * PARTS


def test_a_fix_in_two_steps_is_led_to_by_the_failure_that_its_first_step_gives(repo, bisect):
    start(repo, **{"part3.c": part(3, faults=1)})
    first = repo.commit({"part3.c": part(3, faults="*(volatile int*)0")})
    second = repo.commit({"part3.c": part(3)}, "Tidy up. NFC")
    keep_apart(repo, 50)
    report = bisect("run", *repo.ends(-1, 0), "--", "tool")
    finding, = report["findings"]
    assert finding["candidates"] == [first, second] and finding["steps_verified"]
    assert report["cost"]["compiled"] < 2.5 * PARTS
