"""A page's blocks grouped under their headings."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from bookside_book.document.blocks import Block, Heading, blocks_of, with_output_marked
from bookside_book.document.exercises import find_questions
from bookside_book.document.parts import mark_parts, with_examples_headed
from bookside_book.document.solutions import tie_on_page
from bookside_book.document.terms import mark_definitions
from bookside_book.document.tree import Element, label

_DEPTH = {"": 0, "exercise": 1, "solution": 2}


@dataclass
class Section:
    trail: tuple[str, ...]
    anchor: str = ""
    blocks: list[Block] = field(default_factory=list)
    role: str = ""
    """Its heading's."""
    is_resumed: bool = False
    """It goes on from an earlier section with the same heading."""


def sections_of(page: Element, *, title: str, fallback_title: str) -> list[Section]:
    """The sections that hold text. `title` is the front matter's, and wins over a first heading."""
    items = list(with_output_marked(blocks_of(page.children)))
    top = next((item for item in items if isinstance(item, Heading)), None)
    if top and top.level > 1:
        top = None
    title = title or (top.text if top else fallback_title)
    items = tie_on_page(find_questions(items), title)
    mark_parts(items, title)
    items = list(with_examples_headed(mark_definitions(items)))
    page_role = page.attrs.get("role", "")
    sections = [Section((title,), role=page_role)]
    above: list[Heading] = []
    outside: dict[str, list[Heading]] = {"": []}
    """For each role, the headings that were last in force for it."""

    def begin(*, is_resumed: bool = False) -> None:
        # A heading that has no anchor of its own is reached by the nearest one above it.
        anchors = [heading.anchor for heading in above if heading.anchor and heading is not top]
        trail = (title, *(heading.text for heading in above))
        role = above[-1].role if above else page_role
        sections.append(Section(trail, anchors[-1] if anchors else "", [], role, is_resumed))

    for item in items:
        if isinstance(item, Heading) and not item.text:
            above = [heading for heading in above if heading.level < item.level]
            begin(is_resumed=True)
            continue
        role = item.role if item.role in _DEPTH else ""
        if above and _DEPTH[role] < _DEPTH.get(above[-1].role, 0):
            # The box that held those headings has ended, and the text round it goes on.
            above = outside.get(role, outside[""])
            begin(is_resumed=True)
        if isinstance(item, Block):
            sections[-1].blocks.append(item)
        elif item is not top or not _words(item.text) <= _words(title):
            above = [*(heading for heading in above if heading.level < item.level), item]
            begin()
        outside[role] = above
    return _without_empty(sections) if items else []


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _without_empty(sections: list[Section]) -> list[Section]:
    """A heading with no text under it, nor under a subheading, ends the section before it."""
    kept: list[Section] = []
    waiting: list[Section] = []
    for section in sections:
        if not section.blocks:
            waiting += [] if section.is_resumed else [section]
            continue
        orphans = [s for s in waiting if s.trail != section.trail[: len(s.trail)]]
        if kept:
            kept[-1].blocks += _as_labels(orphans)
        else:
            section.blocks[:0] = _as_labels(orphans)
        kept.append(section)
        waiting = []
    if not kept:
        return [Section(sections[0].trail, blocks=_as_labels(waiting[1:] or waiting))]
    kept[-1].blocks += _as_labels(waiting)
    return kept


def _as_labels(sections: list[Section]) -> list[Block]:
    labels = [Element("p", label(s.trail[-1]).children, {"role": s.role}) for s in sections]
    return [block for block in blocks_of(labels) if isinstance(block, Block)]


def trail_line(trail: tuple[str, ...], count_tokens: Callable[[str], int], limit: int) -> str:
    """The trail on one line. Past `limit` tokens it loses its middle, its start, then its end."""
    names = list(trail)
    while len(names) > 1 and count_tokens(" > ".join(names)) > limit:
        del names[1 if len(names) > 2 else 0]
    line = " > ".join(names)[: limit * 16]
    while line and count_tokens(line) > limit:
        line = line[: len(line) * 3 // 4]
    return line
