"""The kinds of recipe, their limits, and mistakes in them."""
import os
from pathlib import Path

import pytest

from conftest import found, verdicts


def compiler_history(repo, *bodies):
    return [repo.commit({"bin/cc1": f"#!/bin/sh\n# {n}\n{body}\n"}) for n, body in enumerate(bodies)]


def run(repo, bisect, *arguments):
    return bisect("run", *repo.ends(), "--builder", "none", *arguments)


def test_a_script_follows_gits_exit_codes(repo, bisect):
    commits = repo.states("00x0127")
    script = bisect.file("test.sh", '#!/bin/sh\ngit log -1 >/dev/null || exit 200\n'
                                    's=$(cat state)\n[ $s = x ] && s=125\nexit $s\n')
    assert found(run(repo, bisect, "--script", script)) == [("cause", commits[4])]
    for body in ("exit 139", "no-such-program"):
        script.write_text(f"#!/bin/sh\n{body}\n")
        assert run(repo, bisect, "--script", script)["outcome"] == "error"


def test_a_reworded_failure_is_the_same_and_the_report_says_so(repo, bisect):
    texts = ("cannot spill register", "Unable to spill a register")
    commits = compiler_history(repo, "true", *(f"echo LLVM ERROR: {text} >&2; exit 1" for text in texts))
    report = run(repo, bisect, "--", "cc1")
    assert found(report) == [("cause", commits[1])]
    assert "reads differently: LLVM ERROR: cannot spill" in report["findings"][0]["explanation"]


def test_an_edited_input_is_tested_again(repo, bisect):
    commits = repo.states("abcd")
    pattern = bisect.file("pattern", "[ab]\n")
    script = bisect.file("test.sh", '#!/bin/sh\ngrep -qf "$(dirname "$0")/pattern" state\n')
    for recipe in (["--script", script], *(["--", "grep", "-qf", name, "state"] for name in ("pattern", pattern))):
        for text, culprit in (("[ab]\n", 2), ("[abc]\n", 3)):
            pattern.write_text(text)
            assert found(run(repo, bisect, *recipe)) == [("cause", commits[culprit])]


