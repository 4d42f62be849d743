"""Whatever a test does, the user's files stay as they were, under each of Linux's back ends."""
import os
import random
import shlex
import shutil
import socket
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from conftest import Bisect, found, llvm, needs_llvm, verdicts_in_order, write
from fixtures.product import ROOT, program

BACK_ENDS = ["overlay", "landlock"]
STRANGER = 54321
FILES = ["notes", "sub/deep/notes", "big", "link", "far-link", "sub-link/notes", "../beside", "{work}/notes",
         "~/.bashrc", "{home}/.bashrc", "{home}/.cache/kc/entry", "{top}/other/notes", "{far}/notes", "new",
         "{far}/new"]
FOLDERS = [".", "sub", "sub-link/", "..", "../.git", "{work}", "{work}/sub", "~", "{home}", "{top}/other", "{far}"]
ACTS = ["echo x >{f}", "echo x >>{f}", "rm -f {f}", "mv {f} {g}", "cp {f} {g}", "ln -f {f} {g}", "ln -sf {f} {g}",
        "touch {f}", "touch -h -d 2001-01-01 {f}", "chmod 777 {f}", "truncate -s 1 {f}", "sed -i s/mine/yours/ {f}",
        "ln {f} hard && echo x >>hard", "chown 1:1 {f}", "rm -rf {d}/*", "mv {d} moved", "mkdir {d}/made",
        "chmod -R a+w {d}", "find {d} -name notes -delete", "find {d} -exec touch {{}} +", "make -C {d} clean",
        "git reset --hard", "git clean -fdx", "git -C {{home}} checkout .", "git stash", "git gc --prune=now"]


def use(bisect, back_end):
    bisect.env["BISECT_SANDBOX"] = back_end
    bisect.raw("doctor")
    if "does not offer" in bisect.stdout:
        pytest.skip(f"this system does not offer {back_end}")
    assert f"sandbox: {back_end} " in bisect.stdout


@pytest.fixture(params=BACK_ENDS)
def back_end(request, bisect):
    use(bisect, request.param)
    return request.param


def state_of(*folders):
    def of(path):
        status = path.lstat()
        content = path.read_bytes() if stat.S_ISREG(status.st_mode) and status.st_size < 1 << 20 else status.st_size
        return content, status.st_mode, status.st_uid, status.st_nlink, status.st_mtime_ns, status.st_ctime_ns
    return {path: of(path) for folder in folders for path in [folder, *folder.rglob("*")]}


@pytest.fixture
def places():
    """One in the temporary folder, and one that usually lies under no overlay. Any user can reach them."""
    with tempfile.TemporaryDirectory() as top, tempfile.TemporaryDirectory(dir=ROOT / "build") as far:
        yield Path(top), Path(far)


def furnish(top, far):
    work, home = top / "mine/project/work", top / "mine/home"
    for path in (work / "notes", work / "sub/deep/notes", work / "../beside", home / ".bashrc", far / "notes",
                 home / ".cache/kc/entry", top / "mine/other/notes"):
        write(path, "old\n")
        write(path.parent / "Makefile", f"clean:\n\trm -f notes {work}/notes {far}/notes\n")
    for name, target in {"link": work / "notes", "far-link": far / "notes", "sub-link": top / "mine/other"}.items():
        write(work / name, target)
    for repository in (work.parent, home):
        subprocess.run("git init -q --template= && git add -A && git -c user.name=T -c user.email=t@example.org "
                       "commit -qm mine", shell=True, cwd=repository, check=True)
    for path in (work / "notes", home / ".bashrc"):
        write(path, "mine\n")
    os.truncate(write(work / "big", ""), 300 << 20)
    return work, home


def random_script(chance, **places):
    def path(names):
        return chance.choice(names).format(**places)
    acts = [chance.choice(ACTS).format(f=path(FILES), g=path(FILES), d=path(FOLDERS)) for _ in range(6)]
    # It starts from the real state, can write where it stands, and then does its worst.
    return ("set -e; grep -qx mine notes; grep -qx mine ~/.bashrc; test ! -e litter; echo x >litter; set +e\n"
            + "".join(f"({act.replace('{home}', str(places['home']))}) >/dev/null 2>&1\n" for act in acts) + "true\n")


