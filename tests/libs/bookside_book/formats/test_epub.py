"""An EPUB is read by its spine, under the headings of its contents."""

import pytest

from benchmarks.harness.files import epub, markdown, parse
from bookside_book.formats import epub as reader
from bookside_book.model import PageError

CHAPTERS = {
    "z.xhtml": '<h1>Clay</h1><p>It dr<span epub:type="pagebreak">7</span>ies.</p><h2>Slip</h2>Wet.',
    "m.xhtml": '<h1>Porcelain</h1><p>White.</p><a id="f"/><p class="big">FIRING</p><p>Hot.</p>',
    "a.xhtml": "<p>Last.</p>",
}
NAV = (
    '<li><a href="z.xhtml">1</a><ol><li><a href="m.xhtml">1.1</a></li></ol></li>'
    '<li><a href="m.xhtml#f">Firing</a></li><li><a href="a.xhtml">End</a></li>'
)


def point(link, title, inner=""):
    label = f"<navLabel><text>{title}</text></navLabel>"
    return f'<navPoint>{label}<content src="{link}"/>{inner}</navPoint>'


NCX = point("z.xhtml", 1, point("m.xhtml", 1.1)) + point("m.xhtml#f", "Firing")


@pytest.mark.parametrize(
    "contents", [{"contents": NAV}, {"ncx": f"<ncx>{NCX}{point('a.xhtml', 'End')}</ncx>"}]
)
def test_the_spine_gives_the_order_and_the_contents_the_levels(contents):
    document = parse(".epub", epub(CHAPTERS, **contents))
    assert (document.title, document.language) == ("Kilns", "en-GB")
    assert markdown(document).split("\n\n") == [
        *("## Clay {clay}", "It dries.", "### Slip {slip}", "Wet."),
        *("### Porcelain {porcelain}", "White."),
        *("## Firing {firing}", "Hot.", "## End {end}", "Last."),
    ]


@pytest.mark.parametrize(
    ("title", "expected"),
    [("V: Clay", "## V: Clay {v-clay}\n\nWet."), ("V", "## V {v}\n\nClay\n\nWet.")],
)
def test_a_heading_takes_the_next_line_if_the_contents_do(title, expected):
    chapter = {"a.xhtml": "<hgroup><h2>V</h2>\n<p>Clay</p></hgroup><p>Wet.</p>"}
    book = epub(chapter, contents=f'<li><a href="a.xhtml">{title}</a></li>')
    assert markdown(parse(".epub", book)) == expected


def test_formulas_and_notes_keep_their_meaning():
    body = (
        "<p><m:math><m:msup><m:mi>v</m:mi><m:mn>2</m:mn></m:msup></m:math>"
        ' in 1850<a epub:type="noteref" href="notes#n">1</a></p><img src="a.png"/>'
    )
    assert markdown(parse(".epub", epub({"a": body}), warnings := [])) == "$v^2$ in 1850[1]"
    assert warnings == ["1 picture cannot be read"]


def test_a_locked_book_or_one_past_the_limit_is_refused(monkeypatch):
    lock = {"META-INF/encryption.xml": '<e><CipherReference URI="b/a.xhtml"/></e>'}
    with pytest.raises(PageError, match="DRM"):
        parse(".epub", epub(CHAPTERS, **lock))
    monkeypatch.setattr(reader, "MAX_TEXT_BYTES", 10**6)
    with pytest.raises(PageError, match="unpacks to more than 1 MB"):
        parse(".epub", epub({"a": " " * 10**6}))
