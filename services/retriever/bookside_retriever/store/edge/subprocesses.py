"""Work on a shard that needs a process of its own.

Building the HNSW graph holds the GIL, and reading a damaged file can kill the process.
"""

import asyncio
import ctypes
import os
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import qdrant_edge as edge

from bookside.errors import BooksideError
from bookside_retriever.store.protocol import DENSE, FILTERED_FIELDS, SPARSE

NICENESS = 10
PR_SET_PDEATHSIG = 1
CHECK_STEP = 256


async def optimize(shard: Path) -> None:
    if cause := await _failure("optimize", shard):
        raise BooksideError(
            f"optimizing the index failed ({cause}); check disk space and memory, then ingest again"
        )


async def check(shard: Path) -> None:
    """Raise OSError unless every point can be read."""
    if cause := await _failure("check", shard):
        raise OSError(cause)


async def _failure(job: str, shard: Path) -> str | None:
    # -P keeps the working directory, which may be the book's, off the import path.
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__, job, str(shard)),
        stderr=asyncio.subprocess.PIPE,
        start_new_session=True,
    )
    try:
        _, errors = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if not process.returncode:
        return None
    return errors.decode(errors="replace").strip().rpartition("\n")[2] or "it was killed"


def _optimize(shard: edge.EdgeShard) -> None:
    if sys.platform == "linux":
        os.nice(NICENESS)
    shard.optimize()
    shard.flush()


def _records(shard: edge.EdgeShard) -> Iterator[Any]:
    offset = None
    while True:
        records, offset = shard.scroll(edge.ScrollRequest(offset, CHECK_STEP, None, True, True))
        yield from records
        if offset is None:
            return


def _check(shard: edge.EdgeShard) -> None:
    """Edge reads some damage as blanks, without a word."""
    values: Counter[tuple[str, str]] = Counter()
    has_terms = False
    for record in _records(shard):
        if not (record.payload and any(record.vector.get(DENSE, ()))):
            sys.exit(f"passage {record.id} is blank")
        has_terms = has_terms or (SPARSE in record.vector and any(record.vector[SPARSE].values))
        values.update((field, record.payload[field]) for field in FILTERED_FIELDS)
    if values and not has_terms:
        sys.exit("its terms are lost")
    for (field, value), count in values.items():
        only = edge.Filter(must=[edge.FieldCondition(field, edge.MatchValue(value))])
        if shard.count(edge.CountRequest(filter=only)) != count:
            sys.exit(f"its index by {field} is incomplete")


def _main(job: str, folder: str) -> None:
    if sys.platform == "linux":
        # If the retriever is killed, its successor must not find this process still writing.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    shard = edge.EdgeShard.load(folder)
    {"optimize": _optimize, "check": _check}[job](shard)
    shard.close()


if __name__ == "__main__":
    _main(*sys.argv[1:])
