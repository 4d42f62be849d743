"""`status` and `dashboard` on a large suite."""
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from bench.simulations import simulate
from fixtures.product import program


def timed(home: Path, *arguments: str) -> float:
    start = time.monotonic()
    subprocess.run([program(), *arguments], cwd=home, env={**os.environ, "BISECT_HOME": str(home)}, check=True,
                   stdout=subprocess.DEVNULL)
    return round(time.monotonic() - start, 2)


def suite() -> dict[str, Any]:
    """Seconds for status and the dashboard with 1,000 checks (a minute)."""
    figures = {}
    for revisions in (2000, 20_000):
        with tempfile.TemporaryDirectory() as folder:
            home = Path(folder)
            simulate("suite", 1000, revisions, cwd=home)
            figures[f"{revisions} revisions"] = {"status": timed(home, "status"),
                                                 "dashboard": timed(home, "dashboard", "site"),
                                                 "first page, KB": (home / "site/index.html").stat().st_size // 1024}
    return figures
