"""What runs over a page's end, cut so that a citation opens the page where its sentence starts."""

import re
from dataclasses import replace
from itertools import groupby

from sentencex import segment

from bookside_book.formats.pdf.lines import Line, Run


def by_page(lines: list[Line]) -> list[list[Line]]:
    """A paragraph's lines, cut at the first sentence that starts on each new page."""
    parts: list[list[Line]] = [[]]
    for _, same in groupby(lines, lambda line: line.page):
        page = list(same)
        start = _first_sentence(parts[-1][-1], page) if parts[-1] else None
        if start is None:
            parts[-1] += page
            continue
        at, offset = start
        parts[-1] += page[:at] + ([_slice(page[at], 0, offset)] if offset else [])
        parts.append([_slice(page[at], offset, len(page[at].text)), *page[at + 1 :]])
    return parts


def _first_sentence(before: Line, lines: list[Line]) -> tuple[int, int] | None:
    """The line on which one starts, and where in it."""
    text = " ".join(map(_without_note_marks, [before, *lines]))
    first, end = len(before.text) + 1, 0
    # Its rules for English find the full stops of any language. Other abbreviations only cut early.
    for sentence in filter(None, map(str.strip, segment("en", text))):
        start = text.find(sentence, end)
        end = start + len(sentence)
        if (offset := start - first) >= 0:
            for at, line in enumerate(lines):
                if offset < len(line.text):
                    return at, offset
                offset -= len(line.text) + 1
    return None


def _without_note_marks(line: Line) -> str:
    """A footnote's number after a full stop would hide the sentence's end. The length is kept."""
    text = ""
    for run in line.runs:
        if run.tag == "sup" and re.search(r"[.!?][\"'”’)]?$", text[-2:]):
            text = text.rstrip(".!?\"'”’)").ljust(len(text) + len(run.text) - 1, "x") + "."
        else:
            text += run.text
    return text


def _slice(line: Line, start: int, end: int) -> Line:
    runs, at = [], 0
    for text, tag in line.runs:
        if part := text[max(start - at, 0) : max(end - at, 0)]:
            runs.append(Run(part, tag))
        at += len(text)
    return replace(line, text=line.text[start:end], runs=runs)


def with_header(table: Line, before: Line) -> Line:
    """A table that goes on from the page before has that one's header, if it has one in bold."""
    header, first = before.table[0], table.table[0]

    def is_bold(row: list[list[Line]]) -> bool:
        return all(line.bold for cell in row for line in cell)

    goes_on = table.page == before.page + 1 and len(header) == len(first)
    if goes_on and is_bold(header) and not is_bold(first):
        return replace(table, table=[header, *table.table])
    return table
