"""Built sites: real builds of one small book, and the layouts that they do not show."""

import re
from functools import cache
from urllib.parse import unquote

import pytest

from benchmarks.harness.built import built_page, dead_links
from bookside_book import BookError, Role, read_book
from tests.libs.bookside_book.books import content, count_tokens, read, skipped, urls
from tests.libs.bookside_book.sites.test_outline import lines
from tests.sites import kiln

generators = pytest.mark.parametrize("generator", kiln.SOURCES)


@cache
def built(generator):
    return read_book(kiln.BUILT / generator, count_tokens=count_tokens)


def words(text):
    return set(re.findall("[a-z]{2,}", text.lower()))


@generators
def test_passages_hold_the_authors_words_and_no_others(generator):
    written = " ".join(
        [kiln.HOME, kiln.CLAY, kiln.FIRING, kiln.WARNING, kiln.KEY, kiln.GAS, kiln.WOOD]
    )
    written = re.sub(r"[A-Z]{4,}|</?sup>|python", "", written)
    written += " Welcome Wet A wall radiates watts Solution Wood"
    shown = words(" ".join(passage.search_text for passage in built(generator).passages))
    assert shown - {"warning", "caution", "sigma", "at"} == words(written)
    assert (built(generator).warnings, built(generator).summary.pages) == ((), 3)


@generators
def test_each_link_opens_its_own_section(generator):
    book, folder = built(generator), kiln.BUILT / generator
    assert dead_links(urls(book), folder, "/book/") == []
    for passage in book.passages:
        path, _, anchor = passage.url.partition("#")
        assert bool(anchor) == (len(passage.trail) > 1)
        after = built_page(folder, "/book/", path).after(unquote(anchor))
        assert not anchor or " ".join(after.split()).startswith(passage.section_title)


@generators
def test_code_tables_tabs_maths_notes_and_roles(generator):
    book = built(generator)
    text = content(book)
    assert f"\n{kiln.CODE}\n```" in text
    assert "| 04 | 1063 degrees |" in text and "10^-6" in text
    assert f"**Gas**\n\n{kiln.GAS}\n\n**Wood**\n\n{kiln.WOOD}" in text
    # VitePress gives MathML alone, and has no footnotes.
    assert (r"$P=\sigma AT^4$" if generator == "vitepress" else f"${kiln.TEX}$") in text
    assert generator == "vitepress" or "three years. (Only one year for studios.)" in text
    roles = {p.role: p.content for p in book.passages}
    assert roles[Role.EXERCISE] == "How long does a bisque firing take?"
    assert roles[Role.SOLUTION] == f"**Solution**\n\n{kiln.KEY}"


@generators
def test_the_outline_is_the_sites_menu(generator):
    book = built(generator)
    titles = ["|Welcome", "|Wet clay", "|Firing"]
    if generator in ("material", "vitepress", "starlight"):
        titles = ["|Welcome", "|Making", "  |Wet clay", "  |Firing"]
    elif generator in ("mdbook", "sphinx"):
        titles = ["|Welcome", "1|Wet clay", "2|Firing"]
    assert [line.rpartition("|")[0] for line in lines(book.outline)] == titles
    assert book.language.startswith("en") and book.title.startswith("Kiln Handbook")


def page(body, head="", lang="en"):
    return f'<!doctype html><html lang="{lang}"><head>{head}</head><body>{body}</body></html>'


def test_what_is_no_page_is_listed_with_the_reason(tmp_path):
    chapter = page("<main><h1>One</h1><p>Clay.</p></main>")
    files = {
        "index.html": chapter,
        "one.html": chapter,
        "print.html": page("<h1>One</h1><p>Clay.</p><h1>Two</h1><p>Glaze.</p>"),
        "old.html": page("Moved.", '<meta http-equiv="refresh" content="0; url=one.html">'),
        "secret.html": page("Hidden.", '<meta name="ROBOTS" content="NOINDEX, follow">'),
        "de/one.html": page("Ton.", lang="de"),
        "app.html": page('<div id="app"></div><script src="app.js"></script>'),
        "glazes.txt": "Ann: A",
    }
    book = read(tmp_path, files)
    assert urls(book) == ["/one.html"]
    assert {path: reason.split(" (")[0] for path, reason in skipped(book).items()} == {
        "index.html": "a copy of other pages",
        "print.html": "a copy of other pages",
        "old.html": "a redirect",
        "secret.html": "marked noindex",
        "de/one.html": "in another language",
        "app.html": "it has no text until its scripts run",
        "glazes.txt": "a download, not a page of the site",
    }
    assert content(read(tmp_path, {}, language="de")) == "Ton."
    assert content(read(tmp_path, {}, all_files=True)) == "Clay.\n\nAnn: A"


