"""A zip is read as a folder, and a Common Cartridge by its modules."""

import zipfile

import pytest

from benchmarks.harness.files import (
    cartridge,
    course_page,
    latex,
    quiz,
    zipped,
)
from bookside_book import BookError, Role
from bookside_book.sites import archives
from tests.libs.bookside_book.books import content, held, read, read_at, skipped, urls, write

WEEK = {"notes.md": "Clay.", "a/b.txt": "Slip.", "grades.txt": "Ann has an A.", "kiln.png": "x"}


def test_a_zip_in_a_folder_is_a_folder_of_its_name(tmp_path):
    week = WEEK | {
        "__MACOSX/._notes.md": "x",
        "more.zip": zipped({"c.txt": "Ash.", "d.txt": "No."}),
    }
    book = read(tmp_path, {"w.zip": zipped(week)}, exclude=["w.zip/more.zip/d.txt"])
    assert urls(book) == list(book.served)
    assert urls(book) == ["/w.zip/notes.md", "/w.zip/a/b.txt", "/w.zip/more.zip/c.txt"]
    assert list(held(book)) == ["w.zip/grades.txt"]
    assert skipped(book).keys() == {"w.zip/kiln.png", "w.zip/more.zip/d.txt"}


def test_the_outline_has_no_archives_suffix_and_no_underscore_for_a_space(tmp_path):
    week = zipped({"Firing_a_Kiln.txt": "Heat it slowly.", "v1.2/b.txt": "Let it cool."})
    [group] = read(tmp_path, {"Week 1.ZIP": week}).outline
    titles = [entry.title for entry in (group, *group.children)]
    assert titles == ["Week 1", "Firing a Kiln", "v1.2"]


@pytest.mark.parametrize("top", ["", "course/", "course\\"])
def test_a_zip_as_the_book_gives_what_its_folder_does(tmp_path, top):
    write(tmp_path, {"course.ZIP": zipped({top + name: text for name, text in WEEK.items()})})
    book, folder = read_at(tmp_path / "course.ZIP"), read(tmp_path / "course", WEEK)
    assert (book.passages, book.title, book.summary) == (folder.passages, "course", folder.summary)


def test_a_changed_zip_is_read_anew(tmp_path):
    for text in ("Clay.", "Porcelain."):
        assert content(read(tmp_path, {"w.zip": zipped({"a.txt": text})})) == text


def test_an_archive_cannot_reach_outside_itself(tmp_path):
    link, beside = zipfile.ZipInfo("link.txt"), tmp_path / "beside.tex"
    link.external_attr = 0o120777 << 16
    members = {
        "../up.txt": "Out.",
        f"{tmp_path}/absolute.txt": "Out.",
        "a\\..\\..\\back.txt": "Out.",
        link: str(beside),
        "a.tex": latex(rf"Clay. \input{{{beside}}} \input{{../beside}}"),
    }
    book = read(tmp_path, {"w.zip": zipped(members), "beside.tex": "Secret."})
    assert content(book) == "Clay."
    assert list(skipped(book).values()).count("it leads out of its archive") == 4
    assert sorted(file.name for file in tmp_path.iterdir()) == ["beside.tex", "w.zip"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped({"a.txt": " " * 2 * 10**6}), "unpacks to more than 1 MB"),
        (zipped({f"{n}.zip": zipped({"a.txt": " " * 6 * 10**5}) for n in "ab"}), "more than 1 MB"),
        (zipped({f"{n}.txt": "" for n in range(21)}), "more than 20 files"),
        (zipped({"a.zip": zipped({"b.zip": zipped({"c.txt": "Ash."})})}), "lies in 2 archives"),
        (zipped({"a/" * 40 + "a.txt": "Ash."}), "folders deep"),
        (zipped({"a.txt": "Ash."}, zipfile.ZIP_BZIP2), "unusual method"),
        (zipped({"a.txt": "Ash."}, zipfile.ZIP_STORED).replace(b"Ash", b"Oak"), "damaged"),
        (zipped({"a.txt": "Ash."})[:-30], "damaged"),
        (zipped({"a.csv": "1,2"}), "holds nothing that Bookside reads"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_archive_past_a_limit_is_skipped_with_the_cause(tmp_path, monkeypatch, data, cause):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 10**6)
    monkeypatch.setattr(archives, "MAX_MEMBERS", 20)
    book = read(tmp_path, {"w.zip": data, "a.md": "Clay."})
    assert content(book) == "Clay." and any(cause in why for why in skipped(book).values())


