"""Serving the application on a port, and draining it."""

import asyncio
import ipaddress
import os
import socket
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.types import ASGIApp

from bookside.errors import BooksideError
from bookside_gateway.app import open_app
from bookside_gateway.http.connections import LimitedConnection
from bookside_gateway.settings import GatewaySettings

# With the outbox to drain afterwards, within the 30 seconds that Kubernetes gives by default.
GRACE_SECONDS = 20
# Longer than the 60 seconds for which proxies keep an idle connection, so that they close first.
KEEP_ALIVE_SECONDS = 75


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the command, which has other services to stop as well."""
        yield


def _listen(port: socket.socket) -> None:
    if os.name == "posix":
        # Connections inherit it, and so do not keep the port from the next run.
        port.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        port.listen()
    except OSError:
        raise BooksideError(
            f"port {port.getsockname()[1]} was taken while Bookside started; "
            "stop what uses it, or pass another --port"
        ) from None


@asynccontextmanager
async def running(
    settings: GatewaySettings,
    port: socket.socket,
    *,
    with_metrics: bool = True,
    site: ASGIApp | None = None,
    upload_reader: Sequence[str] = (),
) -> AsyncIterator[None]:
    """Serve on a bound socket. On leaving, running requests get time to finish."""
    stopping = asyncio.Event()
    is_local = ipaddress.ip_address(port.getsockname()[0]).is_loopback
    async with open_app(
        settings,
        draining=stopping.is_set,
        with_metrics=with_metrics,
        is_local=is_local,
        site=site,
        upload_reader=upload_reader,
    ) as app:
        server = _Server(
            uvicorn.Config(
                app,
                http=LimitedConnection,
                ws="none",
                lifespan="off",
                log_config=None,
                # Its lines would hold addresses, and session ids in paths.
                access_log=False,
                server_header=False,
                # The application reads them, once it has seen who connected.
                proxy_headers=False,
                timeout_keep_alive=KEEP_ALIVE_SECONDS,
                timeout_lame_duck=settings.drain_seconds,
                timeout_graceful_shutdown=GRACE_SECONDS,
                reset_contextvars=True,
            )
        )
        _listen(port)
        serving = asyncio.create_task(server.serve([port]))
        try:
            yield
        finally:
            stopping.set()
            server.should_exit = True
            await serving
            # Requests cancelled at the end of the grace are still to be recorded.
            await asyncio.gather(*server.server_state.tasks, return_exceptions=True)
