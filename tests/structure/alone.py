"""Each file compiles alone. In the unity build it could lean on what another file has included or defined."""
import json
import os
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from structure.includes import sources


def errors_alone(root: Path, build: Path) -> list[str]:
    commands = json.loads((build / "compile_commands.json").read_text())
    # The program's own entry point links every layer, so its flags do for all files.
    command, = (entry["command"] for entry in commands if "/bisect.dir/" in entry["file"])
    flags = shlex.split(command[:command.index(" -o ")])[1:]

    def check(path: Path) -> str:
        result = subprocess.run(["clang++", *flags, "-fsyntax-only", "-fdelayed-template-parsing", "-w", "-x", "c++",
                                 path], cwd=root, capture_output=True, text=True)
        return "" if result.returncode == 0 else f"{path} does not compile alone:\n{result.stderr}"

    def is_first_in_its_source(header: Path) -> bool:
        source = root / header.with_suffix(".cpp")
        return source.exists() and source.read_text().startswith(f'#include "{header}"')

    files = [path for path in sources(root) if path.suffix == ".cpp" or not is_first_in_its_source(path)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return [errors for errors in pool.map(check, files) if errors]
