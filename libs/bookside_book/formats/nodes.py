"""Parts of a document tree that several formats build alike."""

import base64
import re
from collections.abc import Callable, Iterable
from itertools import groupby

from bookside_book.document.tree import HEADINGS, Element, Node

MONOSPACE = re.compile(
    r"mono(?!type)|courier|consol|menlo|monaco|typewriter|code\b|codepro|cascadia|fixed"
    r"|^(?:cm|sf|ec|tx|t1x)\w?tt|nimbusmon|luximon",
    re.I,
)
"""Matches the name of a typeface that is used for code."""


def listing(code: str, language: str = "") -> Element:
    return Element("pre", [code.strip("\n").rstrip() + "\n"], {"info": language}, markdown=True)


def picture(alt: str, media_type: str, data: bytes) -> Element:
    source = f"data:{media_type};base64,{base64.b64encode(data).decode()}" if data else ""
    return Element("img", [alt], {"src": source})


def in_role(role: str, nodes: list[Node]) -> list[Node]:
    return [Element("div", nodes, {"role": role})] if role and nodes else nodes


def nested_list(items: Iterable[tuple[int, str, list[Node]]]) -> list[Node]:
    """Items given as their depth, their number (empty for a bullet) and their content."""
    lists: list[Node] = []
    open_lists: list[tuple[int, Element]] = []
    for depth, number, content in items:
        tag = "ol" if number else "ul"
        while open_lists and (
            open_lists[-1][0] > depth
            or (open_lists[-1][0] == depth and not _continues(open_lists[-1][1], tag, number))
        ):
            open_lists.pop()
        if not open_lists or open_lists[-1][0] < depth:
            above = open_lists[-1][1].children[-1] if open_lists else None
            opened = Element(tag, attrs={"start": number})
            (above.children if isinstance(above, Element) else lists).append(opened)
            open_lists.append((depth, opened))
        open_lists[-1][1].children.append(Element("li", content))
    return lists


def _continues(element: Element, tag: str, number: str) -> bool:
    return element.tag == tag and (
        not number or int(number) == int(element.attrs["start"]) + len(element.children)
    )


def table(rows: Iterable[Iterable[list[Node]]]) -> Element:
    return Element("table", [Element("tr", [Element("td", cell) for cell in row]) for row in rows])


def joined_text(nodes: Iterable[Node]) -> list[Node]:
    """The nodes, with neighbouring strings made one."""
    return [
        node
        for is_text, run in groupby(nodes, lambda node: isinstance(node, str))
        for node in (["".join(map(str, run))] if is_text else run)
    ]


def slug(text: str) -> str:
    return "-".join(re.sub(r"[^\w\s-]", "", text.lower()).split()) or "section"


class Repeats:
    """Numbers repeated anchors `-1`, `-2`, as Docusaurus, mdBook and Pandoc do."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._seen = dict.fromkeys(taken, 0)

    def unique(self, slug: str) -> str:
        anchor = slug
        while anchor in self._seen:
            self._seen[slug] += 1
            anchor = f"{slug}-{self._seen[slug]}"
        self._seen[anchor] = 0
        return anchor


def give_anchors(tree: Element, anchor_for: Callable[[str], str] = slug) -> None:
    """Gives each heading that has no id one that is unique in the page."""
    headings = [element for element in tree.descendants() if element.tag in HEADINGS]
    repeats = Repeats(heading.attrs["id"] for heading in headings if heading.attrs.get("id"))
    for heading in headings:
        if not heading.attrs.get("id"):
            heading.attrs["id"] = repeats.unique(anchor_for(heading.text().strip()))
