"""./dev bench compare: bisect, its own plain halving and an expert, on a repository and a test that the user names."""
import argparse
import os
import shlex
import shutil
import sys
import time
from pathlib import Path
from typing import Any, Callable, Optional

from bench import expert
from bench.stock_build import children_cpu
from fixtures.product import bisect, work_folder

Figures = dict[str, Any]
WAYS = ("bisect", "halve", "expert")
PARTS = ("whole", "lead", "narrowed")
INTERRUPTED = 130


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench compare", description=__doc__)
    parser.add_argument("--repo", type=lambda name: Path(name).resolve(), required=True)
    parser.add_argument("--good", required=True)
    parser.add_argument("--bad", required=True)
    parser.add_argument("--ways", nargs="+", choices=WAYS + PARTS, default=WAYS,
                        help="`whole` is one cold, whole build of the bad end; the next two stop bisect early")
    parser.add_argument("-D", dest="defines", action="append", default=[], help="a CMake variable for all three")
    parser.add_argument("--expert-define", action="append", default=[], metavar="NAME=VALUE",
                        help="one more for the expert, such as the only back end that is needed")
    parser.add_argument("--expert-source", default=".", metavar="FOLDER", help="where the top CMakeLists.txt is")
    parser.add_argument("--expert-target", action="append", metavar="TARGET", help="default: the command's program")
    parser.add_argument("--option", action="append", default=[], metavar="OPTION",
                        help="one more for bisect and its halving, as in --option=--layer=14")
    parser.add_argument("--recipe", help="what those two test in place of the command")
    parser.add_argument("--count-for", metavar="ANSWER",
                        help="do not run the expert, but count the files that it would compile to reach this commit")
    parser.add_argument("--halve-for", type=float, metavar="CPU_SECONDS",
                        help="stop halving after this long; its time is then a lower bound")
    parser.add_argument("command", nargs="*", help="after --; it fails at the bad end")
    case = parser.parse_args(arguments)
    if not case.command and not (case.recipe and ("expert" not in case.ways or case.count_for and case.expert_target)):
        parser.error("give the command after --, or else --recipe, --count-for and --expert-target")
    return case


def timed(work: Callable[[], Figures]) -> Figures:
    cpu, wall = children_cpu(), time.monotonic()
    figures = work()
    return figures if "estimated" in figures else {**figures, "cpu_seconds": round(children_cpu() - cpu),
                                                   "wall_seconds": round(time.monotonic() - wall)}


def at_bad_end(case: argparse.Namespace) -> list[str]:
    return ["--repo", str(case.repo), "--bad", case.bad, *case.option, *(f"-D{define}" for define in case.defines),
            *([case.recipe] if case.recipe else ["--", *case.command])]


def with_bisect(case: argparse.Namespace, home: Path, *options: str, limit: Optional[float] = None) -> Figures:
    report = bisect(home, "run", "--good", case.good, *options, *at_bad_end(case),
                    statuses=(0, 3) if limit is None else (0, 3, INTERRUPTED), most_cpu_seconds=limit)
    cost = {name: report["cost"][name] for name in ("builds", "partial_builds", "transplants", "compiled")}
    if report["outcome"] == "interrupted":
        return {"stopped": True, **cost}
    finding = report["findings"][0]
    return {"answer": finding["revision"] or finding["candidates"],
            "verified": finding["verified"] or finding.get("steps_verified", False), **cost}


def with_expert(case: argparse.Namespace, folder: Path) -> Figures:
    project = expert.Project(case.repo, case.expert_source, case.defines + case.expert_define,
                             case.expert_target or [case.command[0]])
    if case.count_for:
        return expert.count(project, folder, case.good, case.bad, case.count_for)
    return expert.search(project, folder, case.good, case.bad, f"cd {shlex.quote(os.getcwd())} && "
                         + shlex.join(case.command))


def compare(arguments: list[str]) -> Figures:
    """Each way starts from an empty folder and an empty ccache."""
    case = parse(arguments)
    ways: dict[str, Callable[[Path], Figures]] = {
        "bisect": lambda folder: with_bisect(case, folder),
        "halve": lambda folder: with_bisect(case, folder, "--strategy", "halve", limit=case.halve_for),
        "whole": lambda folder: {"compiled": bisect(folder, "check", *at_bad_end(case))["cost"]["compiled"]},
        "lead": lambda folder: with_bisect(case, folder, "--until", "lead"),
        "narrowed": lambda folder: with_bisect(case, folder, "--until", "narrowed"),
        "expert": lambda folder: with_expert(case, folder)}
    figures = {}
    for way in case.ways:
        folder = work_folder() / "compare" / way
        shutil.rmtree(folder, ignore_errors=True)
        figures[way] = timed(lambda: ways[way](folder))
        print(way, figures[way], file=sys.stderr, flush=True)
    answers = [one["answer"] for one in figures.values() if "answer" in one]
    named = [{answer} if isinstance(answer, str) else set(answer) for answer in answers]
    if named and not set.intersection(*named):
        sys.exit(f"the ways disagree, so their times cannot be compared: {answers}")
    return figures
