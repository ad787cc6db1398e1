"""Plain text: its paragraphs, lists, indented code and what look like headings. No markup."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from bookside_book.document.tree import Element, Node
from bookside_book.formats.nodes import give_anchors, listing, nested_list
from bookside_book.formats.registry import Document, Warn, decode

MAX_HEADING_CHARACTERS = 60
# Shorter lines were ended by their author, not wrapped by an editor.
MIN_WRAPPED_CHARACTERS = 50
CODE_INDENT = 4

_UNDERLINED = re.compile(r"^(?:[=*~-]{3,}\n)? *(\S.{0,100})\n *([=*~-])\2{2,}$", re.M)
_MARKED_HEADING = re.compile(r"(#{1,6}) +(.+)")
_ITEM = re.compile(r"( *)(?:[-*•–]|(\d{1,3})[.)]) +(.*)")
_NUMBER = re.compile(r"\d+((?:\.\d+)*)")


def read(data: bytes, warn: Warn) -> Document:
    text = "\n".join(line.rstrip() for line in decode(data).expandtabs(4).split("\n"))
    text = _UNDERLINED.sub(lambda m: f"\n{'#' if m[2] in '=*' else '##'} {m[1]}\n", text)
    blocks = [block.split("\n") for block in re.split(r"\n{2,}", text.strip("\n")) if block]
    margins: Counter[int] = Counter()
    for lines in blocks:
        margins[_indent(lines)] += sum(map(len, lines)) * lines[-1].endswith((".", ":"))
    margin = max(margins, key=margins.__getitem__, default=0)

    def is_code(lines: list[str]) -> bool:
        return _indent(lines) >= margin + CODE_INDENT and not _ITEM.match(lines[0])

    tree = Element("div")
    for code, run in groupby(blocks, is_code):
        if code:
            tree.children.append(listing(textwrap.dedent("\n\n".join(map("\n".join, run)))))
            continue
        for lines in run:
            heading = lines is not blocks[-1] and _heading(lines, first=not tree.children)
            tree.children += [heading] if heading else _prose(lines)
    give_anchors(tree)
    return Document(tree)


def _indent(lines: list[str]) -> int:
    return min(len(line) - len(line.lstrip()) for line in lines)


def _heading(lines: list[str], *, first: bool) -> Element | None:
    """A short line that stands alone, and is neither a sentence nor a `name: value`."""
    if len(lines) > 1:
        return None
    line = lines[0].strip()
    if marked := _MARKED_HEADING.fullmatch(line):
        return Element(f"h{len(marked[1])}", [marked[2]])
    is_statement = not line[-1].isalnum() or (": " in line and not (first or line.isupper()))
    if len(line) > MAX_HEADING_CHARACTERS or is_statement:
        return None
    if number := _NUMBER.match(line):
        return Element(f"h{min(2 + number[1].count('.'), 6)}", [line])
    return Element("h1" if first else "h2", [line]) if line[0].isupper() else None


def _prose(lines: list[str]) -> list[Node]:
    starts = [at for at, line in enumerate(lines) if _ITEM.match(line)]
    # A wrapped sentence can put "12. " at a line's start, but a list has two items or stands alone.
    if len(starts) == 1 and starts[0]:
        starts = []
    items: list[tuple[int, str, list[Node]]] = []
    for start, end in pairwise([*starts, len(lines)]):
        if item := _ITEM.match(lines[start]):
            words = " ".join([item[3], *lines[start + 1 : end]])
            items.append((len(item[1]), item[2] or "", [words]))
    before = lines[: starts[0]] if starts else lines
    return [Element("p", list(_unwrapped(before))), *nested_list(items)]


def _unwrapped(lines: list[str]) -> Iterator[Node]:
    for line, following in pairwise([*lines, ""]):
        yield line
        if following:
            room = MIN_WRAPPED_CHARACTERS - len(line) - len(following.split()[0])
            yield " " if room < 0 or following.lstrip()[0].islower() else Element("br")
