"""A program that prints a page of a PDF as a PNG, with the sentence on its input marked.

It imports none of Bookside, so that it starts quickly, and a page that crashes PDFium costs only
its picture.
"""

import ctypes
import os
import re
import sys
import unicodedata
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

import pypdfium2 as pdfium
from PIL import Image, ImageChops, ImageDraw
from pypdfium2 import raw

PIXELS = 1600
"""Along the page's longer side."""
MAX_MEMORY_BYTES = 1_000_000_000
YELLOW = (255, 235, 120)
# So many letters in a row place a sentence. Shorter runs, between its formulas, extend it.
ANCHOR_LETTERS, RUN_LETTERS = 20, 4

# What a passage has and its page does not: TeX's commands, a placeholder, a link's address.
_NOT_PRINTED = re.compile(r"\\[a-z]+|\[formula\]|\]\(http[^)]*\)")


def _letters(text: str) -> str:
    """What a passage and its page share, whatever became of spaces, hyphens and accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _in_reading_order(text: Any, mark: str) -> list[int]:
    order = list(range(text.count_chars()))
    if any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in mark):
        # PDFium's order cannot be relied on for Arabic and Hebrew.
        order.sort(key=lambda at: _from_top_right(text, at))
    return order


def _from_top_right(text: Any, at: int) -> tuple[int, float]:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(text.raw, at, x, y)
    return -round(y.value), -x.value


def _marked(text: Any, mark: str) -> list[int]:
    """The characters that print the sentence, or as much of it as is on this page."""
    wanted = _letters(_NOT_PRINTED.sub("", mark))
    printed = [
        (letter, at)
        for at in (_in_reading_order(text, mark) if wanted else ())
        for letter in _letters(chr(min(raw.FPDFText_GetUnicode(text.raw, at), sys.maxunicode)))
    ]
    letters = "".join(letter for letter, _ in printed)
    anchor = SequenceMatcher(None, wanted, letters, autojunk=False).find_longest_match()
    if not wanted or anchor.size < min(ANCHOR_LETTERS, len(wanted) / 2):
        return []
    start = max(anchor.b - 2 * anchor.a, 0)
    near = letters[start : anchor.b + 2 * (len(wanted) - anchor.a)]
    runs = SequenceMatcher(None, wanted, near, autojunk=False).get_matching_blocks()
    found = [run for run in runs if run.size >= min(RUN_LETTERS, anchor.size)]
    return [at for _, at in printed[start + found[0].b : start + found[-1].b + found[-1].size]]


def main(file: str, number: int) -> None:
    if sys.platform == "linux":
        import resource

        os.nice(10)  # Answers come first.
        with suppress(ValueError):  # A lower limit is in force.
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    page = pdfium.PdfDocument(file)[number - 1]
    # Comments are not read, so nothing is known of what they give away.
    bitmap = page.render(scale=PIXELS / max(page.get_size()), draw_annots=False)
    picture, place = bitmap.to_pil().convert("RGB"), bitmap.get_posconv(page).to_bitmap
    marks = Image.new("RGB", picture.size, "white")
    pen, text = ImageDraw.Draw(marks), page.get_textpage()
    last = None
    for at in _marked(text, sys.stdin.buffer.read().decode()):
        box = left, bottom, right, top = text.get_charbox(at, loose=True)
        # The space and punctuation between two letters of a line are marked too.
        if (
            last
            and abs(last[1] - bottom) < (top - bottom) / 2
            and abs(last[0] - left) < 3 * (top - bottom)
        ):
            left, right = min(left, last[0]), max(right, last[2])
        xs, ys = zip(place(left, top), place(right, bottom), strict=True)
        pen.rectangle((min(xs), min(ys), max(xs), max(ys)), YELLOW)
        last = box
    ImageChops.multiply(picture, marks).save(sys.stdout.buffer, "PNG", compress_level=3)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
