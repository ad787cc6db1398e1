"""One HTML page: what its head says about it, and its main content."""

import re
from collections.abc import Iterator
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from bookside_book.document.tree import HEADINGS, Element, one_line
from bookside_book.formats.html.convert import Converter
from bookside_book.formats.html.dom import attribute, outermost, words
from bookside_book.formats.html.main_content import find_main, is_mostly_links
from bookside_book.formats.html.maths import without_prefixes
from bookside_book.formats.registry import MB, storable, utf8
from bookside_book.model import BookError, PageError

MAX_BYTES = 20 * MB
# The parser's time grows with the square of the depth.
_MAX_UNCLOSED = 5000
# In XHTML these are empty. As HTML, each would wrap all that follows it.
_SELF_CLOSED = re.compile(rb"<((?!(?:br|hr|img|meta|link|col|input)\b)[a-z][\w:]*+)(\s[^<>]*)?/>")
_TITLE_PARTS = re.compile(r" [|·•–—-] | :: ")


def parse_fragment(text: str) -> Element:
    """HTML that is all content, as a converter or a notebook's output gives it."""
    body = LexborHTMLParser(text).body
    if body is None:
        return Element("div")
    return Converter(body, is_marked=True, has_maths=False).tree([body])


def parse_xhtml(text: str) -> LexborHTMLParser:
    """A whole page that may be XML, whatever encoding it names."""
    return LexborHTMLParser(_checked(_SELF_CLOSED.sub(rb"<\1\2></\1>", text.encode())))


def _checked(data: bytes) -> bytes:
    if len(data) > MAX_BYTES:
        raise PageError(f"it is larger than {MAX_BYTES // MB} MB (split it)")
    if data.count(b"<div") - data.count(b"</div") > _MAX_UNCLOSED:
        raise PageError("it nests too deeply (flatten it)")
    return without_prefixes(data)


def check_selector(selector: str) -> None:
    try:
        LexborHTMLParser("<p>").css(selector)
    except SelectolaxError:
        raise BookError(
            f"BOOKSIDE_CONTENT_SELECTOR {selector!r} is not a CSS selector; write one such as"
            " 'div.chapter'"
        ) from None


class HtmlPage:
    def __init__(self, data: bytes) -> None:
        data = _checked(data)
        if b"xhtml" in data[:500]:
            data = _SELF_CLOSED.sub(rb"<\1\2></\1>", data)
        self.dom = LexborHTMLParser(data, encoding=True)
        # By now it is UTF-8 if it named its encoding. The parser would read on past any other.
        utf8(self.dom.raw_html)
        self._has_maths = bool(re.search(rb"(?i:mathjax|katex)", data))

    def _value(self, selector: str, name: str) -> str:
        node = self.dom.css_first(selector)
        return "" if node is None else one_line(storable(attribute(node, name)))

    def meta(self, name: str) -> str:
        return self._value(f"meta:is([name='{name}' i], [property='{name}'])", "content")

    @property
    def language(self) -> str:
        return self._value("html", "lang") or self._value("html", "xml:lang")

    @property
    def canonical(self) -> str:
        return self._value("link[rel=canonical]", "href") or self.meta("og:url")

    @property
    def base(self) -> str:
        return self._value("base", "href")

    @property
    def next(self) -> str:
        return self._value(":is(link, a)[rel~=next]", "href")

    @property
    def redirect(self) -> str:
        refresh = self._value("meta[http-equiv=refresh i]", "content")
        found = re.match(r"\d\s*[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", refresh, re.I)
        return found[1] if found else ""

    @property
    def is_noindex(self) -> bool:
        tags = self.dom.css("meta[name=robots i]")
        asked = " ".join(attribute(tag, "content") for tag in tags)
        return says_noindex(asked)

    @cached_property
    def title_parts(self) -> list[str]:
        """Most often the page's name, then the site's."""
        title = self.dom.css_first("head > title")
        return [] if title is None else _TITLE_PARTS.split(storable(words(title)))

    def links(self, selector: str = "a[href], iframe[src], frame[src]") -> Iterator[str]:
        for node in self.dom.css(selector):
            yield attribute(node, "href") or attribute(node, "src") or attribute(node, "data")

    def content(self, selector: str | None) -> tuple[Element, bool]:
        """The main content, and whether it is a list of links and little else."""
        roots, is_marked = (
            (outermost(self.dom.css(selector)), True) if selector else find_main(self.dom)
        )
        if not roots and selector:
            raise PageError("BOOKSIDE_CONTENT_SELECTOR matches nothing in it")
        if self.dom.root is None or not roots:
            return Element("div"), False
        tree = Converter(self.dom.root, is_marked=is_marked, has_maths=self._has_maths).tree(roots)
        self._raise_title(tree)
        return tree, all(is_mostly_links(root, 0.8) for root in roots)

    def _raise_title(self, tree: Element) -> None:
        """Some generators head a page with an `h2`."""
        headings = [element for element in tree.descendants() if element.tag in HEADINGS]
        if headings and one_line(headings[0].text()) in self.title_parts:
            headings[0].tag = "h1"


def says_noindex(directives: str, agent: str = "") -> bool:
    """A crawler's name, as in `googlebot: noindex`, holds for the rest of its line."""
    for line in directives.lower().splitlines():
        applies = True
        for name, value in re.findall(r"(?:([\w-]+) *: *)?([^\s,]+)", line):
            if name.startswith(("max-", "unavailable")):
                continue
            if name and not name.isdecimal():
                applies = name in ("robots", agent.lower())
            if applies and value in ("noindex", "none"):
                return True
    return False
