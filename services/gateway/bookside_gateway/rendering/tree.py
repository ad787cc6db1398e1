"""The tree that the widget turns into elements.

A tree, unlike HTML, is never parsed by the browser: text stays text, and only the tags that this
package names can appear.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

# Text, the number of a citation mark, or `[tag, attributes, *children]`.
Node: TypeAlias = str | int | list[Any]


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    """Every node, in reading order."""
    for node in nodes:
        yield node
        if isinstance(node, list):
            yield from walk(node[2:])


def elements(nodes: Iterable[Node], tag: str) -> list[list[Any]]:
    return [node for node in walk(nodes) if isinstance(node, list) and node[0] == tag]


def text_of(*nodes: Node) -> str:
    return "".join(node for node in walk(nodes) if isinstance(node, str))


def direction(text: str) -> str:
    """That of most of its letters. A browser goes by the first, which may be a Latin term's."""
    kinds = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] / 2 else "ltr"
