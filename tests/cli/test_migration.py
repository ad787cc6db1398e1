"""An upgrade publishes no file that the index had left out."""

import os
import shutil
import tarfile
from io import BytesIO
from pathlib import Path

import pptx
import pytest
from lxml import etree
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.oxml.ns import qn

from benchmarks.harness import files
from bookside_book.formats.pdf import scans
from bookside_book.formats.pdf.lines import Word
from bookside_cli.indexing import Indexed
from bookside_cli.migration import stored_or_migrated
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
    assert "*.html: to publish it" in said and "add --include '*.txt'" in said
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


def deck(*, ink=False):
    made = pptx.Presentation()
    slide = made.slides.add_slide(made.slide_layouts[5])
    slide.shapes.title.text = "Torque"
    data = CategoryChartData()
    data.categories = ["Spur"]
    data.add_series("Load", [2])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, data)
    if ink:
        etree.SubElement(slide.shapes.element, qn("p:contentPart"))
    made.save(saved := BytesIO())
    return saved.getvalue()


UNREAD_BY_1_1 = {
    "notes.tex": files.latex("Cams lift."),
    "book.epub": files.epub({"a": "<p>Cams turn.</p>"}),
    "talk.vtt": files.captions((0, "Cams wear.")),
    "talk.srt": files.captions((0, "Cams wear.")),
    "week1.zip": files.zipped({"a.txt": "Cams slip.", "grades.txt": "Ann has an A."}),
    "wide.txt": "Cams squeak.".encode("utf-16"),
    "french.md": "La came est très usée.".encode("cp1252"),
    "_2020/a.md": "Cams break.",
    "notes_files/a.txt": "Cams rust.",
    "inked.pptx": deck(ink=True),
}


def test_what_1_1_could_not_read_stays_out_however_new_it_is(unpacked, ingest):
    book, data = unpacked("1.1")
    top = "docs/" * (book / "docs").is_dir()
    write(book / top, UNREAD_BY_1_1 | {"notes.pdf": files.pdf([files.line(72, 99, "Cams lift.")])})
    said = ingest(data, "--all-files", root=book)
    assert f"New to the index: 1 file ({top}notes.pdf)" in said
    for name in UNREAD_BY_1_1:
        assert f"/{top}{name}: to publish it, add --include /{top}{name}" in said
    write(book / top, {"next.tex": files.latex("Belts slip.")})
    said = ingest(data, "--include", f"{top}week1.zip", root=book)
    assert f"New to the index: 2 files ({top}next.tex, {top}week1.zip/a.txt)" in said
    assert "week1.zip/grades.txt: its name suggests" in said and "now stored" not in said


def test_the_files_that_gain_tables_or_charts_are_named(tmp_path):
    table = files.result(**{"text/html": "<table><tr><td>Spur</td></tr></table>"})
    book = {"a.pptx": deck(), "b.ipynb": files.notebook(files.code("t", table)), "c.txt": "Oil."}
    indexed = Indexed(files=dict.fromkeys(book, "/"), all_files=True)
    reading, notes = stored_or_migrated(indexed, write(tmp_path, book), {}, tmp_path / "data")
    assert not reading.rules and notes == [
        "  Readers now also get the tables or charts in: a.pptx, b.ipynb."
    ]


def test_a_scan_stays_out(tmp_path, monkeypatch):
    word = Word("Scanned.", 72, 120, 300, 10, "", False, True)
    monkeypatch.setattr(scans, "read", lambda data, pages: [(1, [word], (0, 0, 600, 800))])
    write(tmp_path, {"a.txt": "Oil.", "b.pdf": files.pdf([files.SCAN])})
    indexed = Indexed(files={"a.txt": "/"}, all_files=True)
    reading, _ = stored_or_migrated(indexed, tmp_path, {}, tmp_path / "data")
    assert [rule.glob for rule in reading.rules] == ["/b.pdf"]


def test_another_book_in_a_new_format_is_read_whole(unpacked, ingest, tmp_path):
    _, data = unpacked("1.1")
    other = write(tmp_path / "other", {"a.tex": files.latex("Cams lift.")})
    assert "from 1 file" in ingest(data, "--replace", root=other)
