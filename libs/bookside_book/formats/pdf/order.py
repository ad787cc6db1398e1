"""The order in which a page is read: down one column, then down the next."""

from collections.abc import Sequence
from itertools import groupby
from statistics import median

from bookside_book.formats.pdf.lines import Line, side_by_side

# What a column of prose has, and a table's column rarely does.
MIN_COLUMN_LINES = 3
MIN_COLUMN_EMS = 11
MIN_FULL_SHARE = 0.5


def in_reading_order(lines: list[Line]) -> list[Line]:
    """The lines, each with its `edge` set."""
    if (gutter := _gutter(lines)) is None:
        return _down(lines)
    lines = [half for line in lines for half in _halves(line, gutter)]
    crossing = [line for line in lines if line.left < gutter < line.right]
    drawn = {line: at for at, line in enumerate(lines)}
    ordered: list[Line] = []
    # A title or a wide figure divides the page into bands, and each band has its own columns.
    for crosses, run in groupby(
        sorted(lines, key=lambda line: line.y),
        lambda line: line.left < gutter < line.right or _ends_wide_text(line, crossing),
    ):
        band = sorted(run, key=drawn.__getitem__)
        if crosses:
            ordered += _down(band)
        else:
            ordered += in_reading_order([line for line in band if line.right <= gutter])
            ordered += in_reading_order([line for line in band if line.right > gutter])
    return ordered


def _ends_wide_text(line: Line, crossing: Sequence[Line]) -> bool:
    return any(
        0 < line.y - above.y < 1.3 * line.size and abs(line.left - above.left) < 1
        for above in crossing
    )


def _gutter(lines: Sequence[Line]) -> float | None:
    """A place across the page that has a column of prose to its left, and text beside that."""
    parts = [part for line in lines if not line.code for part in line.cells or [line]]
    in_rows = {cell for line in lines for cell in line.cells[1:]}
    starts = sorted(round(part.left) for part in parts)
    often = {a for a, b in zip(starts, starts[MIN_COLUMN_LINES - 1 :], strict=False) if b - a <= 1}
    for start in sorted(often):
        gutter = start - 2
        left = [part for part in parts if part.right <= gutter]
        right = [part for part in parts if part.left >= gutter]
        if len(left) < MIN_COLUMN_LINES:
            continue
        heights = [part.y for part in right if part.left <= start + 1]
        beside = [part for part in left if min(heights) - 1 <= part.y <= max(heights) + part.size]
        across = sum(
            part.left < gutter < part.right and min(heights) < part.y < max(heights)
            for part in parts
        )
        near = [part for part in right if part.left <= start + 2 * part.size]
        # Text that is drawn across, row by row, is more likely a table's.
        is_drawn_across = len(in_rows.intersection(near)) > len(near) / 2
        share = MIN_FULL_SHARE if is_drawn_across else MIN_FULL_SHARE / 2
        if across < len(heights) / 2 and _is_prose(beside, share) and _is_prose(near, share):
            return gutter
    return None


def _is_prose(lines: Sequence[Line], share: float) -> bool:
    if len(lines) < MIN_COLUMN_LINES:
        return False
    width = max(line.right - line.left for line in lines)
    full = [line for line in lines if line.right - line.left > 0.7 * width]
    return width > MIN_COLUMN_EMS * median(line.size for line in lines) and len(full) >= max(
        share * len(lines), MIN_COLUMN_LINES - 1
    )


def _halves(line: Line, gutter: float) -> list[Line]:
    """Some programs draw a line of one column and then the line beside it."""
    if not line.cells or any(cell.left < gutter < cell.right for cell in line.cells):
        return [line]
    if not line.left < gutter < line.right:
        return [line]
    sides = groupby(line.cells, lambda cell: cell.right <= gutter)
    return [side_by_side(list(cells)) for _, cells in sides]


def _down(lines: list[Line]) -> list[Line]:
    """From top to bottom, but lines drawn one under another stay together, as in a margin note."""
    blocks: list[list[Line]] = []
    for line in lines:
        above = blocks[-1][-1] if blocks else None
        if not (above and 0 < line.y - above.y < 1.7 * line.size and line.left < above.right):
            blocks.append([])
        blocks[-1].append(line)
    ends = sorted(line.right for line in lines if not line.code)
    for line in lines:
        line.edge = ends[len(ends) * 9 // 10] if ends else line.right
    blocks.sort(key=lambda block: (round(block[0].y), block[0].left))
    return [line for block in blocks for line in block]
