"""`git bisect run` as an expert sets it up: ccache, one build folder, only the needed targets, Release with assertions.

The expert takes both ends on trust and verifies nothing.
"""
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fixtures.history import git

RELEASE_WITH_ASSERTIONS = ["CMAKE_BUILD_TYPE=Release", "CMAKE_C_FLAGS_RELEASE=-O3", "CMAKE_CXX_FLAGS_RELEASE=-O3",
                           "CMAKE_C_COMPILER_LAUNCHER=ccache", "CMAKE_CXX_COMPILER_LAUNCHER=ccache"]


@dataclass
class Project:
    repo: Path
    source: str
    defines: list[str]
    targets: list[str]


def probe_script(project: Project, build: Path, test: str, seeks_fix: bool) -> str:
    configure = ["cmake", "-G", "Ninja", "-S", project.source, "-B", str(build),
                 *(f"-D{define}" for define in RELEASE_WITH_ASSERTIONS + project.defines)]
    folder = shlex.quote(str(build))
    return (f"echo >> {folder}.probes\n"
            f"{{ {shlex.join(configure)} && ninja -C {folder} {shlex.join(project.targets)}; }} >> {folder}.log 2>&1"
            " || exit 125\n"
            f"export PATH={folder}/bin:{folder}:$PATH\n"
            f"if ({test}) >> {folder}.log 2>&1; then exit {int(seeks_fix)}; else exit {int(not seeks_fix)}; fi\n")


def search(project: Project, folder: Path, good: str, bad: str, test: str) -> dict[str, Any]:
    """`test` is a shell command. The user's repository is only read."""
    good, bad = (git(project.repo, "rev-parse", f"{end}^{{commit}}") for end in (good, bad))
    seeks_fix = git(project.repo, "merge-base", good, bad) == bad
    checkout, script = folder / "source", folder / "probe.sh"
    subprocess.run(["git", "clone", "-q", "--shared", "--no-checkout", project.repo, checkout], check=True)
    script.write_text(probe_script(project, folder / "build", test, seeks_fix))
    git(checkout, "checkout", "-q", "--detach", bad)
    git(checkout, "bisect", "start", *((good, bad) if seeks_fix else (bad, good)))
    environment = {**os.environ, "CCACHE_DIR": str(folder / "ccache")}
    subprocess.run(["git", "bisect", "run", "sh", script], cwd=checkout, env=environment, stdout=sys.stderr, check=True)
    counters = subprocess.check_output(["ccache", "--print-stats"], env=environment, text=True)
    return {"answer": git(checkout, "rev-parse", "refs/bisect/bad"), "verified": False,
            "builds": len((folder / "build.probes").read_text()),
            "compiled": int(dict(line.split("\t") for line in counters.splitlines())["cache_miss"])}