def test_menus_that_unfold_only_their_own_part_are_pieced_together(tmp_path):
    def menu(unfolded):
        parts = [
            f'<li><a role="button" href="{name}2.html">Part {name}</a>'
            + f'<ul><li><a href="{name}2.html">x</a><li><a href="{name}1.html">y</a></ul>'
            * (name == unfolded)
            for name in "BA"
        ]
        return f'<nav><ul><li><a href="index.html">Home</a>{"".join(parts)}</ul></nav>'

    names = ["index", "A1", "A2", "B1", "B2"]
    book = read(
        tmp_path,
        {f"{n}.html": page(f"{menu(n[0])}<main><h1>{n}</h1>On {n}.</main>") for n in names},
    )
    assert list(lines(book.outline)) == [
        "|index|/",
        *("B|Part B|", "  |x|/B2.html", "  |y|/B1.html"),
        *("A|Part A|", "  |x|/A2.html", "  |y|/A1.html"),
    ]


def test_older_versions_are_kept_apart(tmp_path):
    files = {
        path: page(
            f"<main>In {version}.</main>", f'<meta name="docsearch:version" content="{version}">'
        )
        for path, version in [("a.html", "2.0"), ("1.0/a.html", "1.0"), ("next/a.html", "current")]
    }
    assert [p.version for p in read(tmp_path, files).passages] == ["", "1.0", "next"]


def test_flags_move_the_site(tmp_path):
    book = read_book(
        kiln.BUILT / "material", count_tokens=count_tokens, site_url="https://a.org", base_url="/v2"
    )
    assert book.summary.sample_url.startswith("https://a.org/v2/")
    assert book.outline[1].children[0].url == "/v2/wet/"


def test_a_selector_overrules_the_guess(tmp_path):
    files = {
        "a.html": page('<main>Advert.</main><div class="text">Clay.</div>'),
        "b.html": page("B"),
    }
    book = read(tmp_path, files, selector=".text")
    assert content(book) == "Clay."
    assert "b.html: BOOKSIDE_CONTENT_SELECTOR matches nothing" in book.warnings[0]
    with pytest.raises(BookError, match="not a CSS selector"):
        read(tmp_path, {}, selector="div[")


def test_only_public_files_may_be_served(tmp_path):
    files = {
        name: page(name) for name in ("index.html", "a/index.html", "exam/index.html", "key.html")
    }
    files |= {"style.css": "", ".env": "", "data/turns.db": "", "exam/marks.csv": ""}
    root = tmp_path / "site"
    root.mkdir()
    (tmp_path / "outside.css").write_text("")
    for name, target in [
        ("out.css", "../outside.css"),
        ("env.css", ".env"),
        ("m.csv", "exam/marks.csv"),
    ]:
        (root / name).symlink_to(target)
    book = read(
        root, files, exclude=["exam/", "/b/key.html"], data_dir=root / "data", base_url="/b/"
    )
    assert sorted(book.served) == [
        "/b/",
        "/b/a/",
        "/b/a/index.html",
        "/b/index.html",
        "/b/style.css",
    ]


def test_a_document_is_served_only_if_a_page_links_to_it(tmp_path):
    files = {
        "index.html": page('<p>Read <a href="a/../week 1.pdf#page=2">the notes</a> first of all.'),
        "exam.html": page('<a href="_sources/exam.md">Source</a>'),
        "404.html": page("Lost."),
        **dict.fromkeys(["week 1.pdf", "grades.xlsx", "grades.docx", "_sources/exam.md"], "x"),
    }
    book = read(tmp_path, files, exclude=["exam.html"])
    assert sorted(book.served) == ["/", "/404.html", "/index.html", "/week 1.pdf"]
    assert "--all-files" in book.warnings[0]


