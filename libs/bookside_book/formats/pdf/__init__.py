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
from bookside_book.formats.pdf.furniture import Page, remove_contents, remove_running_heads
from bookside_book.formats.pdf.headings import Entry, Heading, letters, with_headings
from bookside_book.formats.pdf.lines import Line, Run, Word, line_of, rows_of, with_drawn_bullet
from bookside_book.formats.pdf.order import in_reading_order
from bookside_book.formats.pdf.paragraphs import Typesetting, elements_of
from bookside_book.formats.pdf.tables import take_tables
from bookside_book.formats.registry import MB, Document, Warn, storable
from bookside_book.model import PageError

MAX_PAGES = 5000
MAX_WORDS = 3_000_000
MAX_LINES_A_PAGE = 2000
MAX_MEMORY_BYTES = 1000 * MB
MAX_SECONDS = 600

_OCR = "add a text layer with an OCR program, such as ocrmypdf"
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
    pages = _pages(records, warn)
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


def _pages(records: Iterator[dict[str, Any]], warn: Warn) -> list[Page]:
    pages, unread, total = [], [], 0
    for number, record in enumerate(records, 1):
        words = [Word(*word) for word in record["words"]]
        if (total := total + len(words)) > MAX_WORDS:
            raise PageError(f"it has more than {MAX_WORDS:,} words (split it)")
        text = "".join(word.text for word in words)
        # A scan may still have a page number or a scanner's stamp as text.
        is_scan = record["has_picture"] and len(re.findall(r"[^\W\d]", text)) < 3
        is_chart = len(rows_of(words)) > MAX_LINES_A_PAGE
        if is_scan or is_chart or len(_NO_LETTER.findall(text)) > len(text) / 3:
            unread.append(number)
            words = []
        words = [word for word in words if storable(word.text)]
        tables, words = take_tables(words, record["rules"], number)
        lines = [line_of(with_drawn_bullet(row, record["dots"]), number) for row in rows_of(words)]
        pages.append(Page(lines + tables, record["box"][1], record["box"][3]))
    if not any(page.lines for page in pages):
        raise PageError(f"it is scanned, or has no text that can be read ({_OCR})")
    if unread and not (unread == [1] and len(pages) > 10):  # A book's cover is a picture.
        shown = ", ".join(map(str, unread[:5])) + (", …" if len(unread) > 5 else "")
        warn(f"no text can be read on {len(unread)} of its {len(pages)} pages ({shown}); {_OCR}")
    return pages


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
        stands_out = largest.text in top.text and not any(
            line.size >= largest.size and line.text not in top.text for line in lines
        )
        if alone or stands_out or letters(top.text) == letters(given):
            items.remove(top)
            return top.text
    is_printed = len(letters(given)) > 3 and letters(given) in "".join(
        letters(x.text) for x in opening
    )
    return given if is_printed else ""
