"""What lit has printed in this build, handed to the worker as a file."""
from typing import Any, AsyncIterator, Optional

from buildbot.process import remotecommand, remotetransfer, results

LINES_AT_ONCE = 10000


async def lines_of_failed_steps(step: Any) -> AsyncIterator[str]:
    data = step.master.data
    for earlier in await data.get(("builds", step.build.buildid, "steps")):
        if earlier["results"] != results.FAILURE:
            continue
        for log in await data.get(("steps", earlier["stepid"], "logs")):
            for offset in range(0, log["num_lines"] if log["type"] == "s" else 0, LINES_AT_ONCE):
                chunk = await data.get(("logs", log["logid"], "contents"), offset=offset, limit=LINES_AT_ONCE)
                # Each line starts with a letter for its stream.
                for line in chunk["content"].split("\n"):
                    yield line[1:]


async def send_lit_log(step: Any) -> Optional[str]:
    """Returns its path on the worker, or None if no step that failed has run lit."""
    # A whole log can be hundreds of megabytes, and bisect reads only the tests' names and the headings above them.
    lines = [line async for line in lines_of_failed_steps(step) if " :: " in line or " Tests (" in line]
    if not any(" :: " in line for line in lines):
        return None
    path = f"{step.getProperty('builddir')}/bisect-lit.log"
    command = remotecommand.RemoteCommand("downloadFile", {
        "workerdest": path, "workdir": step.workdir, "reader": remotetransfer.StringFileReader("\n".join(lines)),
        "maxsize": None, "blocksize": 1 << 16, "mode": None})
    await step.runCommand(command)
    if command.didFail():
        raise OSError(f"the worker cannot write {path}")
    return path