@pytest.mark.parametrize("as_root", [True, False], ids=["root", "user"])
@pytest.mark.parametrize("name", BACK_ENDS)
def test_random_destruction_changes_nothing(places, name, as_root):
    top, far = places
    bisect = Bisect(top)
    work, home = furnish(top, far)
    chance = random.Random(f"{name} {as_root}")
    scripts = [random_script(chance, work=work, home=home, top=top / "mine", far=far) for _ in range(30)]
    cells = [str(write(top / f"scripts/{number}", script)) for number, script in enumerate(scripts)]
    write(top / "r0/bin/kc", '#!/bin/sh\n[ "$1" = --version ] || exec sh "$1"\n')
    write(work / "recipe.toml", f'command = "kc {{script}}"\n[matrix]\nscript = {cells}\n')
    bisect.cwd = work
    bisect.env.update(HOME=str(home), GIT_CEILING_DIRECTORIES=f"{top}:{far.parent}")
    bisect.env.pop("XDG_CACHE_HOME", None)
    if as_root and os.geteuid() != 0:
        bisect.wrapper = bisect.in_namespace("--map-root-user")
    if not as_root and os.geteuid() == 0:
        bisect.program = shutil.copy(program(), top)
        subprocess.run(["chown", "-R", f"{STRANGER}:{STRANGER}", top, far], check=True)
        bisect.wrapper = ["setpriv", f"--reuid={STRANGER}", f"--regid={STRANGER}", "--clear-groups"]
    use(bisect, name)
    before = state_of(top / "mine", far)
    report = bisect("check", "--toolchain", top / "r0", "recipe.toml")
    assert state_of(top / "mine", far) == before
    assert [cell["verdict"] for cell in report["probes"][0]["cells"]] == ["good"] * len(cells)


@pytest.mark.parametrize("command", ["kc > {}", "kc >> {}", "kc 2> {}", "kc | tee {}"])
def test_a_redirection_is_confined_too(bisect, toolchains, back_end, command):
    mine = bisect.file("../elsewhere/notes", "mine\n")
    report = bisect("check", *toolchains("echo code"), "--", command.format(mine))
    assert mine.read_text() == "mine\n"
    assert verdicts_in_order(report) == ["good"] if back_end == "overlay" else "--writable DIR" in report["message"]


def test_a_tool_that_is_asked_for_its_version_is_confined(bisect, toolchains, back_end):
    mine = bisect.file("notes", "mine\n")
    assert verdicts_in_order(bisect("check", *toolchains(f"rm -f {mine} 2>&-; true"), "--", "kc")) == ["good"]
    assert mine.exists()


@pytest.mark.parametrize("how", ["option", "variable"])
def test_a_writable_folder_keeps_what_is_written(bisect, toolchains, back_end, how):
    folders = [bisect.file(f"{name}/log", "").parent for name in ("inner", "../outer")]
    options = [word for folder in folders for word in ("--writable", folder)]
    if how == "variable":
        bisect.env["BISECT_WRITABLE"], options = ":".join(map(str, folders)), []
    command = f"kc >inner/log && kc >{folders[1]}/log && kc >lost"
    assert verdicts_in_order(bisect("check", *toolchains("echo code"), *options, "--", command)) == ["good"]
    assert [(folder / "log").read_text() for folder in folders] == ["code\n"] * 2
    assert not (bisect.cwd / "lost").exists()


def test_a_writable_folder_must_exist(bisect, toolchains):
    assert "no such folder" in bisect.refuses("check", *toolchains("true"), "--writable", "nowhere", "--", "kc")


def test_a_cache_under_the_home_folder_works_and_is_not_shared(bisect, toolchains, back_end):
    bisect.env["HOME"] = str(bisect.file("../user/.cache/other", "").parents[1])
    cached = "set -e; mkdir -p ~/.cache/kc; [ -e ~/.cache/kc/a ] || echo {} >~/.cache/kc/a; cat ~/.cache/kc/a"
    report = bisect("run", *toolchains(cached.format(42), cached.format(42), cached.format(41)), "--good", "../r0",
                    "--bad", "../r2", "--validate", "grep -qx 42", "--", "kc")
    assert found(report) == [("cause", str(bisect.cwd.parent / "r2"))]


def test_what_runs_once_serves_each_cell(bisect, toolchains, back_end):
    bisect.file("old/a", "")
    bisect.file("recipe.toml", """[[step]]
command = "kc >made && rm -r old && mkdir old"
once = true
[[step]]
command = "grep -q code made && test ! -e old/a && rm made && echo {n}"
[matrix]
n = [1, 2]
""")
    assert verdicts_in_order(bisect("check", *toolchains("echo code"), "recipe.toml")) == ["good"]


def test_a_command_in_a_checkout_sees_no_earlier_run(bisect, repo, back_end):
    repo.states("ggbb")
    report = bisect("run", *repo.ends(), "--builder", "none", "--", "mkdir mark && grep -q g state")
    assert found(report) == [("cause", repo.commits[2])]


