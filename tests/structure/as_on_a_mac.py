"""The source compiles with libc++ and today's fmt, which is what Homebrew has. Nothing is linked, because
Debian's other libraries are built for libstdc++."""
import json
import os
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def errors_as_on_a_mac(build: Path, fmt_prefix: Path) -> list[str]:
    def check(entry: dict[str, str]) -> str:
        flags = shlex.split(entry["command"].partition(" -o ")[0])[1:]
        result = subprocess.run(["clang++-19", "-stdlib=libc++", f"-I{fmt_prefix}/include", *flags, "-fsyntax-only",
                                 "-Werror=deprecated-declarations", entry["file"]], capture_output=True, text=True)
        return "" if result.returncode == 0 else f"With libc++ and fmt 12:\n{result.stderr}"

    entries = [entry for entry in json.loads((build / "compile_commands.json").read_text())
               if entry["file"].endswith(".cxx") and Path(entry["file"]).parents[3].name != "tests"]
    assert entries, "this is not a unity build, so nothing would be checked"
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return [errors for errors in pool.map(check, entries) if errors]
