"""Stopping bisections: the long form of the test that kills them, and how soon Ctrl-C is heeded."""
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from fixtures.constructed import construct
from fixtures.kills import kill_repeatedly, processes_in
from fixtures.llvm_demo import KEEP_WHOLE, NVPTX
from fixtures.product import program, work_folder

MOMENTS = (0.2, 0.5, 1, 2, 4, 8, 16, 32, 64, 4, 8, 16, 32, 64, 2, 4, 8, 16)


def kills() -> dict[str, int]:
    """SIGKILL at 200 random moments; it stops at a wrong answer, a lost verdict or an orphan (a few minutes)."""
    with tempfile.TemporaryDirectory() as folder:
        return {"kills": 200, "bisections finished": kill_repeatedly(Path(folder), 200, seed=1)}


def interrupts() -> dict[str, Any]:
    """Ctrl-C in the first checkout, configuration and build of real LLVM 16 (five minutes)."""
    commits, home = construct(NVPTX, "interrupts", 20, {9: KEEP_WHOLE}), work_folder() / "interrupts-home"
    shutil.rmtree(home, ignore_errors=True)
    command = [program(), "run", "--json", "-", "--repo", str(NVPTX.repository()), "--good", commits[0],
               "--bad", commits[-1], "nvptx-select-hang"]
    waits = []
    for moment in MOMENTS:
        process = subprocess.Popen(command, env={**os.environ, "BISECT_HOME": str(home)}, text=True,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        time.sleep(moment)
        start = time.monotonic()
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate()
        while processes_in(home):
            time.sleep(0.01)
        waits.append(round(time.monotonic() - start, 2))
        assert (process.returncode, json.loads(output)["outcome"]) == (130, "interrupted"), errors
        assert "bisect resume 1" in errors, errors
    objects = len(list(home.glob("workspaces/*/builds/**/*.o")))
    shutil.rmtree(home)
    return {"seconds": waits, "longest": max(waits), "objects compiled meanwhile": objects}
