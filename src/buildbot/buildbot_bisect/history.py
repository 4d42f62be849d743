"""The last good revision, from a builder's own builds."""
from typing import Any, Optional

from buildbot.data import resultspec
from buildbot.process import results

BUILDS_READ = 200


def revision_in(got_revision: Any, codebase: str) -> Optional[str]:
    """With codebases the property is a dictionary."""
    revision = got_revision.get(codebase) if isinstance(got_revision, dict) else got_revision
    return str(revision) if revision else None


async def last_good_revision(step: Any, codebase: str) -> Optional[str]:
    builds = await step.master.data.get(
        ("builders", await step.build.getBuilderId(), "builds"), order=["-number"], limit=BUILDS_READ,
        filters=[resultspec.Filter("number", "lt", [step.build.number]),
                 resultspec.Filter("results", "eq", [results.SUCCESS, results.WARNINGS])])
    branch = step.getProperty("branch")
    for build in builds:
        stored = await step.master.data.get(("builds", build["buildid"], "properties"))
        properties = {name: value for name, (value, _) in stored.items()}
        # A forced build names no branch when it means the default one.
        on_this_branch = not branch or properties.get("branch") in (branch, "", None)
        revision = revision_in(properties.get("got_revision"), codebase)
        if revision and on_this_branch and "bisect_outcome" not in properties:
            return revision
    return None
