import json
import os
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest

from browser import Browser
from fixtures.history import git
from fixtures.product import ROOT, program
from mock_github import TOKEN, MockGitHub
from suites import SMOKE, Suite

SCHEMA = json.loads((ROOT / "src/report/report.schema.json").read_text())
VALIDATOR = jsonschema.validators.validator_for(SCHEMA)(SCHEMA)
VALIDATOR.check_schema(SCHEMA)
STATUS = {"found": 0, "checked": 0, "error": 1, "ambiguous": 3, "not-reproduced": 4}
needs_llvm = pytest.mark.skipif(not all(map(shutil.which, ("llc-14", "clang-14"))),
                                reason="`./dev test quick` does not install LLVM")


class Repo:
    """A real repository with a working tree, as a user has one."""

    def __init__(self, path):
        self.path = path
        self.commits = []
        subprocess.run(["git", "init", "-q", "-b", "main", path], check=True)
        with open(path / ".git/config", "a") as config:
            config.write("[user]\nname = Test author\nemail = author@example.org\n[maintenance]\nauto = false\n")

    def git(self, *arguments):
        return git(self.path, *arguments)

    def commit(self, files=None, message=None):
        """None deletes a file, a Path makes a link, and a script becomes executable."""
        number = len(self.commits)
        for name, content in {"docs/count.md": f"{number}\n"}.items() if files is None else files.items():
            write(self.path / name, content)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message or f"Change {number}")
        self.commits.append(self.git("rev-parse", "HEAD"))
        return self.commits[-1]

    def states(self, states):
        """One commit for each letter, which the file `state` then holds."""
        return [self.commit({"state": state, "count": str(len(self.commits))}) for state in states]

    def ends(self, good=0, bad=-1):
        return ("--repo", self.path, "--good", self.commits[good], "--bad", self.commits[bad])


def write(path, content):
    if content is None:
        return path.unlink()
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Path):
        path.unlink(missing_ok=True)
        return path.symlink_to(content)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    if path.read_bytes().startswith(b"#!"):
        path.chmod(0o755)
    return path


class Bisect:
    """The program, with a home of its own. Every report is checked against the schema and the exit status."""

    libraries = None
    started = []

    def __init__(self, folder):
        self.home, self.cwd = folder / "home", folder / "cwd"
        self.cwd.mkdir()
        self.env = {name: value for name, value in os.environ.items()
                    if name not in ("CCACHE_DIR", "CC", "CXX", "GITHUB_TOKEN", "GH_TOKEN", "GITHUB_API_URL")}
        self.env["BISECT_HOME"] = str(self.home)
        self.wrapper = []
        self.stdin = subprocess.DEVNULL
        self.program = program()

    def file(self, name, content):
        return write(self.cwd / name, content)

    def keep(self, folder):
        """For a test that leaves a mark there, which the sandbox would throw away."""
        self.env["BISECT_WRITABLE"] = str(folder)

    def in_namespace(self, *options):
        """The start of a command that runs with other ids or mounts."""
        command = ["unshare", "--user", *options]
        if subprocess.run([*command, "true"], capture_output=True).returncode != 0:
            pytest.skip("this system does not allow user namespaces")
        return command

    def command(self, *arguments):
        return [*self.wrapper, self.program, *map(str, arguments)]

    def start(self, *arguments):
        if self.libraries and not self.wrapper and not self.home.exists():
            shutil.copytree(self.libraries, self.home / "preload")
        process = subprocess.Popen(self.command(*arguments), cwd=self.cwd, env=self.env, text=True, errors="replace",
                                   stdin=self.stdin, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.started.append(process)
        return process

    def raw(self, *arguments):
        process = self.start(*arguments)
        self.stdout, self.stderr = process.communicate()
        return process.returncode

    def __call__(self, command, *arguments):
        status = self.raw(command, "--json", "-", *arguments)
        assert self.stdout, self.stderr
        report = json.loads(self.stdout)
        VALIDATOR.validate(report)
        assert status == STATUS[report["outcome"]], self.stderr
        return report

    def refuses(self, *arguments):
        """Returns the message of a usage error."""
        assert self.raw(*arguments) == 2, self.stderr
        assert self.stdout == ""
        return self.stderr


def found(report):
    assert report["outcome"] == "found", report["message"] or report["findings"]
    assert all(finding["verified"] for finding in report["findings"])
    return [(finding["kind"], finding["revision"]) for finding in report["findings"]]


def leads(report):
    return [transplant["commits"] for transplant in report["recipes"][0]["transplants"]
            if transplant["result"] == "flipped"]


def repeated(report, bisect):
    """What the command that repeats the first probe's failed build prints."""
    again = subprocess.run(["sh", "-c", report["probes"][0]["build_failure"]["command"]], capture_output=True,
                           text=True, env={**bisect.env, "TMPDIR": str(bisect.cwd)})
    assert again.returncode != 0
    return again.stdout + again.stderr


def verdicts(report):
    return {probe["revision"]: probe["verdict"] for probe in report["probes"]}


def verdicts_in_order(report):
    return list(verdicts(report).values())


def llvm(*majors):
    return [word for major in majors for word in ("--toolchain", f"/usr/lib/llvm-{major}")]


@pytest.fixture(scope="session", autouse=True)
def preloaded_libraries(tmp_path_factory):
    """A new home compiles them, which takes longer than most tests do."""
    first = Bisect(tmp_path_factory.mktemp("first"))
    first.file("bin/kc", "#!/bin/sh\n")
    first("check", "--toolchain", ".", "--", "kc")
    Bisect.libraries = first.home / "preload"


@pytest.fixture(autouse=True)
def nothing_left_running():
    """A test that has failed or run out of time would leave its bisect to slow the others."""
    yield
    while Bisect.started:
        process = Bisect.started.pop()
        process.kill()
        process.wait()


@pytest.fixture
def toolchains(bisect):
    """Arguments for releases r0, r1 and so on. Each is a tool's shell text, or a dictionary of them by name."""
    def make(*releases, tool="kc"):
        for number, tools in enumerate(releases):
            for name, body in ({tool: tools} if isinstance(tools, str) else tools).items():
                write(bisect.cwd.parent / f"r{number}/bin" / name, f"#!/bin/sh\n{body}\n")
        return [word for number in range(len(releases)) for word in ("--toolchain", f"../r{number}")]
    return make


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "my répo")


@pytest.fixture
def bisect(tmp_path):
    return Bisect(tmp_path)


@pytest.fixture
def worker(tmp_path):
    (tmp_path / "worker").mkdir()
    return Bisect(tmp_path / "worker")


@pytest.fixture
def by_state(bisect):
    """Arguments for a command that behaves as the checkout's `state` says."""
    tool = bisect.file("tool.sh", """#!/bin/sh
case $(cat state) in
  b) echo "LLVM ERROR: ran out of registers at $(cat count)" >&2; exit 1 ;;
  o) echo "LLVM ERROR: Cannot select: t1: i32 = add" >&2; exit 1 ;;
  u) echo "a.ll:1:1: error: expected type" >&2; exit 1 ;;
esac
""")
    return ("--builder", "none", "--", Path(tool))


@pytest.fixture
def github(bisect):
    server = MockGitHub()
    bisect.env.update(GITHUB_API_URL=server.url, GITHUB_TOKEN=TOKEN)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def suite(repo, bisect, by_state):
    repo.states("g")
    suite = Suite(repo, bisect)
    suite.configure(SMOKE)
    return suite
