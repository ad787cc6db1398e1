"""Small questions about the parser's nodes."""

from collections.abc import Iterable, Iterator

from selectolax.lexbor import LexborNode


def attribute(node: LexborNode, name: str) -> str:
    return node.attrs.get(name) or ""


def words(node: LexborNode) -> str:
    return " ".join(node.text().replace("\u200b", "").split())


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    parent = node.parent
    while parent is not None and parent.is_element_node:
        yield parent
        parent = parent.parent


def children(node: LexborNode) -> list[LexborNode]:
    return [child for child in node.iter() if child.is_element_node]


def beside(node: LexborNode, step: str) -> LexborNode | None:
    """The `next` or `prev` sibling that is an element or has text."""
    other: LexborNode | None = getattr(node, step)
    while other is not None and not other.is_element_node:
        if other.is_text_node and other.text().strip():
            break
        other = getattr(other, step)
    return other


def outermost(nodes: Iterable[LexborNode]) -> list[LexborNode]:
    """Each node once, without those that lie in another."""
    found = {node.mem_id: node for node in nodes}
    return [n for n in found.values() if not any(a.mem_id in found for a in ancestors(n))]
