"""Arabic and Hebrew, put in reading order by where each letter is drawn."""

import unicodedata
from collections.abc import Iterator
from itertools import groupby, pairwise

from bookside_book.formats.pdf.extract import RIGHT_TO_LEFT
from bookside_book.formats.pdf.lines import Box, Word, gap_between, rows_of

# In ems. The letters of a word are nearer than this.
SPACE = 0.14

_OPENING, _CLOSING = "([{«", ")]}»"
_MIRRORED = str.maketrans(_OPENING + _CLOSING, _CLOSING + _OPENING)


def is_right_to_left(words: list[Word]) -> bool:
    text = "".join(word.text for word in words)
    return 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def mirrored(boxes: list[Box]) -> list[Box]:
    return [(-right, top, -left, bottom) for left, top, right, bottom in boxes]


def in_logical_order(letters: list[Word]) -> list[Word]:
    """On a page with such a script, each letter comes as a word of its own."""
    if not any(RIGHT_TO_LEFT.match(letter.text) for letter in letters):
        return letters
    page_is_rtl = is_right_to_left(letters)
    ordered: list[Word] = []
    for row in rows_of(letters):
        has_script = any(RIGHT_TO_LEFT.match(letter.text) for letter in row)
        ordered += _row(row, page_is_rtl or is_right_to_left(row)) if has_script else row
    return ordered


def _row(row: list[Word], is_rtl: bool) -> Iterator[Word]:
    glyphs = sorted(_glyphs(row), key=lambda glyph: glyph.left + glyph.right, reverse=is_rtl)
    spaced = [True, *(gap_between(*pair) > SPACE for pair in pairwise(glyphs))]
    against = _against(glyphs, spaced, is_rtl)
    order: list[int] = []
    for is_against, run in groupby(range(len(glyphs)), against.__getitem__):
        order += list(run)[:: -1 if is_against else 1]
    # A bracket is drawn mirrored, and files differ in which of the two they call it.
    brackets = [
        g.text for at, g in enumerate(glyphs) if g.text in _OPENING + _CLOSING and not against[at]
    ]
    swap = is_rtl and bool(brackets) and brackets[0] in _CLOSING
    for place, at in enumerate(order):
        text = glyphs[at].text
        # A run that is turned round keeps the spaces at its two ends where they were.
        is_inside = place > 0 and against[at] and order[place - 1] == at + 1
        yield glyphs[at]._replace(
            text=text.translate(_MIRRORED) if swap and not against[at] else text,
            spaced=spaced[at + 1] if is_inside else spaced[place],
        )


def _glyphs(row: list[Word]) -> list[Word]:
    """A ligature's letters, which share one place, are one glyph with the vowel marks on it."""
    glyphs: list[Word] = []
    marks = [letter for letter in row if unicodedata.combining(letter.text[0])]
    bases = (letter for letter in row if not unicodedata.combining(letter.text[0]))
    for _, same in groupby(bases, lambda letter: (letter.left, letter.right)):
        first, *rest = same
        text = first.text + "".join(letter.text for letter in rest)
        # An alef joins no letter after it, so it can only end a ligature.
        if text[0] in "اأإآ" and len(text) == 2:
            text = text[::-1]
        is_shaped = text[0] >= "\ufb1d" and RIGHT_TO_LEFT.match(text)
        glyphs.append(
            first._replace(text=unicodedata.normalize("NFKC", text) if is_shaped else text)
        )
    for mark in marks if glyphs else ():
        middle = mark.left + mark.right
        at = min(range(len(glyphs)), key=lambda n: abs(glyphs[n].left + glyphs[n].right - middle))
        glyphs[at] = glyphs[at]._replace(text=glyphs[at].text + mark.text)
    return glyphs


def _against(glyphs: list[Word], spaced: list[bool], is_rtl: bool) -> list[bool]:
    """Which run against their line: a number or a Latin name in Arabic, or Arabic in English."""
    kinds = [unicodedata.bidirectional(glyph.text[0]) for glyph in glyphs]
    other = ("L",) if is_rtl else ("R", "AL")
    against = [kind in other or (is_rtl and kind in ("EN", "AN")) for kind in kinds]
    strong = [at for at, kind in enumerate(kinds) if kind in ("L", "R", "AL", "EN", "AN")]
    for start, end in pairwise(strong):
        # Marks between two such glyphs run with them, as in "3.5" and "x = 2".
        if against[start] and against[end]:
            against[start:end] = [True] * (end - start)
    for at, kind in enumerate(kinds):
        if kind == "ET" and is_rtl and at + 1 < len(kinds) and not spaced[at + 1]:
            against[at] |= kinds[at + 1] == "EN"  # The sign of "50%".
    return against
