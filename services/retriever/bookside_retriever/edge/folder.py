"""Editions as folders, and a small file that names the current one."""

import asyncio
import json
import logging
import os
import shutil
import sys
import uuid
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import filelock

from bookside.errors import BooksideError
from bookside_retriever.catalog import FORMAT, Catalog, check_format
from bookside_retriever.edge.shard import GRAPH_FROM_KB, Shard
from bookside_retriever.store import Collection, Edition, Point

log = logging.getLogger(__name__)


def _write(path: Path, text: str) -> None:
    """All of the text or none of it, even if the power fails."""
    unfinished = path.with_suffix(".tmp")
    with unfinished.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)


async def _optimize(shard: Path) -> None:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "bookside_retriever.edge.optimize", str(shard)),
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


class EdgeStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.current: Edition | None = None
        self._shards: dict[str, Shard] = {}
        self._readers: Counter[str] = Counter()
        self._writer = asyncio.Lock()

    @property
    def ready(self) -> bool:
        return self.current is not None

    def open(self) -> None:
        pointer = self.folder / "current.json"
        if not pointer.exists():
            return
        try:
            named = json.loads(pointer.read_bytes())
            check_format(named["format"], str(self.folder))
            text = (self.folder / named["edition"] / "catalog.json").read_text("utf-8")
            self.current = self._load(named["edition"], Catalog.from_json(text, str(self.folder)))
        except BooksideError:
            raise
        except Exception as error:  # Edge raises nothing narrower.
            raise BooksideError(
                f"the index in {self.folder} cannot be read ({error}); "
                "delete that folder, and index the book again"
            ) from None

    def close(self) -> None:
        while self._shards:
            self._shards.popitem()[1].close()

    def _load(self, name: str, catalog: Catalog) -> Edition:
        self._shards[name] = Shard.load(self.folder / name / "shard")
        return Edition(name, catalog, self._shards[name])

    def _unused(self) -> list[Path]:
        return [path for path in self.folder.glob("edition-*") if path.name not in self._shards]

    async def _drop_unused(self) -> None:
        for path in self._unused():
            await asyncio.to_thread(shutil.rmtree, path, ignore_errors=True)

    def _release(self, edition: Edition) -> None:
        if edition is not self.current and not self._readers[edition.name]:
            self._readers.pop(edition.name, None)
            self._shards.pop(edition.name).close()
            shutil.rmtree(self.folder / edition.name, ignore_errors=True)

    async def switch_to(self, name: str, catalog: Catalog) -> None:
        old, new = self.current, self._load(name, catalog)
        _write(self.folder / "current.json", json.dumps({"format": FORMAT, "edition": name}))
        self.current = new
        if old:
            self._release(old)
        await self._drop_unused()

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

    def turn(self) -> asyncio.Lock:
        return self._writer

    @asynccontextmanager
    async def leftovers(self) -> AsyncIterator[list[Collection]]:
        with ExitStack() as stack:
            shards: list[Collection] = []
            for path in self._unused():
                try:
                    shard = Shard.load(path / "shard")
                except Exception as error:  # It was cut off at any point, so any fault may show.
                    log.info("not reusing %s: %s", path, error)
                    continue
                stack.callback(shard.close)
                shards.append(shard)
            yield shards

    @asynccontextmanager
    async def draft(self, dimensions: int, *, may_copy: bool) -> AsyncIterator["EdgeDraft"]:
        folder = self.folder / f"edition-{uuid.uuid4().hex[:12]}"
        if self.current and may_copy:
            original = self.folder / self.current.name / "shard"
            await asyncio.to_thread(shutil.copytree, original, folder / "shard")
            shard = Shard.load(folder / "shard")
        else:
            shard = Shard.create(folder / "shard", dimensions)
        draft = EdgeDraft(self, folder, shard, is_copy=bool(self.current and may_copy))
        try:
            yield draft
        finally:
            draft.close()


class EdgeDraft:
    def __init__(self, store: EdgeStore, folder: Path, shard: Shard, *, is_copy: bool) -> None:
        self.is_copy = is_copy
        self._store, self._folder, self._shard = store, folder, shard
        self._open = True

    async def put(self, points: Sequence[Point]) -> None:
        self._shard.put(points)
        await asyncio.sleep(0)

    async def delete(self, ids: Sequence[str]) -> None:
        self._shard.delete(ids)
        await asyncio.sleep(0)

    def close(self) -> None:
        if self._open:
            self._open = False
            self._shard.flush()
            self._shard.close()

    async def publish(self, catalog: Catalog) -> None:
        self.close()
        if not self.is_copy and catalog.size * catalog.dimensions * 4 > GRAPH_FROM_KB * 1024:
            await _optimize(self._folder / "shard")
        await asyncio.to_thread(_write, self._folder / "catalog.json", catalog.to_json())
        await self._store.switch_to(self._folder.name, catalog)


@asynccontextmanager
async def open_edge(data_dir: Path) -> AsyncIterator[EdgeStore]:
    store = EdgeStore(data_dir.absolute() / "index")
    with ExitStack() as stack:
        try:
            store.folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(filelock.FileLock(store.folder / "lock", blocking=False))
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
        stack.callback(store.close)
        store.open()
        yield store