@pytest.mark.parametrize("spoil", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", " \r\n")])
def test_a_recipe_file_with_everything(repo, bisect, spoil):
    commits = compiler_history(repo, *['[ $1 = old ] && exit 1; cat $2; echo $GREETING'] * 2,
                               *['[ $1 = old ] && exit 1; cat $2; [ "$1" = "b c" ] || echo $GREETING'] * 2)
    bisect.file("r/in.txt", "one\n")
    bisect.file("r/recipe.toml", spoil("""
expected_output = "one\\nhello {cpu}"
[[step]]
command = "cc1 {cpu} in.txt > out.txt"
[[step]]
command = ["grep", "-q", "one", "out.txt"]
validator = true
[env]
GREETING = "hello {cpu}"
[limits]
timeout = 30
memory = "1G"
[matrix]
cpu = ["old", "a", "b c"]
"""))
    report = run(repo, bisect, "r")
    assert found(report) == [("cause", commits[2])]
    assert report["failure"]["kind"] == "wrong-output" and "'b c'" in report["recipes"][0]["reproduce"]


@pytest.mark.parametrize("text, words", [
    ('comand = "x"\n', "r.toml:1: unknown key 'comand'. Did you mean 'command'?"),
    ('command = "true"\n\n[limits]\ntimeout = "5"\n', "r.toml:4: timeout"),
    ('command = "true"\n[limits]\nmemory = "lots"\n', "r.toml:3: 'lots' is not a size"),
    ('command = ["true"\n', "r.toml:1:"),
    ('description = "x"\n', "needs either command"),
    ('command = "true {cpus}"\n[matrix]\ncpu = ["a"]\n', "Did you mean 'cpu'"),
    ('command = "true"\ninputs = ["gone.ll"]\n', "'gone.ll' is not in"),
    ('command = "true"\n'.encode("utf-16"), "UTF-16"),
    ('```toml\ncommand = "true"\nvalidat = "x"\n```\n', "r.toml:3: unknown key 'validat'"),
    pytest.param("\n" + "a." * 50_000 + "a = 1\n", "r.toml:2: a key nests", id="a deep key"),
    pytest.param("[" + "'a' . \"b\"." * 25_000 + "a]\n", "r.toml:1: a key nests", id="a deep heading"),
    pytest.param('command = "true {a} {b}"\n[matrix]\n' + "".join(f"{name} = {list(range(65))}\n" for name in "ab"),
                 "4096", id="too many cells"),
    pytest.param("a = " + "[" * 50_000, "r.toml:1:", id="a deep value"),
])
def test_a_malformed_recipe_names_the_cause(bisect, text, words):
    assert words in bisect.refuses("check", "--releases", bisect.file("r.toml", text))


@pytest.mark.parametrize("name, command", [("r.toml", "check --releases"), ("a.ll", "check --releases"),
                                           ("a.c", "check --releases -- cat"), ("r.json", "report"),
                                           ("track.toml", "track --once --config")])
def test_a_file_beyond_the_limit(bisect, name, command):
    os.truncate(bisect.file(name, ""), 1 << 40)
    assert "is larger than 256" in bisect.refuses(*command.split(), name)


@pytest.mark.parametrize("name, save", [("r.toml", lambda text: "\ufeff" + text.replace("\n", " \t\r\n")),
                                        ("R.TOML", str), ("r.toml", "```toml\n{}```\n".format)])
def test_a_recipe_as_people_save_it(repo, bisect, name, save):
    commits = repo.states("ggb")
    recipe = bisect.file(name, save('[[step]]\n\tcommand = "grep -q g state"\n'))
    assert found(run(repo, bisect, recipe)) == [("cause", commits[2])]


@pytest.mark.parametrize("text", ["#!/bin/sh\r\ntrue\r\n", "true\r\n", "\ufefftrue\n"])
def test_a_script_that_windows_saved(repo, bisect, text):
    repo.states("gb")
    bisect.file("t.sh", text).chmod(0o755)
    assert "dos2unix" in bisect.refuses("run", *repo.ends(), "--script", "t.sh")


@pytest.mark.parametrize("body, limit, kind", [
    ("trap '' TERM; sleep 600", "timeout = 0.5", "hang"),
    ("yes", 'output = "1M"', "too-much-output"),
    ("tail /dev/zero", 'memory = "100M"', "out-of-memory"),
])
def test_limits_stop_a_runaway(repo, bisect, body, limit, kind):
    commits = compiler_history(repo, "cat", body)
    report = run(repo, bisect, bisect.file("r.toml", f'command = "cc1"\n[limits]\n{limit}\n'))
    assert found(report) == [("cause", commits[1])]
    assert report["failure"]["kind"] == kind


def test_nothing_that_a_run_started_outlives_it(repo, bisect):
    compiler_history(repo, "true", f"bash -c 'set -m; sleep 600 & echo $! > {bisect.cwd}/pid'; exit 1")
    bisect.keep(bisect.cwd)
    run(repo, bisect, "--", "cc1")
    status = Path("/proc", (bisect.cwd / "pid").read_text().strip(), "status")
    assert not status.exists() or "zombie" in status.read_text()


def test_orphans_do_not_pile_up_during_a_step(repo, bisect):
    compiler_history(repo, "orphan=$(sh -c 'sleep 0.1 >/dev/null & echo $!')\n"
                           "for try in $(seq 200); do [ -e /proc/$orphan ] || exit 0; sleep 0.05; done; exit 1")
    report = bisect("check", "--repo", repo.path, "--bad", "main", "--builder", "none", "--", "cc1")
    assert list(verdicts(report).values()) == ["good"]


def test_output_that_is_not_utf8_still_gives_a_report(repo, bisect):
    commits = compiler_history(repo, "true", r"printf 'LLVM ERROR: \377\033[31m bad\n' >&2; exit 1")
    report = run(repo, bisect, "--", "cc1")
    assert found(report) == [("cause", commits[1])]
    assert report["failure"]["summary"] == "LLVM ERROR: \ufffd bad" and "\x1b" not in bisect.stderr


def test_an_old_output_is_not_an_input_and_the_users_folder_is_left_alone(bisect):
    bisect.file("prefix/bin/llc", "#!/bin/sh\ntouch litter\n")
    bisect.file("out.s", "stale\n")
    report = bisect("check", "--toolchain", "prefix", "--validate", "test ! -e out.s", "--", "llc", "-o", "out.s")
    assert list(verdicts(report).values()) == ["good"]
    assert "out.s" in os.listdir(bisect.cwd)


def test_a_bad_end_that_is_slow_to_crash_is_not_a_hang(repo, bisect):
    """The limit grows here because the user lifts it. slow_runs_test.cpp has how it grows by itself."""
    commits = compiler_history(repo, "true", "sleep 0.5; echo LLVM ERROR: late >&2; exit 1")
    hasty = bisect("check", *repo.ends()[:2], "--bad", "main", "--builder", "none", "--timeout", 0.1, "--", "cc1")
    assert hasty["failure"]["kind"] == "hang"
    report = run(repo, bisect, "--", "cc1")
    assert found(report) == [("cause", commits[1])]
    assert report["failure"]["kind"] == "fatal-error"


@pytest.mark.parametrize("status", [1, 125])
def test_a_full_disk_in_a_script_is_not_a_verdict(repo, bisect, status):
    repo.states("gb")
    script = bisect.file("test.sh", f"#!/bin/sh\nLC_ALL=C cat state 2>&1 >/dev/full || exit {status}\n")
    report = run(repo, bisect, "--script", script)
    assert (report["outcome"], report["probes"]) == ("error", [])
