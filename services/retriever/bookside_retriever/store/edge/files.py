"""Writing and copying the index's files."""

import io
import os
import shutil
from functools import partial
from pathlib import Path

_HOLE = bytes(64 * 1024)


def write_whole(path: Path, text: str) -> None:
    """All of the text or none of it, even if the power fails."""
    unfinished = path.with_suffix(".tmp")
    with unfinished.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)


def _copy_sparse(source: str, target: str) -> None:
    """A shard's files are mostly holes, over 100 MB of them, which shutil would fill."""
    with Path(source).open("rb") as reading, Path(target).open("wb") as writing:
        for block in iter(partial(reading.read, len(_HOLE)), b""):
            if block == _HOLE:
                writing.seek(len(block), io.SEEK_CUR)
            else:
                writing.write(block)
        writing.truncate()
        os.fsync(writing.fileno())


def copy_shard(source: Path, target: Path) -> None:
    """The target appears only when it is whole."""
    unfinished = target.with_suffix(".tmp")
    shutil.copytree(source, unfinished, copy_function=_copy_sparse)
    unfinished.rename(target)
