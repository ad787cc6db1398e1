"""An upgrade publishes no file that the index had left out."""

import os
import shutil
import tarfile
from pathlib import Path

import pytest

from tests.libs.bookside_book.books import write


@pytest.fixture
def unpacked(tmp_path):
    """A release's book of two pages, and its data folder."""

    def unpack(release):
        with tarfile.open(Path(__file__).parents[1] / "releases" / release / "data.tar.xz") as tar:
            tar.extraction_filter = getattr(tarfile, "data_filter", None)
            tar.extractall(tmp_path / "old")
        return tmp_path / "old" / "book", tmp_path / "old" / "data"

    return unpack


@pytest.mark.parametrize("flags", [[], ["--all-files"]])
def test_a_folder_that_was_read_for_its_markdown_gains_no_other_file(unpacked, ingest, flags):
    book, data = unpacked("1.0")
    write(book, {"todo.txt": "Call the dean.", "cams.md": "# Cams\n\nA cam lifts its follower."})
    write(book, {f"{name}.html": f"<p>On {name}." for name in ["index", *"abcdefgh"]})
    assert "Call the dean" not in ingest(data, "--dry-run", *flags, root=book)
    said = ingest(data, *flags, root=book)
    assert "left out *.html, *.txt, so that is now stored" in said
    assert "New to the index: 1 file (cams.md)" in said and "1 embedded, 0 removed" in said
    shutil.rmtree(data / "index")
    said = ingest(data, root=book)
    assert "from 3 pages" in said and "now stored" not in said
    assert "from 4 files" in ingest(data, "--include", "todo.txt", root=book)


@pytest.mark.parametrize("release", ["1.0", "1.1"])
def test_what_an_unstored_exclusion_had_left_out_stays_out(unpacked, ingest, release):
    book, data = unpacked(release)
    old = {"later/a.md": "Cams lift.", "notes [1].md": "Ask the dean."}
    write(book, old | {"later/b.md": "Chains rattle.", "new.md": "Oil it."})
    for name in old:
        os.utime(book / name, (0, 0))
    said = ingest(data, root=book)
    assert "New to the index: 1 file (new.md)" in said and "from 3 pages" in said
    assert "from 3 pages" in ingest(data, root=book)


def test_a_wrong_folder_makes_no_settings(unpacked, ingest, book):
    _, data = unpacked("1.0")
    write(book, {"docs/a.txt": "Oil it."})
    for name in ("gears", "belts"):
        (book / "docs" / f"{name}.md").rename(book / "docs" / f"other-{name}.md")
    assert "would lose" in ingest(data)
    assert not (data / "books").exists()
