"""What one reading tells the next, so that a new name publishes nothing."""

import io
import shutil
import zipfile

import pytest

from benchmarks.harness import files
from bookside_book.privacy.memory import IN_MOVED_FOLDER, MOVED
from tests.libs.bookside_book.books import content, held, read, read_at, write

LECTURE = {"a.md": "A lever trades distance for force."}
SECRET = "The trick question is on pulleys."


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "data", "exclude", "old", "new"),
    [
        ("private/b.md", SECRET, [], "private/b.md", "b.md"),
        ("exams/b.docx", files.docx(files.paragraph(SECRET)), [], "exams", "week 9"),
        ("later/b.md", SECRET, ["later/"], "later", "later 2026"),
        ("later/b.md", SECRET, ["/docs/later/*"], "later/b.md", "b.md"),
        ("b.zip", zipped({"c.md": SECRET}), ["b.zip"], "b.zip", "d.zip"),
        ("b.zip", zipped({"c.md": SECRET}), ["b.zip/c.md"], "b.zip", "d.zip"),
    ],
    ids=["held", "held folder", "excluded", "by address", "archive", "in an archive"],
)
def test_a_moved_file_stays_out_until_it_is_included(tmp_path, name, data, exclude, old, new):
    book = read(tmp_path, LECTURE | {name: data}, exclude=exclude)
    (tmp_path / old).rename(tmp_path / new)
    for _ in range(2):
        book = read_at(tmp_path, exclude=exclude, memory=book.memory)
        assert SECRET not in content(book) and list(held(book).values()) == [MOVED]
    assert read_at(tmp_path, exclude=exclude, memory=book.memory).memory == book.memory
    assert SECRET in content(read_at(tmp_path, include=[new], memory=book.memory))


def test_it_stays_out_through_an_absence_and_an_edit(tmp_path):
    book = read(tmp_path, LECTURE | {"private/b.md": SECRET})
    shutil.rmtree(tmp_path / "private")
    for change in ({}, {"b.md": SECRET}, {"b.md": f"{SECRET} Or on cams."}):
        book = read(tmp_path, change, memory=book.memory)
        assert SECRET not in content(book)


def test_a_page_does_not_include_a_moved_file(tmp_path):
    book = read(tmp_path, LECTURE | {"private/b.md": SECRET})
    pages = {"a.md": "import B from './_b.md';\n\nOn levers.\n\n<B />", "_b.md": SECRET}
    assert SECRET not in content(read(tmp_path, pages, memory=book.memory))


def test_a_site_does_not_serve_a_moved_download(tmp_path):
    site = {f"{name}.html": f"<p>On {name}. <a href=b.txt>It</a>" for name in ("index", "c", "d")}
    book = read(tmp_path, site | {"later/b.txt": SECRET}, exclude=["later/"])
    (tmp_path / "later/b.txt").rename(tmp_path / "b.txt")
    assert "/b.txt" in read_at(tmp_path).served
    book = read_at(tmp_path, memory=book.memory)
    assert "/b.txt" not in book.served and MOVED in "".join(book.warnings)


def test_an_excluded_copy_does_not_hold_back_the_page(tmp_path):
    book = read(tmp_path, LECTURE | {"old/a.md": LECTURE["a.md"]}, exclude=["old/"])
    (tmp_path / "a.md").rename(tmp_path / "b.md")
    assert not held(read_at(tmp_path, exclude=["old/"], memory=book.memory))


def test_undoing_an_exclusion_publishes_its_files(tmp_path):
    book = read(tmp_path, LECTURE | {"w/b.md": SECRET, "w/c.md": SECRET}, exclude=["w/"])
    assert len(read_at(tmp_path, memory=book.memory).summary.files) == 3


@pytest.mark.parametrize(
    ("name", "text", "is_held"),
    [
        ("exam.md", f"{SECRET} It has two ropes, and one of them slips. Corrected.", False),
        ("exam.md", "This June we ask about cams and gears.", True),
        ("b.md", "This June we ask about cams and gears.", False),
        ("b.md", "Ana Silva 78\nBo Chen 91\nDi Novak 64", True),
    ],
)
def test_an_included_file_is_judged_again_if_its_text_is_replaced(tmp_path, name, text, is_held):
    write(tmp_path, LECTURE | {name: f"{SECRET} It has two ropes, and one of them slips."})
    book = read_at(tmp_path, include=[name])
    assert bool(held(read(tmp_path, {name: text}, include=[name], memory=book.memory))) == is_held


@pytest.mark.parametrize("ingests_between", [1, 2])
def test_a_renamed_excluded_folder_keeps_out_its_new_files(tmp_path, ingests_between):
    book = read(tmp_path, LECTURE | {"later/b.md": SECRET}, exclude=["later/"])
    (tmp_path / "later").rename(tmp_path / "spring")
    for _ in range(ingests_between):
        book = read_at(tmp_path, exclude=["later/"], memory=book.memory)
    book = read(tmp_path, {"spring/new/c.md": "On cams."}, exclude=["later/"], memory=book.memory)
    assert held(book) == {"spring/b.md": MOVED, "spring/new/c.md": IN_MOVED_FOLDER}
    book = read_at(tmp_path, include=["spring/new/c.md"], memory=book.memory)
    assert list(held(book)) == ["spring/b.md"]
    assert not held(read_at(tmp_path, include=["spring/"], memory=book.memory))


@pytest.mark.parametrize("name", ["old/week1/b.md", "old/b.md"])
def test_an_excluded_copy_of_a_folder_does_not_hold_back_the_folder(tmp_path, name):
    book = read(tmp_path, LECTURE | {"week1/b.md": SECRET, name: SECRET}, exclude=["old/"])
    for change in ({}, {"week1/c.md": "On cams."}):
        book = read(tmp_path, change, exclude=["old/"], memory=book.memory)
        assert not held(book)


def test_a_held_file_does_not_close_the_folder_that_it_is_moved_to(tmp_path):
    book = read(tmp_path, LECTURE | {"week1/exam.md": SECRET})
    (tmp_path / "week1").rename(tmp_path / "week2")
    for change in ({}, {"week2/c.md": "On cams."}):
        book = read(tmp_path, change, memory=book.memory)
        assert list(held(book)) == ["week2/exam.md"]


def test_a_folder_stays_open_once_its_exclusion_is_undone(tmp_path):
    book = read(tmp_path, LECTURE | {"w/b.md": SECRET}, exclude=["w/"])
    for change in ({}, {"w/c.md": "On cams."}):
        book = read(tmp_path, change, memory=book.memory)
        assert not held(book)
