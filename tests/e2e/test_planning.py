"""Relevance, clues, transplants and several recipes, on real builds."""
from conftest import found, leads, verdicts
from projects import part, project

PARTS = 40


def costly_history(repo, faults, limit=1):
    """Every other commit edits a header that all files include, so any real probe is a full build."""
    repo.commit(project(PARTS, limit))
    for n in range(1, 41):
        if n in faults:
            repo.commit({f"part{n}.c": part(n, faults=1)})
        elif n % 2:
            repo.commit({f"part{n}.c": part(n, version=n)})
        else:
            repo.commit({"common.h": f"enum {{ version = {n} }};\n"})
    return repo.commits


def test_a_transplant_leads_to_the_culprit_in_two_builds(repo, bisect):
    commits = costly_history(repo, {13})
    report = bisect("run", *repo.ends(), "--", "tool")
    assert found(report) == [("cause", commits[13])]
    assert [commits[13]] in leads(report)
    assert bisect.stderr.index("Lead") < bisect.stderr.index(f"{commits[13][:12]}  bad")
    assert report["cost"]["compiled"] < 2.5 * PARTS
    assert commits[0] not in verdicts(report)
    assert report["findings"][0]["at_bad_end"] == {"reverts_cleanly": True, "cures": True}


def test_an_innocent_commit_that_hides_the_bug_is_not_blamed(repo, bisect):
    commits = costly_history(repo, {7}, limit=2)
    culprit = repo.commit({"common.h": "#define part0(x) part0(x) { return 1; } int was_part0(x)\n"})
    repo.commit({"part1.c": part(1, version=99)})
    report = bisect("run", *repo.ends(), "--", "tool")
    assert [commits[7]] in leads(report)
    assert found(report) == [("cause", culprit)]


def test_hunks_that_do_not_compile_are_left_out(repo, bisect):
    repo.commit(project(2 * PARTS))
    repo.commit({"common.h": "enum { old_name };\n", "part3.c": part(3, version="old_name")})
    culprit = repo.commit({"part3.c": part(3, faults=1), "test/part3.txt": ""})
    for n in range(60):
        repo.commit({"common.h": f"enum {{ new_name = {n} }};\n"}, "Count on. NFC")
    report = bisect("run", *repo.ends(), "--", "tool")
    assert found(report) == [("cause", culprit)]
    assert [culprit] in leads(report)
    assert report["findings"][0]["at_bad_end"]["reverts_cleanly"] and not report["findings"][0]["at_bad_end"]["cures"]


def test_commits_that_cannot_matter_share_a_build_and_a_verdict(repo, bisect):
    repo.commit(project())
    for n in range(1, 40):
        repo.commit({"part1.c": part(1, faults=1)} if n == 25 else None)
    report = bisect("run", *repo.ends(), "--until", "narrowed", "--", "tool")
    assert report["findings"][0]["revision"] == repo.commits[25]
    assert len(report["probes"]) <= 4 and report["cost"]["compiled"] == 5
    assert len(list(bisect.home.glob("toolchains/files/*"))) == 2
    verified = bisect("run", *repo.ends(), "--", "tool")
    assert found(verified) == [("cause", repo.commits[25])] and verified["cost"]["compiled"] == 5


def test_a_dry_run_builds_nothing_and_uses_what_is_known(repo, bisect):
    commits = costly_history(repo, {13})
    blind = bisect("run", *repo.ends(), "--dry-run", "--", "tool")
    assert blind["recipes"][0]["plan"]["seconds"] is None and not (bisect.home / "workspaces").exists()

    bisect("check", "--repo", repo.path, "--bad", "main", "--", "tool")
    informed = bisect("run", *repo.ends(), "--dry-run", "--", "tool")
    plan = informed["recipes"][0]["plan"]
    assert informed["cost"]["builds"] == 0 and 0 < plan["least_seconds"] <= plan["seconds"] <= plan["most_seconds"]
    assert plan["suspects"][0]["revision"] == commits[13]
    assert "the reproducer runs 1 of the 1" in plan["suspects"][0]["reasons"][0]


def test_several_recipes_share_builds_and_are_grouped_by_culprit(repo, bisect):
    def main(*failing):
        condition = " || ".join(f"*v[1] == '{letter}'" for letter in failing) or "0"
        return {"main.c": f"int main(int n, char** v) {{ return {condition}; }}\n"}
    repo.commit({**project(), **main()})
    repo.commit()
    first = repo.commit(main("c"))
    second = repo.commit(main("a", "b", "c"))
    repo.commit()
    recipes = [bisect.file(f"{name}.toml", f'command = ["tool", "{name}"]\n') for name in "abc"]
    narrowed = bisect("run", *repo.ends(), "--until", "narrowed", *recipes)
    assert narrowed["cost"]["builds"] <= len(verdicts(narrowed))
    report = bisect("run", *repo.ends(), *recipes)
    assert found(report) == [("cause", first), ("cause", second)]
    assert [finding["recipes"] for finding in report["findings"]] == [["c"], ["a", "b"]]
    assert report["cost"]["builds"] <= 5


def test_installed_releases_narrow_the_range(repo, bisect):
    for n in range(200):
        if n in (0, 100, 103, 104, 199):
            repo.commit({"bin/llc": f"#!/bin/sh\n# {n}\nexit {int(n >= 103)}\n"})
        elif n % 3 == 0:
            repo.commit()
        if n in (100, 104):
            repo.git("tag", f"llvmorg-{n}.0.0")
            bisect.file(f"{n}/bin/llc",
                        f"#!/bin/sh\n[ $1 = --version ] && echo LLVM version {n}.0.0\nexit {int(n > 103)}\n")
    culprit = repo.git("rev-parse", "llvmorg-104.0.0^")
    report = bisect("run", *repo.ends(), "--toolchain", "100", "--toolchain", "104",
                    "--builder", "none", "--", "llc", "x")
    assert found(report) == [("cause", culprit)]
    assert (verdicts(report)["100.0.0"], verdicts(report)["104.0.0"]) == ("good", "bad")
    assert len(report["probes"]) <= 2 + 4


def test_a_cause_that_is_reverted_and_landed_again_is_proven_once(repo, bisect):
    costly_history(repo, set())
    first = repo.commit({"part2.c": part(2, faults=1)}, "Count faults")
    repo.commit({"common.h": "enum { version = 100 };\n"})
    repo.commit({"part2.c": part(2)}, 'Revert "Count faults"')
    again = repo.commit({"part2.c": part(2, faults=1, version=1)}, 'Reland "Count faults"')
    repo.commit({"common.h": "enum { version = 101 };\n"})
    report = bisect("run", *repo.ends(), "--", "tool")
    assert found(report) == [("cause", again)]
    assert not any(probe.get("clean_runs") for probe in report["probes"] if probe["revision"] == first)
    assert report["cost"]["compiled"] < 3.5 * PARTS


def test_a_build_begins_with_the_file_that_the_next_commit_mends(repo, bisect):
    repo.commit(project(PARTS))
    repo.commit({"part39.c": "does not compile\n"})
    for _ in range(3):
        repo.commit()
    repo.commit({"part39.c": part(39)}, "Fix the build")
    report = bisect("check", "--repo", repo.path, "--bad", repo.commits[-2], "--", "tool")
    assert list(verdicts(report).values()) == ["unbuildable"]
    assert report["cost"]["compiled"] == 1
