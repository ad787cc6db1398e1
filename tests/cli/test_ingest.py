"""`bookside ingest` and `--watch`, with real pages and the real embedding model."""

import asyncio
import contextlib
import json
import os
import pty
import re
import shutil
import signal
import subprocess
import termios
from dataclasses import replace

import pytest
from click.testing import CliRunner

from benchmarks.harness import files, stack
from benchmarks.harness.waiting import PATIENCE_SECONDS, until
from bookside.errors import BooksideError
from bookside.v1.retriever_pb2 import BookSettings
from bookside_cli import indexing, main
from bookside_cli.reading import BookLoader
from bookside_cli.served_book import ServedBook
from bookside_retriever.server import running
from bookside_retriever.settings import RetrieverSettings
from tests.cli.conftest import GEARS
from tests.services.retriever.books import WordEmbedder, client_of


@pytest.fixture
async def settings(book, embedder_addr):
    """Those of a running retriever, whose data folder is inside the book's."""
    alone = RetrieverSettings(
        _env_file=None, data_dir=book / "data", embedder_addr=embedder_addr, QDRANT_URL=None
    )
    async with running(alone, "127.0.0.1:0") as addr:
        yield alone.model_copy(update={"retriever_addr": addr})


async def sync(book, settings):
    await indexing.sync_book(book, indexing.end_of(book, BookSettings(), replace=False), settings)


def one_line(done):
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    return line


def test_only_changes_are_embedded_and_a_wrong_folder_changes_nothing(book, tmp_path):
    def ingest(folder=book):
        return stack.bookside("ingest", folder, "--data-dir", tmp_path / "data")

    assert "Indexed 3 passages from 2 pages: 3 embedded, 0 removed." in ingest().stderr
    (tmp_path / "empty").mkdir()
    for wrong in ("empty", "missing"):
        assert wrong in one_line(ingest(tmp_path / wrong))
    (book / "docs" / "gears.md").write_text(GEARS.replace("straight", "parallel"))
    (book / "docs" / "belts.md").unlink()
    assert "Indexed 2 passages from 1 page: 1 embedded, 1 removed." in ingest().stderr


def test_a_dry_run_prints_sources_and_stores_nothing(book, tmp_path):
    (book / "docs" / "broken.md").write_text("---\n: [\n---\nStill read.\n")
    done = stack.bookside("ingest", book, "--dry-run", "--base-url", "/b/", cwd=tmp_path)
    assert done.returncode == 0
    assert "Warning:" in done.stderr
    sources = {source["url"]: source for source in map(json.loads, done.stdout.splitlines())}
    worm = sources["/b/docs/gears#worm"]
    assert worm == {
        "id": worm["id"],
        "chunk_id": "gears_001",
        "content": "A worm drive cannot be driven backwards.",
        "title": "Gears",
        "section_title": "Worm",
        "url": "/b/docs/gears#worm",
        "chapter_id": "gears",
        "module_id": "",
        "file_path": "gears.md",
    }
    assert "doesn’t" in sources["/b/docs/belts"]["content"]
    assert list(tmp_path.iterdir()) == [book]


def test_an_ingest_ends_with_what_was_read_and_skipped(book):
    cells = files.prose("Sum it.", tags=["exercise"]), files.code("sum(a)", tags=["solution"])
    (book / "docs" / "lab.ipynb").write_text(files.notebook(*cells))
    (book / "docs" / "marks.txt").write_text("Sam failed.")
    (book / "docs" / "scan.pdf").write_bytes(files.pdf([files.SCAN]))
    (book / "old.doc").write_bytes(b"")
    flags = ["--dry-run", "--exclude", "marks.*", "--site-url", "https://example.org"]
    done = CliRunner().invoke(main, ["ingest", str(book), *flags])
    assert "Sam" not in done.stdout
    summary = done.stderr[done.stderr.index("Read ") :]
    assert re.match(r"Read a folder.*: 3 files \(.*1 notebook.*\)", summary)
    assert "1 exercise and 1 solution." in summary
    assert re.search(r"Skipped 1 PDF file \(docs/scan.pdf\): .*OCR", summary)
    assert re.search(r"\(old.doc\): .*save it as .docx", summary)
    assert re.search(r" https://example.org/\S+\n$", summary)


@pytest.mark.parametrize(("flag", "text"), [("de", "Ton."), ("en", "Clay."), ("fr", "Clay.")])
def test_the_language_flag_chooses_among_a_built_sites_translations(tmp_path, flag, text):
    (tmp_path / "de").mkdir()
    (tmp_path / "index.html").write_text('<html lang="en"><p>Clay.')
    (tmp_path / "de" / "index.html").write_text('<html lang="de"><p>Ton.')
    args = ["ingest", str(tmp_path), "--dry-run", "--language", flag]
    done = CliRunner().invoke(main, args, env={"BOOKSIDE_MULTILINGUAL": "off"})
    assert json.loads(done.stdout)["content"] == text
    assert ("--language is not used" in done.stderr) == (flag == "fr")


def test_documents_are_counted_as_files(tmp_path, ingest):
    (tmp_path / "course").mkdir()
    for name in "abc":
        pages = ([files.line(72, 200, text)] for text in ("Wedge it.", "Fire it."))
        (tmp_path / "course" / f"{name}.pdf").write_bytes(files.pdf(*pages))
    said = ingest("data", root="course")
    assert "Read a folder of files: 3 files (3 PDF)." in said and "from 3 files:" in said


