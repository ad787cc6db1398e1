"""A run of nodes, with marks where paragraphs, items, cells and typefaces change, as blocks."""

import re
from collections.abc import Iterator
from itertools import groupby

from bookside_book.document.inline import is_inline
from bookside_book.document.tree import Element, Node
from bookside_book.formats.nodes import joined_text

# The tags of the marks.
BREAK, ITEM, CELL, ROW, SWITCH = "par", "item", "cell", "br", "switch"
_LIGATURES = {"---": "—", "--": "–", "``": "“", "''": "”", "`": "‘", "'": "’"}
_LIGATURE = re.compile("|".join(_LIGATURES))


def is_mark(node: Node, *tags: str) -> bool:
    return isinstance(node, Element) and node.tag in tags


def split(nodes: list[Node], tag: str) -> Iterator[tuple[Element, list[Node]]]:
    """Each mark with what follows it. The first part has an empty mark."""
    mark, part = Element(""), list[Node]()
    for node in nodes:
        if isinstance(node, Element) and node.tag == tag:
            yield mark, part
            mark, part = node, []
        else:
            part.append(node)
    yield mark, part


def styled(tag: str, nodes: list[Node], attrs: dict[str, str] | None = None) -> list[Node]:
    """Only its running text, since the blocks in it must stay blocks."""
    found: list[Node] = []
    for is_text, group in groupby(nodes, lambda node: is_inline(node) and not is_mark(node, ROW)):
        run = joined_text(group)
        found += [Element(tag, run, dict(attrs or {}))] if is_text else run
    return found


def switched(nodes: list[Node]) -> list[Node]:
    """A switch such as `\\bf` holds to the end of its group, or of a table's cell."""
    found: list[Node] = []
    for mark, part in split(nodes, SWITCH):
        end = next((at for at, node in enumerate(part) if is_mark(node, CELL, ROW)), len(part))
        found += styled(mark.attrs["tag"], part[:end]) + part[end:] if mark.tag else part
    return found


def paragraphs(nodes: list[Node]) -> list[Node]:
    blocks: list[Node] = []
    for is_text, group in groupby(_opened(nodes), is_inline):
        run = joined_text(group)
        if not is_text:
            blocks += [node for node in run if not is_mark(node, BREAK)]
        elif any(node.strip() if isinstance(node, str) else node.tag != ROW for node in run):
            blocks.append(Element("p", run))
    return blocks


def _opened(nodes: list[Node]) -> Iterator[Node]:
    """An item outside a list opens a paragraph, and an `&` outside a table is a space."""
    for node in nodes:
        if isinstance(node, Element) and node.tag == ITEM:
            yield from (Element(BREAK), *node.children)
        else:
            yield " " if is_mark(node, CELL) else node


def as_list(tag: str, nodes: list[Node], attrs: dict[str, str]) -> list[Node]:
    (_, before), *items = split(nodes, ITEM)
    members: list[Node] = [Element("li", paragraphs(m.children + part)) for m, part in items]
    is_labelled = all(mark.children for mark, _ in items)
    return [*paragraphs(before), Element("ul" if is_labelled else tag, members, attrs)]


def as_table(nodes: list[Node]) -> Element:
    rows: list[Node] = []
    for _, row in split(nodes, ROW):
        cells = [Element("td", paragraphs(cell), _span(cell)) for _, cell in split(row, CELL)]
        if any(cell.children for cell in cells):
            rows.append(Element("tr", list(cells)))
    return Element("table", rows)


def _span(cell: list[Node]) -> dict[str, str]:
    return next((n.attrs for n in cell if isinstance(n, Element) and "colspan" in n.attrs), {})


def with_ligatures(text: str) -> str:
    return _LIGATURE.sub(lambda found: _LIGATURES[found[0]], text)
