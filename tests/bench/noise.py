"""The planner against tests that give wrong answers, simulated."""
import json
import subprocess
from typing import Any

from fixtures.product import ROOT

# Name -> commits, failure rate when bad and when good, cost of a build in runs, trials.
CASES = {
    "5% wrong, free builds": (65_000, 0.95, 0.05, 0, 200),
    "fails 3 in 10, costly builds": (1000, 0.3, 0, 100, 500),
    "deterministic": (1000, 1, 0, 100, 200),
}


def noise() -> dict[str, Any]:
    """Right answers, runs and builds with a flaky test (about a minute)."""
    return {name: json.loads(subprocess.check_output([ROOT / "build/bin/bisect_noise", *map(str, case)]))
            for name, case in CASES.items()}
