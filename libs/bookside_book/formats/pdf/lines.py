"""A page's words as lines."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from bookside_book.document.tree import Element, Node
from bookside_book.formats.nodes import MONOSPACE

# In ems. The widest spaces of a justified line are narrower than this, and gutters wider.
WIDE_GAP = 1.0

BULLET = re.compile(r"[•◦▪▫■□●○‣⁃∙·►▶➢➤✓❖–\ue000-\uf8ff]|[-*](?= |$)")

_BOLD = re.compile(r"bold|black|heavy|demi|-medi\b|^(?:cm|sf|ec)\w*?bx|^cmb\d", re.I)
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_DINGBATS = re.compile(r"wingding|webding|dingbat", re.I)

TEX = "TeX"
"""The face of a word that is a fraction or a root, written as TeX."""

Box = Sequence[float]
"""Left, top, right, bottom."""


class Word(NamedTuple):
    """Text with no space or change of style. Lengths are in points, and `y` grows downward."""

    text: str
    left: float
    right: float
    y: float
    size: float
    face: str
    fixed_width: bool
    spaced: bool
    """A space or a line's end comes before it."""


class Run(NamedTuple):
    text: str
    tag: str
    """`code`, `math`, `sup`, `sub`, or empty."""


@dataclass(slots=True, eq=False)
class Line:
    page: int
    left: float
    right: float
    y: float
    size: float
    text: str
    runs: list[Run]
    bold: bool = False
    code: str = ""
    """If it is all in a typewriter face: its text, with each space as wide as it is drawn."""
    cells: list["Line"] = field(default_factory=list)
    """Its parts, if wide gaps divide it."""
    table: list[list[list["Line"]]] = field(default_factory=list)
    """If it stands for a whole table: the lines of each cell of each row."""
    edge: float = 0
    """Where the full lines of its column end."""


def rows_of(words: Iterable[Word]) -> list[list[Word]]:
    """Words that were drawn one after another on one baseline, with their sub- and superscripts."""
    rows: list[list[Word]] = []
    main: Word | None = None
    for word in words:
        if main and (
            abs(word.y - main.y) < 0.55 * max(word.size, main.size)
            or (is_script(word, main) and abs(word.left - rows[-1][-1].right) < 0.2 * main.size)
        ):
            rows[-1].append(word)
            main = word if word.size > main.size else main
        else:
            rows.append([word])
            main = word
    return rows


def with_bullet(row: list[Word], dots: Iterable[Sequence[float]]) -> list[Word]:
    """A browser draws a list's bullets as shapes, and Word as letters, such as Courier's "o"."""
    first = row[0]
    if len(first.text) == 1 and len(row) > 1:
        gap, is_own_face = gap_between(first, row[1]), is_code(first) and not is_code(row[1])
        is_circle = first.text == "o" and gap > (0.2 if is_own_face else 0.7)
        if is_circle or _DINGBATS.search(first.face):
            bullet = first._replace(text="•", face="", fixed_width=False)
            return [bullet, row[1]._replace(spaced=True), *row[2:]]
    for left, _, right, bottom in dots:
        if 0 < first.left - right < 1.2 * first.size and 0 <= first.y - bottom < 0.5 * first.size:
            bullet = first._replace(text="•", left=left, right=right, face="", fixed_width=False)
            return [bullet, first._replace(spaced=True), *row[1:]]
    return row


def gap_between(one: Word, other: Word) -> float:
    """In ems, whichever way the script runs."""
    return max(other.left - one.right, one.left - other.right) / max(one.size, other.size)


def parts_of(row: Sequence[Word]) -> list[list[Word]]:
    parts = [[row[0]]]
    for word in row[1:]:
        if gap_between(parts[-1][-1], word) > WIDE_GAP:
            parts.append([])
        parts[-1].append(word)
    return parts


@lru_cache(maxsize=256)
def _traits(face: str) -> tuple[bool, bool]:
    return bool(MONOSPACE.search(face)), bool(_BOLD.search(face))


