"""The CPU time of a stock Release build of `llc` with assertions and one back end, from a sample."""
import os
import resource
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fixtures.llvm_demo import NVPTX

SAMPLE = 25  # one file in this many is compiled


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(repo: Path, generated_by: Path, compiler: str) -> dict[str, float]:
    """`generated_by` is an llvm-tblgen of the same version; it spares building one only to get the headers.

    TableGen's runs and the links are left out of the total, which favours the stock build.
    """
    with tempfile.TemporaryDirectory(dir=repo.parent) as scratch:
        source, build = Path(scratch, "source"), Path(scratch, "build")
        source.mkdir()
        archive = subprocess.Popen(["git", "-C", str(repo), "archive", NVPTX.tag, "llvm", "cmake", "third-party"],
                                   stdout=subprocess.PIPE)
        subprocess.run(["tar", "-x", "-C", str(source)], stdin=archive.stdout, check=True)
        archive.wait()
        start = children_cpu()
        subprocess.run(["cmake", "-S", str(source / "llvm"), "-B", str(build), "-G", "Ninja",
                        "-DCMAKE_BUILD_TYPE=Release", "-DLLVM_ENABLE_ASSERTIONS=ON", "-DLLVM_TARGETS_TO_BUILD=NVPTX",
                        f"-DCMAKE_CXX_COMPILER={compiler}", f"-DCMAKE_C_COMPILER={compiler.replace('++', '')}"],
                       check=True, stdout=subprocess.DEVNULL)
        configure = children_cpu() - start

        commands = subprocess.check_output(["ninja", "-C", str(build), "-t", "commands", "llc"], text=True).splitlines()
        (build / "bin").mkdir(exist_ok=True)
        (build / "bin/llvm-tblgen").symlink_to(generated_by)
        for command in commands:
            if "/bin/llvm-tblgen -gen" in command.replace(" --gen", " -gen") or "VCSRevision" in command:
                subprocess.run(command, shell=True, cwd=build, check=True)

        compiles = [command for command in commands if " -c " in command]
        sample = compiles[SAMPLE // 2::SAMPLE]
        start = children_cpu()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda command: subprocess.run(command, shell=True, cwd=build, check=True), sample))
        per_file = (children_cpu() - start) / len(sample)
    return {"files": len(compiles), "sampled": len(sample), "cpu_per_file": per_file, "configure_cpu": configure,
            "cpu": configure + per_file * len(compiles)}
