"""The checkout that an earlier step of this build has made."""
import posixpath
import re
from pathlib import PurePosixPath
from typing import Any, Optional

from buildbot.steps.source.base import Source

# GitHub's hook, its poller, GitLab's hook and Gerrit name the branch that a change is meant for.
BASE_PROPERTIES = ("basename", "github.base.ref", "target_branch", "event.change.branch")


def checkout_folder(step: Any, codebase: str) -> str:
    """The step's own folder if that is in a checkout. Otherwise the last one, which also set got_revision."""
    def folder_of(one: Any) -> str:
        return str(posixpath.normpath(posixpath.join(step.getProperty("builddir"), one.workdir)))

    checkouts = [folder_of(earlier) for earlier in step.build.executedSteps
                 if isinstance(earlier, Source) and earlier.codebase == codebase]
    if not checkouts or any(PurePosixPath(folder_of(step)).is_relative_to(folder) for folder in checkouts):
        return "."
    return checkouts[-1]


def base_of_pull_request(step: Any) -> Optional[str]:
    """The remote's name for the branch that it is meant for. None if this is no build of a pull request."""
    for name in BASE_PROPERTIES:
        if branch := step.getProperty(name):
            return f"refs/heads/{branch}"
    return "HEAD" if re.match(r"refs/(pull|merge-requests|changes)/", step.getProperty("branch") or "") else None


async def merge_base(step: Any, repo: str, revision: str, base: str) -> Optional[str]:
    """Buildbot fetches only the pull request, so the clone's own copy of the base may be months old."""
    git = ("git", "-C", repo)
    status, _ = await step.run_program(*git, "fetch", "--no-tags", "origin", base)
    # Only the checkout step may have the credentials. The old copy still gives an ancestor, if an earlier one.
    tip = "FETCH_HEAD" if status == 0 else "refs/remotes/origin/" + base.removeprefix("refs/heads/")
    status, output = await step.run_program(*git, "merge-base", "--", tip, revision)
    return str(output.strip()) if status == 0 else None