def test_only_web_assets_are_served_without_a_link(tmp_path):
    private = [
        "grades.csv",
        "g.xlsm",
        "solutions.py",
        "a.zip",
        "a.db",
        "exam_files/key.docx",
        "key",
    ]
    public = ["a.CSS", "a.woff2", "exam_files/plot.png", "llms.txt", "data.csv", "Makefile"]
    links = '<p>Plot <a href="data.csv">this</a> with <a download href="Makefile">make</a>.'
    links += ' See <a href="https://b.org/grades.csv">a</a> and <a href="//b.org/a.db">b</a>.'
    files = {"index.html": page(links), "a.html": page("A."), "b.html": page("B.")}
    book = read(tmp_path, files | dict.fromkeys(private + public, "x"))
    assert set(book.served) == {"/", *(f"/{name}" for name in [*files, *public])}


@pytest.mark.parametrize("head", ["", '<meta name="robots" content="noindex">'])
def test_a_page_excluded_by_its_address_takes_its_downloads_with_it(tmp_path, head):
    exam = '<p>Sit the exam, then read <a href="key.pdf">the key</a> to mark it.'
    files = {
        "index.html": page("Clay."),
        "exam.html": f'<head>{head}<link rel="canonical" href="https://a.org/exam"></head>{exam}',
        "key.pdf": "x",
        "sitemap.xml": "<urlset/>",
    }
    book = read(tmp_path, files, exclude=["/exam"])
    assert sorted(book.served) == ["/", "/index.html", "/sitemap.xml"]
    assert book.withheld_files == {tmp_path / "exam.html"}


@pytest.mark.parametrize(("markdown", "is_site"), [("docs/a.md", False), ("a.md", True)])
def test_a_site_beside_markdown_is_read_with_a_warning(tmp_path, markdown, is_site):
    files = {f"{name}.html": page(f"On {name}.") for name in ("index", "clay", "kilns")}
    book = read(tmp_path, files | {"sitemap.xml": "<urlset/>", markdown: "Wedge."})
    assert (book.built, "Wedge." in content(book)) == (is_site, not is_site)
    assert ("--exclude '*.html'" if is_site else "--exclude '*.md*'") in book.warnings[0]
    assert content(read(tmp_path, {}, exclude=["*.html"])) == "Wedge."


@pytest.mark.parametrize("markdown", ["docs/clay.md", "README.md"])
def test_a_build_replaces_its_source_though_it_carries_some_of_its_files(tmp_path, markdown):
    files = {f"{name}.html": page(f"On {name}.") for name in ("index", "docs/clay", "docs/kilns")}
    book = read(tmp_path, files | {markdown: "Wedge."})
    assert (book.built, book.warnings) == (True, ())


def test_pages_that_differ_only_in_their_titles_keep_their_text(tmp_path):
    files = {f"{n}.html": page(f"<h1>Week {n}</h1><p>Bring clay.") for n in range(4)}
    assert [passage.content for passage in read(tmp_path, files).passages] == ["Bring clay."] * 4


def test_a_page_that_mkdocs_keeps_out_of_its_search_is_left_out(tmp_path):
    head = '<meta name="generator" content="mkdocs-1.6.1">'
    files = {f"{name}/index.html": page(f"On {name}.", head) for name in "ab"}
    files["search/search_index.json"] = '{"docs": [{"location": "a/#clay"}]}'
    assert urls(read(tmp_path, files)) == ["/a/"]


@pytest.mark.parametrize(
    ("named", "flag", "url", "warns"),
    [
        ("/book/", None, "/book/", False),
        ("/", None, "/", True),
        ("/", "/book/", "/book/", False),
        ("/", "/", "/", False),
    ],
)
def test_an_mdbook_is_where_its_404_page_says_or_else_its_author_is_asked(
    tmp_path, named, flag, url, warns
):
    files = {
        "index.html": page('<main>Clay.</main><a href="/">Our school</a>'),
        "404.html": page("Lost.", f'<base href="{named}"><script src="/widget.js"></script>'),
    }
    book = read(tmp_path, files, base_url=flag)
    assert urls(book) == [url]
    assert ["--base-url" in warning for warning in book.warnings] == [True] * warns
