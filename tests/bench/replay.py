"""./dev bench replay RECORDING COMMIT: the planner on what a real search has recorded, with COMMIT as its answer."""
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from fixtures.product import program


def replay(arguments: list[str]) -> dict[str, Any]:
    if len(arguments) != 2:
        sys.exit(__doc__)
    simulator = Path(program()).with_name("bisect_simulate")
    figures: dict[str, Any] = json.loads(subprocess.check_output([simulator, "replay", *arguments]))
    return figures
