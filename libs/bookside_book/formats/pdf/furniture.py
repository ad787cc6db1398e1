"""What is printed on a page but is not its text: running heads, page numbers, the contents."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from bookside_book.formats.losses import FORMULA
from bookside_book.formats.pdf.lines import Line

MARGIN = 0.2
"""The share of a page's height, at its top and at its bottom, in which a running head may be."""
EDGE = 30
"""Small print within so many points of the edge is what a browser or a printer adds."""
HEAD = 60
"""Text seldom begins within so many points of the top."""
MIN_REPEATS = 3
MIN_CONTENTS_LINES = 4

_PAGE_NUMBER = re.compile(r"\W*(\d{1,5}|[ivxlc]{1,7})\W*")
# "7", "- 7 -", "7/12", or "Page 7 of 12" in any language.
_COUNT = re.compile(r"(?:\W*|\w+ (?=\d+ \w+ \d))(\d{1,5})(?: ?/ ?\d+| \w+ \d+)?[^\w.)]*")
_CONTENTS_LINE = re.compile(r"(?:[.·…] ?){4} ?(\d{1,5}|[ivxlc]{1,7})$")


@dataclass
class Page:
    lines: list[Line]
    top: float
    bottom: float


def remove_running_heads(pages: Sequence[Page], body_size: float) -> None:
    """Removes lines in the margins that repeat, or count the pages, and others in their place."""
    outer = [(line, page) for page in pages for line in _outer_lines(page, body_size)]
    numbers = _page_numbers(pages)
    repeats = Counter(key for line, _ in outer for key in _keys(line))
    least = max(2, min(MIN_REPEATS, len(pages)))
    running = {
        line
        for line, page in outer
        if any(repeats[key] >= least for key in _keys(line))
        or _PAGE_NUMBER.fullmatch(line.text)
        or (line.size < 0.9 * body_size and min(line.y - page.top, page.bottom - line.y) < EDGE)
    }
    # A head that names the section may never repeat, but it stands where other heads stand.
    places = Counter(round(line.y) for page in pages for line in page.lines)
    taken = Counter(
        round(line.y)
        for line, page in outer
        if line in running
        or (line.y - page.top < HEAD and not (line.bold or line.text.endswith(".")))
    )
    for line, _ in outer:
        if taken[round(line.y)] >= max(MIN_REPEATS, places[round(line.y)] / 2):
            running.add(line)
    # Forms and flash cards have little else, and there it is the text.
    if 2 * sum(len(line.text) for line in running) > sum(
        len(line.text) for page in pages for line in page.lines
    ):
        running = set()
    for page in pages:
        page.lines = [line for line in page.lines if line not in running and line not in numbers]


def _page_numbers(pages: Sequence[Page]) -> set[Line]:
    """A page's first or last lines that count the pages, however large or near its text."""
    counting = defaultdict(set)
    for page in pages:
        heights = [line.y for line in page.lines]
        ends = min(heights, default=0), max(heights, default=0)
        margin = MARGIN * (page.bottom - page.top)
        for line in page.lines:
            is_outer = min(abs(line.y - y) for y in ends) < 1
            is_in_margin = min(line.y - page.top, page.bottom - line.y) < margin
            if is_outer and is_in_margin and (found := _COUNT.fullmatch(line.text)):
                counting[round(line.y), int(found[1]) - line.page].add(line)
    return {line for lines in counting.values() if len(lines) > 1 for line in lines}


def _outer_lines(page: Page, body_size: float) -> Iterator[Line]:
    """The lines at the top and the bottom that a gap divides from the rest."""
    margin = MARGIN * (page.bottom - page.top)
    for edge in (page.top, page.bottom):
        lines = sorted(page.lines, key=lambda line: abs(line.y - edge))
        held: list[Line] = []
        for line, inner in pairwise([*lines, None][:7]):
            assert line
            if abs(line.y - edge) > margin or line.table or line.size > 1.1 * body_size:
                break
            if FORMULA in line.text:
                break
            held.append(line)
            if not inner or abs(inner.y - line.y) > 1.7 * body_size:
                if len({round(line.y) for line in held}) <= 2:
                    yield from held
                break


def _keys(line: Line) -> set[tuple[object, ...]]:
    """Equal for lines in one place that are the same, but for a number that counts the pages."""
    y, wording = round(line.y), re.sub(r"\d+|\b[ivxlc]+\b", "", line.text)
    keys: set[tuple[object, ...]] = {(y, line.text)}
    # A sentence or a heading that counts the pages, as with one exercise on each, is text.
    if not (line.text.endswith(".") or line.bold):
        keys |= {(y, wording, int(n) - line.page) for n in re.findall(r"\d{1,5}", line.text)}
    for cell in line.cells:
        if number := re.fullmatch(r"\d{1,5}", cell.text):
            keys.add((y, int(number[0]) - line.page))
    return keys


def remove_contents(pages: Sequence[Page]) -> None:
    """Removes tables of contents, whose lines lead by dots to page numbers that rise."""
    goes_on = False
    for page in pages:
        led = {line: m[1] for line in page.lines if (m := _CONTENTS_LINE.search(line.text))}
        numbers = [int(number) for number in led.values() if number.isdecimal()]
        falls = sum(after < before for before, after in pairwise(numbers))
        enough = len(led) >= (1 if goes_on else MIN_CONTENTS_LINES)
        goes_on = enough and falls <= 1 and max(numbers, default=0) <= len(pages)
        if not goes_on:
            continue
        listed = [
            at
            for at, line in enumerate(page.lines)
            if line in led or (line.cells and _PAGE_NUMBER.fullmatch(line.cells[-1].text))
        ]
        start = listed[0]
        above, first = page.lines[start - 1], page.lines[start]
        if (
            start
            and above.bold
            and first.y - above.y < 8 * first.size
            and above.text.count(" ") < 3
        ):
            start -= 1  # Its heading.
        del page.lines[start : listed[-1] + 1]
