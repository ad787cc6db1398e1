"""Editions as folders, and a small file that names the current one."""

import asyncio
import errno
import json
import logging
import shutil
import time
import uuid
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path

import filelock

from bookside.errors import BooksideError
from bookside.v1.retriever_pb2 import BookSettings
from bookside_retriever.store.book_settings import updated
from bookside_retriever.store.catalog import FORMAT, Catalog, check_format
from bookside_retriever.store.edge.files import (
    copy_shard,
    disk_size,
    has_room,
    need_room,
    write_whole,
)
from bookside_retriever.store.edge.settings_file import (
    named_books,
    read_settings,
    settings_file,
    write_settings,
)
from bookside_retriever.store.edge.shard import Shard
from bookside_retriever.store.edge.subprocesses import check, optimize
from bookside_retriever.store.protocol import Collection, Edition, Point

log = logging.getLogger(__name__)

MIN_FLUSH_SECONDS, MAX_FLUSH_SECONDS = 1.0, 8.0
"""A kill loses the work since the last flush, but a flush holds up questions. So the time between
flushes starts short, and grows with the work that is already safe."""
PUT_STEP = 16
POINTER = "current.json"


@contextmanager
def _explaining_failed_writes(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not (isinstance(error, OSError) or type(error) is Exception):  # The latter is Edge's.
            raise
        cause = getattr(error, "strerror", None) or str(error)[:300]
        raise BooksideError(
            f"cannot write the index in {folder} ({cause}); "
            "check its disk space and permissions, then ingest again"
        ) from None


def _named_edition(folder: Path) -> tuple[str, Catalog]:
    named = json.loads((folder / POINTER).read_bytes())
    check_format(named["format"], str(folder))
    text = (folder / named["edition"] / "catalog.json").read_text("utf-8")
    return named["edition"], Catalog.from_json(text, str(folder))


def _index_folder(data_dir: Path, book: str) -> Path:
    return (settings_file(data_dir, book).parent if book else data_dir) / "index"


class EdgeStore:
    def __init__(self, data_dir: Path, book: str, sound: set[Path]) -> None:
        """`sound` holds the editions that this process has made or checked."""
        self._data_dir, self._book, self._sound = data_dir, book, sound
        self.folder = _index_folder(data_dir, book)
        self.current: Edition | None = None
        self.settings = read_settings(data_dir, book)
        self._damaged = ""
        """The edition that is named as current and cannot be read. It stays until replaced."""
        self._shards: dict[str, Shard] = {}
        self._readers: Counter[str] = Counter()
        self._writer = asyncio.Lock()

    @property
    def ready(self) -> bool:
        return self.current is not None

    async def update_settings(self, change: BookSettings) -> None:
        if (settings := updated(self.settings, change)) != self.settings:
            write_settings(self._data_dir, self._book, settings)
            self.settings = settings

    async def open(self) -> None:
        """A damaged index is taken as none, so that the next ingest makes it again."""
        if not (self.folder / POINTER).exists():
            return
        name = ""
        try:
            name, catalog = _named_edition(self.folder)
            if self.folder / name not in self._sound:
                await check(self.folder / name / "shard")
            self.current = self._load(name, catalog)
        except BooksideError:
            raise
        except Exception as error:  # Edge raises nothing narrower.
            self._damaged = name
            log.error(
                "the index in %s cannot be read (%s); "
                "`bookside serve BOOK` or `bookside ingest BOOK` makes it again",
                self.folder,
                str(error)[:300],
            )

    def close(self) -> None:
        while self._shards:
            self._shards.popitem()[1].close()

    async def erase(self) -> None:
        async with self._writer:
            old, self.current, self._damaged = self.current, None, ""
            file = settings_file(self._data_dir, self._book)
            with _explaining_failed_writes(self.folder):
                (self.folder / POINTER).unlink(missing_ok=True)
                if old:
                    self._release(old)
                if self.folder.exists():
                    await asyncio.to_thread(shutil.rmtree, self.folder)
                file.unlink(missing_ok=True)
            self.settings = BookSettings()
            with suppress(OSError):  # Its folder may hold more than the retriever's files.
                file.parent.rmdir()

    def _load(self, name: str, catalog: Catalog) -> Edition:
        shard = Shard.load(self.folder / name / "shard")
        if (count := shard.count()) != catalog.size:
            shard.close()
            raise OSError(f"it holds {count} of {catalog.size} passages")
        self._shards[name] = shard
        self._sound.add(self.folder / name)
        return Edition(name, catalog, shard)

    def unused(self) -> list[Path]:
        kept = {*self._shards, self._damaged}
        return [path for path in self.folder.glob("edition-*") if path.name not in kept]

    def _delete_unused(self) -> None:
        for path in self.unused():
            shutil.rmtree(path, ignore_errors=True)

    def _release(self, edition: Edition) -> None:
        if edition is not self.current and not self._readers[edition.name]:
            self._readers.pop(edition.name, None)
            self._shards.pop(edition.name).close()
            shutil.rmtree(self.folder / edition.name, ignore_errors=True)

    def switch_to(self, name: str, catalog: Catalog) -> None:
        old, new = self.current, self._load(name, catalog)
        try:
            write_whole(self.folder / POINTER, json.dumps({"format": FORMAT, "edition": name}))
        except OSError:
            self._shards.pop(name).close()
            raise
        self.current, self._damaged = new, ""
        self._delete_unused()
        if old:
            self._release(old)

    @asynccontextmanager
    async def pinned(self) -> AsyncIterator[Edition | None]:
        if (edition := self.current) is None:
            yield None
            return
        self._readers[edition.name] += 1
        try:
            yield edition
        finally:
            self._readers[edition.name] -= 1
            self._release(edition)

    def write_lock(self) -> asyncio.Lock:
        return self._writer

    @asynccontextmanager
    async def draft(self, dimensions: int, *, may_copy: bool) -> AsyncIterator["EdgeDraft"]:
        folder = self.folder / f"edition-{uuid.uuid4().hex[:12]}"
        original = self.current if may_copy else None
        with _explaining_failed_writes(self.folder):
            self.folder.mkdir(exist_ok=True)
        with _explaining_failed_writes(self.folder), self._giving_back_space():
            if original:
                source = self.folder / original.name / "shard"
                need_room(self.folder, disk_size(source))
                await asyncio.to_thread(copy_shard, source, folder / "shard")
                shard = Shard.load(folder / "shard")
            else:
                need_room(self.folder)
                shard = Shard.create(folder / "shard", dimensions)
            with closing(EdgeDraft(self, folder, shard, is_copy=bool(original))) as draft:
                yield draft

    @contextmanager
    def _giving_back_space(self) -> Iterator[None]:
        """Unfinished editions are kept for their vectors, but not on a full disk."""
        if not has_room(self.folder):
            self._delete_unused()
        try:
            yield
        except Exception as error:
            is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
            if is_full or not has_room(self.folder):
                self._delete_unused()
            raise


class EdgeDraft:
    def __init__(self, store: EdgeStore, folder: Path, shard: Shard, *, is_copy: bool) -> None:
        self.is_copy = is_copy
        self._store, self._folder, self._shard = store, folder, shard
        self._open = True
        self._started = self._flushed = time.monotonic()

    async def put(self, points: Sequence[Point]) -> None:
        for start in range(0, len(points), PUT_STEP):
            need_room(self._folder)
            self._shard.put(points[start : start + PUT_STEP])
            await asyncio.sleep(0)
        interval = min(max(self._flushed - self._started, MIN_FLUSH_SECONDS), MAX_FLUSH_SECONDS)
        if time.monotonic() - self._flushed > interval:
            self._shard.flush()
            self._flushed = time.monotonic()

    async def delete(self, ids: Sequence[str]) -> None:
        need_room(self._folder)
        self._shard.delete(ids)
        await asyncio.sleep(0)

    @asynccontextmanager
    async def leftovers(self) -> AsyncIterator[list[Collection]]:
        folders = [folder for folder in self._store.unused() if folder != self._folder]
        with ExitStack() as stack:
            shards: list[Collection] = []
            for folder in folders:
                try:
                    await check(folder / "shard")
                    shards.append(stack.enter_context(closing(Shard.load(folder / "shard"))))
                except Exception as error:  # It was cut off at any point, so any fault may show.
                    log.info("not reusing %s: %s", folder, error)
            yield shards
        for folder in folders:
            self._shard.flush()
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)

    def close(self) -> None:
        if self._open:
            self._open = False
            self._shard.flush()
            self._shard.close()

    async def publish(self, catalog: Catalog) -> None:
        needs_graph = self._shard.needs_graph(catalog.dimensions)
        self.close()
        if needs_graph:
            # It writes the points anew, beside the old ones.
            need_room(self._folder, disk_size(self._folder))
            await optimize(self._folder / "shard")
        await asyncio.to_thread(write_whole, self._folder / "catalog.json", catalog.to_json())
        self._store.switch_to(self._folder.name, catalog)


