"""Starting a service by its name, importing nothing of the others."""

import os
import socket
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from importlib import import_module
from typing import Any

from bookside import addresses
from bookside.settings import Settings

# A unix socket's whole path must fit in about 100 bytes.
MAX_TEMP_PATH = 60


@contextmanager
def private_addresses(names: Iterable[str]) -> Iterator[dict[str, str]]:
    """For each service, a unix socket that other users cannot reach; on Windows, loopback."""
    if sys.platform == "win32":
        probes = {name: socket.create_server(("127.0.0.1", 0)) for name in names}
        listen = {name: addresses.join(*probe.getsockname()) for name, probe in probes.items()}
        for probe in probes.values():
            probe.close()
        yield listen
    else:
        parent = None if len(os.fsencode(tempfile.gettempdir())) <= MAX_TEMP_PATH else "/tmp"
        with tempfile.TemporaryDirectory(prefix="bookside-", dir=parent) as folder:
            yield {name: f"unix:{folder}/{name}" for name in names}


def load_settings(service: str, **flags: Any) -> Settings:
    module = import_module(f"bookside_{service}.settings")
    kind: type[Settings] = getattr(module, f"{service.title()}Settings")
    return kind.load(**flags)


def running(
    service: str, settings: Settings, listen: object, **options: Any
) -> AbstractAsyncContextManager[object]:
    server = import_module(f"bookside_{service}.server")
    if service == "gateway":
        options["upload_reader"] = [sys.executable, "-Pm", "bookside_cli.read_uploads"]
    context: AbstractAsyncContextManager[object] = server.running(settings, listen, **options)
    return context
