"""Tables that are drawn with lines."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from bookside_book.formats.pdf.formulas import with_placeholders
from bookside_book.formats.pdf.gutters import undrawn_rules
from bookside_book.formats.pdf.lines import Box, Line, Word, line_of, rows_of

# Lines this near, in points, touch or are the same line.
NEAR = 3.0
# A box with more in it frames a page's text.
MAX_CELL_WORDS = 150


def take_tables(words: list[Word], rules: list[Box], page: int) -> tuple[list[Line], list[Word]]:
    """Each table as one line, and the words that are in none."""
    tables, grids = [], _touching(rules)
    across = [box for box, _ in grids if box[3] - box[1] <= NEAR]
    if undrawn := list(undrawn_rules(words, across)):
        grids = _touching([*rules, *undrawn])
    for _, grid in grids:
        xs = _positions([x for r in grid for x in _ends(r, 0)])
        ys = _positions([y for r in grid for y in _ends(r, 1)])
        if len(grid) < 4 or len(xs) < 3 or len(ys) < 3:
            continue
        cells: dict[tuple[int, int], list[Word]] = defaultdict(list)
        outside, place = [], (0, 0)
        for before, word in pairwise([None, *words]):
            assert word
            # A word that overflows its cell stays whole.
            if not before or word.spaced or not -1 < word.left - before.right < 1:
                place = bisect(ys, word.y - 0.3 * word.size), bisect(xs, word.left + 1)
            if 0 < place[0] < len(ys) and 0 < place[1] < len(xs):
                cells[place].append(word)
            else:
                outside.append(word)
        rows, columns = (sorted({place[axis] for place in cells}) for axis in (0, 1))
        if min(len(rows), len(columns)) < 2 or max(map(len, cells.values())) > MAX_CELL_WORDS:
            continue
        table = [[_lines(cells[row, column], page) for column in columns] for row in rows]
        size = next(line.size for cell in table[0] for line in cell)
        words = outside
        table = _with_unruled_rows(table)
        tables.append(Line(page, xs[0], xs[-1], ys[0] + size, size, "", [], table=table))
    return tables, words


def _lines(cell: list[Word], page: int) -> list[Line]:
    return [line_of(row, page) for row in rows_of(with_placeholders(cell))]


def _with_unruled_rows(table: list[list[list[Line]]]) -> list[list[list[Line]]]:
    """Between two rules, cells with three or more lines, all side by side, are so many rows."""
    rows: list[list[list[Line]]] = []
    for row in table:
        heights = {tuple(round(line.y) for line in cell) for cell in row}
        if len(heights) == 1 and len(row[0]) > 2:
            rows += [[[line] for line in lines] for lines in zip(*row, strict=True)]
        else:
            rows.append(row)
    return rows


def _ends(rule: Box, axis: int) -> tuple[float, ...]:
    """Where a rule divides an axis: at itself, if it lies across it."""
    start, end = rule[axis], rule[axis + 2]
    return ((start + end) / 2,) if end - start <= NEAR else (start, end)


def _positions(values: Iterable[float]) -> list[float]:
    found: list[float] = []
    for value in sorted(values):
        if not found or value - found[-1] > NEAR:
            found.append(value)
    return found


def _touching(rules: list[Box]) -> list[tuple[Box, list[Box]]]:
    """Groups of rules, each of which touches the box round the others, with that box."""
    groups: list[tuple[Box, list[Box]]] = []
    passed: list[tuple[Box, list[Box]]] = []
    for rule in sorted(rules, key=lambda rule: rule[1]):
        box, members = rule, [rule]
        apart: list[tuple[Box, list[Box]]] = []
        for other, others in groups:
            if all(box[a] - NEAR <= other[a + 2] and other[a] - NEAR <= box[a + 2] for a in (0, 1)):
                box = [*map(min, box[:2], other[:2]), *map(max, box[2:], other[2:])]
                others += members
                members = others
            else:
                (passed if other[3] + NEAR < rule[1] else apart).append((other, others))
        groups = [*apart, (box, members)]
    return passed + groups
