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
    repo = llvm_history.imported_llvm(work_folder())
    return stock_build.measure(repo, Path("/usr/lib/llvm-16/bin/llvm-tblgen"), compiler)


def headers() -> Figures:
    """A cold build, then a bisection of 320 commits, one in twenty of which edits a wide header (half an hour)."""
    repo, home, cause = llvm_history.imported_llvm(work_folder()), work_folder() / "headers-home", 117
    commits = llvm_history.construct(repo, "headers", length=320, cause=cause, wide_header_share=0.05)
    shutil.rmtree(home, ignore_errors=True)
    cold = bisect(home, "check", "--repo", str(repo), "--bad", commits[-1], "--timeout", "0.1", llvm_demo.RECIPE)
    print(json.dumps({"cold": cold["cost"]}), file=sys.stderr, flush=True)
    command = ("run", "--repo", str(repo), "--good", commits[0], "--bad", commits[-1], llvm_demo.RECIPE)
    rest, again = bisect(home, *command), bisect(home, *command)
    expect(rest, ("cause", commits[cause]))
    return {"cold": cold["cost"], "rest": rest["cost"], "again": again["cost"], "overhead": rest["overhead"],
            "halving": halving.count(repo, commits, cause, home)}
