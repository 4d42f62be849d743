"""The demo works, and every command of the guide works as typed and prints what the guide shows."""
import os
import re
import subprocess
from pathlib import Path

import pytest

from conftest import llvm
from fixtures import kernelc_demo, practice
from fixtures.product import ROOT, program

TASKS = {part.partition("\n")[0]: part for part in (ROOT / "docs/guide.md").read_text().split("\n## ")[1:]}


def commands_in(task):
    """Each with the lines that are shown after it."""
    text = "".join(re.findall(r"(?s)```console\n(.*?)```", task))
    for part in re.split(r"(?m)^\$ ", text)[1:]:
        command, shown = re.fullmatch(r"(?s)([^\n]*\n(?:> [^\n]*\n)*)(.*)", part).groups()
        yield command.replace("\n> ", "\n"), shown


def pattern_of(shown):
    return "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line).replace(r"\.\.\.", ".*") + r" *\n"
                   for line in shown.splitlines())


@pytest.mark.parametrize("task", TASKS)
def test_a_task(bisect, task):
    practice.construct(bisect.cwd)
    environment = {**bisect.env, "PATH": f"{Path(program()).parent}:{os.environ['PATH']}"}
    commands = list(commands_in(TASKS[task]))
    assert commands and "\n| If" in TASKS[task]
    for command, shown in commands:
        result = subprocess.run(["bash", "-c", command], cwd=bisect.cwd, env=environment, text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert result.returncode == 0 and re.fullmatch(pattern_of(shown), result.stdout), command + result.stdout


def test_the_demo_finds_both_bugs_in_real_gpu_code(tmp_path):
    crash, wrong_code = kernelc_demo.run(tmp_path / "demo")
    assert "Cannot select" in crash["failure"]["summary"]
    assert wrong_code["failure"]["kind"] == "wrong-output"


# Faults that real releases have, by their version. The fix is the only change from old to new.
REAL_FAULTS = {
    "crash.c": "#if __clang_major__ == 19\n#pragma clang __debug crash\n#endif\nint x;\n",
    "wrong.c": 'int printf(const char*, ...);\nint main(void) { printf("%d\\n", __clang_major__ == 19 ? 255 : -1); }\n',
    "slow.c": "#define A(x) x x x x x x x x\nint f(int n) {\n#if __clang_major__ == 19\n"
              "A(A(A(n = n * n + 1; n = n * n + 1;)))\n#endif\n  return n;\n}\n",
    "old.c": "int a[__clang_major__ == 15 ? -1 : 1];\n",
}


@pytest.mark.parametrize("task", list(TASKS)[:4])
def test_a_task_on_real_releases(bisect, task):
    for name, text in REAL_FAULTS.items():
        bisect.file(name, text)
    environment = {**bisect.env, "PATH": f"{Path(program()).parent}:{os.environ['PATH']}"}
    for command, shown in commands_in(TASKS[task]):
        command = command.replace("--repo llvm-project", " ".join(llvm(15, 19))).replace(" main ", " 19 ")
        result = subprocess.run(["bash", "-c", command], cwd=bisect.cwd, env=environment, text=True,
                                capture_output=True)
        assert result.returncode == 0, result.stderr
        for answer in re.findall(r"(?m)^(Caused by|Fixed by|Confirmed:) ", shown):
            assert f"{answer} 19.1.7" in result.stdout + result.stderr
