"""Includes point one way. The unity build would not notice if they did not."""
import re
from pathlib import Path
from typing import Iterator

CORE = ["bisect/base", "bisect/model", "bisect/search", "bisect/history", "bisect/sandbox"]
BUILDERS = ["builders/common", "builders/ninja", "builders/partial", "builders/cmake", "builders/llvm",
            "builders/stack", "builders/halide", "builders/gcc", "builders/script", "builders/users",
            "builders/archive", "builders"]
RECIPES = ["recipes", "recipes/lit", "recipes/judge", "recipes/shell", "recipes/front_ends", "recipes/run",
           "recipes/load", "recipes/explain", "recipes/draft"]
PROGRAM = ["src/store", "src/supply", "src/prove", "src/probe", "src/hints", "src/altered", "src/search",
           "src/explain", "src/manual", "src/run", "src/fleet", "src/report",
           "src/track", "src/share", "src/cli", "src"]

# A folder may include itself and those before it in the first of these chains that has it.
CHAINS = [["bisect/base/preloaded"], CORE[:3], CORE[:2] + CORE[3:4], CORE[:1] + CORE[4:],
          CORE + BUILDERS, CORE + RECIPES, CORE + BUILDERS + RECIPES + PROGRAM]


def sources(root: Path) -> list[Path]:
    """The shipped recipes are not part of the program."""
    files = (path.relative_to(root) for top in ("bisect", "builders", "recipes", "src")
             for path in (root / top).rglob("*") if path.suffix in (".h", ".cpp"))
    return sorted(path for path in files if not path.is_relative_to("recipes/library"))


def wrong_includes(root: Path) -> Iterator[str]:
    for path in sources(root):
        folder = str(path.parent)
        chain = next((chain for chain in CHAINS if folder in chain), None)
        if chain is None:
            yield f"{path}: give its folder a place in tests/structure/includes.py"
            continue
        for header in re.findall(r'^#include "([^"]+)"', (root / path).read_text(), re.MULTILINE):
            if str(Path(header).parent) not in chain[:chain.index(folder) + 1]:
                yield f"{path}: {folder} may not include {header}"
