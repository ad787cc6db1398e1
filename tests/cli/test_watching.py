"""`--watch` follows a folder's name, whatever is done to the folder."""

import asyncio
import shutil

import pytest

from benchmarks.harness.waiting import until
from bookside_cli import watching


@pytest.mark.parametrize("how", ["deleted", "moved"])
async def test_a_folder_that_is_made_anew_is_still_watched(tmp_path, monkeypatch, how):
    monkeypatch.setattr(watching, "RETRY_SECONDS", 0.1)
    (book := tmp_path / "build").mkdir()
    seen = []

    async def update():
        seen.append({file.name: file.read_text() for file in book.glob("*/*.md")})
        return []

    task = asyncio.create_task(watching.watch(book, tmp_path / "data", update, at_once=True))
    try:
        await until(lambda: seen)
        for build in "abc":
            shutil.rmtree(book) if how == "deleted" else book.rename(tmp_path / build)
            (book / "docs").mkdir(parents=True)
            for text in (build, f"{build}, edited"):
                (book / "docs" / "page.md").write_text(text)
                await until(lambda text=text: seen[-1] == {"page.md": text})
    finally:
        task.cancel()


async def test_a_book_of_one_file_is_watched_with_what_it_includes(tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "RETRY_SECONDS", 0.1)
    book, parts, seen = tmp_path / "a.tex", [], []
    (tmp_path / "chapters").mkdir()
    for file in (book, near := tmp_path / "b.tex", far := tmp_path / "chapters" / "c.tex"):
        file.write_text("")

    async def update():
        parts[:] = [near, far]
        seen.append(near.read_text() + far.read_text())
        return []

    watch = watching.watch(book, tmp_path / "data", update, at_once=True, parts=lambda: parts)
    task = asyncio.create_task(watch)
    try:
        # The second comes of the new folder to watch.
        await until(lambda: len(seen) == 2)
        for file, expected in ((near, "x"), (far, "xx")):
            file.write_text("x")
            await until(lambda expected=expected: seen[-1] == expected)
    finally:
        task.cancel()
