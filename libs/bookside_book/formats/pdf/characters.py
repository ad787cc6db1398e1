"""The characters that PDFium gives, as the words that a reader sees."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from bookside_book.formats.pdf.extract import ACCENTS, MATHS_FACE
from bookside_book.formats.pdf.lines import TEX, Word, gap_between
from bookside_book.formats.registry import storable
from bookside_book.formats.symbol_fonts import as_drawn, without_italics

UNKNOWN = "\ufffd"
"""Stands for a glyph whose font does not say which character it is."""

_NO_CHARACTER = re.compile(r"[\x00-\x1f\ue000-\uf8ff]")
_MATHS_LETTERS = re.compile(r"[\U0001d400-\U0001d7ff]+")
_TWICE = re.compile(r"([\U0001d400-\U0001d7ff])\1")


@lru_cache(maxsize=256)
def is_maths_face(face: str) -> bool:
    return bool(MATHS_FACE.search(face))


def as_words(drawn: list[Word]) -> list[Word]:
    """Some programs draw a word in parts, or letter by letter."""
    words: list[Word] = []
    for word in _with_accents(list(_spelled(drawn))):
        last = words[-1] if words else None
        if (
            last
            and not word.spaced
            and (word.y, word.size, word.face) == (last.y, last.size, last.face)
            and gap_between(last, word) < 0.1
            and not last.text.endswith("√")
        ):
            left, right = min(last.left, word.left), max(last.right, word.right)
            words[-1] = last._replace(text=last.text + word.text, left=left, right=right)
        else:
            words.append(word)
    return words


def _spelled(words: list[Word]) -> Iterator[Word]:
    # Word's own PDFs give each letter of an equation twice.
    letters = _MATHS_LETTERS.findall("".join(word.text for word in words))
    is_doubled = bool(letters) and not any(_TWICE.sub("", run) for run in letters)
    for before, word in zip([None, *words], words, strict=False):
        if word.face == TEX or (word.text.isascii() and word.text.isprintable()):
            yield word
            continue
        text = without_italics(_TWICE.sub(r"\1", word.text) if is_doubled else word.text)
        if "symbol" in word.face.lower():
            text = as_drawn(text, "Symbol", only_private=True)
        if is_maths_face(word.face):
            text = _NO_CHARACTER.sub(UNKNOWN, text)
        else:
            text = text.replace(UNKNOWN, "")
        # LaTeX's slides take their bullets from a font of arrows and triangles.
        if text == UNKNOWN and word.face.startswith("MSAM") and _starts_line(before, word):
            text = "•"
        # It draws the arrow that marks a listing's wrapped line in two parts.
        if text == UNKNOWN and before and before.text == "←":
            text = "↩"
        if storable(text):
            yield word._replace(text=text)


def _starts_line(before: Word | None, word: Word) -> bool:
    return not before or abs(word.y - before.y) > word.size


def _with_accents(words: list[Word]) -> Iterator[Word]:
    """TeX draws an accent, and then or before that the letter under it."""
    placed = set()
    for at, accent in enumerate(words):
        if accent.text not in ACCENTS:
            continue
        middle = (accent.left + accent.right) / 2
        # The letter is next to it, so it starts the word after or ends the word before.
        for near in (at + 1, at - 1, at + 2, at - 2):
            base = words[near] if 0 <= near < len(words) else accent
            if base.text in ACCENTS or abs(base.y - accent.y) > 0.6 * base.size:
                continue
            slack = 0.1 * base.size if near < at else 0
            if base.left <= middle <= base.right + slack:
                end = 1 if near > at else len(base.text)
                text = re.sub("ı$", "i", base.text[:end]) + ACCENTS[accent.text] + base.text[end:]
                spaced = accent.spaced if near == at + 1 else base.spaced
                words[near] = base._replace(text=unicodedata.normalize("NFC", text), spaced=spaced)
                placed.add(at)
                break
    return (word for at, word in enumerate(words) if at not in placed)
