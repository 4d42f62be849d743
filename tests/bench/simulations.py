"""Seeded simulations of the search; simulate.cpp says what the numbers are."""
import json
import subprocess
from pathlib import Path
from typing import Any, Optional

from fixtures.product import program


def simulate(*arguments: object, cwd: Optional[Path] = None) -> Any:
    simulator = Path(program()).with_name("bisect_simulate")
    return json.loads(subprocess.check_output([simulator, *map(str, arguments)], cwd=cwd))


def noise() -> dict[str, Any]:
    """Right answers, runs and builds with a flaky test (a few minutes)."""
    return {"5% wrong, free builds": simulate("noise", 65_000, 0.95, 0.05, 0, 2000),
            "5% wrong, costly builds": simulate("noise", 65_000, 0.95, 0.05, 100, 200),
            "fails 3 in 10, costly builds": simulate("noise", 1000, 0.3, 0, 100, 500),
            "fails 7 in 10, and 2 in 10 when good, free builds": simulate("noise", 1000, 0.7, 0.2, 0, 500),
            "deterministic, costly builds": simulate("noise", 1000, 1, 0, 100, 200)}


def metric() -> dict[str, Any]:
    """A slowdown under noise, and noise alone (a minute)."""
    return {"6% under 10% noise": simulate("metric", 1000, 1.06, 0.1, 1000),
            "6% under 1% noise": simulate("metric", 1000, 1.06, 0.01, 1000),
            "10% noise alone": simulate("metric", 1000, 1, 0.1, 1000),
            "10% noise alone, between neighbours": simulate("metric", 1, 1, 0.1, 1000)}


def histories() -> Any:
    """Random histories with merges, broken stretches, clues, transplants, marks and stale evidence (minutes)."""
    return simulate("histories", 1000)


def series() -> Any:
    """Steps, drift and false alarms in a tracked metric (a minute)."""
    return simulate("series", 1000)


def fleet() -> dict[str, Any]:
    """Rounds for 20,000 commits, by the number of workers (seconds)."""
    return {f"{workers} workers, {lost:.0%} lost": simulate("fleet", 20_000, workers, lost, 200)
            for workers in (1, 4, 16, 64) for lost in (0, 0.1)}
