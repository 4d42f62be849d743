"""The planner's time on long histories."""
import random
import shutil
from pathlib import Path
from typing import Any

from fixtures.history import HistoryWriter, git
from fixtures.product import bisect, expect, work_folder

FOLDERS, FILES = 20, 15


def unit(folder: int, number: int, value: int) -> str:
    return f'#include "lib{folder}/shared.h"\nint f{folder}_{number}() {{\n  return {value};\n}}\n'


def main_file(status: int) -> str:
    return f"int main() {{\n  return {status};\n}}\n"


def long_history(repo: Path, length: int, cause: int) -> None:
    """A project of 300 files. As in LLVM, about half of the commits change an input, and some a header."""
    rng = random.Random(length)
    sources = {f"lib{d}/f{n}.cpp": unit(d, n, 0) for d in range(FOLDERS) for n in range(FILES)}
    with HistoryWriter(repo) as history:
        history.commit("Start", {
            **sources, **{f"lib{d}/shared.h": "" for d in range(FOLDERS)}, "main.cpp": main_file(0),
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(long CXX)\ninclude_directories(.)\n"
                              f"add_executable(tool main.cpp {' '.join(sources)})\n"})
        for n in range(1, length + 1):
            draw, d, f = rng.random(), rng.randrange(FOLDERS), rng.randrange(FILES)
            files = {f"test/lib{d}/t{f}.ll": f"{n}\n"} if rng.random() < 0.6 else {f"docs/d{d}.md": f"{n}\n"}
            if n == cause:
                files["main.cpp"] = main_file(1)
            elif draw < 0.05:
                files[f"lib{d}/shared.h"] = f"enum {{ version{d} = {n} }};\n"
            elif draw < 0.45:
                files[f"lib{d}/f{f}.cpp"] = unit(d, f, n)
            history.commit(f"Change {n}", files)


def planning() -> dict[str, Any]:
    """Time to read 10,000 and 100,000 commits once, and to choose each probe (about 2 minutes)."""
    figures = {}
    for length in (10_000, 100_000):
        folder, cause = work_folder() / f"planning-{length}", length * 3 // 8
        shutil.rmtree(folder, ignore_errors=True)
        long_history(folder / "repo", length, cause)
        commits = git(folder / "repo", "rev-list", "--reverse", "main").split()
        report = bisect(folder / "home", "run", "--repo", str(folder / "repo"), "--good", commits[0], "--bad", "main",
                        "--", "tool")
        expect(report, ("cause", commits[cause]))
        figures[str(length)] = report["overhead"]
    return figures
