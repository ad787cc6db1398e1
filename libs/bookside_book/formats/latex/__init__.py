"""LaTeX as it would be printed, with the author's macros expanded. Nothing is run."""

import re

from bookside_book.document.tree import Element
from bookside_book.formats.decoding import text_of
from bookside_book.formats.latex.counters import Counters
from bookside_book.formats.latex.layout import with_ligatures
from bookside_book.formats.latex.macros import Expander
from bookside_book.formats.latex.names import SECTIONS
from bookside_book.formats.latex.reader import LatexParser
from bookside_book.formats.losses import warn_of_losses
from bookside_book.formats.nodes import give_anchors
from bookside_book.formats.registry import Document, Include, Warn

NAMED_COMMANDS = 5


def read(data: bytes, warn: Warn, include: Include = lambda *_, **__: ("", False)) -> Document:
    text = text_of(data)
    reader = LatexParser(source := Expander(text, include))
    blocks, title = reader.document(has_preamble=_has(text, r"\\(?:begin|end)\s*\{document\}"))
    tree = Element("div", blocks)
    _finish(tree, reader.counters)
    _set_levels(tree)
    give_anchors(tree)
    notes = []
    if unknown := [name for name, _ in reader.unknown.most_common(NAMED_COMMANDS + 1)]:
        shown = ", ".join(unknown[:NAMED_COMMANDS] + ["…"] * (len(unknown) > NAMED_COMMANDS))
        notes.append(
            f"of commands that are not defined in the book ({shown}), only the text is read"
        )
    if count := source.conditions.unknown:
        notes.append(f"conditions that cannot be worked out ({count}) are taken as false")
    if count := reader.unprinted_solutions:
        notes.append(rf"solutions ({count}) are left out, since it has no \printanswers")
    warn_of_losses(tree, warn, notes=notes)
    return Document(tree, with_ligatures(reader.counters.resolved(title)))


def is_document(text: str) -> bool:
    """If not, it is a part that another file may input."""
    is_part = _has(text, r"\\documentclass(?:\[[^]\n]*\])?\{(?:subfiles|standalone)\}")
    return _has(text, r"\\end\s*\{document\}") and not is_part


def _has(text: str, pattern: str) -> bool:
    return bool(re.search(pattern, re.sub(r"(?<!\\)%.*", "", text)))


def _finish(element: Element, counters: Counters, *, is_code: bool = False) -> None:
    is_code |= element.tag in ("code", "pre", "math", "a")
    for at, child in enumerate(element.children):
        if isinstance(child, Element):
            _finish(child, counters, is_code=is_code)
        else:
            text = counters.resolved(child)
            element.children[at] = text if is_code else with_ligatures(text)


def _set_levels(tree: Element) -> None:
    """The highest rank that the document uses comes just under its title."""
    headings = [element for element in tree.descendants() if "rank" in element.attrs]
    used = {heading.attrs["rank"] for heading in headings}
    ranks = [rank for rank in (*SECTIONS, "frame") if rank in used]
    for heading in headings:
        heading.tag = f"h{min(2 + ranks.index(heading.attrs.pop('rank')), 6)}"
