"""Counts the files that halving by commit count would compile, from a finished build's dependencies."""
import subprocess
from collections import defaultdict
from pathlib import Path

from fixtures.history import git


def users_by_file(build: Path, source: Path) -> dict[str, set[str]]:
    users: dict[str, set[str]] = defaultdict(set)
    unit = ""
    deps = subprocess.check_output(["ninja", "-f", "tuned.ninja", "-t", "deps"], cwd=build, text=True)
    for line in deps.splitlines():
        if line.startswith(" "):
            users[line.strip()].add(unit)
        elif line:
            unit = line.partition(": #deps")[0]
    resolved: dict[str, set[str]] = defaultdict(set)
    for name, units in users.items():
        if (path := (build / name).resolve()).is_relative_to(source):
            resolved[str(path.relative_to(source))] |= units
    return resolved


def count(repo: Path, commits: list[str], cause: int, home: Path) -> dict[str, int]:
    """Both ends are built, and ccache is perfect: a file is compiled once for each state of its inputs."""
    build = next(home.glob("workspaces/*/builds/*/build"))
    users = users_by_file(build, build.parents[2] / "source")
    changes: dict[str, list[int]] = {unit: [] for units in users.values() for unit in units}
    wide = 0
    for n, commit in enumerate(commits[1:], 1):
        dirty = {unit for path in git(repo, "diff-tree", "-r", "--name-only", "--no-commit-id", commit).split()
                 for unit in users.get(path, ())}
        wide += len(dirty) > len(changes) / 10
        for unit in dirty:
            changes[unit].append(n)
    low, high = 0, len(commits) - 1
    probes = [low, high]
    while high - low > 1:
        probes.append(middle := (low + high) // 2)
        low, high = (low, middle) if middle >= cause else (middle, high)
    states = {(unit, sum(n <= probe for n in steps)) for unit, steps in changes.items() for probe in probes}
    return {"builds": len(probes), "compiled": len(states), "files": len(changes), "wide_header_commits": wide}
