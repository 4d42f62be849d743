"""bisect archive add, and searches that take their toolchains from it."""
import functools
import json
import random
import subprocess
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from conftest import found, write
from projects import CMAKE, part, project

# It does not compress, so only a difference can make a second copy of the program small.
NOISE = f"const char noise[] = {{{','.join(str(byte - 128) for byte in random.Random(1).randbytes(100_000))}}};\n"


def history(repo, culprit=5, commits=8):
    files = project()
    repo.commit({**files, "main.c": files["main.c"] + NOISE})
    for n in range(1, commits + 1):
        repo.commit({"part1.c": part(1, faults=1)} if n == culprit else {"part2.c": part(2, version=n)})
    return repo.commits[culprit]


def adding(repo, folder, *options, span=(0, -1)):
    return ("archive", "add", "--repo", repo.path, "--to", folder, *options,
            "..".join(repo.commits[end] for end in span), "--", "tool")


def entries(folder):
    return {entry["commit"]: entry for entry in json.loads((folder / "index.json").read_text())["entries"]}


def entry_file(folder, commit):
    return folder / "entries" / (entries(folder)[commit]["name"] + ".json")


def last_file(folder, commit):
    versions = json.loads(entry_file(folder, commit).read_text())["files"]["tool"]["versions"]
    return folder / "files" / ("-from-".join(version["hash"] for version in versions[:-3:-1]) + ".zst")


def origins(report):
    return {probe["revision"]: probe["origin"] for probe in report["probes"]}


@pytest.fixture
def archive(tmp_path):
    return tmp_path / "team archive"


@pytest.fixture
def address(archive):
    server = HTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=archive))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


def test_a_search_over_http_ends_verified_without_a_build(repo, bisect, worker, archive, address):
    culprit = history(repo)
    assert worker.raw(*adding(repo, archive)) == 0, worker.stderr
    report = bisect("run", *repo.ends(), "--archive", address, "--", "tool")
    assert found(report) == [("cause", culprit)]
    assert report["cost"]["compiled"] == 0 and set(origins(report).values()) == {"archive"}
    assert bisect.raw("archive", "list", address) == 0 and len(bisect.stdout.splitlines()) == len(repo.commits)


def test_neighbours_are_differences_that_zstd_itself_can_read(repo, worker, archive, tmp_path):
    history(repo)
    assert worker.raw(*adding(repo, archive)) == 0, worker.stderr
    first, second = (last_file(archive, commit) for commit in repo.commits[:2])
    assert sum(path.stat().st_size for path in (archive / "files").iterdir()) < 1.2 * first.stat().st_size
    subprocess.run(["zstd", "-qd", first, "-o", tmp_path / "first"], check=True)
    subprocess.run(["zstd", "-qd", "--long=31", f"--patch-from={tmp_path}/first", second, "-o", tmp_path / "second"],
                   check=True)
    (tmp_path / "second").chmod(0o755)
    assert subprocess.run([tmp_path / "second"]).returncode == 0


def test_gaps_are_compiled_in_the_same_run(repo, bisect, worker, archive):
    culprit = history(repo, culprit=6, commits=13)
    assert worker.raw(*adding(repo, archive, "--every", "4")) == 0, worker.stderr
    assert set(entries(archive)) == {repo.commits[n] for n in (0, 4, 8, 12, 13)}
    report = bisect("run", *repo.ends(), "--archive", archive, "--", "tool")
    assert found(report) == [("cause", culprit)]
    assert {commit for commit, origin in origins(report).items() if origin == "built"} <= set(repo.commits[5:8])


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("which, harm", [
    (last_file, flip_a_byte), (last_file, lambda path: path.write_bytes(path.read_bytes()[:-9])),
    (last_file, lambda path: path.unlink()), (entry_file, flip_a_byte), (entry_file, lambda path: path.unlink()),
], ids=["changed-file", "truncated-file", "missing-file", "changed-entry", "missing-entry"])
def test_damage_is_a_gap_and_adding_again_mends_it(repo, bisect, worker, archive, address, which, harm):
    culprit = history(repo, culprit=2, commits=3)
    assert worker.raw(*adding(repo, archive)) == 0, worker.stderr
    harm(which(archive, culprit))
    report = bisect("run", *repo.ends(), "--archive", address, "--", "tool")
    assert found(report) == [("cause", culprit)] and origins(report)[culprit] == "built"
    assert any(f"The archive's {culprit[:12]} is left out" in note for note in report["notes"])
    assert worker.raw(*adding(repo, archive)) == 0 and f"{culprit[:12]}  added" in worker.stderr
    assert worker.raw(*adding(repo, archive)) == 0 and "added" not in worker.stderr


