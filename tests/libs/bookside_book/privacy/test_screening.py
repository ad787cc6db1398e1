"""What a reading keeps from readers: by the author's rules, a page's marks, and its generator."""

import pytest

from benchmarks.harness import files
from bookside_book import BookError, Role
from bookside_book.model import Rule
from tests.libs.bookside_book.books import content, held, read

PAGE = "# Levers\n\nA lever trades distance for force."
MKDOCS = "site_name: Levers\nmarkdown_extensions: [pymdownx.snippets]"
SITES = {
    "folder": ({}, ""),
    "docusaurus": ({"docusaurus.config.js": "export default {title: 'Levers'}"}, "docs/"),
    "mkdocs": ({"mkdocs.yml": MKDOCS}, "docs/"),
    "mdbook": (
        {"book.toml": "", "src/SUMMARY.md": "- [A](a.md)\n- [B](b.md)\n- [C](grades.md)"},
        "src/",
    ),
    "jekyll": ({"_config.yml": "title: Levers"}, ""),
    "hugo": ({"hugo.toml": "title = 'Levers'"}, "content/"),
}


def read_site(root, site, pages, **options):
    config, folder = SITES[site]
    return read(root, config | {folder + name: text for name, text in pages.items()}, **options)


@pytest.mark.parametrize("site", SITES)
def test_every_page_that_a_generator_publishes_is_published(tmp_path, site):
    book = read_site(tmp_path, site, {"a.md": PAGE, "grades.md": "An A is ninety."})
    assert ("ninety" in content(book)) == (site != "folder")


@pytest.mark.parametrize(
    ("config", "name"),
    [
        ({"_config.yml": "exclude: [grades.md]"}, "grades.md"),
        ({"_config.yml": "title: Levers"}, "grades.txt"),
        ({"_toc.yml": "root: content/a"}, "grades.md"),
        ({"hugo.toml": ""}, "grades.md"),
        ({"index.html": f"<p>{PAGE}", "b.html": "<p>B.", "c.html": "<p>C."}, "grades.txt"),
        ({"b.html": "<p>B.", "c.html": "<p>C."}, "grades.html"),
    ],
)
def test_what_the_generator_leaves_out_is_judged_also_with_all_files(tmp_path, config, name):
    book = read(tmp_path, config | {"content/a.md": PAGE, name: "Sam failed."}, all_files=True)
    assert list(held(book)) == [name]


@pytest.mark.parametrize("site", SITES)
@pytest.mark.parametrize(
    "marks",
    [
        "---\npublished: false\n---",
        '---\nPublished: "False"\n---',
        "---\ntitle: Not: valid\npublished: false\n---",
        "+++\npublished = false\n+++",
    ],
)
def test_a_page_marked_unpublished_is_held_back_until_included(tmp_path, site, marks):
    pages = {"a.md": PAGE, "b.md": f"{marks}\nNot yet."}
    book = read_site(tmp_path, site, pages)
    assert "Not yet" not in content(book) and "published: false" in "".join(held(book).values())
    assert "Not yet" in content(read_site(tmp_path, site, pages, include=["b.md"]))


def test_notebooks_and_quarto_files_may_be_marked_too(tmp_path):
    marked = "---\ndraft: true\n---\nNot yet."
    pages = {"a.md": PAGE, "b.qmd": marked, "c.ipynb": files.notebook(files.prose(marked))}
    assert list(held(read(tmp_path, pages))) == ["b.qmd", "c.ipynb"]


@pytest.mark.parametrize(
    ("site", "marks", "is_held"),
    [
        ("jekyll", "---\ndate: 2999-01-05 09:00:00 +0100\n---", True),
        ("jekyll", "---\ndate: 1999-01-05\n---", False),
        ("jekyll", "---\ndate: soon\n---", False),
        ("hugo", "+++\ndate = 2999-01-05T09:00:00Z\n+++", True),
        ("hugo", "---\ndate: 1999-01-05\npublishDate: 2999-01-05\n---", True),
        ("hugo", "---\nexpiryDate: 1999-01-05\n---", True),
        ("folder", "---\ndate: 2999-01-05\n---", False),
    ],
)
def test_a_site_that_goes_by_dates_is_followed(tmp_path, site, marks, is_held):
    book = read_site(tmp_path, site, {"a.md": PAGE, "b.md": f"{marks}\nNot yet."})
    assert bool(held(book)) == ("Not yet" not in content(book)) == is_held


