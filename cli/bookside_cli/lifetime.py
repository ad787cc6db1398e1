"""What the commands that serve share: taking a port, and running until told to stop."""

import asyncio
import ctypes
import errno
import gc
import math
import os
import signal
import socket
import sys
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from bookside import addresses
from bookside.errors import BooksideError

SIGNALS = (signal.SIGINT, signal.SIGTERM)
# One Ctrl-C arrives twice when a wrapper, such as `uv run`, passes it on.
SAME_SIGNAL_SECONDS = 1
# A model's thread needs the GIL between two texts. Waiting Python's usual 5 ms leaves a core idle.
SWITCH_SECONDS = 0.0005


def reserve_port(host: str, port: int) -> socket.socket:
    """A bound socket that does not listen yet, so that a taken port shows before slow work."""
    where = addresses.join(host, port)
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        # Where a name has both kinds of address, IPv4 is the one that every client tries.
        family, kind, protocol, _, address = min(found, key=lambda entry: entry[0])
        bound = socket.socket(family, kind, protocol)
        try:
            # Without SO_REUSEADDR, no other process can bind the port while this one starts.
            bound.bind(address)
        except OSError:
            if os.name != "posix":
                raise
            # What holds the port may be only the last run's closed connections.
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            bound.bind(address)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise BooksideError(
                f"{where} is already in use; stop what uses it, or pass another --port"
            ) from None
        cause = getattr(error, "strerror", "not a host name")
        raise BooksideError(
            f"cannot listen on {where} ({cause}); check --host and --port"
        ) from None
    return bound


@contextmanager
def stoppable() -> Iterator[None]:
    """End the block quietly at Ctrl-C or SIGTERM."""
    for number in SIGNALS:
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


def run_until_stopped(main: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """Run `main`. A signal cancels it, and a later one cuts short what it is waiting for."""

    async def guarded() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task
        last = -math.inf

        def stop(*_: object) -> None:
            nonlocal last
            if time.monotonic() - last < SAME_SIGNAL_SECONDS or loop.is_closed():
                return
            last = time.monotonic()
            if asyncio.current_task(loop) is task:
                # It is in code that blocks, such as a download, and would not see a cancel.
                raise KeyboardInterrupt
            loop.call_soon_threadsafe(task.cancel)

        for number in SIGNALS:
            signal.signal(number, stop)
        with suppress(asyncio.CancelledError, KeyboardInterrupt):
            await main()

    if sys.platform == "win32":
        asyncio.run(guarded())
    else:
        import uvloop

        uvloop.run(guarded())


def settle() -> None:
    """Tune the interpreter for serving, once start-up is over."""
    sys.setswitchinterval(SWITCH_SECONDS)
    # What start-up loaded stays out of later garbage collections, which would stall a turn.
    gc.collect()
    gc.freeze()
    # glibc keeps the memory that indexing freed unless it is asked to give it back.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
