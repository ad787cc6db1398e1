"""The threads that run the models, with readers' questions ahead of indexing."""

import asyncio
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from prometheus_client import Histogram

from bookside.errors import OverloadedError

T = TypeVar("T")

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
QUEUE = Histogram(
    "bookside_embedder_queue_seconds", "Time a text waited for a thread.", ["task"], buckets=BUCKETS
)
INFERENCE = Histogram(
    "bookside_embedder_inference_seconds", "Time a model took on a text.", ["task"], buckets=BUCKETS
)
# Texts that may wait for each thread: some ten seconds of reranking.
QUEUE_PER_THREAD = 256
# Leaves a question about nine tenths of a core that it shares with indexing.
INDEXING_NICENESS = 10


def _give_way() -> None:
    if sys.platform == "linux":  # Elsewhere this would slow the whole process.
        thread = threading.get_native_id()
        niceness = os.getpriority(os.PRIO_PROCESS, thread) + INDEXING_NICENESS
        os.setpriority(os.PRIO_PROCESS, thread, niceness)


class Lane:
    """A bounded queue of texts, and the threads that empty it."""

    def __init__(self, threads: int, *, background: bool) -> None:
        self._pool = ThreadPoolExecutor(threads, initializer=_give_way if background else None)
        self._room = max(threads, 2) * QUEUE_PER_THREAD

    async def map(self, task: str, work: Callable[[str], T], texts: Sequence[str]) -> list[T]:
        if len(texts) > self._room:
            raise OverloadedError("the embedder's queue is full; try again, or add a replica")
        queued, queue, inference = time.perf_counter(), QUEUE.labels(task), INFERENCE.labels(task)

        def timed(text: str) -> T:
            started = time.perf_counter()
            queue.observe(started - queued)
            result = work(text)
            inference.observe(time.perf_counter() - started)
            return result

        # The longest first, so that the threads finish together.
        longest_first = sorted(set(texts), key=len, reverse=True)
        runs = {text: self._pool.submit(timed, text) for text in longest_first}
        self._room -= len(texts)
        try:
            # From the last, so that the event loop is not woken for each.
            for run in reversed(runs.values()):
                if not run.done():
                    await asyncio.wrap_future(run)
            return [runs[text].result() for text in texts]
        finally:
            self._room += len(texts)
            for run in runs.values():
                run.cancel()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
