"""A service's private HTTP port: Prometheus metrics, and health for probes without gRPC or TLS."""

import asyncio
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server

from prometheus_client import make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from bookside import addresses
from bookside.errors import BooksideError

LOOP_ANSWERS_SECONDS = 5

readiness: list[Callable[[], bool]] = []
"""For each gRPC server that is running in this process, whether it can do its work."""


class _Handler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, format: str, *args: Any) -> None:
        pass


async def _healthy(path: str) -> bool:
    return path == "/healthz" or (bool(readiness) and all(ready() for ready in readiness))


@contextmanager
def exposed(host: str, port: int, *, probes: bool = True) -> Iterator[int]:
    """Serve `/metrics` from a thread, and yield the port. Enter it on the service's event loop.

    With `probes`, `/healthz` is 200 while that loop answers, and `/readyz` while gRPC health
    says SERVING.
    """
    loop = asyncio.get_running_loop()
    metrics = make_wsgi_app()

    def app(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if path == "/metrics":
            body: Iterable[bytes] = metrics(environ, start_response)
            return body
        status = "404 Not Found"
        if probes and path in ("/healthz", "/readyz"):
            try:
                check = asyncio.run_coroutine_threadsafe(_healthy(path), loop)
                healthy = check.result(LOOP_ANSWERS_SECONDS)
            except TimeoutError:
                healthy = False
            status = "200 OK" if healthy else "503 Service Unavailable"
        start_response(status, [("Content-Type", "text/plain")])
        return [f"{status}\n".encode()]

    class Server(ThreadingWSGIServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    try:
        server = make_server(host, port, app, Server, _Handler)
    except OSError as error:
        raise BooksideError(
            f"cannot serve metrics on {addresses.join(host, port)} ({error.strerror}); "
            "stop what uses it, or pass another --metrics-port"
        ) from None
    threading.Thread(target=server.serve_forever, args=[0.2], daemon=True).start()
    try:
        yield server.server_port
    finally:
        server.shutdown()
        server.server_close()
