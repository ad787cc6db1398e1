"""The columns of a table that has a rule under each row, and none down its sides."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from bookside_book.formats.pdf.lines import Box, Word, rows_of

# In ems. A space is narrower, and the padding of two cells wider.
MIN_GUTTER = 0.7
# With fewer, the rules only set off a header, or a page's text from its running heads.
MIN_ROWS = 3

Span = tuple[float, float]


def undrawn_rules(words: Sequence[Word], across: Sequence[Box]) -> Iterator[Box]:
    """The rules that would make grids of those `across`, as at each side and in each gutter."""
    stacks: dict[Span, list[float]] = defaultdict(list)
    for left, top, right, bottom in across:
        stacks[round(left / 2) * 2, round(right / 2) * 2].append((top + bottom) / 2)
    for (left, right), heights in stacks.items():
        if len(heights) <= MIN_ROWS:
            continue
        heights.sort()
        bands: list[list[Word]] = [[] for _ in range(len(heights) + 1)]
        for word in words:
            if left - 1 <= word.left < right:
                bands[bisect(heights, word.y - 0.3 * word.size)].append(word)
        for start, end, columns in _tables(bands[1:-1]):
            rows = bands[start + 1 : end + 1]
            # Prose between rules may happen to have a space, or its end, at one place.
            divided = sum(len(_columns(row, [])) > 1 for row in rows)
            if divided < max(MIN_ROWS, len(rows) / 2):
                continue
            gutters = [(one[1] + other[0]) / 2 for one, other in pairwise(columns)]
            yield from ((x, heights[start], x, heights[end]) for x in (left, *gutters, right))
            yield from ((left, y, right, y) for row in rows for y in _between_rows(row, gutters))


def _tables(bands: list[list[Word]]) -> Iterator[tuple[int, int, list[Span]]]:
    """Each run of bands that a gutter goes through: its start, its end, and its columns."""
    start, columns = 0, list[Span]()
    for at, band in enumerate([*bands, []]):
        if len(wider := _columns(band, columns)) > 1 and band:
            columns = wider
            continue
        if len(columns) > 1:
            yield start, at, columns
        own = _columns(band, [])
        start, columns = (at, own) if len(own) > 1 else (at + 1, [])


def _columns(band: list[Word], known: list[Span]) -> list[Span]:
    gap = MIN_GUTTER * min((word.size for word in band), default=0)
    columns: list[Span] = []
    for left, right in sorted([*known, *((word.left, word.right) for word in band)]):
        if columns and left - columns[-1][1] < gap:
            columns[-1] = columns[-1][0], max(columns[-1][1], right)
        else:
            columns.append((left, right))
    return columns


def _between_rows(band: list[Word], gutters: list[float]) -> tuple[int, ...]:
    """A cell's text wraps between words. Single words in step with another column are rows."""
    cells: dict[int, list[Word]] = defaultdict(list)
    for word in band:
        cells[bisect(gutters, word.left)].append(word)
    columns = [rows_of(cell) for cell in cells.values()]
    baselines = [tuple(round(line[0].y) for line in lines) for lines in columns]
    for lines, own in zip(columns, baselines, strict=True):
        is_unwrapped = not any(word.spaced for line in lines for word in line[1:])
        if len(lines) > 1 and is_unwrapped and baselines.count(own) > 1:
            return own[:-1]
    return ()
