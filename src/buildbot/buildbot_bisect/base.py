"""What all the steps share: running bisect on the worker, and reading its answer."""
import json
from typing import Any, Optional, Sequence

from buildbot.process import buildstep, logobserver, remotecommand, remotetransfer, results
from twisted.internet import defer

Json = dict[str, Any]
RESULT_OF_STATUS = {0: results.SUCCESS, 1: results.EXCEPTION, 2: results.FAILURE, 3: results.WARNINGS,
                    4: results.WARNINGS}
NEW_LEAD, LOST_LEAD = "Lead, not yet verified: ", "No longer the lead: "


class Progress(logobserver.LogLineObserver):
    def errLineReceived(self, line: str) -> None:
        words = line.split()
        if line.startswith(NEW_LEAD):
            self.step.lead = line.removeprefix(NEW_LEAD).split()[0]
        elif line.startswith(LOST_LEAD):
            self.step.lead = ""
        if words:
            self.step.show(" ".join(words))


class Upload(remotetransfer.StringFileWriter):
    """Buildbot's own decodes each block alone, and fails where one ends inside a character."""

    content = b""

    def remote_write(self, data: bytes) -> None:
        self.content += data


class BisectCommand(buildstep.ShellMixin, buildstep.BuildStep):
    """Takes ShellMixin's arguments, with defaults that suit a job of hours."""

    renderables = ["program", "extra_args"]

    def __init__(self, *, program: str = "bisect", extra_args: Sequence[str] = (), **kwargs: Any) -> None:
        self.program = program
        self.extra_args = list(extra_args)
        # bisect has time limits of its own, stops its compilers on SIGTERM, and may be given a token.
        defaults = {"timeout": None, "sigtermTime": 10, "logEnviron": False}
        super().__init__(**self.setupShellMixin({**defaults, **kwargs}, prohibitArgs=["command", "initialStdin"]))
        self.summary = "starting"
        self.lead = ""
        self.addLogObserver("stdio", Progress())

    async def work(self) -> int:
        raise NotImplementedError

    def run(self) -> "defer.Deferred[int]":
        return defer.ensureDeferred(self.work())

    def show(self, summary: str) -> None:
        self.summary = summary if len(summary) <= 200 else summary[:197] + "..."
        self.updateSummary()

    def getCurrentSummary(self) -> dict[str, str]:
        return {"step": f"lead: {self.lead}, not yet verified; {self.summary}" if self.lead else self.summary}

    def getResultSummary(self) -> dict[str, str]:
        return {"step": "skipped" if self.summary == "starting" else self.summary}

    async def run_program(self, *words: object, stdin: Optional[str] = None) -> tuple[int, str]:
        """Returns the exit status and the standard output."""
        command = await self.makeRemoteShellCommand(command=list(map(str, words)), collectStdout=True,
                                                    initialStdin=stdin)
        await self.runCommand(command)
        if self.stopped:
            raise buildstep.BuildStepCancelled()
        return command.rc, command.stdout

    async def call(self, *arguments: object, stdin: Optional[str] = None) -> tuple[int, str]:
        """Returns Buildbot's result for bisect's exit status, and the standard output."""
        status, output = await self.run_program(self.program, *arguments, stdin=stdin)
        return RESULT_OF_STATUS.get(status, results.EXCEPTION), output

    async def call_for_file(self, command: str, option: str, *arguments: object,
                            stdin: Optional[str] = None) -> tuple[int, str]:
        """Returns what the option writes. Standard output would not do: Buildbot breaks its long lines."""
        path = f"{self.getProperty('builddir')}/bisect-output"
        await self.runCommand(remotecommand.RemoteCommand("rmfile", {"path": path}))
        result, _ = await self.call(command, f"{option}={path}", *arguments, stdin=stdin)
        upload = Upload()
        await self.runCommand(remotecommand.RemoteCommand("uploadFile", {
            "workersrc": path, "workdir": self.workdir, "writer": upload, "maxsize": None, "blocksize": 1 << 16}))
        return result, upload.content.decode(errors="replace")

    async def call_for_json(self, command: str, *arguments: object, stdin: Optional[str] = None) -> tuple[int, Json]:
        """The JSON is empty after a usage error, whose message is then the summary."""
        result, text = await self.call_for_file(command, "--json", *arguments, stdin=stdin)
        return result, json.loads(text or "{}")

    async def attach_json(self, name: str, report: Json) -> None:
        await self.addCompleteLog(name, json.dumps(report, indent=2) + "\n")
