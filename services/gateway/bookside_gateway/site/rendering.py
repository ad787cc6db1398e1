"""A page's tree as a plain web page, and a page that lists the others."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote, unquote

from bookside_book import Book
from bookside_book.document.tree import HEADINGS, UNSEEN, Element, Node, names
from bookside_book.model import OutlineEntry, ShownPage
from bookside_gateway.http.headers import hash_source
from bookside_gateway.rendering.maths import typeset

STYLE = (files(__package__) / "page.css").read_text("utf-8")
POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data: https:; "
    f"style-src {hash_source(STYLE)}; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)

_KEPT = HEADINGS | names(
    "p ol li blockquote table caption tr td th b strong i em del s code kbd samp sup sub div"
)
_RENAMED = {"dt": "h6", "summary": "h6", "tt": "code", "aside": "blockquote"} | dict.fromkeys(
    ["note", "imported", "details", "figcaption"], "div"
)
_ATTRIBUTES = ("id", "start", "type", "value", "colspan", "rowspan")
_WEB_LINK = re.compile(r"https?://|mailto:|#|/(?![/\\])", re.I)
_RELATIVE_LINK = re.compile(r"[\w.%-]+(?:[/?#]|$)")
_PICTURE = re.compile(r"https://|data:image/(?:png|jpeg|gif);base64,", re.I)


class Renderer:
    def __init__(self, book: Book, *, hide_solutions: bool) -> None:
        self._book, self._hide_solutions = book, hide_solutions
        self._addresses = {os.path.normpath(file): path for path, file in book.served.items()}

    def page(self, page: ShownPage, file: Path, *, with_home: bool) -> bytes:
        """A built site's home page lists the others, since it loses the theme's menu."""
        book, is_html = self._book, page.format == "HTML"
        writer = _Writer(file, self._addresses, self._hide_solutions, book, is_html)
        body = "".join(writer.nodes(page.tree.children))
        if "<h1" not in body:
            body = f"<h1>{escape(page.title)}</h1>{body}"
        if book.built and page.url_path == book.base:
            body, with_home = f"{body}<nav>{_contents(book.outline)}</nav>", False
        return _document(book, page.title, body, with_home=with_home)

    def contents(self) -> bytes:
        title = self._book.title or "Contents"
        body = f"<h1>{escape(title)}</h1>{_contents(self._book.outline)}"
        return _document(self._book, title, body, with_home=False)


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
    book: Book
    is_html: bool
    pdf_pages: set[str] = field(default_factory=set)
    """Those that have their anchor."""

    def nodes(self, nodes: Iterable[Node]) -> Iterator[str]:
        for node in nodes:
            if isinstance(node, str):
                yield escape(node, quote=False)
                continue
            if (page := node.attrs.get("page", "")).isdecimal() and page not in self.pdf_pages:
                # A citation of a PDF ends in `#page=12`.
                self.pdf_pages.add(page)
                yield f'<div id="page={page}"></div>'
            if not (self.hide_solutions and node.attrs.get("role") == "solution"):
                yield self.element(node) if node.tag not in UNSEEN else ""

    def element(self, element: Element) -> str:
        tag, attrs = _RENAMED.get(element.tag, element.tag), element.attrs
        inner = "".join(self.nodes(element.children))
        if attrs.get("id") == f"page={attrs.get('page')}":
            attrs = {}
        match tag:
            case "pre":
                kind = "output" if attrs.get("info") == "output" else "code"
                return f'<pre class="{kind}"><code>{inner}</code></pre>'
            case "math" if (tex := element.text()).startswith("$"):
                return _mathml(typeset(tex.strip("$"), display=tex.startswith("$$")))
            case "img" if self.can_show(attrs.get("src", "")):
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

    def can_show(self, picture: str) -> bool:
        return bool(_PICTURE.match(picture)) or unquote(picture) in self.book.served

    def target(self, href: str) -> str:
        """A link to another of the book's files leads to where that one is served."""
        if _WEB_LINK.match(href) or (self.is_html and _RELATIVE_LINK.match(href)):
            return href
        name, mark, anchor = href.partition("#")
        path = self.addresses.get(os.path.normpath(self.file.parent / unquote(name)))
        return quote(path) + mark + anchor if path else ""
