"""Plain text: its paragraphs, lists, indented code and what look like headings. No markup."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise

from bookside_book.document.tree import Element, Node
from bookside_book.formats.decoding import text_of
from bookside_book.formats.nodes import give_anchors, listing, nested_list
from bookside_book.formats.registry import Document, Warn, storable

MAX_HEADING_CHARACTERS = 60
# Shorter lines were ended by their author, not wrapped by an editor.
MIN_WRAPPED_CHARACTERS = 50
CODE_INDENT = 4
# How many older series a number may go on with. Unbounded, a long file would take quadratic time.
MAX_OPEN_SERIES = 20

_UNDERLINED = re.compile(r"^(?:[=*~-]{3,}\n)? *(\S.{0,100})\n *([=*~-])\2{2,}$", re.M)
_MARKED_HEADING = re.compile(r"(#{1,6}) +(.+)")
_ITEM = re.compile(r"( *)(?:[-*•–]|(\d{1,3})[.)]) +(.*)")
_NUMBER = re.compile(r"\d+((?:\.\d+)*)")
# What the members of a series share, such as "Step " or "2.", and the number that counts them.
_COUNTED = re.compile(r" *([^\d#]{0,12}(?:\d+\.)*)(\d{1,3})(?!\.?\d)")


def read(data: bytes, warn: Warn) -> Document:
    text = "\n".join(
        line.rstrip()
        for line in storable(text_of(data).replace("\f", "\n")).expandtabs(4).split("\n")
    )
    text = _UNDERLINED.sub(lambda m: f"\n{'#' if m[2] in '=*' else '##'} {m[1]}\n", text)
    blocks = [block.split("\n") for block in re.split(r"\n{2,}", text.strip("\n")) if block]
    margins: Counter[int] = Counter()
    for lines in blocks:
        margins[_indent(lines)] += sum(map(len, lines)) * lines[-1].endswith((".", ":"))
    margin = max(margins, key=margins.__getitem__, default=0)

    def is_code(lines: list[str]) -> bool:
        return _indent(lines) >= margin + CODE_INDENT and not _ITEM.match(lines[0])

    steps = _steps(blocks, [at for at, lines in enumerate(blocks) if not is_code(lines)])
    tree = Element("div")
    for code, run in groupby(enumerate(blocks), lambda block: is_code(block[1])):
        if code:
            source = "\n\n".join("\n".join(lines) for _, lines in run)
            tree.children.append(listing(textwrap.dedent(source)))
            continue
        for is_list, same in groupby(run, lambda b: b[0] in steps and bool(_ITEM.match(b[1][0]))):
            if is_list:
                tree.children += _prose([line for _, lines in same for line in lines])
                continue
            for at, lines in same:
                may_head = at not in steps and lines is not blocks[-1]
                heading = may_head and _heading(lines, first=not tree.children)
                tree.children += [heading] if heading else _prose(lines)
    give_anchors(tree)
    return Document(tree)


def _indent(lines: list[str]) -> int:
    return min(len(line) - len(line.lstrip()) for line in lines)


def _steps(blocks: list[list[str]], prose: list[int]) -> set[int]:
    """The numbered blocks that are steps. Numbered headings have prose between them, and no
    colon leads up to the first. `prose` has the indexes of the blocks that are not code."""
    texts = [blocks[at] for at in prose]
    counted = {at: found for at, lines in enumerate(texts) if (found := _COUNTED.match(lines[0]))}
    every: list[list[int]] = []
    awaiting: dict[tuple[str, int], list[list[int]]] = defaultdict(list)
    for at, found in counted.items():
        prefix, number = found[1], int(found[2])
        if candidates := awaiting[prefix, number]:
            # After the steps 1 and 2 of section 2, a 3 that heads some prose is section 3.
            heads_prose = at + 1 < len(texts) and at + 1 not in counted
            spaced = (n for n, s in enumerate(candidates) if len(s) < 2 or s[-1] > s[-2] + 1)
            series = candidates.pop(max(spaced, default=-1) if heads_prose else -1)
        else:
            every.append(series := [])
        series.append(at)
        awaiting[prefix, number + 1] = [*awaiting[prefix, number + 1][-MAX_OPEN_SERIES:], series]

    def are_steps(series: list[int]) -> bool:
        is_announced = series[0] > 0 and texts[series[0] - 1][-1].endswith((":", "："))
        touching = sum(after == before + 1 for before, after in pairwise(series))
        return len(series) > 1 and (is_announced or 2 * touching >= len(series) - 1)

    return {prose[at] for series in filter(are_steps, every) for at in series}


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