def test_an_index_that_gives_an_entry_to_another_commit_is_not_believed(repo, bisect, worker, archive):
    culprit = history(repo, culprit=2, commits=3)
    assert worker.raw(*adding(repo, archive)) == 0, worker.stderr
    listed = entries(archive)
    listed[repo.commits[1]].update(name=listed[culprit]["name"], fingerprint=listed[culprit]["fingerprint"])
    write(archive / "index.json", json.dumps({"format": 1, "entries": list(listed.values())}))
    assert found(bisect("run", *repo.ends(), "--archive", archive, "--", "tool")) == [("cause", culprit)]


@pytest.mark.parametrize("index, reason", [("{", "index.json is damaged"), ('{"format": 2}', "a newer bisect")])
def test_an_archive_that_cannot_be_read_is_one_large_gap(repo, bisect, archive, index, reason):
    culprit = history(repo, culprit=1, commits=2)
    write(archive / "index.json", index)
    report = bisect("run", *repo.ends(), "--archive", archive, "--", "tool")
    assert found(report) == [("cause", culprit)] and any(reason in note for note in report["notes"])


def test_an_entry_serves_only_the_settings_and_tools_that_it_was_built_for(repo, bisect, worker, archive):
    repo.commit({"CMakeLists.txt": CMAKE + "add_executable(tool a.c)\nadd_executable(other a.c)\n",
                 "a.c": "int main(void) { return 0; }\n"})
    repo.commit({"a.c": "int main(void) { return 1; }\n"})
    assert worker.raw(*adding(repo, archive)) == 0, worker.stderr
    for arguments, difference in [(["--", "other"], "tools or back ends"), (["-DX=1", "--", "tool"], "options"),
                                  (["--profile", "release", "--", "tool"], "profile")]:
        report = bisect("run", *repo.ends(), "--archive", archive, *arguments)
        assert any(note.endswith(f"this run needs in: {difference}.") for note in report["notes"])
        assert "archive" not in origins(report).values()


def test_a_toolchain_that_this_host_cannot_load_is_a_gap(repo, bisect, worker, archive, tmp_path):
    library = tmp_path / "theirs/libextra.so"
    library.parent.mkdir()
    subprocess.run(["cc", "-shared", "-o", library, write(tmp_path / "extra.c", "int extra;\n")], check=True)
    files = project()
    files["CMakeLists.txt"] += (f"if(EXISTS {library})\ntarget_link_libraries(tool -Wl,--no-as-needed {library})\n"
                                "endif()\n")
    repo.commit(files)
    culprit = repo.commit({"part1.c": part(1, faults=1)})
    assert worker.raw(*adding(repo, archive)) == 0, worker.stderr
    library.unlink()
    report = bisect("run", *repo.ends(), "--archive", archive, "--", "tool")
    assert found(report) == [("cause", culprit)] and any("cannot run here" in note for note in report["notes"])


@pytest.mark.parametrize("good", [0, -2])
def test_sides_from_two_compilers_are_never_compared(repo, bisect, worker, archive, good):
    """Only Clang's builds fail, and the archive has just the last of them."""
    repo.commit({**project(), "part1.c": "#ifdef __clang__\n" + part(1, faults=1) + "#else\n" + part(1) + "#endif\n"})
    for n in range(3):
        repo.commit({"part2.c": part(2, version=n + 1)})
    worker.env["CC"], worker.env["CXX"] = "clang", "clang++"
    assert worker.raw(*adding(repo, archive, span=(-1,))) == 0, worker.stderr
    report = bisect("run", *repo.ends(good), "--archive", archive, "--profile", "fast", "--", "tool")
    assert (report["outcome"], report["findings"]) == ("not-reproduced", [])


