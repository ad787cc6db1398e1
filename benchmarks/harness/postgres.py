"""A real Postgres on a free port in its own folder.

with Postgres() as server:
    url = server.new_database()
    server.kill()
    server.start()
"""

import os
import shutil
import signal
import subprocess
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness.stack import free_port

USER, PASSWORD = "bookside", "only-for-tests"
# Postgres and pgbouncer refuse to run as root.
OWNER = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def find(name):
    """A program's path, or None. Debian keeps Postgres's off PATH."""
    places = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), "/usr/sbin"]
    return shutil.which(name, path=os.pathsep.join(map(str, places))) or shutil.which(name)


def own_folder():
    folder = Path(tempfile.mkdtemp(prefix="bookside-postgres-"))
    if OWNER:
        os.chown(folder, OWNER["user"], OWNER["group"])
    return folder


def spawn(command, folder):
    with (folder / "log").open("a") as log:
        return subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, **OWNER)


class Postgres:
    """With `tls`, it has a self-signed certificate. Other keywords are server settings."""

    def __init__(self, *, tls=False, **settings):
        self.port = free_port()
        self.tls = tls
        # Without fsync, commits still survive the death of every process.
        self.settings = {"fsync": "off", "shared_buffers": "32MB", "port": self.port} | settings
        self.process = None

    def __enter__(self):
        initdb = [
            self.program("initdb"),
            "-D",
            "data",
            "-U",
            USER,
            "--pwfile=password",
            "--no-sync",
        ]
        self.folder = own_folder()
        (self.folder / "password").write_text(PASSWORD)
        (self.folder / "password").chmod(0o644)
        self._run([*initdb, "-A", "scram-sha-256", "-E", "UTF8", "--locale=C"])
        if self.tls:
            openssl = [self.program("openssl"), "req", "-x509", "-nodes", "-subj", "/CN=localhost"]
            openssl += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
            self._run([*openssl, "-keyout", "data/server.key", "-out", "data/server.crt"])
            self.settings["ssl"] = "on"
        self.start()
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()
        shutil.rmtree(self.folder)

    def start(self):
        command = [self.program("postgres"), "-D", "data", "-h", "127.0.0.1", "-k", ""]
        command += [f"--{name}={value}" for name, value in self.settings.items()]
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            # After a kill it exits for as long as the old backends hold its shared memory.
            if self.process is None or self.process.poll() is not None:
                self.process = spawn(command, self.folder)
            if self.is_ready(self.port):
                return
            time.sleep(0.05)
        raise AssertionError(f"Postgres did not start:\n{self.log()[-2000:]}")

    def program(self, name):
        if path := find(name):
            return path
        raise SystemExit(f"{name} is not on PATH; .ci/run shows how to install it")

    def is_ready(self, port):
        command = [self.program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
        return subprocess.run([*command, "-U", USER, "-d", "postgres"]).returncode == 0

    def kill(self):
        """SIGKILL for the server and each of its backends."""
        self.signal(signal.SIGSTOP)
        self.signal(signal.SIGKILL)
        self.process.wait()

    def signal(self, number):
        server = psutil.Process(self.process.pid)
        for process in [server, *server.children()]:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    def url(self, database="postgres"):
        return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The URL of a new, empty database."""
        name = f"test_{uuid.uuid4().hex}"
        self.sql(f"CREATE DATABASE {name}")
        return self.url(name)

    def sql(self, query, url=None):
        """The query's rows, as lists of strings."""
        command = [self.program("psql"), "-XAtq", "-F", "\x1f", "-c", query, url or self.url()]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return [line.split("\x1f") for line in done.stdout.split("\n")[:-1]]

    def log(self):
        return (self.folder / "log").read_text()

    def _run(self, command):
        assert spawn(command, self.folder).wait() == 0, self.log()
