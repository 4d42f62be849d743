"""Each file compiles alone. In the unity build it could lean on what another file has included or defined."""
import json
import os
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from structure.includes import sources

# Parsing the libraries' headers is most of the work, so these sets are precompiled. A file gets the last set
# that it includes in full anyway, and so no missing include is hidden.
CONTAINERS = ["algorithm", "optional", "string", "vector"]
FILES = [*CONTAINERS, "filesystem", "functional", "map"]
FORMAT = [*FILES, "fmt/format.h"]
PRECOMPILED = [CONTAINERS, FILES, FORMAT, ["nlohmann/json.hpp"], [*FORMAT, "nlohmann/json.hpp"], ["CLI/App.hpp"]]


@cache
def library_headers(root: Path, path: Path) -> frozenset[str]:
    """Those that a file includes itself or through the project's headers."""
    text = (root / path).read_text()
    own = (library_headers(root, Path(header)) for header in re.findall(r'^#include "(.+)"', text, re.MULTILINE))
    return frozenset(re.findall(r"^#include <(.+)>", text, re.MULTILINE)).union(*own)


def errors_alone(root: Path, build: Path) -> list[str]:
    commands = json.loads((build / "compile_commands.json").read_text())
    # The program's own entry point links every layer, so its flags do for all files.
    command, = (entry["command"] for entry in commands if "/bisect.dir/" in entry["file"])
    compiler = ["clang++", *shlex.split(command[:command.index(" -o ")])[1:], "-fdelayed-template-parsing", "-w"]

    def precompile(headers: list[str]) -> Path:
        header = build.resolve() / f"libraries-{PRECOMPILED.index(headers)}.h"
        header.write_text("".join(f"#include <{name}>\n" for name in headers))
        output = header.with_suffix(".pch")
        subprocess.run([*compiler, "-fpch-instantiate-templates", "-x", "c++-header", header, "-o", output],
                       cwd=root, check=True)
        return output

    def check(path: Path) -> str:
        usable = [["-include-pch", str(output)] for headers, output in zip(PRECOMPILED, precompiled)
                  if library_headers(root, path).issuperset(headers)]
        result = subprocess.run([*compiler, *(usable[-1] if usable else []), "-fsyntax-only", "-x", "c++", path],
                                cwd=root, capture_output=True, text=True)
        return "" if result.returncode == 0 else f"{path} does not compile alone:\n{result.stderr}"

    def is_first_in_its_source(header: Path) -> bool:
        source = root / header.with_suffix(".cpp")
        return source.exists() and source.read_text().startswith(f'#include "{header}"')

    files = [path for path in sources(root) if path.suffix == ".cpp" or not is_first_in_its_source(path)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        precompiled = list(pool.map(precompile, PRECOMPILED))
        return [errors for errors in pool.map(check, files) if errors]
