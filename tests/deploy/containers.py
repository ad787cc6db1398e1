"""Stands in for a container engine: runs a container's command and settings as a local process.

Each `name:port` that a container listens on gets a free loopback port, and addresses in settings
are translated to those. An address that nothing listens on is an error.
"""

import re
from contextlib import ExitStack

from benchmarks.harness import stack
from tests.deploy.files import DEPLOY


def image_settings():
    """The ENV of the Dockerfile's last stage, but for paths that exist only in the image."""
    stage = (DEPLOY / "Dockerfile").read_text().rpartition("\nFROM ")[2].replace("\\\n", " ")
    assert 'ENTRYPOINT ["bookside"]' in stage
    pairs = [
        pair.split("=") for line in re.findall(r"^ENV (.*)", stage, re.M) for pair in line.split()
    ]
    return {name: value for name, value in pairs if name not in ("PATH", "HF_HOME")}


class Containers(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.ports = {}
        self.processes = {}

    def reserve(self, name, args):
        for flag in ("--port", "--metrics-port"):
            self.ports[f"{name}:{args[args.index(flag) + 1]}"] = stack.free_port()

    def local(self, text):
        """`text` with each container's address replaced by its loopback one."""
        return re.sub(r"\b[a-z][\w-]*:\d{4,5}\b", lambda m: f"127.0.0.1:{self.ports[m[0]]}", text)

    def _env(self, name, env):
        env = image_settings() | {key: value for key, value in env.items() if value is not None}
        env["BOOKSIDE_DATA_DIR"] = f"{self.folder / name}{env['BOOKSIDE_DATA_DIR']}"
        return {key: self.local(value) for key, value in env.items()}

    def start(self, name, args, env):
        args = list(args)
        host, port, metrics = (args.index(f) + 1 for f in ("--host", "--port", "--metrics-port"))
        assert args[host] == "0.0.0.0"
        args[host] = "127.0.0.1"
        args[port], args[metrics] = (self.ports[f"{name}:{args[at]}"] for at in (port, metrics))
        process = stack.Process(
            *args,
            port=args[port],
            metrics_port=args[metrics],
            env=self._env(name, env),
            ready="is listening on",
        )
        self.processes[name] = self.enter_context(process)

    def wait_started(self):
        for process in self.processes.values():
            process.wait_ready()

    def run_job(self, volume, args, env):
        """Run a command to its end, with the data folder of the container named `volume`."""
        done = stack.bookside(*args, env=self._env(volume, env))
        assert done.returncode == 0, done.stderr
