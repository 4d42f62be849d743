"""The shipped recipes on installed releases, and steps that need a device."""
import json

import pytest

from conftest import found, verdicts
from test_releases import RELEASES

RECIPE = """
[parameters]
word = "ready"

[[step]]
command = "cp state copy"

[[step]]
device = "metal"
command = "sh on-device.sh {word}"
"""


@pytest.mark.parametrize("recipe, expected", [
    ("amdgpu-narrow-mul", "bad bad bad good good good"),
    ("nvptx-select-hang", "good good good good good good"),
    ("spirv-phi-order", "untestable untestable untestable untestable untestable good"),
])
def test_llc_recipes(bisect, recipe, expected):
    assert " ".join(verdicts(bisect("check", *RELEASES, recipe)).values()) == expected


def test_bool_cast_on_the_installed_halide(bisect):
    assert verdicts(bisect("check", "--releases", "halide-bool-cast"))["14.0.0"] == "good"


def test_the_fft_compiles_for_metal_and_says_that_it_did_not_run(bisect):
    bisect.env["BISECT_DEVICES"] = "none"
    probe, = bisect("check", "--toolchain", "/usr", "halide-fft-metal")["probes"]
    assert [cell["name"] for cell in probe["cells"]] == [f"size={size}" for size in (8, 12, 16, 24, 32, 48)]
    assert "did not run" in probe["detail"] and any("./check 48" in step for step in probe["not_run"])


def test_the_fft_compiles_for_cuda(bisect):
    bisect.env["BISECT_DEVICES"] = "none"
    probe, = bisect("check", "--toolchain", "/usr", "halide-fft-metal", "--set=api=cuda", "--set=size=8")["probes"]
    assert probe["verdict"] == "good" and "no cuda device" in probe["detail"]


def test_the_fft_runs_through_opencl(bisect):
    probe, = bisect("check", "--toolchain", "/usr", "halide-fft-metal", "--set", "api=opencl", "--set", "size=12,32",
                    "--metric", "time_ms")["probes"]
    assert probe["verdict"] == "good" and "not_run" not in probe and probe["value"] > 0


def test_mistakes_in_parameters(bisect):
    assert "Did you mean 'cuda'" in bisect.refuses("check", "--releases", "halide-fft-metal", "--set", "api=cdua")
    assert "Did you mean 'size'" in bisect.refuses("check", "--releases", "halide-fft-metal", "--set", "sizes=8")


@pytest.fixture
def on_device(repo, bisect):
    repo.commit({"on-device.sh": '[ "$1" = "it\'s ready" ] && [ -n "$FAR" ] || exit 125\n! grep -q b copy\n'})
    repo.states("ggbb")
    bisect.env["BISECT_DEVICES"] = "none"
    return ("run", *repo.ends(1), "--builder", "none", bisect.file("r.toml", RECIPE), "--set", "word=it's ready")


def test_a_run_step_goes_through_the_users_command(repo, bisect, on_device):
    assert "did not run" in bisect(*on_device)["message"]
    assert found(bisect(*on_device, "--run-via", "env -C / FAR=1 sh -c")) == [("cause", repo.commits[3])]


def test_a_machine_that_cannot_be_reached_is_no_verdict(bisect, on_device):
    report = bisect(*on_device, "--run-via", "sh -c 'echo no route >&2; exit 1'")
    assert (report["outcome"], report["probes"]) == ("error", []) and "no route" in json.dumps(report)
