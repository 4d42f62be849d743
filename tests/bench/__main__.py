"""./dev bench [NAME...]: prints each benchmark's figures as JSON. docs/performance.md explains them."""
import json
import os
import sys

from bench import (archives, compare, faults, lit_suites, llvm, planning, replay, sandbox, scale_model, simulations,
                   suite_scale)

BENCHMARKS = {case.__name__: case for case in
              (llvm.stock, llvm.clang, llvm.headers, planning.planning, simulations.noise, simulations.metric,
               simulations.histories, simulations.series, simulations.fleet, suite_scale.suite, faults.kills,
               faults.interrupts, scale_model.scale, sandbox.sandbox)}
WITH_ARGUMENTS = {"compare": compare.compare, "replay": replay.replay, "lit": lit_suites.lit_suites,
                  "archive": archives.archive}


def main(names: list[str]) -> None:
    if names and names[0] in WITH_ARGUMENTS:
        return print(json.dumps(WITH_ARGUMENTS[names[0]](names[1:]), indent=1))
    if not set(names) <= BENCHMARKS.keys():
        sys.exit("The benchmarks are `compare`, `replay`, `lit` and `archive`, which take arguments, and:" +
                 "".join(f"\n  {name:10} {case.__doc__}" for name, case in BENCHMARKS.items()))
    for name in names or [name for name in BENCHMARKS if name != "scale" or "SCALE_MODEL" in os.environ]:
        print(json.dumps({name: BENCHMARKS[name]()}, indent=1), flush=True)


main(sys.argv[1:])
