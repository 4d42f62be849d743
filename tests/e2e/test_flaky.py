"""Failures that do not show in every run."""
import pytest

from conftest import found


def flaky_script(bisect, when_bad, when_good=""):
    """Counts its runs, and fails when the count ends in one of the digits for the checkout's state."""
    count = bisect.file("count", "0")
    return bisect.file("test.sh", f"""#!/bin/sh
n=$(($(cat {count}) + 1)); echo $n > {count}
case $(cat state)$n in b*[x{when_bad}] | g*[x{when_good}]) exit 1 ;; esac
""")


@pytest.mark.parametrize("when_bad", ["258", "379", "012345689"])
def test_finds_a_flaky_failure_and_says_how_sure_it_is(repo, bisect, when_bad):
    commits = repo.states("g" * 9 + "b" * 21)
    arguments = ("run", *repo.ends(), "--script", flaky_script(bisect, when_bad))
    report = bisect(*arguments)
    assert found(report) == [("cause", commits[9])]
    assert report["findings"][0]["confidence"] >= 0.999
    again = bisect(*arguments)
    verifying = sum(probe["clean_runs"] for probe in again["probes"])
    assert found(again) == found(report)
    # The bad end may be run once more. If it passes then, for the first time, what is remembered is dropped.
    assert again["cost"]["tests"] - verifying in (0, 1) or "was bad before" in again["notes"][0]


def test_estimates_the_rate_when_the_first_run_at_the_bad_end_passes(repo, bisect):
    commits = repo.states("g" * 20 + "b" * 10)
    report = bisect("run", "--repo", repo.path, "--bad", "main", "--script", flaky_script(bisect, "258"))
    assert found(report) == [("cause", commits[20])]
    assert 0.15 < report["recipes"][0]["flaky"]["when_bad"] < 0.6 and report["findings"][0]["confidence"] < 1
    assert "Flaky" in bisect.stderr


def test_a_test_that_is_flaky_everywhere_blames_nobody(repo, bisect):
    repo.states("g" * 5 + "b" * 5)
    report = bisect("run", *repo.ends(), "--script", flaky_script(bisect, "258", "258"))
    assert report["outcome"] == "not-reproduced"


def test_without_ends_a_release_that_passes_at_first_is_run_again(bisect, toolchains):
    count = bisect.file("state/count", "0")
    flaky = f"n=$(($(cat {count}) + 1)); echo $n > {count}; case $n in *[258]) kill -SEGV $$ ;; esac"
    report = bisect("run", *toolchains("true", flaky), "--writable", count.parent, "--", "kc")
    assert [(kind, revision[-2:]) for kind, revision in found(report)] == [("cause", "r1")]
