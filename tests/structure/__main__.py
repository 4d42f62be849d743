"""Checks what the unity build hides. The argument is a configured build folder."""
import sys
from pathlib import Path

from fixtures.product import ROOT
from structure.alone import errors_alone
from structure.includes import wrong_includes

problems = list(wrong_includes(ROOT)) or errors_alone(ROOT, Path(sys.argv[1]))
sys.exit("\n".join(problems) or None)
