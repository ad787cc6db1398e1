"""Writing and copying the index's files."""

import errno
import io
import os
import shutil
from functools import partial
from pathlib import Path

_HOLE = bytes(64 * 1024)
# Twice the most that Edge takes between two checks: an open shard on a tmpfs, where a hole that
# is only read takes space too.
RESERVE_BYTES = 48_000_000


def disk_size(folder: Path) -> int:
    """The space that its files take, without their holes."""
    stats = (path.stat() for path in folder.rglob("*"))
    return sum(getattr(stat, "st_blocks", stat.st_size // 512) * 512 for stat in stats)


def has_room(folder: Path, size: int = 0) -> bool:
    return shutil.disk_usage(folder).free >= size + RESERVE_BYTES


def need_room(folder: Path, size: int = 0) -> None:
    """Edge writes through memory maps, where a full disk is no error but a fatal SIGBUS."""
    if not has_room(folder, size):
        raise OSError(errno.ENOSPC, f"it would leave under {RESERVE_BYTES // 10**6} MB free")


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
