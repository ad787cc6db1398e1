"""Real `bookside` processes, each on free ports and with only the settings given."""

import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import httpx

from benchmarks.harness.waiting import PATIENCE_SECONDS, wait_for

SAMPLE_BOOK = Path(__file__).parents[2] / "examples" / "book"
BOOKSIDE = [sys.executable, "-m", "bookside_cli"]
DEFAULTS = {"BOOKSIDE_RATE_LIMIT": "off"}
SETTINGS = ("BOOKSIDE_", "OPENAI_", "QDRANT_", "DATABASE_URL", "OTEL_")

# A port may stay unbound for a while after it is handed out, so none is handed out twice: each
# parallel worker walks through a share of its own, from a random place.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_SHARE = range(15000 + _WORKER, 32000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1)))
_ports = islice(cycle(_SHARE), random.SystemRandom().randrange(len(_SHARE)), None)


def free_port():
    """One below the range that the system hands to outgoing connections, so that it stays free."""
    while True:
        port = next(_ports)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port


def environment(env=None):
    """This process's environment without its settings, then `env`, where None unsets a name."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}
    merged = inherited | DEFAULTS | (env or {})
    return {name: str(value) for name, value in merged.items() if value is not None}


def bookside(*args, env=None, cwd=None):
    """Run a command to its end, by default in an empty folder, where no `.env` can reach it."""
    with tempfile.TemporaryDirectory() as empty:
        return subprocess.run(
            [*BOOKSIDE, *map(str, args)],
            env=environment(env),
            cwd=cwd or empty,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )


class Process:
    """A running command. `output` is all that it has printed. Leaving a `with` stops it."""

    def __init__(self, *args, port, env=None, cwd=None, ready, metrics_port=None):
        self.port = port
        self.addr = f"127.0.0.1:{port}"
        self.url = f"http://{self.addr}"
        self.metrics_url = f"http://127.0.0.1:{metrics_port or port}/metrics"
        self._ready = ready
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "output"
        with self._log.open("wb") as log:
            self.popen = subprocess.Popen(
                [*BOOKSIDE, *map(str, args), "--port", str(port)],
                env=environment(env),
                cwd=cwd or self._folder.name,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    @property
    def output(self):
        return self._log.read_text("utf-8", errors="replace")

    def wait_for_output(self, text):
        def printed():
            ended = self.popen.poll() is not None
            assert text in self.output or not ended, f"it ended, having printed:\n{self.output}"
            return text in self.output

        try:
            wait_for(printed, repr(text))
        except BaseException:
            self.kill()
            raise
        return self

    def wait_ready(self):
        return self.wait_for_output(self._ready)

    def metrics(self):
        return httpx.get(self.metrics_url, trust_env=False, timeout=30).raise_for_status().text

    def stop(self, how=signal.SIGTERM):
        """Signal it, wait for it to end, and return its exit code."""
        self.popen.send_signal(how)
        try:
            return self.popen.wait(60)
        finally:
            self.popen.kill()

    def kill(self):
        return self.stop(signal.SIGKILL)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        # pytest shows this when the test has failed.
        print(self.output[-5000:])


def serve(book, data_dir, *flags, env=None, port=None, cwd=None, wait=True):
    """`bookside serve`. `book` may be None. With `wait=False`, call `wait_ready` on the result."""
    args = ["serve", *filter(None, [book]), "--data-dir", data_dir, *flags]
    process = Process(*args, port=port or free_port(), env=env, cwd=cwd, ready="Press Ctrl-C")
    return process.wait_ready() if wait else process


def run(service, data_dir, *flags, env=None, port=None, metrics=False, cwd=None, wait=True):
    """`bookside run`, with a `--metrics-port` if `metrics`."""
    metrics_port = free_port() if metrics else None
    args = ["run", service, "--data-dir", data_dir, *flags]
    args += ["--metrics-port", metrics_port] if metrics else []
    process = Process(
        *args,
        port=port or free_port(),
        env=env,
        cwd=cwd,
        ready="is listening on",
        metrics_port=metrics_port,
    )
    return process.wait_ready() if wait else process


def copy_data_dir(source, target):
    """Copy a data folder, keeping the holes that make up nearly all of an index's files."""
    sparse = ["--sparse=always"] if sys.platform == "linux" else []
    subprocess.run(["cp", "-Rp", *sparse, source, target], check=True)
    return target
