"""The long form of the test that kills bisections."""
import tempfile
from pathlib import Path

from fixtures.kills import kill_repeatedly


def kills() -> dict[str, int]:
    """SIGKILL at 200 random moments; it stops at a wrong answer, a lost verdict or an orphan (a few minutes)."""
    with tempfile.TemporaryDirectory() as folder:
        return {"kills": 200, "bisections finished": kill_repeatedly(Path(folder), 200, seed=1)}
