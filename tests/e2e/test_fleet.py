"""`next`, `probe` and `record`, with a home for each machine."""
import json
import random
import shutil

from conftest import found
from projects import part, project
from test_flaky import flaky_script


def ask(bisect, *arguments):
    assert bisect.raw(*arguments) in (0, 3), bisect.stderr
    return json.loads(bisect.stdout)


def carry_out(worker, probe, *options):
    return ask(worker, "probe", *options, worker.file("probe.json", json.dumps(probe)))


def record(bisect, results):
    return bisect.raw("record", bisect.file("results.json", json.dumps(results)))


def search(bisect, worker, count, arguments, deliver=lambda results: results):
    for rounds in range(200):
        answer = ask(bisect, "next", "-k", count, *arguments)
        if answer["done"]:
            return answer["report"], rounds
        assert 0 < len(answer["probes"]) <= count
        assert record(bisect, deliver([carry_out(worker, probe) for probe in answer["probes"]])) == 0
    raise AssertionError("the search does not end")


def test_more_workers_take_fewer_rounds(repo, bisect, worker, by_state):
    commits = repo.states("g" * 9 + "uuoo" + "g" * 24 + "b" * 26)
    alone, rounds_alone = search(bisect, worker, 1, (*repo.ends(), *by_state))
    together, rounds = search(bisect, worker, 3, (*repo.ends(1), *by_state))
    assert found(alone) == found(together) == [("cause", commits[37])]
    assert rounds <= 4 < rounds_alone
    assert not (bisect.home / "workspaces").exists()


def test_late_repeated_and_lost_results_are_harmless(repo, bisect, worker, by_state):
    commits = repo.states("g" * 11 + "b" * 9)
    rng, late = random.Random(1), []

    def deliver(results):
        late.extend(results)
        return rng.sample(late, len(late) // 2 + 1) * 2
    assert found(search(bisect, worker, 3, (*repo.ends(), *by_state), deliver)[0]) == [("cause", commits[11])]


def test_a_flaky_script_travels_with_its_probe(repo, bisect, worker):
    commits = repo.states("gggggbbb")
    report, _ = search(bisect, worker, 3, (*repo.ends(), "--script", flaky_script(bisect, "258")))
    assert found(report) == [("cause", commits[5])] and "flaky" in report["recipes"][0]


def test_a_result_of_another_recipe_or_compiler_is_refused(repo, bisect, worker):
    repo.commit(project())
    repo.commit({"part1.c": part(1, faults=1)})
    shutil.copytree(repo.path, worker.cwd / "clone")
    ours = ask(bisect, "next", "-k", 2, *repo.ends(), "--", "tool")["probes"]
    other = ask(worker, "next", *repo.ends(), "-DOTHER=1", "--", "tool")["probes"]
    assert other[0]["run"] == ours[0]["run"]
    assert record(bisect, [carry_out(worker, other[0]), carry_out(worker, ours[0], "--repo", "clone")]) == 2
    assert "another recipe" in bisect.stderr and bisect.stdout.count("recorded") == 1
    worker.file("bin/c++", '#!/bin/sh\nexec clang++ "$@"\n')
    worker.env["PATH"] = f"{worker.cwd}/bin:{worker.env['PATH']}"
    assert record(bisect, [carry_out(worker, ours[1])]) == 2 and "another build configuration" in bisect.stderr


def test_toolchains_are_shared_unless_they_are_damaged(repo, bisect, worker, tmp_path):
    repo.commit(project())
    bisect.env["BISECT_SHARED_STORE"] = worker.env["BISECT_SHARED_STORE"] = str(tmp_path / "shared")
    command = ("check", "--repo", repo.path, "--bad", "main", "--", "tool")
    assert (bisect(*command)["cost"]["builds"], worker(*command)["cost"]["builds"]) == (1, 0)
    tool, = tmp_path.glob("shared/files/*/tool")
    tool.write_bytes(tool.read_bytes()[::-1])
    shutil.rmtree(worker.home)
    report = worker(*command)
    assert (report["cost"]["builds"], report["probes"][0]["verdict"]) == (1, "good")


def test_a_finished_search_is_verified_again(repo, bisect, worker):
    commits = repo.states("x" * 8)
    script = bisect.file("test.sh", f"#!/bin/sh\nd={bisect.cwd}\n[ $(cat count) -lt $(cat $d/lim'it') ]\n")
    for limit in (5, 2):
        bisect.file("limit", str(limit))
        assert found(search(bisect, worker, 2, (*repo.ends(), "--script", script))[0]) == [("cause", commits[limit])]
