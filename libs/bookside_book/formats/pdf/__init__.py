"""PDF. A file says only where each word is drawn, so the rest is worked out from that."""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from bookside_book.document.tree import Element
from bookside_book.formats.losses import warn_of_losses
from bookside_book.formats.pdf import scans
from bookside_book.formats.pdf.characters import as_words
from bookside_book.formats.pdf.formulas import with_placeholders
from bookside_book.formats.pdf.fractions import with_fractions
from bookside_book.formats.pdf.furniture import Page, remove_contents, remove_running_heads
from bookside_book.formats.pdf.headings import Entry, Heading, letters, with_headings
from bookside_book.formats.pdf.lines import Box, Line, Run, Word, line_of, rows_of, with_bullet
from bookside_book.formats.pdf.order import in_reading_order
from bookside_book.formats.pdf.paragraphs import Typesetting, elements_of
from bookside_book.formats.pdf.right_to_left import in_logical_order, is_right_to_left, mirrored
from bookside_book.formats.pdf.tables import take_tables
from bookside_book.formats.registry import MB, Document, Warn
from bookside_book.model import PageError

MAX_PAGES = 5000
MAX_WORDS = 3_000_000
MAX_LINES_A_PAGE = 2000
MAX_MEMORY_BYTES = 1000 * MB
MAX_SECONDS = 600

_ERRORS = {
    "locked": "it is locked with a password (save a copy without one)",
    "damaged": "it is damaged, or is no PDF file (export it again)",
    "long": f"it has more than {MAX_PAGES:,} pages (split it)",
}
# What PDFium gives for a typeface that does not say which letters it draws.
_NO_LETTER = re.compile(r"[\x00-\x1f\ue000-\uf8ff\ufffd]")


def read(data: bytes, warn: Warn) -> Document:
    records = _extract(data)
    about = next(records)
    if "error" in about:
        raise PageError(_ERRORS[about["error"]])
    pages, pictures, notes, is_scan = _pages(records, data)
    lines = [line for page in pages for line in page.lines]
    body_size = _body_size(lines)
    remove_running_heads(pages, body_size)
    for page in pages:
        page.lines = in_reading_order(page.lines)
    remove_contents(pages)
    lines = [line for page in pages for line in page.lines]
    _forget_code_if_typewritten(lines)
    items = list(with_headings(lines, [Entry(*entry) for entry in about["outline"]], body_size))
    title = _take_title(items, about["title"], lines)
    tree = Element("div", list(elements_of(items, Typesetting(lines))))
    tree.attrs |= {"data-scan": ""} if is_scan else {}
    warn_of_losses(tree, warn, pictures=pictures, notes=notes)
    # No language: a PDF gives that of the program that made it, whatever is written.
    return Document(tree, title)


def _extract(data: bytes) -> Iterator[dict[str, Any]]:
    program = str(Path(__file__).with_name("extract.py"))
    command = [sys.executable, "-P", program, str(MAX_PAGES), str(MAX_MEMORY_BYTES)]
    with tempfile.TemporaryFile() as output:
        try:
            subprocess.run(
                command,
                input=data,
                stdout=output,
                stderr=subprocess.DEVNULL,
                timeout=MAX_SECONDS,
                check=True,
            )
        except subprocess.TimeoutExpired:
            raise PageError(f"reading it takes over {MAX_SECONDS} seconds (split it)") from None
        except subprocess.CalledProcessError:
            raise PageError(
                f"it is damaged, or needs over {MAX_MEMORY_BYTES // MB:,} MB to read"
                " (export it again)"
            ) from None
        output.seek(0)
        yield from map(json.loads, output)


