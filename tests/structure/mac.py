"""Compiles and links the program for Apple silicon, with zig, which has the headers of macOS. It cannot run here.

The libraries' headers are today's where conda-forge has them, as Homebrew's are, and otherwise Debian's.
"""
import json
import os
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TARGET = ["-target", "aarch64-macos.13.0"]
# `./dev` installs these.
CONDA_LIBRARIES = ["fmt", "re2", "libgit2", "cli11", "nlohmann_json"]
# Only these are taken from Debian, so that no header of Linux can stand in for one that a Mac lacks.
DEBIAN_HEADERS = ["SQLiteCpp", "sqlite3.h", "toml++", "xxhash.h", "zstd.h", "*/curl"]


def errors_for_mac(root: Path, build: Path) -> list[str]:
    entries = [entry for entry in json.loads((build / "compile_commands.json").read_text())
               if not Path(entry["file"]).is_relative_to(build.resolve() / "tests")]
    zig = root / "build/conda-zig/bin/zig"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for pattern in DEBIAN_HEADERS:
            header = next(Path("/usr/include").glob(pattern))
            (folder / header.name).symlink_to(header)
        headers = [f"-isystem{folder}", *(f"-isystem{root}/build/conda-{one}/include" for one in CONDA_LIBRARIES)]
        environment = {**os.environ, "ZIG_GLOBAL_CACHE_DIR": name, "ZIG_LOCAL_CACHE_DIR": name}

        def errors_of(*arguments: str | Path) -> str:
            result = subprocess.run([zig, *arguments], env=environment, capture_output=True, text=True)
            return "" if result.returncode == 0 else result.stderr or "zig was killed."

        def compile_one(entry: dict[str, str], output: Path) -> str:
            flags = [word for word in shlex.split(entry["command"]) if word.startswith(("-D", "-std="))]
            return errors_of("c++", *TARGET, *flags, "-O0", "-g0", "-fno-sanitize=undefined", "-I", root,
                             *headers, "-c", entry["file"], "-o", output)

        objects = [folder / f"{number}.o" for number in range(len(entries))]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            errors = [text for text in pool.map(compile_one, entries, objects) if text]
        if errors:
            return errors
        # The libraries are not here, so the link leaves symbols open. None of those may be our own.
        if text := errors_of("cc", *TARGET, "-Wl,-undefined,dynamic_lookup", *objects, "-o", folder / "bisect"):
            return [text]
        symbols = subprocess.check_output(["llvm-nm-16", "-u", "--demangle", folder / "bisect"], text=True)
        return [f"{line} is not defined for macOS" for line in symbols.splitlines() if line.startswith("bisect::")]
