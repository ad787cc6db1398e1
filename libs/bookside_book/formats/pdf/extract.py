"""A program that reads a PDF on its input and prints its outline, then each page's words, as JSON.

It runs apart from Bookside and imports none of it, so that a PDF which crashes PDFium or inflates
without end costs one file, and PDFium's memory is given back.
"""

import ctypes
import json
import math
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

# PDFium keeps what it has parsed until the document is closed.
PAGES_BETWEEN_REOPENING = 100
MAX_OUTLINE_ENTRIES = 20_000
# A page with more lines than this holds a drawing, and its tables are found by their text.
MAX_PATHS = 3000
RULE_POINTS = 2.5
DOT_POINTS = 7
LINE_END_HYPHEN = 2
# A smaller picture is an icon or an ornament.
PICTURE_POINTS = 40

MATHS_FACE = re.compile(
    r"math|symbol|extra|^(?:cm|lm|eu|r?[tp]x|ntx|newtx)(?:b?mi|b?sy|ex)|^ms[ab]m|^mt(?:mi|sy|ex)"
    r"|-m-|^rsfs|^esint|^stmary|^euclid",
    re.I,
)
RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# Each is drawn over or through another character, and only its place says which.
ACCENTS = {
    **dict(zip("¨´ˆ˜ˇ˙¯ˉ˘", "\u0308\u0301\u0302\u0303\u030c\u0307\u0304\u0304\u0306", strict=True)),
    **{mark: mark for mark in "\u0302\u0303\u0304\u0305\u0307\u0308\u0338\u20d7"},
}

Box = tuple[float, float, float, float]


def _turned(box: Box, turn: int) -> Box:
    """Left, top, right and bottom, for a reader who has turned the page to read it. Down is +."""
    x0, y0, x1, y1 = box
    return [(x0, -y1, x1, -y0), (y0, x0, y1, x1), (-x1, y0, -x0, y1), (-y1, -x1, -y0, -x0)][turn]


def _style(text: Any, at: int) -> tuple[str, bool, float, float]:
    """A character's typeface, whether that is of fixed width, its size, and its quarter turns."""
    name, flags, matrix = ctypes.create_string_buffer(200), ctypes.c_int(), raw.FS_MATRIX()
    raw.FPDFText_GetFontInfo(text, at, name, len(name), flags)
    raw.FPDFText_GetMatrix(text, at, matrix)
    across = math.hypot(matrix.a, matrix.b) or 1
    scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / across
    size = round(abs(raw.FPDFText_GetFontSize(text, at)) * scale, 1)
    turn = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2), 1) % 4
    return name.value.decode("latin-1").rpartition("+")[2], bool(flags.value & 1), size, turn


_object_of: Callable[[Any, int], int | None] = ctypes.cast(
    raw.FPDFText_GetTextObject, ctypes.CFUNCTYPE(ctypes.c_void_p, raw.FPDF_TEXTPAGE, ctypes.c_int)
)
"""Gives an address that can be compared, which PDFium's own binding does not."""


def _runs(text: Any) -> Iterator[tuple[str, int, int, bool]]:
    """Text with no space or change of style: it, its first and last index, and if a space led."""
    letters, first, spaced, current = "", 0, False, None
    count = raw.FPDFText_CountChars(text)
    codes = [*(raw.FPDFText_GetUnicode(text, at) for at in range(count)), 32]
    # PDFium's order cannot be relied on for these scripts, so each character's place is given.
    singly = any(0x590 <= code < 0xFF00 and RIGHT_TO_LEFT.match(chr(code)) for code in set(codes))
    for at, code in enumerate(codes):
        is_hyphen = code == LINE_END_HYPHEN and raw.FPDFText_IsHyphen(text, at) == 1
        letter = "-" if is_hyphen else chr(code) if code <= sys.maxunicode else "\ufffd"
        # A glyph that is given no letter has its number in the font, which may be a space's.
        is_unknown = code < 32 and not is_hyphen and raw.FPDFText_HasUnicodeMapError(text, at) == 1
        letter = "\ufffd" if is_unknown else letter
        owner = None if letter.isspace() else _object_of(text, at)
        is_alone = (singly and not 0xD800 <= code < 0xE000) or letter in ACCENTS
        if letters and (owner != current or is_alone):
            yield letters, first, at - 1, spaced
            letters, spaced = "", False
        if owner is None:
            spaced = True
        else:
            first = first if letters else at
            letters += letter
        current = None if is_hyphen or is_alone else owner


