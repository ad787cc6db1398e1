"""A source that lies beside the HTML made from it."""

import pytest

from tests.libs.bookside_book.books import content, held, read, skipped

SLIDES = "<html><body><textarea>Slides</textarea><script src='remark.js'></script></body></html>"
BESIDE = {
    "nothing": {},
    "loose files": {f"{name}.md": f"On {name}." for name in "abcd"},
    "a site": {f"{name}.html": f"<p>On {name}." for name in ("index", "a", "b", "c")},
}


@pytest.mark.parametrize("beside", BESIDE)
@pytest.mark.parametrize(
    ("html", "is_source_read"),
    [
        (SLIDES, True),
        ("<h1>Levers</h1>", True),
        ("<p>The knitted text.", False),
        (f"<meta name=robots content=noindex>{SLIDES}", False),
    ],
)
def test_a_source_is_read_only_if_its_html_has_no_text(tmp_path, beside, html, is_source_read):
    pages = {"w/1.Rmd": "The source's text.", "w/1.html": html, "w/2.html": "<p>On pulleys."}
    book = read(tmp_path, BESIDE[beside] | pages, base_url="/")
    assert ("source's text" in content(book)) == is_source_read
    assert ("w/1.Rmd" in skipped(book)) != is_source_read
    assert not book.warnings


def test_lectures_that_were_knitted_one_by_one_are_a_folder_of_files(tmp_path):
    pages = {"README.md": "The course."}
    for name in ("w1", "w2", "w3", "ps1_solutions"):
        pages |= {f"{name}.html": SLIDES, f"{name}.Rmd": f"On {name}."}
    book = read(tmp_path, pages)
    assert set(book.summary.files) == {"README.md", "w1.Rmd", "w2.Rmd", "w3.Rmd"}
    assert list(held(book)) == ["ps1_solutions.Rmd"]
