"""Files as people save them, and files that cannot be read."""

import pytest

from bookside_book import BookError, read_book
from bookside_book.sites.files import MAX_PAGE_BYTES
from tests.libs.bookside_book.books import content, count_tokens, read, write

PAGE = "---\ntitle: Café\n---\nFirst.\n\n## Code\n\n```sh\nls\ncd\n```\n\n- last\n"


def texts(book):
    return [(p.trail, p.content, p.url.partition("#")[2]) for p in book.passages]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.md", PAGE.encode("utf-8-sig")),
        ("a.md", PAGE.replace("\n", "\r\n").encode()),
        ("a.md", PAGE.replace("\n", "\r").encode()),
        ("a.md", PAGE.rstrip().encode()),
        ("a.md", ("\n" + PAGE.replace("---\n", "--- \n")).encode()),
        ("A.MD", PAGE.encode()),
        ("a.markdown", PAGE.encode()),
        ("mon café (1).mdx", PAGE.encode()),
    ],
)
def test_a_page_as_really_saved_gives_the_same_passages(tmp_path, name, data):
    saved = read(tmp_path / "saved", {name: data})
    assert texts(saved) == texts(read(tmp_path / "clean", {"a.md": PAGE}))
    assert saved.warnings == ()


@pytest.mark.parametrize(
    ("page", "warning", "shown"),
    [
        (b"a \x1b[31mred\x1b[0m word", "2 stray control bytes", "a red word"),
        (b"a\x00b\x14c and more", "2 stray control bytes", "a b c and more"),
        ("---\nid: a\ntitle: A: B\n---\nText.", "front matter is not valid YAML (line 3)", "Text."),
        (bytes(range(256)), "not UTF-8", None),
        (b"a " * (MAX_PAGE_BYTES // 2 + 1), "larger than 2 MB", None),
        ("> " * 5000 + "a", "nests more than 100", None),
        ("<b>" * 5000 + "a</b>", "nests more than 100", None),
        (" " * 5000 + "a\nb", "nests more than 100", None),
        ("<A b={" + "[" * 5000 + "]" * 5000 + "} />", "nests", None),
        ("<A b={[\n" * 20000 + "}>", "too much JSX", None),
        ("import A from './bad.mdx';\n\n<A />", "includes nest more than 10", None),
        (
            "export const a0 = ['x'];\n"
            + "".join(f"export const a{n + 1} = [a{n}, a{n}];\n" for n in range(40))
            + "\n<A items={a40} />",
            "more than 50000 values",
            None,
        ),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_bad_page_is_named_and_the_rest_is_served(tmp_path, page, warning, shown):
    page = page if isinstance(page, bytes) else page.encode()
    book = read(tmp_path, {"docs/bad.mdx": page, "docs/good.md": "Good."})
    assert content(book) == (f"{shown}\n\nGood." if shown else "Good.")
    (message,) = book.warnings
    assert message.startswith("docs/bad.mdx: ") and warning in message
    assert ("skipped" in message) == (shown is None)


def test_text_between_two_rules_is_not_front_matter(tmp_path):
    assert content(read(tmp_path, {"a.md": "---\nFirst.\n\n---\nSecond."})) == "First.\n\nSecond."


@pytest.mark.parametrize("target", ["../../secret.md", "{outside}/secret.md", "../link.md"])
@pytest.mark.parametrize(
    "files",
    [
        {"docs/a.mdx": "import S from 'TARGET';\n\n<S />\n\nText."},
        {"docs/a.mdx": "import s from '!!raw-loader!TARGET';\n\n{s}\n\nText."},
        {"src/SUMMARY.md": "[A](a.md)", "src/a.md": "{{#include TARGET}}\n\nText."},
        {"src/SUMMARY.md": "[A](a.md)\n[S](TARGET)", "src/a.md": "Text."},
        {
            "mkdocs.yml": "markdown_extensions: [pymdownx.snippets: {base_path: docs}]",
            "docs/a.md": '--8<-- "TARGET"\n\nText.',
        },
    ],
)
def test_nothing_outside_the_site_is_read(tmp_path, files, target):
    write(tmp_path, {"secret.md": "Secret.", "site/.keep": ""})
    (tmp_path / "site/link.md").symlink_to(tmp_path / "secret.md")
    target = target.format(outside=tmp_path)
    book = read(tmp_path / "site", {k: v.replace("TARGET", target) for k, v in files.items()})
    assert content(book) == "Text."
    assert "outside the site's folder" in book.warnings[0]


def test_links_that_loop_or_dangle_do_no_harm(tmp_path):
    write(tmp_path, {"docs/a/b.md": "Text.", "README.md": "Linked."})
    (tmp_path / "docs/a/up").symlink_to(tmp_path / "docs")
    (tmp_path / "docs/gone.md").symlink_to(tmp_path / "nowhere.md")
    (tmp_path / "docs/index.md").symlink_to(tmp_path / "README.md")
    book = read(tmp_path, {})
    assert content(book) == "Linked.\n\nText."
    assert book.warnings == ("docs/gone.md: there is no such file; the page is skipped",)


@pytest.mark.parametrize(
    ("files", "book", "cause"),
    [
        ({}, "missing", "no such folder"),
        ({"a.doc": "Text."}, "a.doc", "save it as .docx"),
        (
            {"a.py": "Text.", "node_modules/a.md": "Text.", ".git/a.md": "Text."},
            ".",
            "no pages",
        ),
        ({"a.md": ""}, ".", "no pages with text"),
        ({"a.md": b"\x81"}, ".", "a.md: it is not UTF-8"),
        ({"book.toml": ""}, ".", "SUMMARY.md: there is no such file"),
    ],
)
def test_a_folder_that_is_no_book_is_refused_in_one_line(tmp_path, files, book, cause):
    with pytest.raises(BookError, match=cause) as refusal:
        read_book(write(tmp_path, files) / book, count_tokens=count_tokens)
    assert "\n" not in str(refusal.value)
