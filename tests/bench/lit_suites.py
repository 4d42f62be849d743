"""./dev bench lit: what `bisect check` says of tests that pass under lit, taken at random from LLVM's suites."""
import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from fixtures.product import program, work_folder

PROJECTS = {"LLVM": "llvm", "Clang": "clang", "lld": "lld"}  # by the name of the suite
NEED_A_BUILD = {"Unit", "update_cc_test_checks"}  # folders that lit cannot even list with an installed release


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench lit", description=__doc__)
    parser.add_argument("source", type=lambda name: Path(name).resolve(), help="holds llvm/test, clang/test, lld/test")
    parser.add_argument("toolchain", type=Path, help="the prefix of the same release")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args(arguments)


def write_site_config(source: Path, project: str, toolchain: Path, build: Path) -> None:
    """As CMake would for the installed release. An option that is not listed is off."""
    triple, back_ends = subprocess.check_output([toolchain / "bin/llvm-config", "--host-target", "--targets-built"],
                                                text=True).splitlines()
    values = {"LIT_SITE_CFG_IN_HEADER": "import os\npath = str", "LLVM_SOURCE_DIR": source / "llvm",
              f"{project.upper()}_SOURCE_DIR": source / project, "LLVM_BINARY_DIR": build / "llvm",
              f"{project.upper()}_BINARY_DIR": build / project, "LLVM_TOOLS_DIR": toolchain / "bin",
              "CURRENT_TOOLS_DIR": toolchain / "bin", "LLVM_HOST_TRIPLE": triple, "LLVM_TARGET_TRIPLE": triple,
              "TARGETS_TO_BUILD": back_ends, "Python3_EXECUTABLE": sys.executable, "CMAKE_SIZEOF_VOID_P": 8,
              "LLVM_ENABLE_ZLIB": 1, "LLVM_ENABLE_THREADS": 1, "ENABLE_BACKTRACES": 1,
              "CLANG_ENABLE_STATIC_ANALYZER": 1}
    text = (source / project / "test/lit.site.cfg.py.in").read_text()
    text = re.sub(r"(= )?@(\w+)@", lambda found: f"{found[1] or ''}{values.get(found[2], '0' if found[1] else '')}",
                  text)
    (build / project / "test").mkdir(parents=True)
    (build / project / "test/lit.site.cfg.py").write_text(f"{text}config.excludes |= {NEED_A_BUILD}\n")


def passing_tests(case: argparse.Namespace, build: Path) -> list[str]:
    """Paths from the top of the source."""
    def path_of(name: str) -> str:
        suite, _, path = name.strip().partition(" :: ")
        return f"{PROJECTS[suite]}/test/{path}" if suite in PROJECTS else ""

    lit = [sys.executable, str(case.source / "llvm/utils/lit/lit.py")]
    for project in PROJECTS.values():
        write_site_config(case.source, project, case.toolchain, build)
    listing = subprocess.run([*lit, "--show-tests", *(build / project / "test" for project in PROJECTS.values())],
                             capture_output=True, text=True, check=True).stdout
    waiting = sorted(filter(None, map(path_of, listing.splitlines())))
    random.Random(case.seed).shuffle(waiting)
    passing: list[str] = []
    while waiting and (wanted := case.count - len(passing)):
        batch, waiting = waiting[:wanted], waiting[wanted:]
        subprocess.run([*lit, "-o", build / "results.json", *(build / path for path in batch)], capture_output=True)
        passing += [path_of(test["name"]) for test in json.loads((build / "results.json").read_text())["tests"]
                    if test["code"] == "PASS"]
    return passing


def lit_suites(arguments: list[str]) -> dict[str, Any]:
    case = parse(arguments)
    with tempfile.TemporaryDirectory(dir=work_folder()) as scratch:
        def check(test: str) -> tuple[str, str]:
            run = subprocess.run([program(), "check", "--json", "-", "--toolchain", case.toolchain, case.source / test],
                                 env={**os.environ, "BISECT_HOME": f"{scratch}/home"}, capture_output=True)
            probes = json.loads(run.stdout)["probes"] if run.stdout else []
            if not probes:
                return "error", run.stderr.decode(errors="replace")[-300:]
            return probes[0]["verdict"], probes[0]["detail"]

        tests = passing_tests(case, Path(scratch, "build"))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = dict(zip(tests, pool.map(check, tests)))
    return {"verdicts": Counter(verdict for verdict, _ in results.values()),
            "not_good": {test: result for test, result in results.items() if result[0] != "good"}}
