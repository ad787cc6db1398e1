"""Formulas that cannot be written on one line, each replaced by a placeholder.

Read in the order in which they are drawn, a sum, a matrix or a power of a power would be loose
symbols, or another value. So a formula is text only if all of it stands on one baseline, with at
most one level of scripts, in characters that are known.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from statistics import median_low

from bookside_book.formats.losses import FORMULA
from bookside_book.formats.pdf.characters import UNKNOWN, is_maths_face
from bookside_book.formats.pdf.extract import ACCENTS
from bookside_book.formats.pdf.lines import BULLET, TEX, Word, gap_between, is_code, is_script

# In ems. The parts of one formula are no further apart, across and down.
MAX_GAP, MAX_STEP = 2.0, 3.2

_SIGN = re.compile(r"[=+±×÷\u2200-\u2218\u221a-\u22ff\u239b-\u23b7]")
# A font of brackets and operators that stretch.
_EXTENSION_FACE = re.compile(r"^(?:cm|lm|eu|[tp]x|ntx|mt)ex|-ex\b|extension|extra|^esint", re.I)
# Big operators, a root whose extent is not known, and the pieces of tall brackets.
_TWO_DIMENSIONAL = re.compile(r"[∑∏∐∫-∳⋀-⋃√\u239b-\u23b7⏞⏟]")
_FUNCTION = re.compile(
    r"(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?|log|ln|exp|lim|max|min|sup|inf|det|arg|mod|d[r-z]"
    r"|Var|Cov|Pr|Re|Im"
)
# Two letters, or one of a script in which that is a word.
_LETTERS = re.compile(r"[^\W\d_]{2,}|[^\W\d_\x00-\u03ff\u1e00-\u214f\U0001d400-\U0001d7ff]")
_NUMBER_OF_ITEM = re.compile(r"\(?(?:\d[\d.]*[a-z]?|[a-z]|[ivx]+)\)|\d{1,2}\.")
_PUNCTUATION = ".,;:"


def is_maths(word: Word) -> bool:
    if word.face == TEX or _SIGN.search(word.text):
        return True
    return is_maths_face(word.face) and not BULLET.fullmatch(word.text)


@lru_cache(maxsize=256)
def _stretches(face: str) -> bool:
    return bool(_EXTENSION_FACE.search(face))


def _is_unknown(word: Word) -> bool:
    if word.face == TEX:
        return UNKNOWN in word.text
    return is_maths_face(word.face) and bool(
        UNKNOWN in word.text
        or word.text in ACCENTS
        or _stretches(word.face)
        or _TWO_DIMENSIONAL.search(word.text)
    )


def is_readable(words: Sequence[Word]) -> bool:
    if any(map(_is_unknown, words)):
        return False
    base = max(words, key=lambda word: word.size)
    right = float("-inf")
    for is_level, run in groupby(words, lambda word: abs(word.y - base.y) <= 0.08 * base.size):
        group = list(run)
        if is_level:
            for word in group:
                if word.left < right - 0.4 * base.size:
                    return False
                right = word.right
            continue
        # A script of a script is at a third height, and a limit lies under its operator.
        places = {(word.y < base.y, round(word.y), word.size) for word in group}
        sides = {is_above for is_above, _, _ in places}
        left = min(word.left for word in group)
        if len(places) > len(sides) or left < right - 0.4 * base.size:
            return False
        if any(word.face == TEX or not is_script(word, base) for word in group):
            return False
        # One over another, with no base: a fraction whose bar was not found, or a binomial.
        if len(sides) > 1 and left - right > 0.15 * base.size:
            return False
        right = max(word.right for word in group)
    return True


def with_placeholders(words: list[Word]) -> list[Word]:
    kept: list[Word] = []
    done = 0
    for start, end in _between_prose(words):
        pieces = list(_pieces(words, start, end))
        unread = [(a, b) for a, b in pieces if _is_unread(words, a, b)]
        if not unread:
            continue
        # Half a formula would be false too, so all that belongs to it goes.
        parts = [
            (a, b)
            for a, b in pieces
            if (a, b) in unread
            or any(map(is_maths, words[a:b]))
            or not _is_in_prose(words, a, b, start, end)
        ]
        start, end = parts[0][0], parts[-1][1]
        while words[start].text in _PUNCTUATION and start < end - 1:
            start += 1
        kept += [*words[done:start], _placeholder(words, start, end)]
        done = end
    return kept + words[done:]


def _is_unread(words: list[Word], start: int, end: int) -> bool:
    piece = words[start:end]
    if any(map(_is_unknown, piece)):
        return True
    if not any(map(is_maths, piece)) and not any(_is_stack(*pair) for pair in pairwise(piece)):
        return False
    # Its first script's base may be a word, as in "speed²".
    before = words[max(start - 1, 0) : start]
    return not is_readable([w for w in before if _adjoins(w, piece[0])] + piece)


def _adjoins(before: Word, word: Word) -> bool:
    return gap_between(before, word) < 1 and is_script(word, before)


def _is_stack(above: Word, below: Word) -> bool:
    is_centred = abs(above.left + above.right - below.left - below.right) < 0.3 * above.size
    return is_centred and 0.5 * above.size < below.y - above.y < 1.1 * above.size


def _is_in_prose(words: list[Word], start: int, end: int, first: int, last: int) -> bool:
    """Whether a piece at either end of a formula is the end or the start of a line of text."""
    if start == first and start and abs(words[start - 1].y - words[start].y) < 1:
        return True
    if end == last and end < len(words) and abs(words[end].y - words[end - 1].y) < 1:
        return True
    is_page_number = start == end - 1 == len(words) - 1
    return is_page_number and words[start].y - words[start - 1].y > 2 * words[start].size


def _is_prose(words: list[Word], at: int) -> bool:
    word = words[at]
    if word.face == TEX or (is_maths_face(word.face) and not BULLET.fullmatch(word.text)):
        return False
    if is_code(word):
        return True
    before = words[at - 1] if at else None
    if BULLET.fullmatch(word.text) or _NUMBER_OF_ITEM.fullmatch(word.text):
        starts_line = not before or gap_between(before, word) > 1 or word.y - before.y > word.size
        if starts_line and (word.text != "-" or not before or word.left < before.left):
            return True
    letters = [found for found in _LETTERS.findall(word.text) if not _FUNCTION.fullmatch(found)]
    if not letters:
        return False
    near = words[max(at - 2, 0) : at + 3]
    if before and _adjoins(before, word):
        return False
    if not any(map(is_maths, near)):
        return True
    # A word can be a limit or a script, or a name in a formula, as in "SS(Total)".
    is_small = word.size < 0.8 * max(other.size for other in near)
    beside = [w for w in words[max(at - 1, 0) : at + 2] if w is not word and is_maths(w)]
    is_bracketed = f"({word.text.strip('()')})" in "".join(other.text for other in near)
    if is_small or is_bracketed or any(_touches(other, word) for other in beside):
        return False
    # Where variables are set in the text's own italics, a product looks like a word.
    is_short = max(map(len, letters)) <= 3 and "ital" in word.face.lower()
    return not (is_short and any(_SIGN.search(w.text) or w.face == TEX for w in beside))


def _touches(symbol: Word, word: Word) -> bool:
    is_level = abs(symbol.y - word.y) < 1 or _is_unknown(symbol)
    return is_level and gap_between(symbol, word) < 0.05


def _between_prose(words: list[Word]) -> Iterator[tuple[int, int]]:
    """Where each stretch of symbols starts and ends."""
    start = 0
    for at, word in enumerate(words):
        is_prose = _is_prose(words, at)
        is_far = abs(word.y - words[at - 1].y) > MAX_STEP * max(word.size, words[at - 1].size)
        if is_prose or is_far:
            if start < at:
                yield start, at
            start = at + is_prose
    if start < len(words):
        yield start, len(words)


def _pieces(words: list[Word], start: int, end: int) -> Iterator[tuple[int, int]]:
    """A stretch, cut where a new line begins or a wide gap divides it."""
    for at in range(start + 1, end):
        before, word = words[at - 1], words[at]
        step = (word.y - before.y) / max(word.size, before.size)
        is_new_line = word.left < before.left and step > (1 if word.size >= before.size else 1.6)
        if gap_between(before, word) > MAX_GAP or is_new_line:
            yield start, at
            start = at
    yield start, end


def _placeholder(words: list[Word], start: int, end: int) -> Word:
    """On the line of the text beside the formula, if there is any."""
    formula = words[start:end]
    size = max(word.size for word in [w for w in formula if not _is_unknown(w)] or formula)
    y = median_low(word.y for word in formula if word.size == size)
    for at, edge in ((start - 1, formula[0]), (end, formula[-1])):
        if not 0 <= at < len(words):
            continue
        text = words[at]
        is_beside = gap_between(text, edge) < 1 and abs(text.y - edge.y) < 0.9 * text.size
        if is_beside or any(abs(word.y - text.y) < 1 for word in formula):
            y, size = text.y, text.size
            break
    on_line = [word for word in formula if abs(word.y - y) < size] or formula
    left, right = min(word.left for word in on_line), max(word.right for word in on_line)
    mark = formula[-1].text[-1]
    written = FORMULA + (mark if mark in _PUNCTUATION else "")
    return Word(written, left, right, y, size, "", False, True)
