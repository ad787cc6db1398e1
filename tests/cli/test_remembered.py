"""What a book remembers, what an ingest says that readers get, and the rule against losing it."""

import re
import shlex
import shutil

import pytest

from benchmarks.harness import files
from bookside.v1.retriever_pb2 import ReadingSettings
from bookside_cli.remembered import as_flags, with_flags
from tests.libs.bookside_book.books import write
from tests.libs.bookside_book.sites.test_crawl import chapters, serve  # noqa: F401


@pytest.fixture(params=["local", "qdrant"])
def store(request, monkeypatch):
    if request.param == "local":
        yield
        return
    from tests.services.retriever.qdrant_server import API_KEY, QdrantServer

    monkeypatch.setattr("bookside_retriever.store.remote.alias.FOLLOW_SECONDS", 0.05)
    with QdrantServer() as server:
        monkeypatch.setenv("QDRANT_URL", server.url)
        monkeypatch.setenv("QDRANT_API_KEY", API_KEY)
        yield


def test_options_hold_until_another_changes_them(store, book, ingest, tmp_path):
    write(book / "docs", {"later/a.md": "Cams lift.", "later/b.md": "Chains rattle."})
    write(book, {"beside.txt": "Oil it."})
    flags = "--exclude later/ --site-url https://example.org --base-url /b/ --all-files"
    assert "from 3 files" in ingest("data", *flags.split())
    shutil.rmtree(tmp_path / "data" / "index", ignore_errors=True)
    said = ingest("data")
    assert "from 3 files" in said and "https://example.org/b/" in said
    assert f"The book remembers: {flags}\n" in said
    assert "Cams" not in ingest("data", "--dry-run", "--all-files")
    assert "New to the index: 1 file (docs/later/a.md)" in ingest("data", "--include", "later/a.md")
    assert "from 4 files" in ingest("data")
    said = ingest("data", "--exclude", "later/", "--no-all-files", "--base-url", "")
    assert "from 2 pages" in said and "https://example.org/docs/" in said


def test_a_first_ingest_names_what_readers_get_and_how_to_publish_the_rest(ingest, tmp_path):
    course = write(
        tmp_path / "course",
        {
            "week 1/lecture.md": "# Levers\n\nA lever trades distance for force.",
            "grades.docx": files.docx(files.paragraph("Sam failed.")),
            "old/grades.docx": files.docx(files.paragraph("Kim failed.")),
            "exam-answers.pdf": files.pdf([files.line(72, 200, "It is forty newtons.")]),
            "roster [7b].txt": "Sam, Kim.",
            "instructor-notes.md": "Skip the proof.",
        },
    )
    said = ingest("data", root=course)
    assert "  Readers get:\n    week 1/: lecture.md\n  Held back from readers, 5 files:\n" in said
    advice = re.findall(r"^    (.+): its name suggests .* add (--include .*)$", said, re.M)
    assert len(advice) == 5
    for name, flag in advice:
        said = ingest("data", *shlex.split(flag), root=course)
        assert f"New to the index: 1 file ({name})." in said
        assert re.search(f"Published by --include, though .*: {re.escape(name)}", said)
    assert not re.search("Readers get|Held back|New|Published", ingest("data", root=course))


def test_many_files_that_are_held_back_for_one_reason_are_listed_together(ingest, tmp_path):
    names = [f"hw{n}-solutions.md" for n in range(1, 7)]
    pages = {f"old/{name}": "It is forty." for name in names} | {"a.md": "Levers lift."}
    said = ingest("data", root=(course := write(tmp_path / "course", pages)))
    assert (
        f"6 files, each because its name suggests solutions:\n      old/: {', '.join(names)}\n"
        in said
    )
    (flag,) = re.findall("--include .*", said)
    assert f"1 file (old/{names[0]})" in ingest("data", *shlex.split(flag), root=course)


def test_a_new_name_publishes_nothing_and_no_private_word_is_stored(store, book, ingest, tmp_path):
    write(book / "docs", {"later/zebra.md": "Cams lift.", "private/ideas.md": "Chains rattle."})
    ingest("data", "--exclude", "later/")
    (book / "docs/later").rename(book / "docs/later 2026")
    (book / "docs/private/ideas.md").rename(book / "docs/ideas.md")
    shutil.rmtree(tmp_path / "data" / "index", ignore_errors=True)
    for _ in range(2):
        said = ingest("data")
        assert "from 2 pages" in said and said.count("held back under another name") == 2
    for file in (tmp_path / "data").rglob("settings.json"):
        assert not re.search("zebra|ideas|Cams|Chains", file.read_text())
    assert "from 3 pages" in ingest("data", "--include", "docs/ideas.md")


def test_an_included_file_whose_text_is_replaced_needs_its_include_again(book, ingest):
    write(book / "docs", {"exam.md": "Last year we asked how far the lever moves."})
    assert "from 3 pages" in ingest("data", "--include", "exam.md")
    write(book / "docs", {"exam.md": "This June the question is on pulleys."})
    for _ in range(2):
        assert "its text was replaced after --include" in ingest("data")
    assert "from 3 pages" in ingest("data", "--include", "exam.md")
    assert "from 3 pages" in ingest("data")


def test_another_book_is_refused_after_the_index_is_deleted(book, ingest, tmp_path):
    def without_index(*flags, root=book):
        shutil.rmtree(tmp_path / "data" / "index")
        return ingest("data", *flags, root=root)

    other = write(tmp_path / "other", {"clay.md": "Wedge it.", "kilns.md": "Fire it."})
    write(book / "docs", {f"week/{n}.md": f"Fact {n} is on gears." for n in range(5)})
    ingest("data")
    assert re.search("would lose 7 of the book's 7 pages.*--replace", without_index(root=other))
    (book / "docs/week").rename(book / "docs/term")
    assert "from 7 pages" in ingest("data")
    assert "from 2 pages" in without_index("--exclude", "term/")
    assert "2 embedded" in without_index("--replace", root=other)
    assert "2 embedded" in without_index(root=other)


