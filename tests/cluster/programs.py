"""Outside programs that run for the length of a test."""

import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness.waiting import wait_for
from tests.programs import need


@contextmanager
def background(command, folder):
    """Run a program in `folder`, where its log is kept too."""
    with (folder / f"{Path(command[0]).name}.log").open("a") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def valkey(folder, port, *flags):
    command = [need("valkey-server"), "--bind", "127.0.0.1", "--port", str(port), *flags]
    with background(command, folder) as process:
        wait_for(lambda: listening(port), "Valkey")
        yield process
