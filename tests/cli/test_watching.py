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