def _pages(
    records: Iterator[dict[str, Any]], data: bytes
) -> tuple[list[Page], int, list[str], bool]:
    """The pages, how many pictures they have, what the author should know of scanned ones, and
    whether all their text is from OCR."""
    pages, scanned, crowded, total = [], [], [], 0
    pictures: dict[int, list[tuple[int, ...]]] = {}
    for number, record in enumerate(records, 1):
        words = [Word(*word) for word in record["words"]]
        if (total := total + sum(word.spaced for word in words)) > MAX_WORDS:
            raise PageError(f"it has more than {MAX_WORDS:,} words (split it)")
        text = "".join(word.text for word in words)
        # A scan may still have a page number or a scanner's stamp as text.
        is_scan = record["has_picture"] and len(re.findall(r"[^\W\d]", text)) < 3
        if is_scan or len(_NO_LETTER.findall(text)) > len(text) / 3:
            scanned.append(number)
            words = []
        elif len(rows_of(words)) > MAX_LINES_A_PAGE:
            crowded.append(number)
            words = []
        else:
            pictures[number] = [tuple(map(round, box)) for box in record["pictures"]]
        pages.append(_page(number, words, record["box"], record["rules"], record["dots"]))
    if scanned == [1] and len(pages) > 10:  # A book's cover is a picture.
        scanned = []
    recognised, has_text = [], any(page.lines for page in pages)
    for number, words, box in scans.read(data, scanned):
        pages[number - 1] = _page(number, words, box, [], [])
        recognised.append(number)
    cure = scans.cure(len(scanned))
    if not any(page.lines for page in pages):
        raise PageError(f"it is scanned, or has no text that can be read ({cure})")
    notes = []
    if unread := sorted({*scanned, *crowded} - {*recognised}):
        shown = ", ".join(map(str, unread[:5])) + (", …" if len(unread) > 5 else "")
        note = f"no text can be read on {len(unread)} of its {len(pages)} pages ({shown})"
        notes.append(f"{note}: {cure}" if len(unread) > len(crowded) else note)
    if recognised:
        notes.append(f"OCR read {len(recognised)} of its {len(pages)} pages, and may have misread")
    # What stands in the same place on most pages is a logo or a background.
    places = Counter(box for boxes in pictures.values() for box in boxes)
    lost = sum(n for n in places.values() if n <= max(2, len(pages) / 2))
    return pages, lost, notes, not has_text


def _page(number: int, words: list[Word], box: Box, rules: list[Box], dots: list[Box]) -> Page:
    words, rules = with_fractions(as_words(in_logical_order(words)), rules)
    if is_right_to_left(words):
        # Seen in a mirror, its columns, tables and lists are laid out as any other page's.
        words = [word._replace(left=-word.right, right=-word.left) for word in words]
        rules, dots = mirrored(rules), mirrored(dots)
    tables, words = take_tables(words, rules, number)
    lines = [line_of(with_bullet(row, dots), number) for row in rows_of(with_placeholders(words))]
    return Page(lines + tables, box[1], box[3])


def _body_size(lines: Sequence[Line]) -> float:
    """The size of most of the prose."""
    sizes: Counter[float] = Counter()
    for line in [line for line in lines if not line.code] or lines:
        sizes[line.size] += len(line.text)
    return max(sizes, key=sizes.__getitem__)


def _forget_code_if_typewritten(lines: Sequence[Line]) -> None:
    """A typewriter face marks code only where the prose is in another."""
    prose = [line for line in lines if re.search(r"[a-z]{2}\.(?: [A-Z]|$)", line.text)]
    if sum(bool(line.code) for line in prose) > 0.8 * len(prose) > 0:
        for line in lines:
            line.code = ""
            line.runs = [Run(text, "" if tag == "code" else tag) for text, tag in line.runs]


def _take_title(items: list[Line | Heading], given: str, lines: Sequence[Line]) -> str:
    """The title in the file's properties is often a template's, so it counts only if printed."""
    opening = [line for line in lines[:200] if line.page <= lines[0].page + 2]
    headings = [item for item in items if isinstance(item, Heading)]
    top = headings[0] if headings and headings[0].page == lines[0].page else None
    if top and (top.level == 0 or top in items[:4]):
        alone = all(heading.level > top.level for heading in headings[1:])
        largest = max(opening, key=lambda line: line.size)
        printed = letters(top.text)
        stands_out = letters(largest.text) in printed and not any(
            line.size >= largest.size and letters(line.text) not in printed for line in lines
        )
        if alone or stands_out or printed == letters(given):
            items.remove(top)
            return top.text
    is_printed = len(letters(given)) > 3 and letters(given) in "".join(
        letters(x.text) for x in opening
    )
    return given if is_printed else ""
