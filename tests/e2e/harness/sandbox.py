"""`latte-pkg sandbox`, known by its ready.json."""

import json
import subprocess
from pathlib import Path

from .programs import DEADLINE, LATTE_PKG, wait_for
from .server import Server


class Sandbox:
    def __init__(self, folder, *users, options=()):
        self.folder = Path(folder)
        command = [LATTE_PKG, "sandbox", "--dir", folder, *options]
        self.process = subprocess.Popen(
            command + [f"--user={user}" for user in users], stdout=subprocess.DEVNULL
        )
        self.servers = []
        ready_file = self.folder / "ready.json"
        try:
            wait_for(lambda: ready_file.exists() or self.process.poll() is not None, "the sandbox")
            self.ready = json.loads(ready_file.read_text())
        except BaseException:
            self.close()
            raise
        self.realm = Path(self.ready["realm"])
        self.operator = Path(self.ready["operator"])
        self.users = {name: Path(profile) for name, profile in self.ready["users"].items()}
        self.root = self.adopt(self.ready["root"])
        self.departments = {n: self.adopt(s) for n, s in self.ready["departments"].items()}

    def adopt(self, described):
        self.servers.append(Server(described["config"], self.operator, described["pid"]))
        return self.servers[-1]

    def close(self):
        """The sandbox's exit status."""
        for server in self.servers:
            if server.process:
                server.kill()
        self.process.terminate()
        return self.process.wait(DEADLINE)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
