"""From a commit that moves a pin to the dependency's commit. No address here can be reached."""
import json
import subprocess
from types import SimpleNamespace

import pytest

from conftest import Repo, found
from fixtures.history import git

WEB = "https://git.example.invalid/tools"
FETCH = f"""#!/bin/sh -e
for name in $(cut -d@ -f1 DEPS); do
  rm -rf $name
  git clone -q {WEB}/$name.git
  git -C $name checkout -q $(grep "^$name@" DEPS | cut -d@ -f2)
  if [ -f $name/DEPS ]; then (cd $name && sh -e ../fetch.sh); fi
done
"""
# It builds only if each part has the same `api`, and fails if any has a `bug`.
BUILD = """#!/bin/sh -e
sh -e fetch.sh
[ $(find . -name api | xargs sort -u | wc -l) -le 1 ] || { echo 'main.c:1:1: error: no such function'; exit 1; }
printf '#!/bin/sh\\n' > tool
if [ -n "$(find . -name bug)" ]; then echo 'echo "LLVM ERROR: out of registers" >&2; exit 1' >> tool; fi
chmod +x tool
"""
SCRIPTED = ("--build-command", "./build.sh", "--", "tool")
BUG = {"bug": "1\n"}


def history(path, *changes):
    repo = Repo(path)
    repo.git("remote", "add", "origin", f"{WEB}/{path.name}")
    for number, files in enumerate(changes):
        repo.commit({"count": str(number), **files}, f"{path.name} {number}")
    return repo


def deps(**pins):
    return {"DEPS": "".join(f"{name}@{pin}\n" for name, pin in pins.items())}


def scripted(repo, **pins):
    return repo.commit({"build.sh": BUILD, "fetch.sh": FETCH, "api": "1\n", **deps(**pins)})


def inside(report, *clones):
    """The verified commits, from the project's inward."""
    commits = [found(report)[0][1]]
    finding = report["findings"][0]
    for clone in clones:
        finding = finding["inside"]
        assert (finding["repository"], finding["verified"]) == (str(clone.path), True), finding["explanation"]
        commits.append(finding["revision"])
    assert "inside" not in finding
    return commits


def files_of(repo):
    return {path: path.stat().st_mtime_ns for path in repo.path.rglob("*")}


