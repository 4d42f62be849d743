"""A real Buildbot master with the example configuration, and real workers, all on loopback."""
import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
import zlib
from pathlib import Path

from fixtures.product import ROOT, program

# Stands in for the web interface, which Debian does not package: it obeys files in `orders`.
ORDERS = """
import json, pathlib
from buildbot.util import service
from twisted.internet import task


class Orders(service.BuildbotService):
    name = "orders"

    def startService(self):
        task.LoopingCall(self.obey).start(0.1)
        return super().startService()

    def obey(self):
        for path in sorted(pathlib.Path(basedir, "orders").glob("*.json")):
            action, arguments, where = json.loads(path.read_text())
            path.unlink()
            self.master.data.control(action, arguments, tuple(where))


BuildmasterConfig["services"] = [Orders()]
"""


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return value


class Buildmaster:
    def __init__(self, folder):
        self.folder, self.port, self.processes = folder, free_port(), {}
        shutil.copytree(ROOT / "src/buildbot", folder / "package")
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-deps", "--no-build-isolation",
                        "--root-user-action=ignore", "--target", folder / "site", folder / "package"], check=True)
        (folder / "bin").mkdir()
        (folder / "bin/bisect").symlink_to(program())
        self.env = {name: value for name, value in os.environ.items() if name not in ("CCACHE_DIR", "CC", "CXX")}
        self.env.update(PYTHONPATH=str(folder / "site"), PATH=f"{folder}/bin:{os.environ['PATH']}")

    def start(self, workers, **settings):
        settings.setdefault("ON_PUSH", ["llc"])
        settings.update(PORT=f"tcp:{self.port}:interface=127.0.0.1", WORKERS={name: "secret" for name in workers})
        text = (ROOT / "src/buildbot/master.cfg").read_text().replace("pollInterval=300", "pollInterval=1")
        for name, value in settings.items():
            text, count = re.subn(f"(?m)^{name} = .*", lambda _: f"{name} = {value!r}", text)
            assert count == 1
        (self.folder / "master/orders").mkdir(parents=True)
        (self.folder / "master/master.cfg").write_text(text + ORDERS)
        self.launch("master", ["buildbot"], "create-master", self.folder / "master")
        wait_for(lambda: "BuildMaster is running" in self.log())
        for name in workers:
            self.launch(name, ["buildbot-worker"], "create-worker", self.folder / name, f"127.0.0.1:{self.port}", name,
                        "secret")
        wait_for(lambda: len(self.query("SELECT * FROM connected_workers")) == len(workers))

    def launch(self, name, tool, *creation):
        env = {**self.env, "BISECT_HOME": str(self.folder / f"{name}-home")}
        subprocess.run([*tool, creation[0], "-q", *creation[1:]], env=env, check=True)
        self.processes[name] = subprocess.Popen([*tool, "start", "--nodaemon", self.folder / name], env=env,
                                                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def stop(self):
        for process in reversed(self.processes.values()):
            process.terminate()
        for process in self.processes.values():
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()

    def log(self):
        path = self.folder / "master/twistd.log"
        return path.read_text() if path.exists() else ""

    def query(self, sql, *values):
        with sqlite3.connect(f"file:{self.folder}/master/state.sqlite?mode=ro", uri=True, timeout=60) as database:
            return database.execute(sql, values).fetchall()

    def order(self, action, arguments, *where):
        draft = self.folder / f"master/orders/{time.monotonic_ns()}"
        draft.write_text(json.dumps([action, arguments, where]))
        draft.rename(draft.with_suffix(".json"))

    def force(self, builder, **properties):
        self.order("force", {"builderNames": [builder], "owner": "test", **properties}, "forceschedulers", "force")

    def builds(self, builder):
        return self.query("SELECT builds.id, results FROM builds JOIN builders ON builderid = builders.id "
                          "WHERE name = ? ORDER BY number", builder)

    def finished(self, builder, number):
        """The build's result and properties, and its steps' results and summaries."""
        wait_for(lambda: [row for row in self.builds(builder)[number - 1:number] if row[1] is not None])
        build, result = self.builds(builder)[number - 1]
        properties = self.query("SELECT name, value FROM build_properties WHERE buildid = ?", build)
        steps = self.query("SELECT name, results, state_string FROM steps WHERE buildid = ?", build)
        return result, {name: json.loads(value) for name, value in properties}, {row[0]: row[1:] for row in steps}

    def report(self, builder, number):
        chunks = self.query("SELECT content, compressed FROM logchunks JOIN logs ON logid = logs.id "
                            "JOIN steps ON stepid = steps.id WHERE buildid = ? AND logs.name = 'report.json' "
                            "ORDER BY first_line", self.builds(builder)[number - 1][0])
        return json.loads(b"\n".join(zlib.decompress(text) if is_packed else text for text, is_packed in chunks))


def is_alive(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and ") Z" not in status.read_text()