@contextmanager
def _locked(data_dir: Path) -> Iterator[None]:
    folder = data_dir.absolute() / "index"
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(filelock.FileLock(folder / "lock", blocking=False))
        except filelock.Timeout:
            raise BooksideError(
                f"the data folder {data_dir} is in use by another Bookside; "
                "stop that one, or pass another --data-dir"
            ) from None
        except OSError as error:
            raise BooksideError(
                f"cannot write to the data folder {data_dir} ({error.strerror}); "
                "pass another --data-dir"
            ) from None
        yield


def check_not_in_use(data_dir: Path) -> None:
    with _locked(data_dir):
        pass


def stored_catalog(data_dir: Path, book: str = "") -> Catalog | None:
    """What was last indexed there, even if its points are damaged.

    It needs no lock: the pointer is replaced whole, and names only a catalog that is finished.
    """
    folder, tried = _index_folder(data_dir, book), None
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        while (pointer := (folder / POINTER).read_bytes()) != tried:
            tried = pointer
            # A retriever deletes an edition as soon as the pointer names the next.
            with suppress(FileNotFoundError):
                return _named_edition(folder)[1]
    return None


class EdgeStores:
    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._sound: set[Path] = set()

    async def settings_of(self, book: str) -> BookSettings:
        return read_settings(self._data_dir, book)

    async def all_settings(self) -> dict[str, BookSettings]:
        found = {}
        for book in named_books(self._data_dir):
            try:
                found[book] = read_settings(self._data_dir, book)
            except BooksideError as error:  # One book's damage must not hide the others.
                log.error("%s", error)
        return found

    @asynccontextmanager
    async def open(self, book: str) -> AsyncIterator[EdgeStore]:
        with closing(EdgeStore(self._data_dir, book, self._sound)) as store:
            await store.open()
            try:
                yield store
            finally:
                async with store.write_lock():  # A cancelled sync closes its draft first.
                    pass


@asynccontextmanager
async def open_edge(data_dir: Path) -> AsyncIterator[EdgeStores]:
    with _locked(data_dir):
        yield EdgeStores(data_dir.absolute())
