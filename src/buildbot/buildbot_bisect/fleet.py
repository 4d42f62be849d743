"""A search whose probes are builds of another builder, so that Buildbot does all the scheduling."""
import json
from typing import Any, Optional

from buildbot.process import buildstep, results
from buildbot.process.properties import Properties
from twisted.internet import defer

from buildbot_bisect.base import BisectCommand, Json
from buildbot_bisect.checkout import checkout_folder
from buildbot_bisect.history import revision_in
from buildbot_bisect.single import Bisect

FRUITLESS_ROUNDS_ALLOWED = 3


class BisectFleet(Bisect):
    """As Bisect, but each round triggers `probes` builds through a Triggerable scheduler."""

    renderables = ["scheduler", "probes"]

    def __init__(self, *, scheduler: str, probes: int, probe_timeout: float = 6 * 3600, **kwargs: Any) -> None:
        self.scheduler, self.probes, self.probe_timeout = scheduler, probes, probe_timeout
        self.requests: list[int] = []
        self.waiting: Optional[defer.Deferred[Any]] = None
        super().__init__(**kwargs)

    async def search(self, arguments: list[str]) -> tuple[int, Json]:
        rounds = fruitless = 0
        while fruitless < FRUITLESS_ROUNDS_ALLOWED:
            result, answer = await self.call_for_json("next", f"--count={self.probes}", *arguments)
            if not answer.get("probes"):
                self.setProperty("bisect_rounds", rounds, self.name)
                return result, answer.get("report", {})
            rounds += 1
            self.show(f"round {rounds}: waiting for {len(answer['probes'])} probes")
            _, said = await self.call("record", "-", stdin=json.dumps(await self.run_round(answer["probes"])))
            fruitless = 0 if any(line.endswith(" recorded") for line in said.splitlines()) else fruitless + 1
        self.show(f"no probe gave a result in {fruitless} rounds")
        return results.EXCEPTION, {}

    def sourcestamps(self) -> list[Json]:
        stamps: list[Json] = [stamp.asDict() for stamp in self.build.getAllSourceStamps()]
        for stamp in stamps:
            stamp["revision"] = revision_in(self.getProperty("got_revision"), stamp["codebase"]) or stamp["revision"]
        return stamps

    async def run_round(self, probes: list[Json]) -> list[Json]:
        """Returns what came back. A probe that is lost is simply proposed again."""
        scheduler = self.master.scheduler_manager.namedServices[self.scheduler]
        self.requests = []
        endings = []
        for probe in probes:
            properties = Properties()
            properties.setProperty("bisect_probe", json.dumps(probe), self.name)
            started, ended = scheduler.trigger(waited_for=True, sourcestamps=self.sourcestamps(), set_props=properties,
                                               parent_buildid=self.build.buildid, parent_relationship="Probe for")
            self.requests.extend((await started)[1].values())
            endings.append(ended)
        waiting = self.waiting = defer.Deferred()
        defer.DeferredList(endings, consumeErrors=True).addCallback(lambda _: self.end_round(waiting))
        timer = self.master.reactor.callLater(0 if self.stopped else self.probe_timeout, self.end_round, waiting)
        await waiting
        if timer.active():
            timer.cancel()
        found = [result for request in self.requests for result in await self.results_of(request)]
        if self.stopped:
            raise buildstep.BuildStepCancelled()
        return found

    @staticmethod
    def end_round(waiting: "Optional[defer.Deferred[Any]]") -> None:
        if waiting is not None and not waiting.called:
            waiting.callback(None)

    async def results_of(self, request: int) -> list[Json]:
        """Cancels the request if it has not finished."""
        if not (await self.master.data.get(("buildrequests", request)))["complete"]:
            await self.master.data.control("cancel", {"reason": "the round is over"}, ("buildrequests", request))
        found = []
        for build in await self.master.data.get(("buildrequests", request, "builds")):
            properties = await self.master.data.get(("builds", build["buildid"], "properties"))
            if "bisect_result" in properties:
                found.append(json.loads(properties["bisect_result"][0]))
        return found

    def interrupt(self, reason: Any) -> Any:
        interrupted = super().interrupt(reason)
        self.end_round(self.waiting)
        return interrupted


class BisectProbe(BisectCommand):
    """Carries out the probe that BisectFleet sent with this build."""

    name = "probe"
    renderables = ["repo"]
    flunkOnFailure = True

    def __init__(self, *, repo: Optional[str] = None, **kwargs: Any) -> None:
        self.repo = repo
        super().__init__(**kwargs)

    async def work(self) -> int:
        repo = self.repo or checkout_folder(self, "")
        result, answer = await self.call_for_json("probe", f"--repo={repo}", *self.extra_args, "-",
                                                  stdin=self.getProperty("bisect_probe", ""))
        if answer:
            self.setProperty("bisect_result", json.dumps(answer), self.name)
            self.show(f"{answer['revision'][:12]} {answer['summary']}")
        return result
