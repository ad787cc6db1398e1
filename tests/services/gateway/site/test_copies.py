"""No file of a built site gives away a hidden solution or an excluded page."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.harness.files import zipped
from bookside_book import read_book
from bookside_book.model import Rule
from bookside_gateway.site.pages import Pages
from tests.libs.bookside_book.books import count_tokens, write
from tests.sites.build import build_docusaurus, build_mdbook, build_mkdocs

TASK = "How long does a bisque firing take in our kiln?"
KEY = "About quokka hours, counting the cooling."
EXAM = "Question one is on wombat glazes and their flaws."
CLAY = "Clay shrinks by about a tenth as it dries."
# An index keeps a word's stem.
SECRETS = (b"quokk", b"wombat", b"numbat")


def served(folder, *, hide_solutions=False, **options):
    pages = Pages()
    book = read_book(folder, count_tokens=count_tokens, on_page=pages.add, **options)
    return {
        path: item.read_bytes() if isinstance(item, Path) else item
        for path, item in pages.listing(book, hide_solutions=hide_solutions).items()
    }


def leaks(files, secrets=SECRETS):
    return [path for path, content in files.items() if any(s in content.lower() for s in secrets)]


def page(title, body, around=""):
    return f"<!doctype html><title>{title}</title><main><h1>{title}</h1>{body}</main>{around}"


FOOTER = "<p>Copyright the pottery on the hill</p>"
SOLUTION = f'<div class="solution"><p>{KEY}</p><img src="plot.png"><pre>hours = 41</pre></div>'
SITE = {
    "index.html": page("Welcome", f"<p>This handbook teaches potters.</p>{FOOTER}"),
    "firing.html": page("Firing", f'<p>{TASK}</p><img src="kiln.png">{SOLUTION}{FOOTER}'),
    "exam.html": page("Numbat exam", f'<p>{EXAM}</p><img src="glaze.png">{FOOTER}'),
    **dict.fromkeys(["kiln.png", "plot.png", "glaze.png", "theme.css", "face.woff2"], b"\x89"),
}
STEMS = {word[:6]: 1 for word in f"{TASK} {KEY} {EXAM} hours".lower().split()[::-1]}
SCRIPT, LINK = '<script src="{}"></script>', '<a href="{}">Get it</a>'


def site_with(folder, name, content, tag):
    clay = page("Clay", f"<p>{CLAY}</p>{FOOTER}", tag.format(name))
    write(folder, SITE | {"clay.html": clay, name: content})
    return served(folder, hide_solutions=True, rules=[Rule("exam.html")])


@pytest.mark.parametrize(
    ("name", "content", "tag"),
    [
        ("print.html", page("All", f"<h1>Exam</h1><p>{EXAM}</p>"), LINK),
        ("print.html", page("All", f"<h1>Exam</h1><p>{EXAM}</p>{SOLUTION}"), LINK),
        ("de.html", '<meta name="robots" content="noindex"><p class="solution">Neun</p>', LINK),
        ("feed.xml", f"<item>&lt;p&gt;{EXAM.replace('on', '&lt;b&gt;on')}</item>", LINK),
        ("search.json", '{"q": {"u": {"o": {"k": {"k": {"a": 1}}}}}}', ""),
        ("index.js", f"load({json.dumps(STEMS)})", SCRIPT),
        ("page.js", f'p("{TASK}"), solution("B")', SCRIPT),
        ("escaped.js", json.dumps(KEY.replace(" ", "\n\xa0")), SCRIPT),
        ("chunk.js", "loaded(byAnother)", ""),
        ("app.js", 'import "./chunk.js"', '<script type="module" src="{}"></script>'),
        ("llms.txt", KEY, LINK),
        ("fire.py", "hours = 41", LINK),
        ("all.zip", zipped({"a.txt": KEY}), LINK),
        ("a.pf_fragment", gzip.compress(KEY.encode()), LINK),
        ("drawing.svg", f"<svg><text>{KEY}</text></svg>", LINK),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 15 else "",
)
def test_a_file_that_may_be_a_copy_is_not_served(tmp_path, name, content, tag):
    files = site_with(tmp_path, name, content, tag)
    assert (f"/{name}" in files, leaks(files)) == (False, [])


@pytest.mark.parametrize(
    ("name", "content", "tag"),
    [
        ("theme.js", "function about(hours) { return 41 }", SCRIPT),
        ("data.csv", "cone,heat\n6,1222", LINK),
        ("clay.py", f"# {CLAY}", LINK),
        ("robots.txt", "User-agent: *", ""),
        ("404.html", page("Lost", FOOTER), ""),
    ],
)
def test_a_file_that_is_seen_to_be_no_copy_is_served(tmp_path, name, content, tag):
    files = site_with(tmp_path, name, content, tag)
    assert files[f"/{name}"] == content.encode()
    assert files["/clay.html"] == (tmp_path / "clay.html").read_bytes()


def test_only_the_pictures_of_what_is_withheld_go_with_it(tmp_path):
    files = site_with(tmp_path, "other.png", b"\x89", "")
    pictures = {path for path, content in files.items() if content == b"\x89"}
    assert pictures == {"/kiln.png", "/other.png", "/theme.css", "/face.woff2"}
    assert b'<img src="/kiln.png"' in files["/firing.html"]


def test_a_page_with_a_card_for_an_excluded_one_is_rendered_without_it(tmp_path):
    files = site_with(tmp_path, "a.css", "", f"<aside>Next: {EXAM}</aside>")
    assert (leaks(files), CLAY.encode() in files["/clay.html"]) == ([], True)


def test_a_site_with_nothing_hidden_or_excluded_is_served_whole(tmp_path):
    extras = {"search.json": KEY, "chunk.js": KEY, "all.zip": zipped({"a.txt": KEY})}
    write(tmp_path, SITE | extras | {"clay.html": page("Clay", CLAY, LINK.format("all.zip"))})
    files = served(tmp_path)
    assert all(files[f"/{file.name}"] == file.read_bytes() for file in tmp_path.iterdir())


DETAILS = f"<details>\n<summary>Solution</summary>\n\n{KEY}\n\n</details>"
MARKDOWN = {
    "index.md": "# Welcome\n\nThis handbook teaches potters to work a kiln.",
    "clay.md": f"# Clay\n\n{CLAY}",
    "exam.md": f"# Numbat exam\n\n{EXAM}",
    "firing.md": f"# Firing\n\n## Exercises\n\n{TASK}\n\n{DETAILS}",
}
DOCS = {f"docs/{name}": text for name, text in MARKDOWN.items()}


def build_sphinx(folder):
    subprocess.run([sys.executable, "-m", "sphinx", "-q", ".", "out"], cwd=folder, check=True)
    return folder / "out"


GENERATORS = {
    "mkdocs": (build_mkdocs, DOCS | {"mkdocs.yml": "site_name: Kilns"}),
    "material": (build_mkdocs, DOCS | {"mkdocs.yml": "{site_name: Kilns, theme: material}"}),
    "mdbook": (
        build_mdbook,
        {f"src/{name}": text for name, text in MARKDOWN.items()}
        | {
            "book.toml": '[book]\ntitle = "Kilns"',
            "src/SUMMARY.md": "- [Welcome](index.md)\n- [Clay](clay.md)\n"
            "- [Numbat exam](exam.md)\n- [Firing](firing.md)",
        },
    ),
    "sphinx": (
        build_sphinx,
        {
            "conf.py": 'project = "Kilns"',
            "index.rst": "Welcome\n=======\n\nThis handbook teaches potters to work a kiln.\n\n"
            ".. toctree::\n\n   clay\n   exam\n   firing",
            "clay.rst": f"Clay\n====\n\n{CLAY}",
            "exam.rst": f"Numbat exam\n===========\n\n{EXAM}",
            "firing.rst": f"Firing\n======\n\nExercises\n---------\n\n{TASK}\n\n"
            f"Solution: quokka\n----------------\n\n{KEY}",
        },
    ),
    "docusaurus": (
        build_docusaurus,
        DOCS
        | {
            "docusaurus.config.js": 'export default {title: "Kilns", url: "https://kiln.test",'
            ' baseUrl: "/", presets: [["classic", {docs: {routeBasePath: "/"}, blog: false}]]}'
        },
    ),
}


@pytest.mark.system
@pytest.mark.parametrize("generator", GENERATORS)
def test_no_byte_of_a_real_build_gives_a_secret_away(tmp_path, generator):
    build, sources = GENERATORS[generator]
    built = build(write(tmp_path, sources))
    whole = served(built)
    assert len(leaks(whole, [b"quokk"])) > 1
    rules = [Rule("exam.html"), Rule("exam/")]
    for secrets, options in [
        (SECRETS[:1], {"hide_solutions": True}),
        (SECRETS[1:], {"rules": rules}),
        (SECRETS, {"hide_solutions": True, "rules": rules}),
    ]:
        files = served(built, **options)
        assert leaks(files, secrets) == []
        assert TASK.encode() in files.get("/firing.html", files.get("/firing/index.html"))
        clay = files.get("/clay.html", files.get("/clay/index.html"))
        assert (CLAY.encode() in clay, b"stylesheet" in clay) == (True, True)
        assert {path for path in whole if path.endswith(".css")} <= set(files)
