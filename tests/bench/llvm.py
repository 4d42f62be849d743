"""Benchmarks on real LLVM 16 source."""
import json
import shutil
import sys
from pathlib import Path
from typing import Any

from bench import halving, stock_build
from fixtures import llvm_demo, llvm_history
from fixtures.product import bisect, expect, work_folder

Figures = dict[str, Any]


def stock() -> Figures:
    """CPU time of a stock Release build of llc, from a sample of its files (about 7 minutes)."""
    compiler = shutil.which("clang++") or "c++"
    return stock_build.measure(llvm_history.imported_llvm(work_folder()), Path("/usr/lib/llvm-16/bin/llvm-tblgen"), compiler)


def overhead() -> Figures:
    """bisect's own time and memory during the LLVM demo, and the cost of running that again."""
    for results in (*llvm_demo.home().glob("toolchains"), *llvm_demo.home().glob("bisect.db*")):
        shutil.rmtree(results) if results.is_dir() else results.unlink()
    first, again = llvm_demo.run(), llvm_demo.run()
    return {name: {"cost": report["cost"], "overhead": report["overhead"]}
            for name, report in zip(("cause", "fix", "cause again", "fix again"), first + again)}


def headers() -> Figures:
    """A cold build, then a bisection of 320 commits, one in twenty of which edits a wide header (half an hour)."""
    repo, home, cause = llvm_history.imported_llvm(work_folder()), work_folder() / "headers-home", 117
    commits = llvm_history.construct(repo, "headers", length=320, cause=cause, wide_header_share=0.05)
    shutil.rmtree(home, ignore_errors=True)
    cold = bisect(home, "check", "--repo", str(repo), "--bad", commits[-1], "--timeout", "0.1", llvm_demo.RECIPE)
    print(json.dumps({"cold": cold["cost"]}), file=sys.stderr, flush=True)
    rest = bisect(home, "run", "--repo", str(repo), "--good", commits[0], "--bad", commits[-1], llvm_demo.RECIPE)
    expect(rest, ("cause", commits[cause]))
    return {"cold": cold["cost"], "rest": rest["cost"], "overhead": rest["overhead"],
            "halving": halving.count(repo, commits, cause, home)}
