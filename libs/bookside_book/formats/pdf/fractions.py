"""Fractions, roots and overlines, which are known by their bars, as TeX."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby

from bookside_book.formats.pdf.characters import UNKNOWN
from bookside_book.formats.pdf.formulas import is_maths, is_readable
from bookside_book.formats.pdf.lines import TEX, Box, Word, runs_of

MAX_BAR_POINTS = 2.0
MAX_BARS = 500
"""A page with more holds a drawing or a form."""
# In ems: how far a bar is above the baseline, and how far its parts' baselines are from it.
AXIS, REACH = 0.27, 1.35
# In ems. A bar is as long as its longer part, and a table's rule is longer.
OVERHANG = 0.4

_ESCAPES = str.maketrans({"\\": r"\backslash ", **{c: f"\\{c}" for c in "{}%$#&_"}})


def with_fractions(words: list[Word], rules: list[Box]) -> tuple[list[Word], list[Box]]:
    """Each as one word, and the rules that are no bars. One that is too intricate is UNKNOWN."""
    bars = [r for r in rules if r[3] - r[1] <= MAX_BAR_POINTS and r[2] - r[0] > MAX_BAR_POINTS]
    if not words or not 0 < len(bars) <= MAX_BARS:
        return words, rules
    uprights = [rule for rule in rules if rule[3] - rule[1] > rule[2] - rule[0]]
    kept = dict(enumerate(words))
    heights = sorted((word.y, at) for at, word in kept.items())
    reach = 2 * max(word.size for word in words)
    used = set()
    # The shortest first, so that a fraction within another is read before it.
    for bar in sorted(bars, key=lambda bar: bar[2] - bar[0]):
        y = (bar[1] + bar[3]) / 2
        band = heights[bisect_left(heights, (y - reach,)) : bisect_left(heights, (y + reach,))]
        near = {at: kept[at] for _, at in sorted(band, key=lambda item: item[1]) if at in kept}
        found = _root(bar, y, near) or _fraction(bar, y, near) or _overline(bar, y, near)
        if found and not any(_touches(bar, upright) for upright in uprights):
            members, word = found
            for at in members:
                del kept[at]
            kept[min(members)] = word
            used.add(id(bar))
    return [kept[at] for at in sorted(kept)], [rule for rule in rules if id(rule) not in used]


def _touches(bar: Box, upright: Box) -> bool:
    return all(bar[a] - 1 <= upright[a + 2] and upright[a] - 1 <= bar[a + 2] for a in (0, 1))


def _part(bar: Box, y: float, near: dict[int, Word], side: int) -> list[int]:
    """The words just above (-1) or below (1) a bar, or none if one reaches past its ends."""
    over = {
        at: word
        for at, word in near.items()
        if word.left < bar[2] - 1 and word.right > bar[0] + 1 and side * (word.y - y) > 0
    }
    close = [at for at, word in over.items() if abs(word.y - y) <= REACH * word.size + 2]
    if not close:
        return []
    nearest = min(close, key=lambda at: abs(over[at].y - y))
    reach = REACH * max(over[at].size for at in close) + 2
    # A part is drawn in one go, which tells it from the line of text beyond it.
    order = list(near)
    start = end = order.index(nearest)

    def belongs(place: int) -> bool:
        word = over.get(order[place]) if 0 <= place < len(order) else None
        return word is not None and abs(word.y - y) <= reach

    while belongs(start - 1):
        start -= 1
    while belongs(end + 1):
        end += 1
    part = order[start : end + 1]
    slack = 0.25 * over[nearest].size
    fits = all(bar[0] - slack <= near[at].left and near[at].right <= bar[2] + slack for at in part)
    return part if fits else []


def _fraction(bar: Box, y: float, near: dict[int, Word]) -> tuple[list[int], Word] | None:
    members = [_part(bar, y, near, side) for side in (-1, 1)]
    if not all(members):
        return None
    parts = [[near[at] for at in part] for part in members]
    words = parts[0] + parts[1]
    size = max(word.size for word in words)
    margins = [(min(w.left for w in p) - bar[0], bar[2] - max(w.right for w in p)) for p in parts]
    is_centred = all(abs(left - right) < OVERHANG * size for left, right in margins)
    if not is_centred or min(map(max, margins)) > OVERHANG * size:
        return None
    inside = {*members[0], *members[1]}
    beside = [
        word
        for at, word in near.items()
        if at not in inside and max(word.left - bar[2], bar[0] - word.right) < 1.5 * word.size
    ]
    # Nothing else is set with its middle at the height of an underline.
    level = [word for word in beside if abs(word.y - AXIS * word.size - y) < 0.14 * word.size]
    if not level and not any(map(is_maths, words)):
        return None
    first = words[0]
    line = max(
        level, key=lambda word: word.size, default=first._replace(y=y + AXIS * size, size=size)
    )
    top, bottom = map(_tex, parts)
    text = rf"\frac{{{top}}}{{{bottom}}}" if top and bottom else UNKNOWN
    before = near.get(min(inside) - 1)
    spaced = not before or not -1 < bar[0] - before.right < 0.2 * line.size
    return sorted(inside), Word(text, bar[0], bar[2], line.y, line.size, TEX, False, spaced)


def _root(bar: Box, y: float, near: dict[int, Word]) -> tuple[list[int], Word] | None:
    for at, sign in near.items():
        if sign.text == "√" and abs(sign.right - bar[0]) < 0.2 * sign.size:
            others = {n: word for n, word in near.items() if n != at}
            if abs(sign.y - y) > REACH * sign.size or not (members := _part(bar, y, others, 1)):
                continue
            words = [near[n] for n in members]
            has_degree = any(
                word.size < 0.9 * sign.size
                and sign.left + 1 < word.right < sign.right
                and 0 < word.y - y < sign.size
                for word in others.values()
            )
            inside = "" if has_degree else _tex(words)
            text = rf"\sqrt{{{inside}}}" if inside else UNKNOWN
            base = max(words, key=lambda word: word.size)
            word = Word(text, sign.left, bar[2], base.y, base.size, TEX, False, sign.spaced)
            return [at, *members], word
    return None


def _overline(bar: Box, y: float, near: dict[int, Word]) -> tuple[list[int], Word] | None:
    members = _part(bar, y, near, 1)
    words = [near[at] for at in members]
    if not any(map(is_maths, words)):
        return None
    base = max(words, key=lambda word: word.size)
    margin = max(words[0].left - bar[0], bar[2] - max(word.right for word in words))
    if margin > OVERHANG * base.size or base.y - y > base.size:
        return None
    text = rf"\overline{{{inside}}}" if (inside := _tex(words)) else UNKNOWN
    return members, Word(text, bar[0], bar[2], base.y, base.size, TEX, False, words[0].spaced)


def _tex(words: Sequence[Word]) -> str:
    """Empty if they are no single line."""
    if not is_readable(words):
        return ""
    base = max(words, key=lambda word: word.size)
    written = [w if w.face == TEX else w._replace(text=_escaped(w)) for w in words]
    text = ""
    for tag, runs in groupby(runs_of(written, base.y, base.size), lambda run: run.tag):
        part = "".join(run.text for run in runs)
        text += {"sup": f"^{{{part}}}", "sub": f"_{{{part}}}"}.get(tag, part)
    # TeX drops the spaces between words.
    return re.sub(r"(?<=\})\s(?=\\text)", r"\\ ", text)


def _escaped(word: Word) -> str:
    text = word.text.translate(_ESCAPES)
    is_word = text.isalpha() and len(text) > 2 and not is_maths(word)
    return rf"\text{{{text}}}" if is_word else text
