"""What all the steps share: running bisect on the worker, and reading its answer."""
import json
from typing import Any, Optional, Sequence

from buildbot.process import buildstep, logobserver, results
from twisted.internet import defer

Json = dict[str, Any]
RESULT_OF_STATUS = {0: results.SUCCESS, 1: results.EXCEPTION, 2: results.FAILURE, 3: results.WARNINGS,
                    4: results.WARNINGS}


class Progress(logobserver.LogLineObserver):
    def errLineReceived(self, line: str) -> None:
        if line.strip():
            self.step.show(" ".join(line.split()))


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
        self.addLogObserver("stdio", Progress())

    async def work(self) -> int:
        raise NotImplementedError

    def run(self) -> "defer.Deferred[int]":
        return defer.ensureDeferred(self.work())

    def show(self, summary: str) -> None:
        self.summary = summary if len(summary) <= 200 else summary[:197] + "..."
        self.updateSummary()

    def getCurrentSummary(self) -> dict[str, str]:
        return {"step": self.summary}

    def getResultSummary(self) -> dict[str, str]:
        return {"step": "skipped" if self.summary == "starting" else self.summary}

    async def call(self, *arguments: object, stdin: Optional[str] = None, quiet: bool = False) -> tuple[int, str]:
        """Returns Buildbot's result for the exit status, and the standard output."""
        command = await self.makeRemoteShellCommand(command=[self.program, *map(str, arguments)], collectStdout=True,
                                                    initialStdin=stdin, stdioLogName=None if quiet else "stdio")
        await self.runCommand(command)
        if self.stopped:
            raise buildstep.BuildStepCancelled()
        return RESULT_OF_STATUS.get(command.rc, results.EXCEPTION), command.stdout

    async def call_for_json(self, command: str, *arguments: object, stdin: Optional[str] = None) -> tuple[int, Json]:
        """The JSON is empty after a usage error, whose message is then the summary."""
        result, output = await self.call(command, "--json", "-", *arguments, stdin=stdin)
        return result, json.loads(output) if output.rstrip().endswith("}") else {}

    async def attach_json(self, name: str, report: Json) -> None:
        await self.addCompleteLog(name, json.dumps(report, indent=2) + "\n")
