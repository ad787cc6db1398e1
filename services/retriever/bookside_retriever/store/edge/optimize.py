"""Building a shard's HNSW graph, in a process of its own because Edge holds the GIL."""

import asyncio
import ctypes
import os
import signal
import sys
from pathlib import Path

from qdrant_edge import EdgeShard

from bookside.errors import BooksideError

NICENESS = 10
PR_SET_PDEATHSIG = 1


async def optimize(shard: Path) -> None:
    # -P keeps the working directory, which may be the book's, off the import path.
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__, str(shard)),
        stderr=asyncio.subprocess.PIPE,
        start_new_session=True,
    )
    try:
        _, errors = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2] or "it was killed"
        raise BooksideError(
            f"optimizing the index failed ({cause}); check disk space and memory, then ingest again"
        )


def _main(folder: str) -> None:
    if sys.platform == "linux":
        os.nice(NICENESS)
        # If the retriever is killed, its successor must not find this process still writing.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    shard = EdgeShard.load(folder)
    shard.optimize()
    shard.flush()
    shard.close()


if __name__ == "__main__":
    _main(sys.argv[1])
