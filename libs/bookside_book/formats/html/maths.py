"""Maths as TeX, whether MathJax, KaTeX or MathML shows it."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from bookside_book.document.tree import Element, Node
from bookside_book.formats.html.dom import attribute, children, words

_CLASSES = frozenset(["katex", "katex-display", "math", "arithmatex", "mwe-math-element"])
_DELIMITED = re.compile(
    r"\\\((?P<inline>(?:(?!\\\().){1,2000}?)\\\)"
    r"|\\\[(?P<block>(?:(?!\\\[(?!\d)).){1,5000}?)\\\]|\$\$(?P<dollars>[^$]+)\$\$"
    r"|(?<![\w$])\$(?P<dollar>[^\s$](?:[^$]{0,300}[^\s$])?)\$(?![\w$])",
    re.S,
)
_TEMPLATES = {
    "mfrac": r"\frac{{{}}}{{{}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "msup": "{}^{{{}}}",
    "msub": "{}_{{{}}}",
    "msubsup": "{}_{{{}}}^{{{}}}",
    "munderover": "{}_{{{}}}^{{{}}}",
    "munder": "{}_{{{}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
}
_ACCENTS = {"^": "hat", "ˆ": "hat", "¯": "bar", "―": "bar", "→": "vec", "~": "tilde", "˙": "dot"}
_SYMBOLS = str.maketrans(
    {"−": "-", **dict.fromkeys("\u2061\u2062\u2063\u2064", ""), **{c: f"\\{c}" for c in "{}%#&$_"}}
)


def formula(node: LexborNode, tag: str, attrs: dict[str, str]) -> Element | None:
    """None if the node is not one."""
    classes = attrs.get("class", "").split()
    if tag == "script" and attrs.get("type", "").startswith("math/tex"):
        return _element(node.text(), "display" in attrs["type"])
    if tag not in ("math", "mjx-container") and _CLASSES.isdisjoint(classes):
        return None
    if (mathml := node.css_first("math")) is not None:
        source = mathml.css_first("annotation[encoding*='tex' i]")
        tex = attribute(mathml, "alttext") or attribute(mathml, "data-latex")
        tex = source.text() if source is not None else tex or _tex(mathml)
        return _element(tex, attribute(mathml, "display") == "block")
    is_block = tag == "div" or "display" in classes
    if (picture := node.css_first("img[alt]")) is not None:
        return _element(attribute(picture, "alt"), is_block)
    if found := _DELIMITED.search(node.text()):
        return _delimited(found)
    is_bare_tex = "\\" in node.text() and node.css_first("p, script") is None
    return _element(node.text(), is_block) if is_bare_tex else None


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


def _tex(node: LexborNode) -> str:
    tag = node.tag or ""
    if tag in ("mi", "mn", "mo", "mtext", "ms"):
        text = words(node).translate(_SYMBOLS)
        return rf"\text{{{text}}}" if len(text) > 1 and text[0].isalpha() else text
    parts = [_tex(child) for child in children(node) if "annotation" not in (child.tag or "")]
    if tag == "mover" and len(parts) == 2 and parts[1] in _ACCENTS:
        return rf"\{_ACCENTS[parts[1]]}{{{parts[0]}}}"
    if tag in _TEMPLATES:
        return _TEMPLATES[tag].format(*parts, "", "", "")
    if tag == "msqrt":
        return rf"\sqrt{{{' '.join(parts)}}}"
    if tag == "mtable":
        return r"\begin{matrix} " + r" \\ ".join(parts) + r" \end{matrix}"
    if tag == "mfenced":
        return f"{node.attrs.get('open', '(')}{', '.join(parts)}{node.attrs.get('close', ')')}"
    return (" & " if tag == "mtr" else " ").join(filter(None, parts))
