"""Moving footnotes to the sentences that refer to them.

A format gives a `noteref` where the mark stands and a `note` anywhere, both with one `name`.
"""

from copy import deepcopy

from bookside_book.document.inline import is_inline
from bookside_book.document.tree import HEADINGS, Element, Node

# A longer note is given at its first mark only, so that marks cannot multiply a page's size.
_MAX_REPEATED_CHARS = 300


def place_notes(page: Element) -> None:
    """A note of running text follows its mark in brackets; any other follows the mark's block."""
    elements = list(page.descendants())
    marked = {e.attrs["name"] for e in elements if e.tag == "noteref"}
    if not marked:
        return
    notes = {e.attrs["name"]: e for e in elements if e.tag == "note" and e.attrs["name"] in marked}
    for parent in (page, *elements):
        parent.children = [
            child
            for child in parent.children
            if isinstance(child, str) or child.tag != "note" or child.attrs["name"] not in notes
        ]
    unplaced = dict(notes)

    def place(parent: Element, in_heading: bool) -> list[Node]:
        """Returns the notes that wait for the end of a block."""
        children: list[Node] = []
        waiting: list[Node] = []
        for child in parent.children:
            if isinstance(child, str):
                children.append(child)
            elif child.tag != "noteref":
                waiting += place(child, in_heading or child.tag in HEADINGS)
                children.append(child)
                if not is_inline(child) and parent.tag not in ("table", "tr"):
                    children, waiting = children + waiting if waiting else children, []
            elif note := notes.get(child.attrs["name"]):
                is_first = unplaced.pop(child.attrs["name"], None)
                if not is_first and len(note.text()) > _MAX_REPEATED_CHARS:
                    continue
                body = note.children if is_first else deepcopy(note.children)
                if in_heading or any(e.tag in ("pre", "table", "li") for e in note.descendants()):
                    waiting.append(Element("div", body))
                else:
                    children.append(Element("bracketed", body))
        parent.children = children
        return waiting

    last = place(page, False)
    # What only another note refers to stays at the foot of the page.
    page.children += [*last, *unplaced.values()]