def test_a_site_that_builds_future_pages_has_them_read(tmp_path):
    pages = {"_config.yml": "future: true", "b.md": "---\ndate: 2999-01-05\n---\nSoon."}
    assert content(read(tmp_path, pages)) == "Soon."


INCLUDES = {
    "docusaurus": "import Part from './{0}';\n\n<Part />",
    "folder": "import Part from './{0}';\n\n<Part />",
    "mkdocs": '--8<-- "docs/{0}"',
    "mdbook": "{{{{#include {0}}}}}",
}


@pytest.mark.parametrize("site", INCLUDES)
def test_a_page_does_not_include_an_excluded_file(tmp_path, site):
    pages = {"a.md": f"{PAGE}\n\n{INCLUDES[site].format('parts/b.md')}", "parts/b.md": "Secret."}
    assert "Secret" in read_site(tmp_path, site, pages).passages[0].content
    book = read_site(tmp_path, site, pages, exclude=["parts/b.md"])
    assert "Secret" not in content(book)
    assert any("parts/b.md is not included: it is matched by --exclude" in w for w in book.warnings)


def test_a_page_does_not_include_a_file_that_is_held_back(tmp_path):
    pages = {"a.md": f"{PAGE}\n\n{INCLUDES['folder'].format('grades.md')}", "grades.md": "Secret."}
    book = read(tmp_path, pages)
    assert "Secret" not in content(book) and "held back" in book.warnings[0]


@pytest.mark.parametrize("site", ["docusaurus", "mkdocs", "mdbook"])
def test_a_file_of_solutions_is_one_inside_another_page(tmp_path, site):
    key = "It is **forty** newtons.\n\n- forty\n- or so\n\n```py\nforty()\n```\n"
    included = INCLUDES[site].format("hw1-solutions.md")
    book = read_site(
        tmp_path, site, {"a.md": f"{PAGE}\n\n{included}\n\nOn.", "hw1-solutions.md": key}
    )
    roles = {("forty" in p.content, p.role is Role.SOLUTION) for p in book.passages}
    assert roles == {(True, True), (False, False)}


@pytest.mark.parametrize(
    ("rules", "published"),
    [
        ("-week/", "a"),
        ("-week/ +week/b.md", "a b"),
        ("-week/ +week/b.md -week/", "a"),
        ("-b.md +b.md -week/", "a"),
        ("-week/ +week/", "a b c exam"),
        ("-week/* -!week/b.md -!exam.md", "a b"),
        ("+EXAM.md", "a b c exam"),
    ],
)
def test_the_last_rule_to_match_decides_and_only_an_include_lifts_a_hold(
    tmp_path, rules, published
):
    pages = {"a.md": "a", "week/b.md": "b", "week/c.md": "c", "week/exam.md": "exam"}
    given = [Rule(rule[1:], include=rule[0] == "+") for rule in rules.split()]
    assert content(read(tmp_path, pages, rules=given)).split() == published.split()


def test_only_a_new_rule_is_said_to_match_nothing(tmp_path):
    rules = [Rule("old/", is_stored=True), Rule("b.md", include=True)]
    assert read(tmp_path, {"a.md": PAGE}, rules=rules).warnings == (
        "--include 'b.md' matches nothing",
    )


def test_a_file_that_is_named_as_the_book_is_not_held_back(tmp_path):
    with pytest.raises(BookError, match=r"every file with text is held back \(exam.md.*--include"):
        read(tmp_path, {"exam.md": PAGE})
    assert content(read(tmp_path / "exam.md", {}))
