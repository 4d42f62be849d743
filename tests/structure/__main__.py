"""Checks what the unity build on Linux hides. The argument is a configured build folder."""
import sys
from pathlib import Path

from fixtures.product import ROOT
from structure.alone import errors_alone
from structure.includes import wrong_includes
from structure.mac import errors_for_mac

build = Path(sys.argv[1])
problems = list(wrong_includes(ROOT)) or errors_alone(ROOT, build) or errors_for_mac(ROOT, build)
sys.exit("\n".join(problems) or None)
