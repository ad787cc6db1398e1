"""Parts of a page that belong together but stand apart: tabs and panels, marks and footnotes."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from bookside_book.formats.html.dom import ancestors, attribute, beside, children, outermost, words

_NOTE = re.compile(r"note|^(?:user-content-)?_?(?:fn|ftn)", re.I)
_MARK_CHARS = 12


def tabs(root: LexborNode) -> Iterator[tuple[LexborNode, LexborNode]]:
    """Each tab, and the panel that it shows."""
    for tablist in root.css("[role=tablist]"):
        for above in islice(ancestors(tablist), 3):
            panels = [p for p in above.css("[role=tabpanel]") if p.mem_id != above.mem_id]
            if panels:
                yield from zip(tablist.css("[role=tab]"), outermost(panels), strict=False)
                break
    # Without scripts, tabs are the labels of radio buttons: each before its panel, or all in a row.
    for label in root.css("input[type=radio] + label"):
        if (after := beside(label, "next")) is not None and after.tag == "div":
            yield label, after
    for first in root.css("div > label[for]:first-of-type"):
        row = first.parent
        if row is not None and (after := beside(row, "next")) is not None:
            labels = [child for child in children(row) if child.tag == "label"]
            if "tab" in attribute(row, "class") and len(labels) == len(children(after)):
                yield from zip(labels, children(after), strict=True)


def footnotes(
    root: LexborNode, by_id: dict[str, LexborNode]
) -> Iterator[tuple[LexborNode, LexborNode]]:
    """Each footnote's mark, and the block that holds its text."""
    marks = "[role=doc-noteref], [class*=footnote], [data-footnote-ref], sup > *, :has(> sup)"
    seen: set[int] = set()
    for mark in root.css(f"a[href^='#']:is({marks})"):
        name = unquote(attribute(mark, "href")[1:])
        seen.update(node.mem_id for node in (mark, *islice(ancestors(mark), 1)))
        target = by_id.get(name)
        # A link back leads to a mark, which has been passed.
        if target is None or target.mem_id in seen or len(words(mark)) > _MARK_CHARS:
            continue
        note = next(n for n in (target, *ancestors(target)) if n.tag not in ("a", "sup", "span"))
        called = [name, *(attribute(n, key) for n in (mark, note) for key in ("class", "role"))]
        holds_mark = any(above.mem_id == note.mem_id for above in ancestors(mark))
        if note.tag == "dt":
            note = beside(note, "next") or note
        if any(map(_NOTE.search, called)) and not holds_mark and note.tag != "section":
            yield mark, note
