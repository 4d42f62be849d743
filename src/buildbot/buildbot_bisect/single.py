"""The steps that need only their own worker."""
import json
from typing import Any, Optional, Sequence, Union

from buildbot import config
from buildbot.process import results

from buildbot_bisect.base import BisectCommand, Json
from buildbot_bisect.checkout import base_of_pull_request, checkout_folder, merge_base
from buildbot_bisect.history import last_good_revision, revision_in
from buildbot_bisect.lit_log import send_lit_log
from buildbot_bisect.worker_build import latest_ninja_build


def is_wanted(step: Any) -> bool:
    was_asked_for = bool(step.getProperty("bisect_good") or step.getProperty("bisect_bad"))
    return not step.build.stopped and (step.build.results == results.FAILURE or was_asked_for)


def innermost(finding: Json) -> Json:
    """The finding itself, unless a commit of a dependency was found behind it."""
    inside = finding.get("inside")
    return innermost(inside) if inside and inside["candidates"] else finding


def commit_words(finding: Json) -> str:
    commit = finding.get("commit")
    what = f"{finding['revision']:.12}" if finding["revision"] else f"one of {len(finding['candidates'])} commits"
    return what + (f" by {commit['author']}" if commit else "")


def summary_of(report: Json) -> str:
    parts = []
    for finding in report["findings"]:
        inner = innermost(finding)
        parts.append(f"{'lead' if finding.get('is_lead') else finding['kind']}: {commit_words(finding)}"
                     + ("" if inner is finding else f", inside it {commit_words(inner)}"))
    return "; ".join(parts) or str(report["message"] or report["outcome"])


class Bisect(BisectCommand):
    """After a failure, finds the commit between the builder's last good revision and this one.

    Unless it is told what to run, it takes the tests that lit has reported as failed in this build.
    """

    name = "bisect"
    renderables = ["test", "recipe", "script", "repo", "good", "bad", "post", "build_dir"]
    alwaysRun = True  # the step that failed usually halts the build

    def __init__(self, *, command: Union[str, Sequence[str], None] = None, recipe: Optional[str] = None,
                 script: Optional[str] = None, repo: Optional[str] = None, good: Optional[str] = None,
                 bad: Optional[str] = None, codebase: str = "", post: Optional[str] = None,
                 build_dir: Union[str, bool] = True, **kwargs: Any) -> None:
        if sum(given is not None for given in (command, recipe, script)) > 1:
            config.error(f"{type(self).__name__} takes only one of command, recipe and script")
        self.test, self.recipe, self.script = command, recipe, script
        self.repo, self.good, self.bad, self.codebase, self.post = repo, good, bad, codebase, post
        self.build_dir = build_dir
        kwargs.setdefault("doStepIf", is_wanted)
        super().__init__(**kwargs)

    async def what_to_run(self) -> Optional[list[str]]:
        if self.test is not None:
            return ["--", *([self.test] if isinstance(self.test, str) else self.test)]
        if self.script is not None:
            return [f"--script={self.script}"]
        recipe = self.recipe or await send_lit_log(self)
        return [str(recipe)] if recipe else None

    async def good_end(self, repo: str, bad: str) -> Optional[str]:
        if given := self.good or self.getProperty("bisect_good"):
            return str(given)
        # The builder's earlier builds are of other pull requests, or of what this one has since replaced.
        if base := base_of_pull_request(self):
            return await merge_base(self, repo, bad, base)
        return await last_good_revision(self, self.codebase)

    async def search_arguments(self) -> Optional[list[str]]:
        """None if there is nothing to search. Values follow `=`, so that a form's text cannot become an option."""
        test = await self.what_to_run()
        if not test:
            self.show("no lit test has failed, and no command is given")
            return None
        repo = self.repo or checkout_folder(self, self.codebase)
        bad = self.bad or self.getProperty("bisect_bad") or revision_in(self.getProperty("got_revision"), self.codebase)
        good = await self.good_end(repo, bad) if bad else None
        if not good or good == bad:
            self.show("it passed at this same revision" if good else "no good revision is known to start from")
            return None
        post = [f"--post={self.post}"] if self.post else []
        return [f"--repo={repo}", f"--good={good}", f"--bad={bad}", *self.extra_args, *post, *test]

    async def search(self, arguments: list[str]) -> tuple[int, Json]:
        if self.build_dir and not any(str(word).startswith("--build-dir") for word in self.extra_args):
            folder = await latest_ninja_build(self, None if self.build_dir is True else self.build_dir)
            arguments = [f"--build-dir={folder}", *arguments] if folder else arguments
        return await self.call_for_json("run", *arguments)

    async def work(self) -> int:
        arguments = await self.search_arguments()
        if arguments is None:
            return int(results.SKIPPED)
        result, report = await self.search(arguments)
        if report:
            self.lead = ""
            await self.publish(report)
        return result

    async def publish(self, report: Json) -> None:
        properties = {"outcome": report["outcome"]}
        for finding in [one for one in report["findings"] if one["kind"] == "cause"][-1:]:
            # Bots send mail to the culprit's author, and a lead may be innocent.
            if finding.get("is_lead"):
                properties["lead"] = finding["revision"]
                continue
            commit = finding.get("commit") or {}
            properties.update(culprit=finding["revision"], candidates=finding["candidates"],
                              author=commit.get("author"), email=commit.get("email"), subject=commit.get("subject"))
            inner = innermost(finding)
            if inner is not finding and inner["revision"] and not inner.get("is_lead"):
                properties.update(inside=inner["revision"],
                                  inside_repository=inner["project_url"] or inner["repository"])
                properties.update({f"inside_{name}": inner["commit"][name] for name in ("author", "email", "subject")})
        for name, value in properties.items():
            self.setProperty(f"bisect_{name}", value, self.name)
        await self.attach_json("report.json", report)
        _, page = await self.call_for_file("report", "--output", "--format=html", "-", stdin=json.dumps(report))
        await self.addHTMLLog("report.html", page)
        self.show(summary_of(report))


class Track(BisectCommand):
    """One pass of `bisect track`. It warns while a regression is open and not expected, or a check is unwatched."""

    name = "track"
    renderables = ["suite", "dashboard"]
    warnOnWarnings = True
    flunkOnFailure = True

    def __init__(self, *, config: str = "track.toml", dashboard: Optional[str] = None, **kwargs: Any) -> None:
        self.suite, self.dashboard = config, dashboard
        super().__init__(**kwargs)

    async def work(self) -> int:
        dashboard = [f"--dashboard={self.dashboard}"] if self.dashboard else []
        result, suite = await self.call_for_json("track", "--once", f"--config={self.suite}", *dashboard,
                                                 *self.extra_args)
        if not suite:
            return result
        await self.attach_json("suite.json", suite)
        if result != results.SUCCESS:
            return result
        unexpected = [one for one in suite["regressions"] if one["state"] == "open" and not one["expected"]]
        self.setProperty("bisect_regressions",
                         [{key: one[key] for key in ("check", "cause", "issue")} for one in unexpected], self.name)
        self.show(f"{len(unexpected)} open, {len(suite['unwatched'])} unwatched, of {len(suite['checks'])} checks")
        return int(results.WARNINGS if unexpected or suite["unwatched"] else results.SUCCESS)
