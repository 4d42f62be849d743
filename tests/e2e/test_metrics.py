"""`--metric`, on real repositories."""
import os

import pytest

from conftest import found
from projects import CMAKE

# A program is measured from its fork, and a sanitized bisect is large.
SCALE = 50 if "ASAN_OPTIONS" in os.environ else 1


@pytest.fixture
def measured(bisect):
    """Prints the checkout's `value` with up to `noise` added, and writes that many bytes."""
    def arguments(noise=0):
        count = bisect.file("kept/count", "0")
        bisect.keep(count.parent)
        tool = bisect.file("tool.sh", f"""#!/bin/sh
read v < value; read n < {count}; n=$(((n * 1103515245 + 12345) % 2147483648)); echo $n > {count}
[ $v = x ] && exit 125
printf "%${{v}}s" "" > out.bin
echo "spills = $((v + n / 65536 % ({noise} + 1)))"
""")
        return ("--builder", "none", "--", tool)
    return arguments


def values(repo, numbers):
    return [repo.commit({"value": f"{number}\n", "count": str(len(repo.commits))}) for number in numbers]


def test_finds_a_step_under_noise_with_its_interval(repo, bisect, measured):
    commits = values(repo, [1000] * 5 + [1100] * 4)
    command = ("run", *repo.ends(), "--metric", "spills", "--min-effect", 4, *measured(noise=100))
    report = bisect(*command)
    assert found(report) == [("cause", commits[5])]
    effect = report["findings"][0]["effect"]
    assert 50 < effect["interval"][0] < effect["change"] < effect["interval"][1] < 150
    assert "95% interval" in bisect.stderr
    again = bisect(*command)
    assert again["cost"]["tests"] == 2 * again["findings"][0]["effect"]["samples"]


def test_finds_every_step_of_a_size(repo, bisect, measured):
    commits = values(repo, [100, 100, 150, 150, 130, 130, 130, 200, 200])
    report = bisect("run", *repo.ends(), "--metric", "size:out.bin", *measured())
    assert found(report) == [("cause", commits[2]), ("fix", commits[4]), ("cause", commits[7])]
    assert [finding["effect"]["change"] for finding in report["findings"]] == [50, -20, 70]


def test_finds_the_fix_of_a_number_that_goes_to_zero(repo, bisect, measured):
    commits = values(repo, [3, 3, 0, 0])
    report = bisect("run", *repo.ends(-1, 0), "--metric", "spills", *measured())
    assert found(report) == [("fix", commits[2])]
    assert report["findings"][0]["effect"]["percent"] == -100


def test_a_number_that_one_end_prints_twice_gets_a_note(bisect, toolchains):
    releases = toolchains("echo regs=40", "echo regs=38; echo regs=56")
    bisect("run", *releases, "--good", "../r0", "--bad", "../r1", "--metric", "regs", "--until", "narrowed", "--", "kc")
    assert "regs is printed 1 time at" in bisect.stderr and "2 times at" in bisect.stderr


def test_noise_is_blamed_on_nobody(repo, bisect, measured):
    values(repo, [1000] * 4)
    report = bisect("run", *repo.ends(), "--metric", "spills", *measured(noise=20))
    assert (report["outcome"], report["findings"]) == ("not-reproduced", [])
    assert "No real difference" in report["message"]


def test_a_step_inside_a_gap_has_candidates(repo, bisect, measured):
    commits = values(repo, [1, 1, "x", "x", 2, 2])
    finding, = bisect("run", *repo.ends(), "--metric", "spills", *measured())["findings"]
    assert (finding["revision"], finding["candidates"]) == (None, commits[2:5])


def test_goes_into_a_merged_branch(repo, bisect, measured):
    values(repo, [1, 1])
    repo.git("checkout", "-qb", "side")
    side = values(repo, [1, 2, 2])
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "side")
    repo.commit()
    assert found(bisect("run", *repo.ends(), "--metric", "spills", *measured())) == [("cause", side[1])]


def test_memory_is_the_programs_own_and_the_compiler_is_optimised(repo, bisect):
    source = ("#include <stdlib.h>\n#ifndef __OPTIMIZE__\n#error\n#endif\nint main(void) {{\n"
              "volatile char* p = malloc({0} << 20); for (int i = 0; i < {0} << 20; i += 512) p[i] = 1; }}\n")
    repo.commit({"CMakeLists.txt": CMAKE + "add_executable(tool main.c)\n", "main.c": source.format(2 * SCALE)})
    repo.commit()
    grown = repo.commit({"main.c": source.format(6 * SCALE)})
    repo.commit()
    report = bisect("run", *repo.ends(), "--metric", "max-rss", "--", "tool")
    assert found(report) == [("cause", grown)]
    assert 3 << 20 < report["findings"][0]["effect"]["change"] / SCALE < 5 << 20


@pytest.mark.parametrize("good, bad, find, wanted", [(2, 4, "fix", [("fix", 7)]), (9, 4, "cause", [("cause", 3)]),
                                                     (2, 4, "both", [("cause", 3), ("fix", 7)]), (0, 2, "fix", [])])
def test_looks_beyond_the_ends(repo, bisect, measured, good, bad, find, wanted):
    commits = values(repo, [50, 50, 100, 200, 200, 200, 200, 100, 100, 100])
    report = bisect("run", *repo.ends(good, bad), "--find", find,
                    "--metric", "spills", *measured())
    assert [(one["kind"], commits.index(one["revision"])) for one in report["findings"] if one["verified"]] == wanted


def test_mistakes(repo, bisect, measured):
    values(repo, [1, 2])
    assert "only cpu, spills, wall" in bisect("run", *repo.ends(), "--metric", "spils", *measured())["message"]
    assert "both --good and --bad" in bisect.refuses("run", *repo.ends()[:4], "--metric", "wall", *measured())
    assert "not a metric" in bisect.refuses("run", *repo.ends(), "--metric", "size:", *measured())


def test_a_step_that_a_carried_commit_brings_blames_nobody_else(repo, bisect, measured):
    commits = values(repo, [1, "x", "x"]) + [repo.commit({"value": "2\n"})]
    finding, = bisect("run", *repo.ends(), "--metric", "spills", "--carry", commits[3], *measured())["findings"]
    assert (finding["revision"], finding["candidates"]) == (None, commits[1:])