def is_code(word: Word) -> bool:
    # Every face for Chinese or Japanese is of fixed width.
    return _traits(word.face)[0] or (word.fixed_width and word.text.isascii())


def is_script(word: Word, base: Word) -> bool:
    is_smaller = 0.45 * base.size < word.size < 0.9 * base.size
    return is_smaller and 0.08 * base.size < abs(word.y - base.y) < 0.7 * base.size


def line_of(row: Sequence[Word], page: int) -> Line:
    sizes: Counter[float] = Counter()
    base = row[0]
    for word in row:
        # A script may be longer than its base, as in 10 to the -23.
        if not is_script(word, base):
            sizes[word.size] += len(word.text)
            base = word
    size = max(sizes, key=sizes.__getitem__)
    y = next(word.y for word in row if word.size == size)
    runs = [
        Run(_composed("".join(run.text for run in same)), tag)
        for tag, same in groupby(runs_of(row, y, size), lambda run: run.tag)
    ]
    left, right = min(word.left for word in row), max(word.right for word in row)
    line = Line(page, left, right, y, size, "".join(run.text for run in runs), runs)
    lettered = [word for word in row if any(map(str.isalpha, word.text))] or row
    line.bold = all(_traits(word.face)[1] for word in lettered)
    if all(map(is_code, lettered)) and not (BULLET.match(line.text) and not is_code(row[0])):
        line.code = _as_drawn([word for word in row if is_code(word) or word.size >= size])
    if len(parts := parts_of(row)) > 1:
        line.cells = [line_of(part, page) for part in parts]
    return line


def side_by_side(cells: list[Line]) -> Line:
    """Some of a line's cells as a line of their own."""
    if len(cells) == 1:
        return cells[0]
    runs = [run for cell in cells for run in (Run(" ", ""), *cell.runs)][1:]
    return replace(
        max(cells, key=lambda cell: len(cell.text)),
        left=min(cell.left for cell in cells),
        right=max(cell.right for cell in cells),
        text=" ".join(cell.text for cell in cells),
        runs=runs,
        code="  ".join(cell.code for cell in cells) if all(cell.code for cell in cells) else "",
        cells=cells,
    )


def runs_of(row: Sequence[Word], y: float, size: float) -> Iterator[Run]:
    before, before_tag = None, ""
    for word in row:
        tag = "math" if word.face == TEX else "code" if is_code(word) else ""
        if before and word.size < 0.9 * size and abs(word.y - y) > 0.08 * size:
            tag = "sup" if word.y < y else "sub"
        is_raised = tag in ("sup", "sub")
        if before_tag in ("sup", "sub") and not is_raised and word.text[0].isalnum():
            yield Run(" ", "")  # Or it would seem to be part of the script.
        elif before and (word.spaced or gap_between(before, word) > 0.2):
            touches = gap_between(before, word) < 0.15
            is_joined = touches and {tag, before_tag} & {"sup", "sub", "math"}
            yield Run("" if is_joined else " ", tag if tag == before_tag else "")
        yield Run(word.text, tag)
        before, before_tag = word, tag


def nodes_of(runs: Iterable[Run]) -> list[Node]:
    nodes: list[Node] = []
    for tag, same in groupby(runs, lambda run: run.tag):
        text = "".join(run.text for run in same)
        nodes.append(Element(tag, [f"${text}$" if tag == "math" else text]) if tag else text)
    return nodes


def _composed(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.translate(_LIGATURES))


def _as_drawn(row: Sequence[Word]) -> str:
    longest = max(row, key=lambda word: len(word.text))
    pitch = max((longest.right - longest.left) / len(longest.text), 1)
    text, end = "", row[0].left
    for word in row:
        spaces = min(round((word.left - end) / pitch), 200)
        text += " " * max(spaces, bool(text) and word.spaced) + word.text
        end = word.right
    return _composed(text)
