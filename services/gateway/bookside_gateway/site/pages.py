"""Notebooks, Word files, slides and Markdown as web pages, and a page that lists them."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote, unquote

from bookside_book import Book
from bookside_book.document.tree import HEADINGS, UNSEEN, Element, Node, names
from bookside_book.model import OutlineEntry, ShownPage
from bookside_book.sites.inventory import kind_of
from bookside_gateway.http.headers import hash_source
from bookside_gateway.rendering.maths import typeset

STYLE = (files(__package__) / "page.css").read_text("utf-8")
POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data: https:; "
    f"style-src {hash_source(STYLE)}; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)
# What a browser shows by itself is served as it is.
UNRENDERED = (".html", ".htm", ".pdf")

_KEPT = HEADINGS | names(
    "p ol li blockquote table tr td th b strong i em del s code kbd samp sup sub div"
)
_RENAMED = {"dt": "h6", "summary": "h6", "tt": "code", "note": "div", "imported": "div"}
_ATTRIBUTES = ("id", "start", "colspan", "rowspan")
_WEB_LINK = re.compile(r"https?://|mailto:|#|/(?![/\\])", re.I)
_PICTURE = re.compile(r"https://|data:image/(?:png|jpeg|gif);base64,", re.I)


class Pages:
    """Collects a book's pages while it is read."""

    def __init__(self) -> None:
        self._to_render: dict[str, ShownPage] = {}

    def add(self, page: ShownPage) -> None:
        if page.file and page.file.suffix.lower() not in UNRENDERED:
            self._to_render[page.url_path] = page

    def listing(self, book: Book, *, hide_solutions: bool) -> dict[str, Path | bytes]:
        """All that may be served, by path. A folder's sources are only ever given rendered."""
        listed: dict[str, Path | bytes] = {
            path: file
            for path, file in book.served.items()
            if file.suffix.lower() in UNRENDERED
            or (book.built and not (hide_solutions and _is_source(file)))
        }
        addresses = {os.path.normpath(file): path for path, file in book.served.items()}
        for path, page in self._to_render.items():
            if file := book.served.get(path):
                body = "".join(_Writer(file, addresses, hide_solutions).nodes(page.tree.children))
                if "<h1" not in body:
                    body = f"<h1>{escape(page.title)}</h1>{body}"
                listed[path] = _document(book, page.title, body, with_home=len(book.served) > 1)
        match list(listed.values()):
            case [only] if isinstance(only, bytes) or only.suffix.lower() != ".pdf":
                listed[book.base] = only
        if book.base not in listed and f"{book.base}index.html" not in listed:
            title = book.title or "Contents"
            contents = f"<h1>{escape(title)}</h1>{_contents(book.outline)}"
            listed[book.base] = _document(book, title, contents, with_home=False)
        return listed


def _is_source(file: Path) -> bool:
    """A document that may hold solutions. Sphinx adds `.txt` to a source's name."""
    return kind_of(file.name.lower().removesuffix(".txt")) not in ("", "HTML")


def _document(book: Book, title: str, body: str, *, with_home: bool) -> bytes:
    home = f'<nav><a href="{quote(book.base)}">← {escape(book.title or "Contents")}</a></nav>'
    return (
        f'<!doctype html><html lang="{escape(book.language or "en")}"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{STYLE}</style>"
        f'<body>{home if with_home else ""}<main dir="auto">{body}</main></body></html>'
    ).encode(errors="replace")


def _contents(entries: Sequence[OutlineEntry]) -> str:
    def item(entry: OutlineEntry) -> str:
        name = escape(entry.title)
        link = f'<a href="{escape(entry.url)}">{name}</a>' if entry.url else name
        return f"<li>{link}{_contents(entry.children)}</li>"

    return f"<ul>{''.join(map(item, entries))}</ul>" if entries else ""


def _mathml(node: object) -> str:
    if not isinstance(node, list):
        return escape(str(node), quote=False)
    tag, attrs, *children = node
    # The page's policy allows no inline style.
    kept = "".join(f' {name}="{escape(value)}"' for name, value in attrs.items() if name != "style")
    return f"<{tag}{kept}>{''.join(map(_mathml, children))}</{tag}>"


@dataclass(frozen=True)
class _Writer:
    """Writes only the tags and attributes named here, so that a file's own markup never runs."""

    file: Path
    addresses: Mapping[str, str]
    hide_solutions: bool

    def nodes(self, nodes: Iterable[Node]) -> Iterator[str]:
        for node in nodes:
            if isinstance(node, str):
                yield escape(node, quote=False)
            elif not (self.hide_solutions and node.attrs.get("role") == "solution"):
                yield self.element(node) if node.tag not in UNSEEN else ""

    def element(self, element: Element) -> str:
        tag, attrs = _RENAMED.get(element.tag, element.tag), element.attrs
        inner = "".join(self.nodes(element.children))
        match tag:
            case "pre":
                kind = "output" if attrs.get("info") == "output" else "code"
                return f'<pre class="{kind}"><code>{inner}</code></pre>'
            case "math" if (tex := element.text()).startswith("$"):
                return _mathml(typeset(tex.strip("$"), display=tex.startswith("$$")))
            case "img" if _PICTURE.match(attrs.get("src", "")):
                return f'<img src="{escape(attrs["src"])}" alt="{escape(element.text())}">'
            case "img":
                return f'<span class="picture">{inner}</span>' if inner else ""
            case "a" if target := self.target(attrs.get("href", "")):
                return f'<a href="{escape(target)}">{inner}</a>'
            case "bracketed":
                return f" <small>({re.sub('</?p>', ' ', inner).strip()})</small>"
            case "br":
                return "<br>"
            case "hr":
                return "<div></div>"
            case "p" if inner.startswith("<p>"):
                return inner
            case "li" | "ul" | "ol" | "blockquote" if not inner.strip():
                return ""  # All that it held was a solution.
            case "ul":
                return f"<ul>{inner}</ul>"
            case _ if tag in _KEPT:
                kept = "".join(f' {n}="{escape(attrs[n])}"' for n in _ATTRIBUTES if attrs.get(n))
                return f"<{tag}{kept}>{inner}</{tag}>"
        return inner

    def target(self, href: str) -> str:
        """A link to another of the book's files leads to where that one is served."""
        if _WEB_LINK.match(href):
            return href
        name, mark, anchor = href.partition("#")
        path = self.addresses.get(os.path.normpath(self.file.parent / unquote(name)))
        return quote(path) + mark + anchor if path else ""
