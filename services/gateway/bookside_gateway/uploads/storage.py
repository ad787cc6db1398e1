"""Where uploads are kept: in the data folder, or in an S3 bucket that replicas share.

Keys are made by Bookside. No part of one comes from a file's name.
"""

import asyncio
import os
import secrets
import shutil
import threading
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import IO, NamedTuple, Protocol

from bookside.errors import UnavailableError
from bookside_gateway.settings import GatewaySettings

Change = Callable[[bytes | None], bytes | None]
"""From an object's content, or None if there is none, to its new content, or None to leave it."""


class Stamp(NamedTuple):
    version: str
    modified: float


class Storage(Protocol):
    is_shared: bool
    """Whether other gateways may use it too."""

    async def put(self, key: str, content: IO[bytes]) -> None:
        """All of it is stored, or none."""

    async def read(self, key: str) -> bytes | None: ...

    async def change(self, key: str, change: Change) -> None:
        """No other change comes between the reading and the writing. `change` may run again."""

    async def copy(self, key: str, to: Path) -> None:
        """Raises FileNotFoundError if there is no such object, as `file` does."""

    async def file(self, key: str) -> Path:
        """A local file with the content of an object that never changes."""

    async def listing(self, folder: str) -> dict[str, Stamp]: ...

    async def delete(self, keys: Collection[str]) -> None: ...


class FolderStorage:
    is_shared = False

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self._changing = asyncio.Lock()
        self._folders = threading.Lock()

    async def put(self, key: str, content: IO[bytes]) -> None:
        with _explained():
            await asyncio.to_thread(self._put, self._root / key, content)

    def _put(self, file: Path, content: IO[bytes]) -> None:
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        unfinished = file.with_name(f"{file.name}.{secrets.token_hex(4)}.part")
        with self._folders:
            file.parent.mkdir(parents=True, exist_ok=True)
            unfinished.touch()
        try:
            with unfinished.open("wb") as written:
                shutil.copyfileobj(content, written)
                written.flush()
                os.fsync(written.fileno())
            unfinished.replace(file)
        finally:
            unfinished.unlink(missing_ok=True)

    async def read(self, key: str) -> bytes | None:
        with _explained(), suppress(FileNotFoundError):
            return await asyncio.to_thread((self._root / key).read_bytes)
        return None

    async def change(self, key: str, change: Change) -> None:
        async def whole() -> None:
            async with self._changing:
                if (content := change(await self.read(key))) is not None:
                    await self.put(key, BytesIO(content))

        # A cancelled caller must not free the lock while its thread is still writing.
        await asyncio.shield(whole())

    async def copy(self, key: str, to: Path) -> None:
        with _explained():
            await asyncio.to_thread(shutil.copyfile, self._root / key, to)

    async def file(self, key: str) -> Path:
        return (self._root / key).resolve(strict=True)

    async def listing(self, folder: str) -> dict[str, Stamp]:
        with _explained():
            return await asyncio.to_thread(lambda: dict(self._stamps(folder)))

    def _stamps(self, folder: str) -> Iterator[tuple[str, Stamp]]:
        for parent, _, names in os.walk(self._root / folder):
            for file in (Path(parent, name) for name in names):
                with suppress(FileNotFoundError):
                    status = file.stat()
                    stamp = Stamp(f"{status.st_ino}-{status.st_mtime_ns}", status.st_mtime)
                    yield file.relative_to(self._root).as_posix(), stamp

    async def delete(self, keys: Collection[str]) -> None:
        if keys:
            with _explained():
                async with self._changing:
                    await asyncio.to_thread(self._delete, keys)

    def _delete(self, keys: Collection[str]) -> None:
        for key in keys:
            (self._root / key).unlink(missing_ok=True)
            with self._folders, suppress(OSError):  # Up to the first that is not empty.
                for folder in Path(key).parents[:-1]:
                    (self._root / folder).rmdir()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise
    except OSError as error:
        raise UnavailableError(f"The data folder cannot be used ({error.strerror}).") from None


@asynccontextmanager
async def open_storage(settings: GatewaySettings) -> AsyncIterator[Storage]:
    if not settings.uploads_url:
        yield FolderStorage(settings.data_dir / "uploads")
        return
    from bookside_gateway.uploads.bucket import open_bucket

    with open_bucket(settings.uploads_url) as bucket:
        yield bucket
