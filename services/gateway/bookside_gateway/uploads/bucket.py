"""Uploads in an S3 bucket. The usual `AWS_` variables say where it is, and hold its keys."""

import asyncio
import logging
import random
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TYPE_CHECKING

from obstore import exceptions
from obstore.store import S3Store

from bookside.errors import BooksideError, UnavailableError
from bookside_gateway.uploads.storage import Change, Stamp

if TYPE_CHECKING:
    from obstore import PutMode

log = logging.getLogger(__name__)

CHANGE_TRIES = 20
CACHE_BYTES = 500_000_000
DOWN = "The bucket that holds the uploads cannot be used now. The gateway's log has the cause."


class BucketStorage:
    is_shared = True

    def __init__(self, store: S3Store, cache: Path) -> None:
        self._store, self._cache = store, cache
        self._cached: dict[str, asyncio.Task[Path]] = {}
        """The least recently used first."""
        self._changing = asyncio.Lock()

    async def put(self, key: str, content: IO[bytes]) -> None:
        with _explained():
            await self._store.put_async(key, content, max_concurrency=2)

    async def read(self, key: str) -> bytes | None:
        return (await self._versioned(key))[0]

    async def _versioned(self, key: str) -> tuple[bytes | None, "PutMode"]:
        with _explained(), suppress(FileNotFoundError):
            found = await self._store.get_async(key)
            version = found.meta["e_tag"]
            return bytes(await found.bytes_async()), {"e_tag": version}
        return None, "create"

    async def change(self, key: str, change: Change) -> None:
        for _ in range(CHANGE_TRIES):
            async with self._changing:
                before, unchanged = await self._versioned(key)
                if (content := change(before)) is None:
                    return
                lost = exceptions.PreconditionError, exceptions.AlreadyExistsError
                with _explained(), suppress(*lost):
                    await self._store.put_async(key, content, mode=unchanged)
                    return
            await asyncio.sleep(random.uniform(0, 0.2))
        raise UnavailableError("Too many changes are being made to this book. Try again.")

    async def copy(self, key: str, to: Path) -> None:
        with _explained(), to.open("wb") as written:
            async for chunk in (await self._store.get_async(key)).stream():
                await asyncio.to_thread(written.write, chunk)

    async def file(self, key: str) -> Path:
        """A class that opens a file together shares one download."""
        download = self._cached.pop(key, None) or asyncio.create_task(self._download(key))
        self._cached[key] = download
        return await asyncio.shield(download)

    async def _download(self, key: str) -> Path:
        file = self._cache / secrets.token_hex(16)
        try:
            await self.copy(key, file)
        except BaseException:
            self._cached.pop(key, None)
            file.unlink(missing_ok=True)
            raise
        sizes = {k: task.result().stat().st_size for k, task in self._cached.items() if task.done()}
        while sizes and sum(sizes.values()) + file.stat().st_size > CACHE_BYTES:
            self._forget(oldest := next(iter(sizes)))
            del sizes[oldest]
        return file

    def _forget(self, key: str) -> None:
        if key in self._cached and self._cached[key].done():
            self._cached.pop(key).result().unlink()

    async def listing(self, folder: str) -> dict[str, Stamp]:
        with _explained():
            found = await self._store.list(folder).collect_async()
        return {o["path"]: Stamp(str(o["e_tag"]), o["last_modified"].timestamp()) for o in found}

    async def delete(self, keys: Collection[str]) -> None:
        for key in keys:
            self._forget(key)
        if keys:
            with _explained():
                await self._store.delete_async(list(keys))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except exceptions.BaseError as error:
        log.warning("BOOKSIDE_UPLOADS_URL: %s", str(error).partition("\n")[0])
        raise UnavailableError(DOWN) from None


@contextmanager
def open_bucket(url: str) -> Iterator[BucketStorage]:
    try:
        store = S3Store.from_url(
            url,
            # An endpoint is plain HTTP only if the operator wrote it so.
            client_options={"allow_http": True, "timeout": timedelta(minutes=5)},
            retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)},
        )
    except exceptions.BaseError as error:
        cause = str(error).partition("\n")[0]
        raise BooksideError(f"BOOKSIDE_UPLOADS_URL: {cause}; check the AWS_ variables") from None
    with TemporaryDirectory(prefix="bookside-") as cache:
        yield BucketStorage(store, Path(cache).resolve())
