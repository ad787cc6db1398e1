"""The numbers by which a book tells its exercises and its chapters apart."""

import re
from collections.abc import Iterable

from bookside_book.document.blocks import Block, Item
from bookside_book.document.role_names import named

_NUMBER = r"(?:[A-Z]\.?)?\d{1,4}(?:[.-]\d{1,3}){0,3}[a-z]?"
_LEADING = re.compile(r"\(?(\d{1,3}(?:\.\d{1,3})*)[.):](?:\s+|$)|(\d{1,3}(?:\.\d{1,3})+)$")
_IN_LABEL = re.compile(rf"\W*([^\W\d][^\d:：]{{0,50}}?)[ #]*({_NUMBER})(?:[.:：)]?(?:\s+|$))")
_PLACE = re.compile(
    r"(?<![^\W\d_])(ch(?:ap(?:ter|itre)?)?|kapitel|cap[ií]t[ou]lo|глава|section|lesson|lecture|unit"
    r"|module|week|lab|homework|quiz|worksheet|problem set)[ ._-]*0*(\d{1,3}(?:\.\d{1,3})*)"
    r"|第 ?(\d+) ?章",
    re.I,
)
_CHAPTER = re.compile("ch|kap|cap|гла|$")
_KINDS = re.compile(r"exercise|problem|challenge|quiz|review|conceptual|homework", re.I)


def leading_number(item: Item) -> tuple[str, int]:
    """The number that is typed before its text, and where the text starts."""
    text = item.text[:20]
    if isinstance(item, Block) and item.kind != "paragraph":
        return "", 0
    found = _LEADING.match(text)
    if not found and isinstance(item, Block) and item.spans[0].mark:
        found = _LEADING.fullmatch(item.spans[0].plain)
    return (found[1] or found[2], found.end()) if found else ("", 0)


def label_number(text: str) -> tuple[str, int]:
    """As above, for "Exercise 3.2:" or "Solution to problem 4". A chapter's number is not one."""
    found = _IN_LABEL.match(text)
    name = found and named(f"{found[1]} {found[2]}")
    if not found or name in ("", "hint") or places([found[0]]) or re.search(r"\bpart$", found[1]):
        return "", 0
    # "Solution 2 of 3" is a part of one.
    is_part = re.match(r"of \d", text[found.end() :])
    return ("", 0) if is_part else (found[2].replace("-", "."), found.end())


def places(names: Iterable[str]) -> frozenset[str]:
    """Such as `chapter 3` and `week 2`."""
    return frozenset(
        f"{'chapter' if _CHAPTER.match(word.lower()) else word.lower()} {number or chinese}"
        for name in names
        for word, number, chinese in _PLACE.findall(name)
    )


def numbered_place(title: str) -> frozenset[str]:
    """The chapter or section that a title such as "3. Loops" or "3.2 Sums" heads."""
    found = re.match(r"(\d{1,2}(?:\.\d{1,2})?)[.:]? +\D", title)
    return frozenset([f"{'section' if '.' in found[1] else 'chapter'} {found[1]}"] if found else [])


def kinds(names: Iterable[str]) -> frozenset[str]:
    """A book may count its problems and its exercises apart."""
    return frozenset(kind.lower() for name in names for kind in _KINDS.findall(name))
