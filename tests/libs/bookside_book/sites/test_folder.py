"""A folder of mixed files: what is read, where it is published, and what is said of the rest."""

import json

import pytest

from bookside_book import BookError
from tests.libs.bookside_book.books import content, read, skipped, urls

CELL = {"cell_type": "markdown", "metadata": {}, "source": "# Lab\n\nMix the glaze."}
NOTEBOOK = json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [CELL]})
COURSE = {
    "intro.md": "Welcome.",
    "week1/lab.ipynb": NOTEBOOK,
    "grades.txt": "Ann has an A.",
    "old.doc": "x",
    "requirements.txt": "numpy",
    "~$notes.docx": "x",
}


def test_a_new_folder_is_read_in_every_format(tmp_path):
    book = read(tmp_path, COURSE, exclude=["GRADES.*"])
    assert urls(book) == list(book.served) == ["/docs/intro", "/week1/lab.ipynb"]
    assert book.summary.formats == {"Markdown": 1, "notebook": 1}
    assert skipped(book) == {
        "grades.txt": "matched by --exclude",
        "old.doc": "not a format that Bookside reads (save it as .docx)",
        "requirements.txt": "a tool's file",
        "~$notes.docx": "a tool's file",
    }


@pytest.mark.parametrize("all_files", [None, True])
@pytest.mark.parametrize("config", ["mkdocs.yml", "docusaurus.config.js"])
def test_a_site_with_a_config_gains_no_stray_files(tmp_path, config, all_files):
    text = "site_name: S" if config == "mkdocs.yml" else "export default {}"
    files = {config: text, "docs/a.md": "Clay.", "docs/grades.txt": "Ann has an A."}
    book = read(tmp_path, files, all_files=all_files)
    assert (content(book), list(skipped(book))) == ("Clay.", ["docs/grades.txt", config])


def test_a_new_folder_of_several_files_is_named_after_itself(tmp_path):
    assert read(tmp_path / "Pottery 101", COURSE).title == "Pottery 101"
    assert read(tmp_path / "Pottery 101", {"b.md": "Clay."}, folder_title="").title == ""
    assert read(tmp_path / "book", COURSE).title == ""
    assert read(tmp_path / "one", {"a.md": "Clay."}).title == ""


def test_what_lies_beside_docs_is_listed_or_read(tmp_path):
    files = {"docs/syllabus.md": "Plan.", "syllabus.md": "Old.", "lectures/one.md": "Clay."}
    book = read(tmp_path, files)
    assert skipped(book).keys() == {"syllabus.md", "lectures/one.md"}
    assert "outside docs/ (add --all-files" in book.warnings[0]
    whole = read(tmp_path, {}, all_files=True)
    assert whole.passages[0] == book.passages[0]
    assert len({passage.id for passage in whole.passages}) == len(whole.passages) == 3


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"page_url": "/2020/{path}/"}, ["/2020/01-shell/", "/2020/", "/2020/a/lab/", "/n.txt"]),
        (
            {"page_url": "{path}.html", "base_url": "/c/"},
            ["/c/01-shell.html", "/c/index.html", "/c/a/lab.html", "/c/n.txt"],
        ),
    ],
)
def test_a_bare_folders_addresses_can_be_given(tmp_path, options, expected):
    files = {"01-shell.md": "A.", "README.md": "B.", "a/lab.ipynb": NOTEBOOK, "n.txt": "C."}
    assert sorted(urls(read(tmp_path, files, **options))) == sorted(expected)


def test_a_pattern_with_no_place_for_the_page_is_refused(tmp_path):
    with pytest.raises(BookError, match="not a path that holds"):
        read(tmp_path, {"a.md": "A."}, page_url="/2020/")


@pytest.mark.parametrize(
    "glob", ["drafts", "drafts/", "./docs/drafts/*", "**/b.md", "/docs/drafts/b"]
)
def test_a_page_is_excluded_by_its_file_or_its_address(tmp_path, glob):
    book = read(tmp_path, {"docs/a.md": "A.", "docs/drafts/b.md": "B."}, exclude=[glob])
    assert (content(book), list(book.served), book.warnings) == ("A.", ["/docs/a"], ())


def test_an_exclusion_that_matches_nothing_is_a_warning(tmp_path):
    book = read(tmp_path, {"a.md": "A.", "grades.txt": "B."}, exclude=["grade.txt"])
    assert book.warnings == ("--exclude 'grade.txt' matches nothing",)


def test_neither_the_data_folder_nor_a_link_out_is_read(tmp_path):
    (tmp_path / "secret.txt").write_text("Secret.")
    root = tmp_path / "book"
    root.mkdir()
    (root / "link.txt").symlink_to("../secret.txt")
    (root / "env.txt").symlink_to(".env")
    (root / "marks.txt").symlink_to("grades.txt")
    files = {"a.md": "A.", "data/log.txt": "Secret.", ".env": "Secret.", "grades.txt": "Secret."}
    book = read(root, files, data_dir=root / "data", exclude=["grades.txt"])
    assert (content(book), list(book.served)) == ("A.", ["/docs/a"])