def reproduces(finding, clone, revision, test, bisect):
    """The status of the test after the finding's own instructions, in a copy of the dependency."""
    folder = bisect.cwd / revision
    subprocess.run(["git", "clone", "-q", clone.path, folder], check=True)
    script = "\n".join([f"git checkout -q {revision}", *finding["build"]["instructions"], "set +e", test, "echo $?"])
    done = subprocess.run(["sh", "-ec", script], cwd=folder, env={**bisect.env, "TMPDIR": str(bisect.cwd)},
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return int(done.stdout.split()[-1])


@pytest.fixture(autouse=True)
def offline(bisect):
    bisect.env["GIT_ALLOW_PROTOCOL"] = "file"


@pytest.fixture
def dep(tmp_path):
    return history(tmp_path / "dep", {}, {}, {}, BUG, {})


def test_a_build_script_gets_each_commit_from_the_clone_and_every_format_names_both(repo, dep, bisect):
    scripted(repo, dep=dep.commits[0])
    repo.commit()
    bump = repo.commit(deps(dep=dep.commits[-1][:9]))
    repo.commit()
    before = files_of(dep), files_of(repo)
    report = bisect("run", *repo.ends(), "--dependency", dep.path, *SCRIPTED)
    assert inside(report, dep) == [bump, dep.commits[3]]
    assert (files_of(dep), files_of(repo)) == before
    finding = report["findings"][0]["inside"]
    assert finding["range"] == {"good": dep.commits[0], "bad": dep.commits[-1]}
    assert [reproduces(finding, dep, dep.commits[at], "tool", bisect) for at in (2, 3)] == [0, 1]
    for form in ("text", "markdown", "html"):
        assert bisect.raw("report", "--format", form) == 0
        assert bump[:12] in bisect.stdout and dep.commits[3][:12] in bisect.stdout

    bisect.file("report.json", json.dumps(report))
    assert bisect.raw("verify", "report.json", "--repo", repo.path, "--dependency", dep.path, "--yes") == 0
    assert dep.commits[3][:12] in bisect.stdout and "Looking for the cause in 4" not in bisect.stderr
    finding.update(revision=dep.commits[2], previous=dep.commits[1])
    bisect.file("report.json", json.dumps(report))
    assert bisect.raw("verify", "report.json", "--repo", repo.path, "--dependency", dep.path, "--yes") == 4


def test_the_pin_at_fault_is_found_among_two_and_a_fix_is_followed_too(repo, tmp_path, bisect):
    dep, dep2 = history(tmp_path / "dep", {}, {}, {}), history(tmp_path / "dep2", BUG, {}, {"bug": None}, {})
    scripted(repo, dep=dep.commits[0], dep2=dep2.commits[0])
    bump = repo.commit(deps(dep=dep.commits[-1], dep2=dep2.commits[-1]))
    report = bisect("run", *repo.ends(-1, 0), "--dependency", dep.path, "--dependency", dep2.path, *SCRIPTED)
    assert inside(report, dep2) == [bump, dep2.commits[2]]
    assert report["findings"][0]["inside"]["kind"] == "fix"


def test_a_bump_inside_a_bump(repo, dep, tmp_path, bisect):
    middle = history(tmp_path / "middle", deps(dep=dep.commits[0]), {}, deps(dep=dep.commits[-1]), {})
    scripted(repo, middle=middle.commits[0])
    bump = repo.commit(deps(middle=middle.commits[-1]))
    middle.git("remote", "set-url", "origin", "git@git.example.invalid:tools/middle")
    report = bisect("run", *repo.ends(), "--dependency", dep.path, "--dependency", middle.path, *SCRIPTED)
    assert inside(report, middle, dep) == [bump, middle.commits[2], dep.commits[3]]


def test_a_bump_whose_own_edit_is_at_fault(repo, dep, bisect):
    scripted(repo, dep=dep.commits[0])
    bump = repo.commit({**deps(dep=dep.commits[2]), **BUG})
    report = bisect("run", *repo.ends(), "--dependency", dep.path, *SCRIPTED)
    assert found(report) == [("cause", bump)]
    assert report["findings"][0]["inside"]["revision"] is None
    assert "rest of the commit" in report["findings"][0]["inside"]["explanation"]


@pytest.mark.parametrize("apis, culprit, candidates", [("112", 1, [1]), ("122", 2, [2]), ("12", 1, [1]),
                                                       ("132", 1, [1, 2]), ("1-2", 2, [2])])
def test_an_interface_that_changes_on_the_way(repo, tmp_path, bisect, apis, culprit, candidates):
    """The project builds with 1 before the bump and with 2 after it. A dash suits both."""
    changes = [{"api": None if api == "-" else api + "\n", **(BUG if at == culprit else {})}
               for at, api in enumerate(apis)]
    dep = history(tmp_path / "dep", *changes)
    scripted(repo, dep=dep.commits[0])
    repo.commit({**deps(dep=dep.commits[-1]), "api": "2\n"})
    finding = bisect("run", *repo.ends(), "--dependency", dep.path, *SCRIPTED)["findings"][0]["inside"]
    assert finding["candidates"] == [dep.commits[at] for at in candidates]
    one_tree_takes_both = len(candidates) == 1 and apis[culprit - 1] in (apis[culprit], "-")
    assert (finding["revision"], finding["verified"]) == ((dep.commits[culprit], True) if one_tree_takes_both
                                                          else (None, False))


@pytest.mark.parametrize("cause", ["upstream", "dropped", "added"])
def test_pins_on_a_fork(repo, tmp_path, bisect, cause):
    """Nothing builds without the patch that both pins have."""
    dep = history(tmp_path / "dep", {"api": "0\n", **(BUG if cause == "dropped" else {})}, {},
                  BUG if cause == "upstream" else {}, {})
    dep.git("checkout", "-q", "-b", "old", dep.commits[0])
    dropped = dep.commit({"bug": None} if cause == "dropped" else {"extra": ""}, "Work round a fault")
    old = dep.commit({"api": "1\n"}, "Keep the old interface")
    dep.git("checkout", "-q", "-b", "new", "main")
    dep.git("cherry-pick", old)
    added = dep.commit(BUG if cause == "added" else {"more": ""}, "Add a feature")
    scripted(repo, dep=old)
    bump = repo.commit(deps(dep=added))
    report = bisect("run", *repo.ends(), "--dependency", dep.path, *SCRIPTED)
    assert inside(report, dep) == [bump, {"upstream": dep.commits[2], "dropped": dropped, "added": added}[cause]]
    finding = report["findings"][0]["inside"]
    assert ("dropped" in finding["explanation"], "added" in finding["explanation"]) == (
        cause == "dropped", cause == "added")
    if cause == "upstream":
        assert reproduces(finding, dep, dep.commits[2], "tool", bisect) == 1


def test_a_script_that_builds_gets_the_other_tree_where_it_cannot_test(repo, tmp_path, bisect):
    dep = history(tmp_path / "dep", {"api": "1\n"}, BUG, {"api": "2\n"})
    scripted(repo, dep=dep.commits[0])
    bump = repo.commit({**deps(dep=dep.commits[-1]), "api": "2\n"})
    script = bisect.file("test.sh", "#!/bin/sh\n./build.sh || exit 125\n./tool\n")
    report = bisect("run", *repo.ends(), "--dependency", dep.path, "--script", script)
    assert inside(report, dep) == [bump, dep.commits[1]]


def test_tracking_shows_both_commits(repo, tmp_path, bisect):
    dep = history(tmp_path / "dep", {}, BUG)
    good = scripted(repo, dep=dep.commits[0])
    bump = repo.commit(deps(dep=dep.commits[1]))
    bisect.file("track.toml", f'repo = "{repo.path}"\ndependencies = ["../dep"]\nbuild_command = "./build.sh"\n'
                              f'[[check]]\nname = "smoke"\ncommand = "tool"\ngood = "{good}"\n')
    bisect.raw("track", "--once")
    assert bump[:12] in bisect.stdout and dep.commits[1][:12] in bisect.stdout, bisect.stderr


def test_a_commit_that_only_shares_its_subject_with_a_dropped_patch_is_not_named(repo, tmp_path, bisect):
    dep = history(tmp_path / "dep", {**BUG, "notes": ""})
    dep.commit({"notes": "upstream"}, "Fix the build")
    dep.git("checkout", "-q", "-b", "old", dep.commits[0])
    scripted(repo, dep=dep.commit({"bug": None, "notes": "fork"}, "Fix the build"))
    repo.commit(deps(dep=dep.commits[1]))
    finding = bisect("run", *repo.ends(), "--dependency", dep.path, *SCRIPTED)["findings"][0]["inside"]
    assert finding["revision"] is None and dep.commits[2][:12] in finding["explanation"]


def test_numbers_and_versions_are_no_pins(repo, tmp_path, bisect):
    dep = history(tmp_path / "dep", {}, {})
    for number, state in enumerate("gb"):
        dep.git("tag", f"1.{number}", dep.commits[number])
        repo.commit({"state": state, "make.py": f"prev = {number}\nshape = 'memref<{number}xf32>'\n",
                     "CMakeLists.txt": f"project(mine VERSION 1.{number})\n"})
    test = ("--builder", "none", "--script", bisect.file("test.sh", "#!/bin/sh\ngrep -q g state\n"))
    assert "inside" not in bisect("run", *repo.ends(), "--dependency", dep.path, *test)["findings"][0]


def test_without_a_clone_or_its_pins_it_says_how_to_go_on(repo, dep, tmp_path, bisect):
    repo.commit({"third_party/dep.txt": dep.commits[0] + "\n", "state": "g"})
    repo.commit({"third_party/dep.txt": dep.commits[-1] + "\n", "state": "b"})
    test = ("--builder", "none", "--script", bisect.file("test.sh", "#!/bin/sh\ngrep -q g state\n"))
    finding = bisect("run", *repo.ends(), *test)["findings"][0]["inside"]
    assert (finding["revision"], finding["range"]) == (None, {"good": dep.commits[0], "bad": dep.commits[-1]})
    assert "--dependency" in finding["explanation"]

    stale = Repo(tmp_path / "stale")
    stale.git("fetch", "-q", dep.path, dep.commits[1])
    refusal = bisect.refuses("run", *repo.ends(), "--dependency", stale.path, *test)
    assert f"fetch --tags origin {dep.commits[-1]}" in refusal
    assert "--dependency nowhere" in bisect.refuses("run", *repo.ends(), "--dependency", "nowhere", *test)


def test_a_run_that_is_stopped_inside_does_not_prove_the_bump_again(repo, dep, bisect, tmp_path):
    stop = tmp_path / "stop"
    scripted(repo, dep=dep.commits[0])
    repo.commit({"build.sh": BUILD + f"if [ -e {stop} ] && grep -q 2 dep/count; then kill -9 $$; fi\n"})
    bump = repo.commit(deps(dep=dep.commits[-1]))
    stop.touch()
    report = bisect("run", *repo.ends(), "--dependency", dep.path, *SCRIPTED)
    assert (report["outcome"], report["findings"][0]["revision"]) == ("error", bump)
    stop.unlink()
    assert inside(bisect("resume"), dep) == [bump, dep.commits[3]]
    assert f"Verified: {bump[:12]}" not in bisect.stderr


LIBRARY = "cmake_minimum_required(VERSION 3.20)\nproject(lib C)\nadd_library(lib lib.c)\n"
MAIN = {"main.c": "int faults(void);\nint main(void) { return faults(); }\n"}


def cmake_project(takes_library):
    return {"CMakeLists.txt": f"cmake_minimum_required(VERSION 3.20)\nproject(main C)\n{takes_library}\n"
                              "add_executable(main main.c)\ntarget_link_libraries(main lib)\n", **MAIN}


@pytest.fixture
def library(tmp_path):
    sources = (f"int faults(void) {{ return {faults}; }}\n" for faults in ("0", "0 * 1", "1", "1 * 1"))
    return history(tmp_path / "lib", *({"CMakeLists.txt": LIBRARY, "lib.c": source} for source in sources))


def test_a_submodule_is_followed_unasked(repo, library, bisect):
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.path, "third party/lib")
    copy = SimpleNamespace(path=repo.path / "third party/lib")
    for at in (0, -1):
        git(copy.path, "checkout", "-q", library.commits[at])
        bump = repo.commit(cmake_project('add_subdirectory("third party/lib" lib)'))
    report = bisect("run", *repo.ends(), "--", "main")
    assert inside(report, copy) == [bump, library.commits[2]]
    assert report["findings"][0]["inside"]["at_bad_end"] == {"reverts_cleanly": False, "cures": None}
    assert reproduces(report["findings"][0]["inside"], library, library.commits[2], "main", bisect) == 1


@pytest.mark.parametrize("by_tag", [False, True])
def test_fetch_content(repo, library, bisect, by_tag):
    library.git("remote", "remove", "origin")
    for at in (0, 3):
        library.git("tag", "-a", "-m", "A release", f"v1.{at}", library.commits[at])
        pin = f"v1.{at} GIT_SHALLOW TRUE" if by_tag else library.commits[at]
        bump = repo.commit(cmake_project(
            f"include(FetchContent)\nFetchContent_Declare(lib\n  GIT_REPOSITORY {WEB}/lib.git\n"
            f"  GIT_TAG {pin})\nFetchContent_MakeAvailable(lib)"))
    report = bisect("run", *repo.ends(), "--dependency", library.path, "--", "main")
    assert inside(report, library) == [bump, library.commits[2]]
