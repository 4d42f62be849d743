"""Full builds spent on the scale model, beside `git bisect`."""
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from fixtures.product import program, work_folder

SPANS = (200, 1000, 6644)


def measure(model: Path, span: int, seed: int) -> dict[str, Any]:
    case = work_folder() / "scale" / f"{span}-{seed}"
    if not (case / "case.json").exists():
        subprocess.run([model, "make", case, "--span", str(span), "--seed", str(seed)], check=True)
    command = [program(), "run", "--repo", "{repo}", "--good", "{good}", "--bad", "{bad}", "--builder", "cmake",
               "--json", "-", "--", "model-llc"]
    with open(case / "progress.log", "w") as progress:
        run = subprocess.run([model, "measure", case, "--", *command], stdout=subprocess.PIPE, stderr=progress)
    result: dict[str, Any] = {"span": span, "seed": seed, **json.loads(run.stdout)}
    print(result, file=sys.stderr, flush=True)
    return result


def summary(results: list[dict[str, Any]]) -> dict[str, Any]:
    ours, gits = (sum(result[name] for result in results) for name in ("full_builds", "git_bisect"))
    return {"cases": len(results), "correct": sum(result["correct"] for result in results),
            "mean": ours / len(results), "git_mean": gits / len(results), "times_fewer": gits / ours,
            "most_builds": max(result["full_builds"] for result in results),
            "worst_ratio": min(result["git_bisect"] / result["full_builds"] for result in results)}


def scale() -> dict[str, Any]:
    """Full builds on the scale model at SCALE_MODEL, for the seeds in SEEDS (default 1 to 8; about 25 minutes)."""
    if "SCALE_MODEL" not in os.environ:
        sys.exit("set SCALE_MODEL to the path of scale_model.py")
    seeds = [int(seed) for seed in os.environ.get("SEEDS", "1 2 3 4 5 6 7 8").split()]
    results = [measure(Path(os.environ["SCALE_MODEL"]), span, seed) for seed in seeds for span in SPANS]
    by_span = {str(span): summary([r for r in results if r["span"] == span]) for span in SPANS}
    return {**by_span, "all": summary(results)}
