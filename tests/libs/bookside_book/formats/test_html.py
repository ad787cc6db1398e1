"""One HTML page, in the markup that generators give it."""

import random

import pytest

from bookside_book import BookError, Role, read_book
from tests.libs.bookside_book.books import content, count_tokens, read, urls

KATEX = (
    '<span class="katex"><span class="katex-mathml"><math><semantics><mi>x</mi>'
    '<annotation encoding="application/x-tex">x_1</annotation></semantics></math></span>'
    '<span class="katex-html" aria-hidden="true">x1</span></span>'
)


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        (f"<p>Let {KATEX} be.", "Let $x_1$ be."),
        ('<p>Let <script type="math/tex">a<b</script> be.', "Let $a<b$ be."),
        ('<div class="math">\\[ a\n- c \\]</div>', "$$ a - c $$"),
        (
            "<math><mfrac><msqrt><mi>x</mi></msqrt><msub><mi>y</mi><mn>2</mn></msub></mfrac></math>",
            r"$\frac{\sqrt{x}}{y_2}$",
        ),
        (
            '<script src="mathjax.js"></script><p>\\(a_b*c\\) costs $5 or $6.',
            "$a_b*c$ costs $5 or $6.",
        ),
        ('<pre><span class="linenos">1</span>a\t b <button>Copy</button></pre>', "```\na\t b\n```"),
        ('<pre><code class="language-rust"><span class="boring">fn a\n</span>b', "```rust\nb\n```"),
        ('<div class="cell_output"><div class="highlight-text"><pre>3</pre>', "```output\n3\n```"),
        ('<div class="sourceCode"><pre class="sourceCode r">x', "```r\nx\n```"),
        (
            '<figure><img src="../i/k.png" alt="A kiln"><figcaption>Ours.</figcaption></figure>',
            "![A kiln](/i/k.png)\n\nOurs.",
        ),
        (
            '<div class="tip"><table><tr><td rowspan="2"><img alt="[Tip]" src="t.png"><th>Tip'
            "<tr><td><p>Wait.</table></div>",
            "**Tip**\n\nWait.",
        ),
        ('<div class="note"><h3>Note</h3><p>Wait.</div><p>Go.', "**Note**\n\nWait.\n\nGo."),
        (
            '<p>Hot.<a href="#ftn.1" class="footnote"><sup id="r">[1]</sup></a><p>Go.'
            '<div id="ftn.1" class="footnote"><p><a href="#r"><sup>[1]</sup></a> Very.</div>',
            "Hot. (Very.)\n\nGo.",
        ),
        ("<p>Go.<p data-pagefind-ignore>No.<div data-search-exclude>No.</div><p hidden>No.", "Go."),
        ("<h2 data-search-exclude>Old</h2><p>No.<h3>Older</h3><p>No.<h2>New</h2><p>Go.", "Go."),
        ("<div data-pagefind-ignore><main>No.</main></div><main>Go.</main>", "Go."),
        ('<main><p>Call <em><a href="b.html">next</a></em> twice.', "Call *next* twice."),
        ("<p>No.<div data-pagefind-body>Go.</div>", "Go."),
        ("<header>Site</header><p>Go.<footer>Legal</footer><nav>Menu</nav>", "Go."),
        ("<blockquote>Go.<footer>Ann</footer></blockquote>", "> Go.\n>\n> Ann"),
        ('<ul><li><a href="b.html">B</a><li><a href="c.html">C</a></ul><p>Go.', "Go."),
        (
            '<h1>T</h1><p>Then try the first of these:<ul><li><a href="#b">B</a></ul>',
            "Then try the first of these:\n\n- B",
        ),
        ('<main><p>See:<ul><li><a href="b.html">B</a></ul></main>', "See:\n\n- B"),
        (
            '<main><p>Call <a href="b.html">next</a> twice.<p><a href="b.html">Next ›</a>',
            "Call next twice.",
        ),
        (
            '<div class="callout callout-titled"><div class="callout-title-container">Mind</div>'
            "<p>It is hot.",
            "**Mind**\n\nIt is hot.",
        ),
        ('<main><p>Pick one.</p><a href="b.html"><h2>B</h2><p>On B.</p></a></main>', "Pick one."),
        ('<main><aside class="sidebar">An aside.</aside></main>', "An aside."),
        (
            '<main><pre class="mermaid">a --> b</pre><p>A&#1;b&#xD800;',
            "```\na --> b\n```\n\nA b\ufffd",
        ),
    ],
)
def test_what_a_passage_holds(tmp_path, html, shown):
    assert content(read(tmp_path, {"a.html": f"<meta charset=utf-8>{html}"})) == shown


@pytest.mark.parametrize(
    "html",
    [
        '<h2 id="x">Clay</h2>',
        '<section id="x"><span id="old"></span><h2>Clay</h2>',
        '<div id="x"><div class="titlepage"><div><h2>Clay</h2></div></div>',
        '<h2><a name="x"></a>Clay</h2>',
        '<a name="x"></a><h2>Clay</h2>',
        '<div id="x"><p>Before.</p><h2>Clay<a href="#x">¶</a></h2>',
        '<html xmlns="http://www.w3.org/1999/xhtml"><p><a id="y"/>A.</p><h2><a id="x"/>Clay</h2>',
    ],
)
def test_a_headings_anchor(tmp_path, html):
    *_, last = read(tmp_path, {"a.html": f"<h1>T</h1>{html}<p>Text."}).passages
    assert (last.section_title, last.url) == ("Clay", "/a.html#x")