def test_entries_from_before_and_after_a_change_to_the_machine_are_no_pair(repo, bisect, worker, archive):
    limit = worker.file("limit.h", "#define LIMIT 9\n")
    for n in range(4):
        repo.commit({"CMakeLists.txt": CMAKE + "add_executable(tool main.c)\n",
                     "main.c": f'#include "{limit}"\nint main(void) {{ return {n} >= LIMIT; }}\n'})
    assert worker.raw(*adding(repo, archive, span=(0, 1))) == 0, worker.stderr
    limit.write_text("#define LIMIT 1\n")
    assert worker.raw(*adding(repo, archive, span=(2, 3))) == 0, worker.stderr
    assert found(bisect("run", *repo.ends(), "--archive", archive, "--", "tool")) == [("cause", repo.commits[1])]


def test_two_machines_may_add_at_once(repo, bisect, worker, archive):
    history(repo)
    writers = [one.start(*adding(repo, archive, span=span)) for one, span in [(bisect, (0, 5)), (worker, (3, -1))]]
    assert [(writer.communicate(), writer.returncode)[1] for writer in writers] == [0, 0]
    assert set(entries(archive)) == set(repo.commits)
    assert worker.raw(*adding(repo, archive)) == 0 and "added" not in worker.stderr


def test_a_revision_that_does_not_build_is_left_out(repo, worker, archive):
    repo.commit(project())
    broken = repo.commit({"part1.c": "not C\n"})
    repo.commit({"part1.c": part(1, version=1)})
    assert worker.raw(*adding(repo, archive)) == 0 and f"{broken[:12]}  does not build" in worker.stderr
    assert set(entries(archive)) == set(repo.commits) - {broken}


def test_bad_input_is_refused(repo, bisect, archive):
    history(repo, culprit=1, commits=1)
    assert "holds something else" in bisect.refuses(*adding(repo, repo.path))
    assert "Give the range as OLD..NEW" in bisect.refuses(*adding(repo, archive, span=(1, 0)))
    assert "give the folder" in bisect.refuses(*adding(repo, "https://example.org/archive"))
    assert "no such folder" in bisect.refuses("run", *repo.ends(), "--archive", "nowhere", "--", "tool")


def test_tracking_adds_each_tip(repo, bisect, archive):
    repo.commit(project())
    suite = bisect.file("track.toml", f'repo = "{repo.path}"\narchive = "{archive}"\n[[check]]\ncommand = ["tool"]\n')
    assert bisect.raw("track", "--once", "--config", suite) == 0, bisect.stderr
    repo.commit({"part2.c": part(2, version=1)})
    assert bisect.raw("track", "--once", "--config", suite) == 0, bisect.stderr
    assert set(entries(archive)) == set(repo.commits)


def search_over_binaries(repo, bisect, failure):
    for n in (0, 2, 3, 7, 8):
        bisect.file(f"binaries/{repo.commits[n]}/bin/tool", f"#!/bin/sh\n{failure if n >= 5 else 'true'}\n")
    bisect.file("fetch.sh", '#!/bin/sh\ncp -r binaries/$BISECT_REVISION/bin "$BISECT_PREFIX" || exit 125\n')
    return bisect("run", *repo.ends(), "--builder", "prebuilt", "--build-command", "./fetch.sh", "--", "tool")


def test_a_gap_in_prebuilt_binaries_is_compiled(repo, bisect, tmp_path):
    culprit = history(repo)
    failure = "echo \"tool: main.c:7: main: Assertion \\`faults < 1' failed.\" >&2; kill -ABRT $$"
    report = search_over_binaries(repo, bisect, failure)
    assert found(report) == [("cause", culprit)] and report["findings"][0]["profile"] == "fast"
    assert bisect.raw("verify", "--yes", "--repo", repo.path, write(tmp_path / "r.json", json.dumps(report))) == 0


def test_another_failure_inside_the_gap_is_not_blamed_for_that_of_the_binaries(repo, bisect):
    other = history(repo)
    report = search_over_binaries(repo, bisect, "kill -SEGV $$")
    assert report["outcome"] == "ambiguous" and report["findings"][0]["candidates"] == repo.commits[4:8]
    assert any(f"which changes at {other[:12]}" in note for note in report["notes"])
