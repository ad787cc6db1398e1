"""A Word file's headings and title, where its styles' names do not give them."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice, takewhile
from typing import Any

from lxml import etree

from bookside_book.document.tree import HEADINGS, Element
from bookside_book.formats.office import W, word_setting

MAX_BOLD_CHARACTERS = 80
MAX_HEADING_CHARACTERS = 150
OPENING_LINES = 6
MAX_STYLE_DEPTH = 20
DEFAULT_HALF_POINTS = 20

_ROOM = re.compile(r"\b(?:room|rm|office|raum|hörsaal|salle|aula|sala)\W{1,3}\w?\d[\w.-]*$", re.I)

STYLE_MAP = [f"p.Outline{level} => h{min(level + 1, 6)}:fresh" for level in range(10)]
"""For the styles that `mark_headings` gives. Level 0 is the title."""


class Styles:
    def __init__(self, style_sheets: Iterable[Any]) -> None:
        self._styles: dict[str, Any] = {}
        self._defaults: list[Any] = []
        for sheet in style_sheets:
            self._defaults += sheet.iter(f"{W}rPrDefault")
            for style in sheet.iter(f"{W}style"):
                self._styles[style.get(f"{W}styleId")] = style
                if style.get(f"{W}type") == "paragraph" and style.get(f"{W}default") == "1":
                    self._styles[""] = style

    def _chain(self, paragraph: Any) -> list[Any]:
        """Its style, and those that it is based on."""
        chain: list[Any] = []
        name: str | None = word_setting([paragraph], f"{W}pPr/{W}pStyle")
        while name in self._styles and len(chain) < MAX_STYLE_DEPTH:
            chain.append(self._styles[name])
            name = word_setting(chain[-1:], f"{W}basedOn") or None
        return chain

    def name(self, paragraph: Any) -> str:
        return word_setting(self._chain(paragraph)[:1], f"{W}name").lower()

    def setting(self, paragraph: Any, name: str) -> str:
        return word_setting([paragraph, *self._chain(paragraph)], f"{W}pPr/{W}{name}")

    def level(self, paragraph: Any) -> int:
        """In the outline, from 1. It is 0 for body text."""
        if named := re.fullmatch(r"heading ([1-9])", self.name(paragraph)):
            return int(named[1])
        level = self.setting(paragraph, "outlineLvl")
        return int(level) + 1 if re.fullmatch("[0-8]", level) else 0

    def size(self, paragraph: Any) -> int:
        """Of its longest run, in half points."""
        run = max(paragraph.iter(f"{W}r"), key=lambda run: len(_text(run)), default=paragraph)
        size = word_setting([run, *self._chain(paragraph), *self._defaults], f"{W}rPr/{W}sz")
        return int(size) if size.isdecimal() else DEFAULT_HALF_POINTS


def _text(element: Any) -> str:
    return "".join(text.text or "" for text in element.iter(f"{W}t")).strip()


def _is_prose(text: str) -> bool:
    return len(text) > MAX_HEADING_CHARACTERS or (text.endswith(".") and text.count(" ") > 3)


def mark_headings(root: Any, styles: Styles, *, keep: Iterable[str]) -> None:
    """Restyles the title line, and what has an outline level, unless its style is one to `keep`.

    A heading's style is named in the author's language, or is the author's own.
    """
    kept = {name.lower() for name in keep}
    # Not in a text box, where an older copy of it stands too, nor in a table.
    paragraphs = [
        p
        for p in root.iter(f"{W}p")
        if next(p.iterancestors(f"{W}p", f"{W}tc"), None) is None and _text(p)
    ]
    title = _title_line(paragraphs, styles)
    # Text that is pasted from the web can bring a level with it, for line after line.
    own = list(map(_own_rank, paragraphs))
    for at, paragraph in enumerate(paragraphs):
        is_pasted = own[at] and own[max(at - 1, 0) : at + 2].count(own[at]) > 1
        if paragraph is title:
            _restyle(paragraph, "Outline0")
        elif (
            (level := styles.level(paragraph))
            and styles.name(paragraph) not in kept
            and not (is_pasted or _is_prose(_text(paragraph)))
        ):
            _restyle(paragraph, f"Outline{level}")


def _own_rank(paragraph: Any) -> tuple[str, ...]:
    """Empty with no level of its own. A list's items are equals, whatever levels they brought."""
    if not (level := word_setting([paragraph], f"{W}pPr/{W}outlineLvl")):
        return ()
    place = tuple(
        word_setting([paragraph], f"{W}pPr/{W}numPr/{W}{name}") for name in ("numId", "ilvl")
    )
    return place if place[0] not in ("", "0") else (level,)


def _title_line(paragraphs: list[Any], styles: Styles) -> Any | None:
    """The first of the largest lines that open the file, if it is set apart from all the rest."""
    opening = list(takewhile(lambda p: not _is_prose(_text(p)), islice(paragraphs, OPENING_LINES)))
    names = [paragraph for paragraph in opening if not _ROOM.search(_text(paragraph))]
    if not names or len(paragraphs) < 2:
        return None
    line = max(names, key=styles.size)
    size = styles.size(line)
    if _text(line).endswith(":"):
        return None
    if level := styles.level(line):
        equals = [p for p in paragraphs if p is not line and 0 < styles.level(p) <= level]
        return line if equals and all(styles.size(p) < size for p in equals) else None
    titled = [p for p in paragraphs if styles.name(p) == "title"]
    if titled:
        # Authors give that style to each line of a heading block, or to the second alone.
        return line if titled[0] in opening else None
    later = [p for p in paragraphs[len(opening) :] if not styles.level(p)]
    is_largest = all(styles.size(p) < size for p in later or opening[1:])
    is_centred = line is opening[0] and styles.setting(line, "jc") == "center"
    return line if is_largest or is_centred else None


def _restyle(paragraph: Any, style: str) -> None:
    for settings in paragraph.findall(f"{W}pPr"):
        paragraph.remove(settings)
    paragraph.insert(0, settings := etree.Element(f"{W}pPr"))
    etree.SubElement(settings, f"{W}pStyle").set(f"{W}val", style)


def find_headings(tree: Element) -> None:
    """Many authors use no styles, and make a heading by setting a short line in bold."""
    headings = [e for e in tree.descendants() if e.tag in HEADINGS]
    if all(heading.tag == "h1" for heading in headings):
        for element in tree.children[:-1]:
            if isinstance(element, Element) and element.tag == "p":
                text = element.text().strip()
                is_bold = not element.text(without=("strong",)).strip()
                if is_bold and 0 < len(text) <= MAX_BOLD_CHARACTERS and text[-1] not in ".!":
                    element.tag = "h2"
                    headings.append(element)
    levels = Counter(heading.tag for heading in headings)
    # With no title, an opening heading that has no equal is one, if it heads sections or prose.
    # Over other short lines it is only the first of a course's particulars.
    match tree.children:
        case [Element(tag="h2") as first, Element() as second, *_] if (
            not levels["h1"] and levels["h2"] == 1
        ):
            if len(headings) > 1 or len(second.text()) > MAX_BOLD_CHARACTERS:
                first.tag = "h1"
    # However it is set, where the class meets is not what the file is called.
    for heading in headings:
        if heading.tag == "h1" and _ROOM.search(heading.text().strip()):
            heading.tag = "p"