def _words(page: Any) -> tuple[list[list[Any]], int]:
    """The words that run the way most do, which leaves out stamps and watermarks; and that way."""
    text = page.get_textpage()
    found, turns, styles = [], Counter[float](), {}
    box, x, y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    for letters, first, last, spaced in _runs(text.raw):
        if (owner := _object_of(text.raw, first)) not in styles:
            styles[owner] = _style(text.raw, first)
        if MATHS_FACE.search(styles[owner][0]):
            letters = "".join(
                "\ufffd" if raw.FPDFText_HasUnicodeMapError(text.raw, at) == 1 else letter
                for at, letter in enumerate(letters, first)
            )
        raw.FPDFText_GetCharOrigin(text.raw, first, x, y)
        xs, ys = [x.value], [y.value]
        for end in (first, last):
            raw.FPDFText_GetLooseCharBox(text.raw, end, box)
            xs += box.left, box.right
            ys += box.bottom, box.top
        if letters in ACCENTS:
            # It may have no width, and be drawn to one side of its origin.
            sides = [ctypes.c_double() for _ in range(4)]
            raw.FPDFText_GetCharBox(text.raw, first, *sides)
            xs[1:], ys[1:] = [side.value for side in sides[:2]], [side.value for side in sides[2:]]
            xs[0] = xs[1] if styles[owner][3] == 0 else xs[0]
        turns[styles[owner][3]] += len(letters)
        found.append((letters, xs, ys, spaced, styles[owner]))
    text.close()
    turn = round(max(turns, key=turns.__getitem__, default=0)) % 4
    words = []
    for letters, xs, ys, spaced, (face, fixed, size, angle) in found:
        if abs((angle - turn + 2) % 4 - 2) < 0.15:
            left, _, right, _ = _turned((min(xs), min(ys), max(xs), max(ys)), turn)
            baseline = _turned((xs[0], ys[0], xs[0], ys[0]), turn)[1]
            whole = letters.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            place = [round(value, 1) for value in (left, right, baseline)]
            words.append([whole, *place, size or 1, face, fixed, spaced])
    return words, turn


def _drawing(page: Any, turn: int) -> dict[str, Any]:
    """The straight lines and the dots that are drawn on the page, and its pictures."""
    rules: list[Box] = []
    dots: list[Box] = []
    pictures: list[Box] = []
    paths, has_picture = 0, False
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    sides = [ctypes.c_float() for _ in range(4)]
    for at in range(raw.FPDFPage_CountObjects(page.raw)):
        item = raw.FPDFPage_GetObject(page.raw, at)
        kind = raw.FPDFPageObj_GetType(item)
        has_picture |= kind in (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM)
        if kind == raw.FPDF_PAGEOBJ_TEXT or (
            kind == raw.FPDF_PAGEOBJ_PATH and (paths := paths + 1) > MAX_PATHS
        ):
            continue
        raw.FPDFPageObj_GetBounds(item, *sides)
        x0, y0, x1, y1 = (side.value for side in sides)
        x0, y0, x1, y1 = _turned((x0, y0, x1, y1), turn)
        if kind != raw.FPDF_PAGEOBJ_PATH and min(x1 - x0, y1 - y0) > RULE_POINTS:
            # A form is a figure, unless it wraps the whole page.
            is_page = kind == raw.FPDF_PAGEOBJ_FORM and raw.FPDFPage_CountObjects(page.raw) < 3
            if min(x1 - x0, y1 - y0) > PICTURE_POINTS and not is_page:
                pictures.append((x0, y0, x1, y1))
            continue
        raw.FPDFPath_GetDrawMode(item, fill, stroke)
        if min(x1 - x0, y1 - y0) <= RULE_POINTS:
            rules.append((x0, y0, x1, y1))
        elif max(x1 - x0, y1 - y0) <= DOT_POINTS:
            dots.append((x0, y0, x1, y1))
        elif stroke.value and raw.FPDFPath_CountSegments(item) in (4, 5):
            rules += (x0, y0, x1, y0), (x0, y1, x1, y1), (x0, y0, x0, y1), (x1, y0, x1, y1)
    if paths > MAX_PATHS:
        rules, dots = [], []
    return {"rules": rules, "dots": dots, "pictures": pictures, "has_picture": has_picture}


def _outline(document: Any) -> Iterator[list[Any]]:
    for entry in islice(document.get_toc(), MAX_OUTLINE_ENTRIES):
        if (target := entry.get_dest()) and (page := target.get_index()) is not None:
            mode, view = target.get_view()
            top = -view[1] if mode == raw.PDFDEST_VIEW_XYZ and len(view) > 1 and view[1] else None
            with suppress(UnicodeError):
                yield [entry.level, entry.get_title(), page + 1, top]


def _page(document: Any, index: int) -> dict[str, Any]:
    try:
        page = document[index]
    except pdfium.PdfiumError:
        nothing: dict[str, Any] = {name: [] for name in ("words", "rules", "dots", "pictures")}
        return nothing | {"has_picture": True, "box": (0, 0, 1, 1)}
    words, turn = _words(page)
    found = {"words": words, "box": _turned(page.get_bbox(), turn), **_drawing(page, turn)}
    page.close()
    return found


def limit_memory(max_bytes: int) -> None:
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # A lower limit is in force.
            resource.setrlimit(resource.RLIMIT_AS, (max_bytes, max_bytes))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def main(max_pages: int, max_memory: int) -> None:
    limit_memory(max_memory)
    data = sys.stdin.buffer.read()
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        print(json.dumps({"error": "locked" if locked else "damaged"}))
        return
    if len(document) > max_pages:
        print(json.dumps({"error": "long"}))
        return
    title = ""
    with suppress(UnicodeError):
        title = document.get_metadata_value("Title")
    outline = list(_outline(document))
    print(json.dumps({"title": title, "outline": outline}))
    for index in range(len(document)):
        print(json.dumps(_page(document, index)))
        if (index + 1) % PAGES_BETWEEN_REOPENING == 0:
            document.close()
            document = pdfium.PdfDocument(data)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
