"""What attributes declare of an element, whether HTML or Markdown wrote it.

The readers of both keep `data-type` on the elements named here, and list what each id stands for.
"""

import re
from collections.abc import Iterator, Mapping

from bookside_book.document.inline import is_inline
from bookside_book.document.tree import HEADINGS, Element, Node

_KINDS = ("title", "equation", "term", "newline", "meaning")
_REFERRED = ("figure", "table", "equation", "example", "exercise", "note")
_NO_LABEL = re.compile(r"\[(?:link|ref)\]|\?\?", re.I)
_RULE = re.compile(r"(?:\* ?){3}\s*$")
_MAX_TITLE_CHARS = 100


def kind_of(tag: str, attrs: Mapping[str, str]) -> str:
    """The element's `data-type`, if `apply_markup` reads it."""
    if tag == "dfn" or "dfn" in attrs.get("class", "").split():
        return "term"
    kind = "meaning" if tag == "dd" else attrs.get("data-type", "")
    return kind if kind in _KINDS and tag not in HEADINGS else ""


def referred_to_as(tag: str, attrs: Mapping[str, str], title: str = "") -> str:
    """What a cross-reference with no label of its own says of this element."""
    title = " ".join(title.split())
    quoted = f"“{title}”" if 0 < len(title) <= _MAX_TITLE_CHARS else ""
    kind = "figure" if tag == "img" else tag if tag in _REFERRED else attrs.get("data-type")
    if kind in _REFERRED:
        return f"the {kind} {quoted}".strip()
    return quoted if tag in HEADINGS else ""


def targets_in(tree: Element) -> Iterator[tuple[str, str]]:
    for element in tree.descendants():
        if name := element.attrs.get("id") or element.attrs.get("data-id"):
            tag = (
                "figure" if "figure" in element.attrs.get("data-opens", "").split() else element.tag
            )
            inside = (e for e in element.children if isinstance(e, Element) and e.tag == "caption")
            title = element if tag in HEADINGS else next(inside, Element("p"))
            yield name, referred_to_as(tag, element.attrs, title.text())


def apply_markup(parent: Element, targets: Mapping[str, str], *, in_equation: bool = False) -> None:
    """`targets` has the words for each id on the page."""
    for at, element in enumerate(parent.children):
        if isinstance(element, str):
            continue
        kind = element.attrs.get("data-type", "")
        apply_markup(element, targets, in_equation=in_equation or kind == "equation")
        if element.tag == "math" and in_equation and re.match(r"\$[^$]", tex := element.text()):
            element.children = [f"$$ {tex[1:-1]} $$"]
        elif element.tag == "a" and parent.tag not in HEADINGS:
            _label_reference(parent.children, at, element, targets)
        elif kind == "term" and element.tag in ("span", "dfn"):
            element.tag = "em" if element.tag == "dfn" else "strong"
        elif kind == "title" and element.tag in ("div", "p"):
            element.tag, element.children = "p", [Element("strong", _as_inline(element.children))]
        elif kind == "newline":
            # Converters write a line break as a rule, which within a paragraph stays as typed.
            element.children = [
                _RULE.sub("", node) if isinstance(node, str) else node for node in element.children
            ] or [Element("br")]


def _as_inline(nodes: list[Node]) -> list[Node]:
    return [
        part
        for node in nodes
        for part in (
            [node]
            if isinstance(node, str) or is_inline(node)
            else [" ", *_as_inline(node.children)]
        )
    ]


def _label_reference(
    siblings: list[Node], at: int, link: Element, targets: Mapping[str, str]
) -> None:
    href, text = link.attrs.get("href", ""), link.text().strip()
    before = "".join(n if isinstance(n, str) else n.text() for n in siblings[max(at - 3, 0) : at])
    known = targets.get(href[1:], "") if href.startswith("#") else ""
    # An empty link in HTML that stands in no sentence is a permalink's icon.
    is_empty = not link.children and (link.markdown or before.strip())
    if "://" in href or not (_NO_LABEL.fullmatch(text) or (is_empty and known)):
        return
    words = known or f"another part of {'this page' if href.startswith('#') else 'the book'}"
    if re.search(r"(?:^|[.?!]\s)\s*$", before[-20:]):
        words = words[0].upper() + words[1:]
    elif re.search(rf"\b(?:{'|'.join(_REFERRED)})\s*$", before[-20:], re.I):
        words = known.partition(" ")[2].partition(" ")[2] or "shown"
    after = siblings[at + 1] if at + 1 < len(siblings) else ""
    link.children = [words + " " * bool(isinstance(after, str) and re.match(r"[\w(]", after))]