async def test_a_running_retriever_takes_the_book_and_keeps_its_folder(book, settings):
    refused = await asyncio.to_thread(
        stack.bookside, "ingest", book, "--data-dir", settings.data_dir
    )
    assert "is in use" in one_line(refused)
    (settings.data_dir / "notes.txt").write_text("No page.")
    dry = await asyncio.to_thread(
        stack.bookside, "ingest", book, "--data-dir", settings.data_dir, "--dry-run"
    )
    assert (len(dry.stdout.splitlines()), "notes.txt" in dry.stderr) == (3, False)
    assert "Warning" not in dry.stderr
    env = {"BOOKSIDE_RETRIEVER_ADDR": settings.retriever_addr}
    flags = ["--site-url", "https://example.org"]
    await asyncio.to_thread(stack.bookside, "ingest", book, *flags, env=env)
    (book / "docs" / "cams.md").write_text("# Cams\n\nA cam lifts its follower.\n")
    again = await asyncio.to_thread(stack.bookside, "ingest", book, *flags, env=env)
    assert "New to the index: 1 file (docs/cams.md)." in again.stderr
    async with client_of(settings.retriever_addr) as retriever:
        assert (await retriever.describe()).site_url == "https://example.org"
        found = await retriever.search("Which mechanism locks in reverse?")
        assert found[0].section_title == "Worm"


async def test_a_list_of_pages_too_long_for_one_message_stops_no_ingest(book, settings, capsys):
    read = BookLoader(book, {}, indexing.Indexed(), "unseen").read()
    long = tuple(replace(p, title="x" * 1_500_000) for p in read.passages if not p.position)
    await sync(replace(read, passages=long, outline=()), settings)
    indexed = await indexing.describe(settings)
    assert (indexed.passages, len(indexed.pages)) == (2, 0)
    assert "every file is named as new" in capsys.readouterr().err


async def test_a_terminal_gets_a_bar_and_ctrl_c_stops_cleanly(book, tmp_path):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    os.set_blocking(screen, False)
    shown = bytearray()

    def shows(text):
        with contextlib.suppress(BlockingIOError):
            shown.extend(os.read(screen, 65536))
        return text in shown

    async with WordEmbedder().serving() as embedder:
        embedder.allowance = 0
        env = stack.environment({"BOOKSIDE_EMBEDDER_ADDR": embedder.addr})
        command = [*stack.BOOKSIDE, "ingest", book]
        with subprocess.Popen(command, env=env, cwd=tmp_path, stderr=terminal) as process:
            try:
                await until(lambda: shows(b"0/3") and embedder.held)
            finally:
                process.send_signal(signal.SIGINT)
            assert await asyncio.to_thread(process.wait) == 130
    assert not shows(b"Traceback")
    os.close(screen)
    os.close(terminal)


async def test_services_that_are_down_are_named(book, tmp_path, monkeypatch):
    monkeypatch.setattr(indexing, "CONNECT_SECONDS", 0.1)
    monkeypatch.setattr("bookside_retriever.indexing.embedding.PATIENCE_SECONDS", 0.1)
    nowhere = f"unix:{tmp_path}/nothing"
    down = RetrieverSettings(
        data_dir=tmp_path, embedder_addr=nowhere, retriever_addr=nowhere, QDRANT_URL=None
    )
    read = BookLoader(book, {}, indexing.Indexed(), "unseen").read()
    with pytest.raises(BooksideError, match=r"no retriever answers.*BOOKSIDE_RETRIEVER_ADDR"):
        await sync(read, down)
    monkeypatch.setattr(indexing, "CONNECT_SECONDS", PATIENCE_SECONDS)
    async with running(down, "127.0.0.1:0") as addr:
        with pytest.raises(BooksideError, match="BOOKSIDE_EMBEDDER_ADDR"):
            up = down.model_copy(update={"retriever_addr": addr})
            await sync(read, up)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("BOOKSIDE_PASSAGE_OVERLAP", "500"),
        ("QDRANT_URL", "localhost:6333"),
    ],
)
def test_a_setting_that_cannot_work_is_named(book, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(BooksideError, match=name):
        BookLoader(book, {}, indexing.Indexed(), "unseen")


async def test_watching_follows_edits_and_outlives_a_broken_book(
    book, settings, capsys, monkeypatch
):
    monkeypatch.setenv("BOOKSIDE_RETRIEVER_ADDR", settings.retriever_addr)
    served = await asyncio.to_thread(ServedBook, book, {}, settings, with_site=False)
    await served.index(settings)
    pages, printed = book / "docs", []

    async def prints(text):
        await until(lambda: printed.append(capsys.readouterr().err) or text in "".join(printed))

    (pages / "early.md").write_text("# Early\n\nWritten before the watch began.\n")
    watching = asyncio.create_task(served.watch(settings))
    try:
        async with client_of(settings.retriever_addr) as retriever:
            await prints("New to the index: 1 file (docs/early.md).\nIndexed 4 passages")
            pages.rename(away := book.parent / "away")
            await prints("the index is unchanged")
            pages.mkdir()
            shutil.copy(away / "belts.md", pages)
            await prints("would lose 2 of the book's 3 pages")
            assert await retriever.size() == 4
            (away / "grades.md").write_text("Sam failed.")
            away.rename(pages / "new")
            await prints("docs/new/grades.md: its name suggests students' marks")
            await prints("Indexed 5 passages from 4 pages: 0 embedded")
            assert (await retriever.search("worm"))[0].url == "/docs/new/gears#worm"
    finally:
        watching.cancel()
        await asyncio.wait([watching])
