"""A book of two pages, and `bookside ingest` run on it in this process."""

import pytest
from click.testing import CliRunner

from bookside_cli import main

GEARS = """# Gears

## Spur

Spur gears have straight teeth.

## Worm

A worm drive cannot be driven backwards.
"""


@pytest.fixture
def book(tmp_path):
    pages = tmp_path / "my book" / "docs"
    pages.mkdir(parents=True)
    (pages / "gears.md").write_text(GEARS)
    (pages / "belts.md").write_text("# Belts\n\nA toothed belt doesn’t slip.\n", "utf-8")
    return pages.parent


@pytest.fixture
def ingest(book, embedder_addr, tmp_path, monkeypatch):
    """Ingests into a data folder, and returns what the command said."""

    def run(data, *flags, root=book):
        args = ["ingest", str(root), "--data-dir", str(data), *flags]
        done = CliRunner().invoke(main, args, env={"BOOKSIDE_EMBEDDER_ADDR": embedder_addr})
        assert (done.exit_code == 0) == ("Error:" not in done.stderr), done.exception
        return done.stderr

    monkeypatch.chdir(tmp_path)
    return run
