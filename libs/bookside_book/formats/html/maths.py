"""Maths as TeX, whether MathJax, KaTeX or MathML shows it."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from bookside_book.document.tree import Element, Node
from bookside_book.formats.html.dom import attribute
from bookside_book.formats.html.mathml import as_tex

_CLASSES = frozenset(["katex", "katex-display", "math", "arithmatex", "mwe-math-element"])
_DELIMITED = re.compile(
    r"\\\((?P<inline>(?:(?!\\\().){1,2000}?)\\\)"
    r"|\\\[(?P<block>(?:(?!\\\[(?!\d)).){1,5000}?)\\\]|\$\$(?P<dollars>[^$]+)\$\$"
    r"|(?<![\w$])\$(?P<dollar>[^\s$](?:[^$]{0,300}[^\s$])?)\$(?![\w$])",
    re.S,
)
_TEX_SOURCE = "annotation:is([encoding$='tex' i], [encoding*='x-tex' i])"
_PREFIX = re.compile(rb"(?<=<)(/?)(?:m|mml):")


def formula(node: LexborNode, tag: str, attrs: dict[str, str]) -> Element | None:
    """None if the node is not one."""
    classes = attrs.get("class", "").split()
    if tag == "script" and attrs.get("type", "").startswith("math/tex"):
        return _element(node.text(), "display" in attrs["type"])
    if tag not in ("math", "mjx-container") and _CLASSES.isdisjoint(classes):
        return None
    if (mathml := node.css_first("math")) is not None:
        return _of_mathml(mathml)
    is_block = tag == "div" or "display" in classes
    if (picture := node.css_first("img[alt]")) is not None:
        return _element(attribute(picture, "alt"), is_block)
    if found := _DELIMITED.search(node.text()):
        return _delimited(found)
    is_bare_tex = "\\" in node.text() and node.css_first("p, script") is None
    return _element(node.text(), is_block) if is_bare_tex else None


def parse_mathml(text: str) -> Element:
    mathml = LexborHTMLParser(without_prefixes(text.encode())).css_first("math")
    return Element("math") if mathml is None else _of_mathml(mathml)


def without_prefixes(markup: bytes) -> bytes:
    """To an HTML parser, XML's `<m:math>` is no MathML."""
    return _PREFIX.sub(rb"\1", markup) if b":math" in markup else markup


def _of_mathml(mathml: LexborNode) -> Element:
    source = mathml.css_first(_TEX_SOURCE)
    tex = attribute(mathml, "data-latex") if source is None else source.text()
    # `alttext` may be TeX, or the formula as it is spoken.
    if not tex and re.search(r"[\\^_]", attribute(mathml, "alttext")):
        tex = attribute(mathml, "alttext")
    return _element(tex or as_tex(mathml), attribute(mathml, "display") == "block")


def with_formulas(text: str) -> Iterator[Node]:
    """Text on a page whose script typesets what stands between TeX's delimiters."""
    at = 0
    for found in _DELIMITED.finditer(text):
        yield from (text[at : found.start()], _delimited(found))
        at = found.end()
    yield text[at:]


def _delimited(found: re.Match[str]) -> Element:
    return _element(found[found.lastgroup or 0], found.lastgroup in ("block", "dollars"))


def _element(tex: str, is_block: bool) -> Element:
    tex = " ".join(re.sub(r"(?<!\\)%.*\n", "", tex).split())
    return Element("math", [f"$$ {tex} $$" if is_block else f"${tex}$"] if tex else [])