def test_another_book_is_refused_and_changes_nothing(store, book, ingest, tmp_path):
    other = write(tmp_path / "other", {"clay.md": "Wedge it.", "kilns.md": "Fire it."})
    ingest("data")
    said = ingest("data", "--base-url", "/other/", root=other)
    assert re.search(r"Error: this would lose 2 of the book's 2 pages.*--book.*--replace", said)
    said = ingest("data")
    assert "0 embedded, 0 removed" in said and "/other/" not in said
    assert "2 embedded, 3 removed" in ingest("data", "--replace", root=other)
    assert "would lose" in ingest("data")


@pytest.mark.parametrize("how", ["excluded", "excluded by address", "held back", "moved"])
def test_a_page_that_is_withheld_or_moved_is_not_lost(book, ingest, how):
    pages = {f"week/{n}.md": f"Fact {n} is on gears." for n in range(5)}
    write(book / "docs", pages)
    ingest("data")
    flags = {
        "excluded": ["--exclude", "docs/week/"],
        "excluded by address": ["--exclude", "/docs/w*"],
    }
    if how == "held back":
        write(book / "docs", {n: f"---\npublished: false\n---\n{t}" for n, t in pages.items()})
    elif how == "moved":
        (book / "docs" / "week").rename(book / "docs" / "unit")
    assert "5 removed" in ingest("data", *flags.get(how, ()))


@pytest.mark.parametrize(
    ("stored", "exclude", "include", "rules"),
    [
        ([], ["a.pdf"], ["*.pdf"], "--include '*.pdf' --exclude a.pdf"),
        ([], ["week/"], ["week/a.md"], "--exclude week/ --include week/a.md"),
        ([], ["a"], ["a"], "--exclude a"),
        (["a", "b"], ["a", " "], [], "--exclude b --exclude a"),
        (["a"], [], ["a"], "--include a"),
        ([], ["course/week/", "./course/a.md"], [], "--exclude /week/ --exclude /a.md"),
    ],
)
def test_rules_are_put_in_the_order_meant(tmp_path, monkeypatch, stored, exclude, include, rules):
    monkeypatch.chdir(tmp_path)
    root = write(tmp_path / "course", {"a.md": "A."}).relative_to(tmp_path)
    before = with_flags(ReadingSettings(), {"exclude": stored}, root)
    after = with_flags(before, {"exclude": exclude, "include": include}, root)
    assert as_flags(after) == rules
    assert with_flags(after, {"exclude": exclude, "include": include}, root) == after


def test_settings_that_cannot_be_read_stop_the_ingest(ingest, tmp_path):
    ingest("data", "--exclude", "belts.md")
    for damage in ('{"reading": ', '{"release_dates": {}}', "[]"):
        (tmp_path / "data" / "books" / "default" / "settings.json").write_text(damage)
        assert re.match(r"Error: the book's settings in .*settings.json cannot", ingest("data"))


def test_a_site_that_has_shrunk_is_refused(serve, ingest):  # noqa: F811
    site = serve(chapters())
    address = f"{site.origin}/book/"
    assert "from 6 pages" in ingest("data", root=address)
    for name in "abcd":
        del site.replies[f"/book/{name}.html"]
    assert "would lose 4 of the book's 6 pages" in ingest("data", root=address)
    assert "from 2 pages" in ingest("data", "--replace", root=address)


def test_undoing_a_folders_exclusion_publishes_nothing_that_it_does_not_name(book, ingest):
    files = {"week3/notes.md": "Cams lift.", "week3/grades.md": "Ana 7.", "week3/x.md": "Later."}
    write(book / "docs", files | {"exams/midterm.md": "1. Why do cams lift?"})
    ingest("data", "--exclude", "x.md", "--exclude", "week3/", "--exclude", "exams/")
    said = ingest("data", "--include", "week3/")
    assert (
        "New to the index: 1 file (docs/week3/notes.md)" in said
        and "--include docs/week3/gr" in said
    )
    assert "New to the index: 1 file (docs/exams/midterm.md)" in ingest(
        "data", "--include", "exams/"
    )


def test_the_folder_above_the_book_does_not_get_round_an_exclusion(ingest, tmp_path):
    pages = {"a.md": "Cams lift.", "b.md": "Chains rattle.", "later/c.md": "Belts slip."}
    course = write(tmp_path / "teaching" / "course", pages)
    ingest("data", "--exclude", "later/c.md", root=course)
    write(course, {"later/c.md": "Belts slip, and so its content does not give it away."})
    assert "no longer leaves out course/later/c.md" in ingest("data", root=course.parent)
    assert "from 2 pages" in ingest("data", "--exclude", "course/later/", root=course.parent)


def test_the_summary_says_that_solutions_are_hidden(book, ingest, monkeypatch):
    write(book / "docs", {"sheet.md": "# Sheet\n\n## Exercise\n\nWhy?\n\n### Solution\n\nSo."})
    assert "1 solution." in ingest("data")
    monkeypatch.setenv("BOOKSIDE_SOLUTIONS", "hide")
    assert "1 solution, hidden from readers" in ingest("data")
    monkeypatch.delenv("BOOKSIDE_SOLUTIONS")
    assert "1 solution, hidden from readers" in ingest("data")
