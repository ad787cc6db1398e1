"""The banners and footers that a theme does not mark as such, found by their being everywhere."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from bookside_book.document.inline import is_inline
from bookside_book.document.tree import HEADINGS, Element, Node

_LEAST_PAGES = 3
_LEAST_SHARE = 0.8
_MAX_CHARS = 250


class _Run(NamedTuple):
    text: str
    parent: Element
    nodes: list[Node]


def repeated_text(pages: Sequence[Element]) -> frozenset[str]:
    bodies = [list(_runs(page)) for page in pages]
    counts = Counter(text for runs in bodies for text in {run.text for run in runs})
    least = max(_LEAST_PAGES, _LEAST_SHARE * len(pages))
    repeated = frozenset(t for t, n in counts.items() if n >= least and 0 < len(t) <= _MAX_CHARS)
    # If the pages differ in nothing but their headings, what they share is their text.
    own = (run for runs in bodies for run in runs if run.text not in repeated)
    return repeated if any(run.parent.tag not in HEADINGS for run in own) else frozenset()


def trim(page: Element, repeated: frozenset[str]) -> None:
    """Only above the title and at the very end: every chapter may well have a "Summary"."""
    runs = list(_runs(page))
    own = [at for at, run in enumerate(runs) if run.text not in repeated] or [len(runs)]
    title = next((at for at in own if at < len(runs) and runs[at].parent.tag == "h1"), own[0])
    for text, parent, nodes in runs[:title] + runs[own[-1] + 1 :]:
        if text in repeated:
            gone = set(map(id, nodes))
            parent.children = [node for node in parent.children if id(node) not in gone]


def _runs(parent: Element) -> Iterator[_Run]:
    """Each run of text, without its dates' digits, and where it is. Code and data are no banner."""
    for inline, group in groupby(parent.children, is_inline):
        nodes = list(group)
        if inline and (text := " ".join(Element("p", nodes).text().split())):
            is_dated = parent.tag not in HEADINGS and re.search(r"\b20\d\d\b", text)
            yield _Run(re.sub(r"\d+", "0", text) if is_dated else text, parent, nodes)
        for node in () if inline else nodes:
            if isinstance(node, Element) and node.tag in ("pre", "table"):
                yield _Run("", node, [])
            elif isinstance(node, Element) and node.tag != "note":
                yield from _runs(node)
