"""Front ends that bisect does not build. Debian's rustc has LLVM 14, and the zig that is used has LLVM 20."""
import os
import subprocess
from pathlib import Path

import pytest

from conftest import found, llvm, verdicts_in_order, write
from fixtures.product import ROOT, program

RUST = "#[inline(never)] pub fn answer(x: u32) -> u32 { x * 4242 }\n"
MAIN = "fn main() { std::process::exit((answer(std::env::args().count() as u32) != 4243) as i32); }\n"


@pytest.fixture(autouse=True)
def front_ends(bisect):
    bisect.env["PATH"] = f"/usr/bin:{os.environ['PATH']}:{ROOT}/build/conda-zig/bin:{Path(program()).parent}"


def planted(bisect, major):
    """The real LLVM, and before it one whose opt mends the constant that the program needs."""
    scripts = {"r0": f'llvm-dis-{major} "$2" -o - | sed s/4242/4243/ | opt-{major} "$1" -o "$4"',
               "r1": f'exec opt-{major} "$@"'}
    for name, script in scripts.items():
        write(bisect.cwd.parent / name / "bin/opt", f'#!/bin/sh\n[ "$1" != --version ] || exit\n{script}\n')
        write(bisect.cwd.parent / name / "bin/llc", f'#!/bin/sh\n[ "$1" = --version ] || exec llc-{major} "$@"\n')
    return "--toolchain", "../r0", "--toolchain", "../r1", "--good", "../r0", "--bad", "../r1"


def test_wrong_code_from_rustc(bisect):
    bisect.file("bug.rs", RUST + MAIN)
    report = bisect("run", *planted(bisect, 14), "--", "rustc -O bug.rs && ./bug")
    assert [revision[-2:] for _, revision in found(report)] == ["r1"]
    front_end = report["recipes"][0]["front_end"]
    assert front_end["release"] == "rustc 1.63.0" and "4242" in front_end["content"]
    assert "The unoptimised IR from rustc 1.63.0" in bisect.stderr
    bisect.raw("report", "--format", "markdown")
    script = bisect.stdout.split("```sh\n")[1].split("\n```")[0]
    for revision, status in (("r1", 1), ("r0", 0)):
        text = script.replace("\n", f"\nrev={bisect.cwd.parent / revision}\n", 2)
        assert subprocess.run(["sh", "-c", text], cwd=bisect.cwd, env=bisect.env).returncode == status


def test_a_library_of_a_cargo_project(bisect):
    bisect.file("Cargo.toml", '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n')
    bisect.file("src/lib.rs", "/// ```\n/// assert_eq!(app::answer(1), 4000 + 243);\n/// ```\n" + RUST)
    assert found(bisect("run", *planted(bisect, 14), "--", "cargo test --doc --release --offline"))


def test_nobody_is_named_if_the_real_compiler_behaves_otherwise(bisect):
    bisect.file("bug.rs", RUST + MAIN.replace("!= 4243", "== 4000 + 243"))
    arguments = planted(bisect, 14)[:4]
    report = bisect("run", *arguments, "--good", "../r1", "--bad", "../r0", "--", "rustc -O bug.rs && ./bug")
    assert report["outcome"] == "not-reproduced" and not report["findings"]
    assert "rustc 1.63.0 fails otherwise than it does by itself (it passes)" in report["message"]


def test_assembly_and_the_pass(bisect):
    bisect.file("a.rs", "#[no_mangle] pub fn double(x: u32) -> u32 { helper(x) }\nfn helper(x: u32) -> u32 { x * 2 }\n")
    found_pass = bisect("pass", *llvm(14), "--bad", 14, "--validate", "grep -q helper a.s", "--",
                        "rustc -O --crate-type lib --emit asm a.rs")["recipes"][0]["pass"]
    assert (found_pass["name"], found_pass["file"]) == ("InlinerPass", "a.bc")


def test_zig_and_an_llvm_that_is_too_old(bisect):
    bisect.file("a.zig", "export fn answer(x: u32) u32 {\n    return x *% 4242;\n}\n")
    report = bisect("check", *llvm(14, 22), "--validate", "grep -qa answer a.o", "--",
                    "zig build-obj -O ReleaseFast -mcpu baseline a.zig")
    assert verdicts_in_order(report) == ["untestable", "good"]
    assert "too old for the IR of zig 0.15.2. zig 0.9 would do" in report["probes"][0]["detail"]


def test_a_crash_in_the_llvm_of_a_halide_generator(bisect):
    bisect.file("gen.cpp", '#include "Halide.h"\nint main() {\n  Halide::Func f;\n  Halide::Var x;\n  f(x) = x * 3;\n'
                '  f.compile_to_object("f.o", {}, "f", Halide::Target("x86-64-linux-no_runtime"));\n}\n')
    command = "halide-c++ gen.cpp -o gen && HL_LLVM_ARGS=-instcombine-infinite-loop-threshold=0 ./gen"
    recipe = bisect("pass", "--releases", "--bad", 14, "--", command)["recipes"][0]
    assert recipe["pass"]["name"] == "InstCombinePass"
    assert recipe["reproducer"]["command"].startswith("opt ") and recipe["reproducer"]["fails"]