LINK = '<a href="%24IMS-CC-FILEBASE%24/cone%20chart.txt?canvas_download=1">Cones</a>'
FORMULA = '<img class="equation_image" data-equation-content="v^2" alt="LaTeX: v^2" src="x">'
TOPIC = '<topic><title>Ask</title><text texttype="text/html">&lt;p>Why glaze?</text></topic>'
COURSE = cartridge(
    {
        "Wheel: basics": {
            "wiki_content/z.html": course_page("Throwing", f"<p>Centre it. {LINK} {FORMULA}"),
            "topic/a.xml": TOPIC,
            "wiki_content/b.html": course_page("Soon", "Secret.", "unpublished"),
            "quiz/a.xml": quiz("Check", "Which wood is the secret?", "Oak", "Ash"),
            "web_resources/locked.txt": "Secret.",
            "web_resources/Staff/plan.txt": "Secret.",
        },
        "Glazes": {"wiki_content/c.html": course_page("Celadon", "It is green.")},
        "Raku": {"wiki_content/d.html": course_page("Smoke", "Secret.")},
        "Salt": {"wiki_content/e.html": course_page("Vapour", "Secret.")},
        "": {"web_resources/cone chart.txt": "Cone 6.", "web_resources/stray.txt": "Secret."},
    },
    {
        "module_meta": "<modules><module><workflow_state>unpublished</workflow_state><item>"
        "<identifierref>wiki_content/d.html</identifierref></item></module><module><unlock_at>"
        "2999-01-01T00:00:00</unlock_at><item><identifierref>wiki_content/e.html</identifierref>"
        "</item></module></modules>",
        "files_meta": '<m xmlns="c"><file identifier="web_resources/locked.txt"><locked>true'
        '</locked></file><folder path="Staff"><hidden>true</hidden></folder></m>',
    },
)


@pytest.mark.parametrize("name", ["a.imscc", "renamed.zip"])
def test_a_cartridge_gives_readers_what_its_students_see(tmp_path, name):
    book = read_at(write(tmp_path, {name: COURSE}) / name)
    assert book.title == "Pottery 101"
    assert {p.content for p in book.passages} == {
        "Centre it. Cones $v^2$",
        "Why glaze?",
        "It is green.",
        "Cone 6.",
    }
    assert [(e.title, [c.title for c in e.children]) for e in book.outline] == [
        ("Wheel basics", ["Throwing", "Ask"]),
        ("Glazes", ["Celadon"]),
        ("cone chart", []),
    ]
    assert held(book) == {
        "Wheel basics/Soon.html": "it is not published in the course",
        "Wheel basics/Check.html": "it is a quiz",
        "Wheel basics/locked.txt": "it is not published in the course",
        "Wheel basics/Staff/plan.txt": "it is not published in the course",
        "Raku/Smoke.html": "it is not published in the course",
        "Salt/Vapour.html": "it is locked until 2999-01-01",
        "stray.txt": "no module or published page shows it",
    }


def test_a_quiz_that_is_included_keeps_its_key_apart(tmp_path):
    book = read(tmp_path, {"a.imscc": COURSE}, include=["Check.html"])
    question, answer = [p for p in book.passages if p.title == "Check"]
    assert (question.exercise.options, question.role) == (("Ash", "Oak"), Role.EXERCISE)
    assert (answer.exercise.key, answer.role) == (1, Role.SOLUTION)


def test_an_unpublished_page_is_held_back_though_its_cartridge_was_unzipped(tmp_path):
    book = read(tmp_path, {"a.md": "Clay.", "b.html": course_page("B", "<p>No.", "unpublished")})
    assert list(held(book)) == ["b.html"]


def test_a_moodle_backup_is_told_how_to_export(tmp_path):
    assert "Common Cartridge" in skipped(read(tmp_path, {"a.mbz": "x", "a.md": "Clay."}))["a.mbz"]
    with pytest.raises(BookError, match="Common Cartridge"):
        read_at(tmp_path / "a.mbz")