def test_an_api_entry_is_a_section_that_ends_with_its_list(tmp_path):
    html = """<h1>T</h1><h2 id="s">Strings</h2><dl><dt class="sig" id="str.split">split(sep)</dt>
        <dd>Cuts it.</dd></dl><p>Strings never change."""
    assert [(p.trail[1:], p.url, p.content) for p in read(tmp_path, {"a.html": html}).passages] == [
        (("Strings", "str.split"), "/a.html#str.split", "`split(sep)`\n\nCuts it."),
        (("Strings",), "/a.html#s", "Strings never change."),
    ]


def test_a_solution_in_an_accordion(tmp_path):
    html = """<main><h1>T</h1><div class="callout challenge"><h3>Two kilns</h3><p>Which?</div>
        <div class="accordion"><div class="accordion-item"><button><h4>Show me the solution</h4>
        </button><div class="collapse" aria-labelledby="a" hidden><h4>Gas</h4>It is.</div>
        </div></div><p>Kilns differ."""
    assert [
        (p.role, p.trail[-1], p.content) for p in read(tmp_path, {"a.html": html}).passages
    ] == [
        (Role.EXERCISE, "T", "**Two kilns**\n\nWhich?"),
        (Role.SOLUTION, "T", "**Show me the solution**"),
        (Role.SOLUTION, "Gas", "It is."),
        (Role.EXPLANATION, "T", "Kilns differ."),
    ]


@pytest.mark.parametrize(
    "data",
    [
        "<p>Café".encode(),
        "<p>Café".encode("utf-16"),
        '<meta charset="windows-1252"><p>Café'.encode("cp1252"),
    ],
)
def test_encodings(tmp_path, data):
    assert content(read(tmp_path, {"a.html": data})) == "Café"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("<p>Café.".encode("cp1252"), "not UTF-8"),
        ("<meta charset=utf-8><p>Café.".encode("cp1252"), "not UTF-8"),
        ("<p>Café.".encode("utf-16-le"), "not UTF-8"),
        (b"<div>" * 100_000, "nests too deeply"),
        (b"<b>" * 3000 + b"a", "nests too deeply"),
    ],
    ids=range(5),
)
def test_a_page_that_cannot_be_read_says_why(tmp_path, data, cause):
    with pytest.raises(BookError, match=cause):
        read(tmp_path, {"a.html": data})


def test_one_file_has_its_headings_as_its_outline(tmp_path):
    html = '<h1>Clay</h1><h2 id="a">1 Wet</h2>x<h3 id="b">1.1 Slip</h3>y<h2 id="c">2 Dry</h2>z'
    (tmp_path / "other.md").write_text("Not this.")
    (tmp_path / "book.html").write_text(html)
    book = read_book(tmp_path / "book.html", count_tokens=count_tokens)
    assert (book.title, list(book.served)) == ("Clay", ["/book.html"])
    assert [(e.number, e.title, e.url) for e in (*book.outline, *book.outline[0].children)] == [
        ("1", "Wet", "/book.html#a"),
        ("2", "Dry", "/book.html#c"),
        ("1.1", "Slip", "/book.html#b"),
    ]
    assert len(urls(book)) == 3


def test_no_jumble_of_tags_stops_the_book(tmp_path):
    parts = """<div>|</div>|<p>|<table>|<tr>|<td rowspan=3>|<td colspan=0>|<dl>|<dt id=a>|<dd>|<h2>
        |</h2>|<td colspan=2>
        |<a href=#a class=footnote>1</a>|<li id=a>|<ol start=x>|<pre>|</pre>|<math>|<mfrac>|</math>
        |<details class=solution>|<summary>|<sup>|<img src=//[ alt=]>|<a href=//[>|</a>
        |<ul role=tablist>
        |<li role=tab>|<div role=tabpanel>|<nav>|</nav>|<main>|<base href=//[>|Exercise|text|more"""
    seeded = random.Random(1)
    files = {
        f"{n}.html": f"<p>Page {n}</p>" + " ".join(seeded.choices(parts.split("|"), k=40))
        for n in range(100)
    }
    book = read(tmp_path, files, max_tokens=16)
    assert book.warnings == () and book.summary.pages > 50


def test_a_components_heading_does_not_take_over_the_section(tmp_path):
    html = '<h1>T</h1><h2 id="a">Kilns</h2><div><h3>Goals</h3><p>Learn.</div><p>Kilns are hot.'
    (passage,) = read(tmp_path, {"a.html": html}).passages
    assert passage.trail == ("T", "Kilns")
    assert passage.content == "**Goals**\n\nLearn.\n\nKilns are hot."


def test_texinfos_rows_of_links_are_no_text(tmp_path):
    steps = (
        '<div class="header"><p>Next: <a href="#b" accesskey="n" rel="next">Glaze</a>, Up:'
        ' <a href="#Top" accesskey="u" rel="up">Pots</a> [<a href="#c">Contents</a>]</p></div>'
    )
    text = '<p>Next: read <a href="#b" accesskey="n" rel="next">this</a> twice.</p>'
    assert content(read(tmp_path, {"a.html": steps + text})) == "Next: read this twice."
