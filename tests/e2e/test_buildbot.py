"""The steps, in a real master with real workers."""
import subprocess

import pytest

from buildmaster import Buildmaster, free_port, is_alive, wait_for
from conftest import write
from projects import CMAKE, llc, llvm_project, part, project

SUCCESS, WARNINGS, FAILURE, SKIPPED, CANCELLED = 0, 1, 2, 3, 6
BUILD = "cmake -G Ninja -B ../llvm-build -DCMAKE_RUNTIME_OUTPUT_DIRECTORY=bin && ninja -C ../llvm-build tool"


@pytest.fixture
def master(tmp_path):
    master = Buildmaster(tmp_path)
    yield master
    master.stop()
    print(master.log()[-6000:])


@pytest.fixture
def redis():
    port = str(free_port())
    server = subprocess.Popen(["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""],
                              stdout=subprocess.DEVNULL)
    ask = ["redis-cli", "-h", "127.0.0.1", "-p", port]
    wait_for(lambda: subprocess.run([*ask, "ping"], capture_output=True).returncode == 0)
    yield f"redis://127.0.0.1:{port}", lambda: subprocess.check_output([*ask, "info", "stats"], text=True)
    server.terminate()
    server.wait()


def stalling(folder):
    """The project, whose build waits for as long as the file `stall` exists, and says which process it is."""
    write(folder / "stall.sh", f"#!/bin/sh\nif mv {folder}/stall {folder}/taken; then echo $$ $PWD > {folder}/stalled; "
                               "exec sleep 300; fi\n")
    files = project()
    stall = f"execute_process(COMMAND {folder}/stall.sh WORKING_DIRECTORY ${{CMAKE_BINARY_DIR}})\n"
    files["CMakeLists.txt"] = files["CMakeLists.txt"].replace(CMAKE, CMAKE + stall)
    return files


def stalled(folder):
    pid, place = wait_for(lambda: (folder / "stalled").exists() and (folder / "stalled").read_text().split())
    return int(pid), place


def test_with_no_arguments_a_failed_check_llvm_names_the_commit(repo, master, tmp_path):
    repo.commit(llvm_project())
    suite = write(tmp_path / "track.toml", f'repo = "{repo.path}"\n[[check]]\nname = "smoke"\ncommand = "llc -mul"\n')
    master.start(["one"], REPOSITORY=str(repo.path), ON_PUSH=["check-llvm"], SUITE=str(suite))
    master.force("check-llvm")
    master.force("track")
    result, _, steps = master.finished("check-llvm", 1)
    assert (result, steps["bisect"][0], master.finished("track", 1)[0]) == (SUCCESS, SKIPPED, SUCCESS)

    # A pull request. Its merge base is not the builder's last green build, and the worker's clone lacks that branch.
    repo.git("checkout", "-qb", "next")
    base = repo.commit()
    repo.git("checkout", "-qb", "proposed")
    culprit = repo.commit(llc("-mul"))
    repo.commit()
    repo.git("checkout", "-q", "--detach", base)
    repo.git("merge", "-q", "--no-ff", "proposed")
    repo.git("update-ref", "refs/pull/7/merge", "HEAD")
    master.force("check-llvm", branch="refs/pull/7/merge", basename="next")
    assert master.finished("check-llvm", 2)[1]["bisect_culprit"] == culprit
    assert master.report("check-llvm", 2)["range"]["good"] == base

    repo.git("push", "-q", ".", "proposed:main")
    result, properties, steps = master.finished("check-llvm", 3)
    assert (result, properties["bisect_culprit"], properties["bisect_author"]) == (FAILURE, culprit, "Test author")
    assert steps["bisect"] == (SUCCESS, f"cause: {culprit[:12]} by Test author")
    assert ("report.html",) in master.query("SELECT name FROM logs WHERE num_lines > 1")
    report = master.report("check-llvm", 3)
    assert (report["range"]["good"], report["findings"][0]["recipes"]) == (repo.commits[0], ["LLVM :: X86/mul.ll"])

    master.force("track")
    result, properties, _ = master.finished("track", 2)
    assert (result, properties["bisect_regressions"][0]["cause"]) == (WARNINGS, culprit)


def test_the_lead_comes_from_the_workers_build_and_shows_while_it_is_verified(repo, master, tmp_path):
    repo.commit(stalling(tmp_path))
    for n in range(1, 25):
        repo.commit({"part1.c": part(1, faults=1)} if n == 9 else {"part2.c": part(2, version=n)})
    master.start(["one"], REPOSITORY=str(repo.path), BUILD=f"{BUILD} && touch {tmp_path}/stall", TEST=["tool"])
    master.force("llc", bisect_good=repo.commits[0])
    # The first build of bisect's own now waits in CMake, so the lead has not come from one.
    pid, place = stalled(tmp_path)
    assert "one-home" in place
    wait_for(lambda: master.query("SELECT 1 FROM steps WHERE name = 'bisect' AND state_string LIKE ?",
                                  f"lead: {repo.commits[9][:12]}, not yet verified; %"))
    subprocess.run(["kill", str(pid)], check=True)
    _, _, steps = master.finished("llc", 1)
    assert steps["bisect"] == (SUCCESS, f"cause: {repo.commits[9][:12]} by Test author")


def test_cancelling_leaves_nothing_running_and_a_retry_resumes(repo, master, tmp_path):
    repo.commit(stalling(tmp_path))
    culprit = repo.commit({"part1.c": part(1, faults=1)})
    master.start(["one"], REPOSITORY=str(repo.path), BUILD="true", TEST=["tool"])
    write(tmp_path / "stall", "")
    master.force("llc", bisect_good=repo.commits[0])
    pid, _ = stalled(tmp_path)
    wait_for(lambda: master.query("SELECT 1 FROM steps WHERE name = 'bisect' AND state_string LIKE 'Build: CMake%'"))
    master.order("stop", {}, "builds", master.builds("llc")[0][0])
    assert master.finished("llc", 1)[0] == CANCELLED and not is_alive(pid)
    master.force("llc", bisect_good=repo.commits[0])
    assert master.finished("llc", 2)[1]["bisect_culprit"] == culprit
    assert [path.name for path in (tmp_path / "one-home/locks").iterdir()] == ["1"]


def test_three_workers_need_fewer_rounds_though_one_is_killed(repo, master, redis, tmp_path):
    repo.commit(stalling(tmp_path))
    for n in range(1, 63):
        repo.commit({"part1.c": part(1, faults=1)} if n == 37 else {"part2.c": part(2, version=n)})
    url, statistics = redis
    master.start(["one", "two", "three"], REPOSITORY=str(repo.path), TEST=["tool"],
                 ENVIRONMENT={"CCACHE_REMOTE_STORAGE": url, "BISECT_SHARED_STORE": str(tmp_path / "toolchains")})
    master.force("fleet", bisect_good=repo.commits[0])
    (coordinator,), = wait_for(lambda: master.query("SELECT name FROM builds JOIN workers ON workerid = workers.id "
                                                    "ORDER BY builds.id LIMIT 1"))
    while True:
        (tmp_path / "stalled").unlink(missing_ok=True)
        write(tmp_path / "stall", "")
        pid, place = stalled(tmp_path)
        victim = place.removeprefix(f"{tmp_path}/").partition("-home")[0]
        if victim != coordinator:
            master.processes[victim].kill()
        subprocess.run(["kill", str(pid)], check=True)
        if victim != coordinator:
            break
    result, properties, _ = master.finished("fleet", 1)
    assert (result, properties["bisect_culprit"]) == (SUCCESS, repo.commits[37])
    assert properties["bisect_rounds"] <= 5  # one worker needs the bad end and six more
    assert "keyspace_hits:0\n" not in statistics().replace("\r", "")
    assert list((tmp_path / "toolchains/files").iterdir())