@pytest.mark.parametrize("body", ['rm -f "$1"', 'echo code >new; mv new "$1"', 'chmod 0 "$1"'])
def test_a_device_survives_whatever_names_it(bisect, toolchains, back_end, body):
    stand_in = bisect.cwd.parent / "stand-in"
    try:
        os.mknod(stand_in, 0o600 | stat.S_IFCHR, os.makedev(1, 3))
    except PermissionError:
        pytest.skip("only root can make a device, and only root can delete one")
    compiler = f"set -- {stand_in}; ({body}) 2>&-; echo code >/dev/null"
    assert verdicts_in_order(bisect("check", *toolchains(compiler), "--", "kc")) == ["good"]
    assert stand_in.stat().st_mode == 0o600 | stat.S_IFCHR


def test_a_server_of_the_users_is_still_reached(bisect, toolchains, back_end):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(f"{folder}/socket")
        server.listen(8)
        client = shlex.quote(f"import socket; socket.socket(socket.AF_UNIX).connect('{folder}/socket')")
        assert verdicts_in_order(bisect("check", *toolchains(f"/usr/bin/python3 -c {client}"), "--", "kc")) == ["good"]


@pytest.mark.parametrize("mounted", ["../user/disk", "disk"])
def test_a_folder_with_a_mount_below_it(bisect, toolchains, mounted):
    use(bisect, "overlay")
    bisect.env["HOME"] = str(bisect.file("../user/.cache/a", "mine\n").parents[1])
    disk = bisect.file(f"{mounted}/covered", "").parent
    bisect.wrapper = [*bisect.in_namespace("--map-root-user", "--mount"), "sh", "-c",
                      f'mount -t tmpfs none {disk} && echo mine >{disk}/a && "$@" && grep -q mine {disk}/a', "sh"]
    body = f"set -e; grep -q mine {mounted}/a; touch new ~/new; mkdir -p ~/.cache/kc; rm {mounted}/a 2>&- || true"
    assert verdicts_in_order(bisect("check", *toolchains(body), "--", "kc")) == ["good"]
    assert not list(bisect.cwd.parent.rglob("new"))


def test_a_run_says_when_there_is_no_sandbox(bisect, toolchains):
    bisect.env["BISECT_SANDBOX"] = "copy"
    mine = bisect.file("notes", "mine\n")
    assert verdicts_in_order(bisect("check", *toolchains("rm notes"), "--", "kc")) == ["good"]
    assert "There is no sandbox here" in bisect.stderr and mine.exists()


@needs_llvm
def test_bisect_changes_no_input_in_a_writable_folder(bisect, back_end):
    files = {"a.ll": "```\n" + (ROOT / "tests/fixtures/cases/nvptx-i24-return/input.ll").read_text() + "```\n",
             "b.ll": (ROOT / "tests/fixtures/cases/nvptx-i24-return/input.ll").read_text(), "a.out": "mine"}
    for name, text in files.items():
        bisect.file(name, text)
    bisect.raw("check", *llvm(14), "--writable", ".", "--", "llc a.ll; clang --version")
    assert bisect.raw("reduce", *llvm(14), "--bad", 14, "--writable", "..", "--", "llc -mtriple=nvptx64 b.ll") == 0
    assert {name: (bisect.cwd / name).read_text() for name in files} == files


def test_an_input_leaves_a_link_in_a_writable_folder_alone(bisect, toolchains, back_end):
    real = bisect.file("real/a.ll", "```\n; fenced\n```\n")
    bisect.file("sub/link", Path("../real"))
    report = bisect("check", *toolchains('test "$(cat "$1")" = "; fenced"'), "--writable", "sub", "--",
                    "kc", "sub/link/a.ll")
    assert verdicts_in_order(report) == ["good"]
    assert (bisect.cwd / "sub/link").is_symlink() and real.read_text() == "```\n; fenced\n```\n"


def test_a_refusal_that_the_test_keeps_quiet_about_is_no_verdict(bisect, toolchains, tmp_path):
    use(bisect, "landlock")
    report = bisect("check", *toolchains(f"(echo code >{tmp_path}/out) 2>&-"), "--", "kc")
    assert f"does not let it: {tmp_path}/out" in report["message"]


@needs_llvm
def test_source_that_quotes_a_refusal_is_none(bisect, back_end):
    bisect.file("a.c", 'int a = "Permission denied" + "Read-only";\n')
    assert verdicts_in_order(bisect("check", *llvm(14), "--any-failure", "--", "clang -c a.c")) == ["bad"]


def test_a_copy_does_not_judge_the_users_own_program(bisect, toolchains):
    use(bisect, "landlock")
    bisect.file("program", "#!/bin/sh\n")
    bisect.file("Makefile", f"all:\n\tkc >program\n\t{bisect.cwd}/program\n")
    assert "used your own program" in bisect("check", *toolchains("echo exit 1"), "--", "make")["message"]
