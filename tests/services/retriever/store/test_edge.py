"""What is particular to the index in the data folder."""

import asyncio
import json
import math
import os
import re
import resource
import shutil
import sys
import time
from itertools import chain, repeat
from types import SimpleNamespace

import grpc
import pytest

from benchmarks.harness import stack
from benchmarks.harness.waiting import until
from bookside.errors import BooksideError
from bookside_retriever.store.edge import folder, shard
from tests.services.retriever.books import BOOK, SONAR, client_of, long_book, reach, retriever_with


def editions(settings):
    return list((settings.data_dir / "index").glob("edition-*"))


def listing(root):
    return {p: (p.stat().st_size, p.stat().st_mtime_ns) for p in root.rglob("*.*") if p.is_file()}


@pytest.fixture
async def indexed(edge_settings):
    async with retriever_with(edge_settings) as retriever:
        await retriever.sync(BOOK)
    return edge_settings


async def test_a_killed_retriever_keeps_the_old_book_and_most_of_its_work(indexed, embedder):
    new = BOOK + long_book(96)
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder.addr}
    with await asyncio.to_thread(stack.run, "retriever", indexed.data_dir, env=env) as process:
        async with client_of(process.addr) as retriever:
            embedder.allowance = len(BOOK) + 32
            started, call = time.monotonic(), retriever.start_sync(new)
            await reach(call, 32)
            await asyncio.sleep(time.monotonic() - started + folder.MIN_FLUSH_SECONDS)
            embedder.allowance += 16
            await reach(call, 48)
            process.kill()
    await until(lambda: not embedder.held)
    embedder.allowance = math.inf
    async with retriever_with(indexed) as retriever:
        assert len(await retriever.search("fact1 sonar", limit=50)) == len(BOOK)
        assert (await retriever.sync(new)).embedded == 48
    assert len(editions(indexed)) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
async def test_a_disk_that_refuses_writes_is_named_and_loses_nothing(indexed, embedder):
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder.addr}
    with await asyncio.to_thread(stack.run, "retriever", indexed.data_dir, env=env) as process:
        resource.prlimit(process.popen.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
        async with client_of(process.addr) as retriever:
            for book in (BOOK + long_book(1), long_book(1)):
                with pytest.raises(grpc.aio.AioRpcError, match="check its disk space"):
                    await retriever.sync(book, replace=True)
            assert (await retriever.search("sonar"))[0] == SONAR[0]


async def test_a_broken_leftover_is_dropped(indexed):
    broken = indexed.data_dir / "index" / "edition-broken" / "shard"
    broken.mkdir(parents=True)
    (broken / "edge_config.json").write_text("{")
    (indexed.data_dir / "index" / "edition-empty").mkdir()
    async with retriever_with(indexed) as retriever:
        await retriever.sync(BOOK + long_book(1))
    [edition] = editions(indexed)
    assert sum(path.stat().st_blocks for path in edition.rglob("*")) * 512 < 20_000_000


async def test_the_data_folder_can_be_moved(indexed, tmp_path):
    moved = indexed.model_copy(update={"data_dir": indexed.data_dir.rename(tmp_path / "é b")})
    async with retriever_with(moved) as retriever:
        assert (await retriever.search("sonar"))[0] == SONAR[0]
        assert (await retriever.sync(BOOK + long_book(1))).embedded == 1


async def test_a_newer_format_is_refused_untouched(indexed):
    pointer = indexed.data_dir / "index" / "current.json"
    pointer.write_text(json.dumps(json.loads(pointer.read_text()) | {"format": 99}))
    before = listing(indexed.data_dir)
    with pytest.raises(BooksideError, match=r"format 99.*upgrade Bookside"):
        async with retriever_with(indexed):
            pass
    assert listing(indexed.data_dir) == before


def cut(path):
    os.truncate(path, 0)


def zeroed(path):
    size = path.stat().st_size
    cut(path)
    os.truncate(path, size)


@pytest.mark.parametrize(
    ("file", "damage"),
    [
        ("current.json", cut),
        ("*/catalog.json", cut),
        ("**/segment.json", cut),
        ("**/segments", shutil.rmtree),
        ("**/payload_storage/page_0.dat", lambda path: os.truncate(path, 100)),
        ("**/vectors/chunk_0.mmap", zeroed),
        ("**/vector_storage-bm25/store/page_0.dat", zeroed),
        ("**/*file_pat-map/tracker.dat", zeroed),
    ],
)
async def test_damage_is_named_at_start_and_an_ingest_mends_it(indexed, caplog, file, damage):
    damage(next((indexed.data_dir / "index").glob(file)))
    async with retriever_with(indexed) as retriever:
        assert re.search(r"(?s)cannot be read.*bookside ingest BOOK", caplog.text)
        assert not await retriever.is_serving()
        assert await retriever.size() == 0
        await retriever.sync(BOOK)
        assert await retriever.page("sensing/sonar") == SONAR
    assert len(editions(indexed)) == 1


@pytest.mark.parametrize("checks_passed", [0, 3, 5])
async def test_a_disk_that_fills_keeps_the_old_book_and_no_half_edition(
    indexed, monkeypatch, checks_passed
):
    free = chain(repeat(10**9, checks_passed), repeat(1_500_000))
    book = BOOK + long_book(96)
    async with retriever_with(indexed) as retriever:
        with monkeypatch.context() as patched:
            patched.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=next(free)))
            with pytest.raises(grpc.aio.AioRpcError, match=r"leave under \d+ MB free"):
                await retriever.sync(book)
        assert await retriever.size() == len(BOOK)
        assert len(editions(indexed)) == 1
        await retriever.sync(book)


async def test_a_graph_is_built_only_when_many_points_lie_outside_it(edge_settings, monkeypatch):
    monkeypatch.setattr(shard, "GRAPH_FROM_KB", 25)  # A hundred of this embedder's vectors.
    built = []

    async def optimize(path, real=folder.optimize):
        built.append(path)
        await real(path)

    monkeypatch.setattr(folder, "optimize", optimize)
    async with retriever_with(edge_settings) as retriever:
        for book, graphs in [
            (long_book(50), 0),
            (long_book(300), 1),
            (long_book(280) + SONAR, 1),
            (long_book(450), 2),
            (long_book(451), 2),
        ]:
            await retriever.sync(book)
            assert len(built) == graphs
            assert (await retriever.search(book[-1].content))[0] == book[-1]
            assert await retriever.page("long") == [p for p in book if p.file_path == "long.md"]


async def test_the_catalog_is_read_beside_a_retriever_even_as_it_switches(indexed, monkeypatch):
    async with folder.open_edge(indexed.data_dir):
        assert folder.stored_catalog(indexed.data_dir).size == len(BOOK)
    [edition], read = editions(indexed), folder._named_edition

    def overtaken(index):
        monkeypatch.setattr(folder, "_named_edition", read)
        edition.rename(index / "edition-next")
        (index / folder.POINTER).write_text(json.dumps({"format": 2, "edition": "edition-next"}))
        return (edition / "catalog.json").read_text()

    monkeypatch.setattr(folder, "_named_edition", overtaken)
    assert folder.stored_catalog(indexed.data_dir).size == len(BOOK)
    shutil.rmtree(edition.with_name("edition-next"))
    assert folder.stored_catalog(indexed.data_dir) is None
