"""A circuit breaker: doing without something that is down, until a probe finds that it is back."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextvars import Context

log = logging.getLogger(__name__)


class Breaker:
    """Callers `trip` it, and leave the dependency alone while it is `down`.

    `probe` says whether the dependency is back. It is repeated in the background, so that no
    reader is the one who waits to find out. The pause before it doubles, up to `longest_pause`.
    """

    def __init__(
        self,
        name: str,
        probe: Callable[[], Awaitable[bool]],
        *,
        pause: float,
        longest_pause: float = 0,
        on_change: Callable[[bool], object] = lambda down: None,
    ) -> None:
        self._name, self._probe, self._on_change = name, probe, on_change
        self._pause, self._longest_pause = pause, max(pause, longest_pause)
        self._probing: asyncio.Task[None] | None = None

    @property
    def down(self) -> bool:
        return self._probing is not None

    def trip(self, why: str) -> None:
        """`why` is logged, once for each outage."""
        if not self.down:
            log.warning("%s is down: %s", self._name, why)
            # A context of its own, without the deadline and id of the question that failed.
            self._probing = asyncio.create_task(self._recover(), context=Context())
            self._on_change(True)

    def reset(self) -> None:
        """For a caller that learns by other means that the dependency is back."""
        if self.down:
            self.close()
            self._probing = None
            log.info("%s is back", self._name)
            self._on_change(False)

    def close(self) -> None:
        if self._probing:
            self._probing.cancel()

    async def _recover(self) -> None:
        pause = self._pause
        while self.down:
            await asyncio.sleep(pause)
            pause = min(2 * pause, self._longest_pause)
            try:
                if await self._probe():
                    self.reset()
            except Exception:
                # If this task ended, the dependency would be down until a restart.
                log.exception("the probe of %s failed", self._name)
