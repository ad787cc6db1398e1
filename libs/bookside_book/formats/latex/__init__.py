"""LaTeX as it would be printed, with the author's macros expanded. Nothing is run."""

import re
from collections.abc import Sequence

from bookside_book.document.tree import Element, Node
from bookside_book.formats.decoding import text_of
from bookside_book.formats.latex.counters import Counters
from bookside_book.formats.latex.layout import with_ligatures
from bookside_book.formats.latex.macros import Expander
from bookside_book.formats.latex.names import SECTIONS
from bookside_book.formats.latex.reader import LatexParser
from bookside_book.formats.losses import warn_of_losses
from bookside_book.formats.nodes import give_anchors
from bookside_book.formats.registry import Document, Include, Warn
from bookside_book.model import PageError

NAMED_COMMANDS = 5
# A fragment that fails may first have expanded as far as a whole document may.
MAX_FAILURES = 10


def read(data: bytes, warn: Warn, include: Include = lambda *_, **__: ("", False)) -> Document:
    text = text_of(data)
    reader = LatexParser(source := Expander(text, include))
    blocks, title = reader.document(has_preamble=_has(text, r"\\(?:begin|end)\s*\{document\}"))
    tree = Element("div", blocks)
    _finish(tree, reader.counters)
    _set_levels(tree)
    give_anchors(tree)
    warn_of_losses(tree, warn, notes=_notes(reader, source))
    return Document(tree, with_ligatures(reader.counters.resolved(title)))


class Fragments:
    """The pieces of LaTeX in one page of another format. They share macros, and get no numbers."""

    def __init__(self, warn: Warn) -> None:
        self._warn, self._failures = warn, 0
        self._start()

    def _start(self) -> None:
        self._source = Expander("", self._include)
        self._reader = LatexParser(self._source)
        self._reader.counters.is_shown = False
        self._reader.document(has_preamble=False)

    def _include(
        self, names: Sequence[str], depth: int, *, quiet: bool = False
    ) -> tuple[str, bool]:
        if not quiet:
            self._warn(f"{names[0]} is not included; give the built site to have it read")
        return "", False

    def read(self, text: str) -> list[Node]:
        if self._failures >= MAX_FAILURES:
            raise PageError("too much of its LaTeX cannot be read")
        self._source.open(text)
        try:
            tree = Element("div", self._reader.document(has_preamble=False)[0])
        except PageError:
            self._failures += 1
            self._start()
            raise
        _finish(tree, self._reader.counters)
        _set_levels(tree)
        return tree.children

    def notes(self) -> list[str]:
        return _notes(self._reader, self._source)


def _notes(reader: LatexParser, source: Expander) -> list[str]:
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
    return notes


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