@pytest.mark.parametrize(
    ("contents", "numbers"),
    [
        (
            "parts: [{caption: A, numbered: true, chapters: [{file: a}]},"
            " {caption: B, chapters: [{file: b}]},"
            " {caption: C, numbered: true, chapters: [{file: c}]}]",
            ["", "1", "", "2"],
        ),
        (
            "defaults: {numbered: true}\nparts: [{caption: A, chapters: [{file: a}]},"
            " {caption: B, chapters: [{file: b}, {file: c}]}]",
            ["", "1", "2", "3"],
        ),
        (
            "options: {numbered: true}\nchapters: [{file: a, sections: [{file: b}]}, {file: c}]",
            ["", "1", "", "2"],
        ),
        ("chapters: [{file: a}, {file: b}, {file: c}]", [""] * 4),
    ],
)
def test_a_jupyter_book_has_the_chapter_numbers_that_it_asks_for(tmp_path, contents, numbers):
    def pages(entries):
        for entry in entries:
            yield from [entry] * bool(entry.file_path)
            yield from pages(entry.children)

    files = {f"{name}.md": "Some text." for name in ("intro", "a", "b", "c")}
    book = read(tmp_path, files | {"_toc.yml": f"format: jb-book\nroot: intro\n{contents}"})
    assert [page.number for page in pages(book.outline)] == numbers


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"_config.yml": "", "index.html": "---\n---\n{{ a }}"}, "Jekyll"),
        ({"hugo.toml": ""}, "Hugo"),
        ({"conf.py": ""}, "Sphinx"),
        ({"_quarto.yml": ""}, "Quarto"),
        ({"myst.yml": ""}, "MyST"),
        ({"zensical.toml": ""}, "Zensical"),
        (
            {"docusaurus.config.js": "export default {future: {experimental_router: 'hash'}}"},
            "hash",
        ),
        *(
            ({"mkdocs.yml": f"plugins: [search, {name}]"}, name)
            for name in ("macros", "mkdocstrings", "autorefs", "include-markdown", "i18n")
        ),
    ],
)
def test_a_source_that_only_its_generator_can_read_gets_one_warning(tmp_path, files, cause):
    (warning,) = read(tmp_path, {"docs/a.md": "A."} | files).warnings
    assert cause in warning and "point Bookside at the built site" in warning


@pytest.mark.parametrize(
    ("given", "language"), [("de_AT", "de-AT"), ("English", ""), ("x-none", "")]
)
def test_the_language_is_the_pages_if_they_give_a_tag(tmp_path, given, language):
    book = read(tmp_path, {"a.qmd": f"---\nlang: {given}\n---\nTon.", "b.md": "B."})
    assert book.language == language


def test_a_name_like_that_of_a_tools_file_hides_no_content(tmp_path):
    taught = ["aptitude.txt", "course_files/week1.txt", "lab.qmd", "robots-with-arms.txt"]
    tools = ["apt.txt", "lab_files/libs/notice.txt", "requirements-dev.txt", "robots.txt"]
    book = read(tmp_path, dict.fromkeys(taught + tools, "Some text."))
    assert (sorted(p.file_path for p in book.passages), sorted(skipped(book))) == (taught, tools)


@pytest.mark.parametrize("all_files", [False, None, True])
def test_a_folder_with_versions_and_no_config_keeps_every_version(tmp_path, all_files):
    files = {f"versioned_docs/version-{n}/a.md": f"In {n}." for n in "12"}
    files |= {"versions.json": '["2", "1"]', "docs/a.md": "To come."}
    book = read(tmp_path, files, all_files=all_files)
    assert urls(book) == ["/docs/a", "/docs/1/a", "/docs/next/a"]
    assert list(skipped(book)) == ["versions.json"]


def test_all_files_reads_a_jekyll_collection_but_no_draft_or_answers(tmp_path):
    names = ["index.md", "_2020/shell.md", "_drafts/next.md", "_2020/exam-answers.md"]
    files = {"_config.yml": "", **dict.fromkeys(names, "Text.")}
    assert "--all-files" in skipped(read(tmp_path, files))["_2020/shell.md"]
    book = read(tmp_path, files, all_files=True, page_url="/{path}/")
    assert sorted(urls(book)) == ["/", "/2020/shell/"]


@pytest.mark.parametrize(
    ("first", "second", "address", "page_url"),
    [
        ("index.md", "README.md", "/docs/", None),
        ("clay/index.md", "clay/clay.md", "/docs/clay/", None),
        ("clay/README.md", "clay/Clay.md", "/docs/clay/", None),
        ("01-lab.md", "02-lab.md", "/docs/lab", None),
        ("lab.md", "lab.mdx", "/docs/lab", None),
        ("index.md", "README.md", "/", "/{path}/"),
    ],
)
def test_no_two_files_have_one_address(tmp_path, first, second, address, page_url):
    book = read(tmp_path, {second: "Second.", first: "First."}, page_url=page_url)
    assert {p.content: p.url for p in book.passages} == {"First.": address, "Second.": f"/{second}"}
    assert book.served == {address: tmp_path / first, f"/{second}": tmp_path / second}


def test_a_site_that_gives_two_pages_one_address_is_told(tmp_path):
    files = {"docusaurus.config.js": "export default {}", "docs/1-a.md": "A.", "docs/2-a.md": "B."}
    book = read(tmp_path, files)
    assert urls(book) == ["/docs/a"]
    assert "docs/2-a.md: docs/1-a.md has its address too" in " ".join(book.warnings)


@pytest.mark.parametrize("others", [{}, {"z.txt": "Last."}])
@pytest.mark.parametrize("key", ["nav_order", "weight", "sidebar_position"])
def test_front_matter_orders_the_outline(tmp_path, key, others):
    places = {"b/index.md": 1, "a.md": 2, "b/a.md": 10, "b/b.md": 9, "b/c.md": "soon"}
    pages = {path: f"---\n{key}: {place}\n---\nText." for path, place in places.items()}
    group, page, *_ = read(tmp_path, pages | others).outline
    assert (group.file_path, page.file_path) == ("b/index.md", "a.md")
    assert [child.file_path for child in group.children] == ["b/b.md", "b/a.md", "b/c.md"]
