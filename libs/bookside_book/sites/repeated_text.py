"""The banners and footers that a theme does not mark as such, found by their being everywhere."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from bookside_book.document.inline import is_inline
from bookside_book.document.tree import HEADINGS, Element, Node

_LEAST_PAGES = 3
_LEAST_SHARE = 0.8


def repeated_text(pages: Sequence[Element]) -> frozenset[str]:
    counts = Counter(text for page in pages for text in {key for key, _, _ in _runs(page)})
    least = max(_LEAST_PAGES, _LEAST_SHARE * len(pages))
    return frozenset(text for text, count in counts.items() if text and count >= least)


def trim(page: Element, repeated: frozenset[str]) -> None:
    """Only above the title and at the very end: every chapter may well have a "Summary"."""
    runs = list(_runs(page))
    title = next(
        (at for at, (_, parent, _) in enumerate(runs) if _is_title(parent, runs[at][0], repeated)),
        0,
    )
    start = next((at for at, run in enumerate(runs) if run[0] not in repeated), len(runs))
    end = len(runs)
    while end and runs[end - 1][0] in repeated:
        end -= 1
    for text, parent, nodes in runs[: max(title, start)] + runs[end:]:
        if text in repeated:
            gone = set(map(id, nodes))
            parent.children = [node for node in parent.children if id(node) not in gone]


def _is_title(parent: Element, text: str, repeated: frozenset[str]) -> bool:
    return parent.tag == "h1" and text not in repeated


def _runs(parent: Element) -> Iterator[tuple[str, Element, list[Node]]]:
    """Each run of text, without its dates' digits, and where it is. Code is never a banner."""
    for inline, group in groupby(parent.children, is_inline):
        nodes = list(group)
        if inline and (text := " ".join(Element("p", nodes).text().split())):
            is_dated = parent.tag not in HEADINGS and re.search(r"\b20\d\d\b", text)
            yield re.sub(r"\d+", "0", text) if is_dated else text, parent, nodes
        for node in () if inline else nodes:
            if isinstance(node, Element) and node.tag == "pre":
                yield "", node, []
            elif isinstance(node, Element) and node.tag != "note":
                yield from _runs(node)
