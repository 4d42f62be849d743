"""What the sandbox adds to each run of a test."""
import os
import subprocess
import tempfile
import time
from pathlib import Path

from fixtures.product import program, work_folder

REPEATS = 5


def least_seconds(command: list[str], folder: Path, variables: dict[str, str]) -> float:
    def once() -> float:
        start = time.monotonic()
        subprocess.run(command, cwd=folder, env={**os.environ, **variables}, check=True, capture_output=True)
        return time.monotonic() - start
    return min(once() for _ in range(REPEATS))


def added_milliseconds(top: Path, folder: Path, back_end: str, runs: int) -> float:
    """A recipe of one cell and one of more differ by whole runs, each with its own sandbox."""
    def check(cells: int) -> float:
        (folder / "recipe.toml").write_text(f'command = "kc -{{n}}"\n[matrix]\nn = {list(range(cells))}\n')
        return least_seconds([program(), "check", "--fresh", "--toolchain", str(top / "toolchain"), "recipe.toml"],
                             folder, {"BISECT_HOME": str(top / "home"), "BISECT_SANDBOX": back_end})
    bare = least_seconds(["sh", "-c", f"for n in $(seq 100); do {top}/toolchain/bin/kc $n; done"], folder, {}) / 100
    return round(1000 * ((check(runs + 1) - check(1)) / runs - bare), 1)


def sandbox() -> dict[str, float]:
    """Milliseconds added to a run, in a folder of 10 files and of 200,000, under both of Linux's back ends."""
    figures = {}
    with tempfile.TemporaryDirectory(dir=work_folder()) as name:
        top = Path(name)
        tool = top / "toolchain/bin/kc"
        tool.parent.mkdir(parents=True)
        tool.write_text('#!/bin/sh\nread line <0/0; echo "$line" >out\n')
        tool.chmod(0o755)
        for count in (10, 200_000):
            folder = top / str(count)
            for number in range(count):
                file = folder / str(number // 500) / str(number % 500)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text("text\n")
            figures[f"overlay, {count} files"] = added_milliseconds(top, folder, "overlay", 100)
            figures[f"landlock, {count} files"] = added_milliseconds(top, folder, "landlock", 100 if count == 10 else 2)
    return figures
