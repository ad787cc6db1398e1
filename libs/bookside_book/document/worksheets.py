"""Numbered questions that nothing calls exercises, but that their solutions show to be."""

import re
from collections.abc import Iterator

from bookside_book.document.inline import is_inline
from bookside_book.document.role_names import named
from bookside_book.document.scopes import SETS_TASK
from bookside_book.document.tree import HEADINGS, Element

_NUMBERED = re.compile(r"\s*\d{1,3}[.)]\s")
_LABEL = re.compile(r"\s*([^.:：]{1,30}[.:：])")


def worksheet_starts(page: Element) -> set[int]:
    """The `id` of each section's first numbered block, if a solution's label follows a task."""
    starts: set[int] = set()
    first, is_asked = 0, False
    for element in page.descendants():
        if element.tag in HEADINGS:
            first, is_asked = 0, False
        elif element.tag == "ol":
            first = first or id(element)
        elif element.tag in ("p", "li"):
            for line in _lines(element):
                if not first and _NUMBERED.match(line):
                    first = id(element)
                if is_asked and (label := _LABEL.match(line)) and named(label[1]) == "solution":
                    starts.add(first)
                is_asked = is_asked or bool(first and SETS_TASK.search(line))
    return starts


def _lines(block: Element) -> Iterator[str]:
    parts = (
        node if isinstance(node, str) else "\n" if node.tag == "br" else node.text()
        for node in block.children
        if is_inline(node)
    )
    return filter(str.strip, "".join(parts).split("\n"))
