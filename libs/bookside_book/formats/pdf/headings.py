"""Which lines are headings: those that the PDF's outline names, and those in larger type."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bookside_book.document.inline import joined, spans_of
from bookside_book.document.role_names import named
from bookside_book.formats.losses import FORMULA
from bookside_book.formats.pdf.lines import BULLET, Line, Run, nodes_of

LARGER = 1.12
MAX_HEADING_LINES = 3
MAX_HEADING_CHARACTERS = 150
MAX_BOLD_CHARACTERS = 70
TITLE_PAGES = 2
# In ems. A box's text is set in by its padding or its icon, and a second column by far more.
MIN_INSET, MAX_INSET = 0.4, 8

_NUMBERED = re.compile(r"(?:\d+|[A-Z](?=\.\d))((?:\.\d+)*)\.? \S")
# "Chapter 4" in any language, or a number alone.
_LABEL = re.compile(r"(?:\w+ )?(?:\d+|[A-Z]|[IVXL]+)(?:\.\d+)*[.:]?")


class Entry(NamedTuple):
    """A line of the PDF's outline."""

    depth: int
    title: str
    page: int
    y: float | None


@dataclass
class Heading:
    level: int
    """From 1, or 0 for the title."""
    text: str
    page: int


def with_headings(
    lines: list[Line], outline: Sequence[Entry], body_size: float
) -> Iterator[Line | Heading]:
    """The lines, with each heading in place of those that print it."""
    listed = _listed(lines, outline)
    taken = {at for start, (count, _) in listed.items() for at in range(start, start + count)}
    styled = dict(_styled(lines, body_size, taken, only_numbered_bold=bool(listed)))
    for start in _labels(lines, styled, taken, body_size):
        del styled[start]
    title = None
    first = min(listed, default=0)
    if front := [at for at in styled if at < first and lines[at].page <= TITLE_PAGES]:
        # What else is large on a title page, such as its authors, heads nothing.
        title = max(front, key=lambda start: lines[start].size)
        styled = {start: n for start, n in styled.items() if start == title or start not in front}
    sizes = sorted({round(lines[start].size) for start in styled}, reverse=True)
    at = listed_level = 0
    listed_size = float("inf")
    while at < len(lines):
        line = lines[at]
        count, headings = listed.get(at, (0, []))
        if headings:
            yield from headings
            listed_level, listed_size = headings[-1].level, line.size if count else float("inf")
        if not count and (count := styled.get(at, 0)):
            level = sizes.index(round(line.size)) + 1
            if at == title:
                level = 0
            elif listed:
                level = listed_level + (line.size < listed_size or not listed_level)
            elif (number := _NUMBERED.match(line.text)) and line.size < LARGER * body_size:
                level += number[1].count(".")
            yield Heading(level, _text(lines[at : at + count]), line.page)
        elif not count:
            yield line
        at += count or 1


def _text(lines: Sequence[Line]) -> str:
    runs = (run for line in lines for run in (*line.runs, Run(" ", "")))
    return joined(spans_of(nodes_of(runs))).plain


def letters(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


def _listed(lines: list[Line], outline: Sequence[Entry]) -> dict[int, tuple[int, list[Heading]]]:
    """By a line's index: how many lines from it print an entry's title, and the headings there."""
    on_page = defaultdict(list)
    for at, line in enumerate(lines):
        on_page[line.page].append(at)
    plain = [letters(line.text) for line in lines]
    found: dict[int, tuple[int, list[Heading]]] = {}
    taken: set[int] = set()
    printed = 0
    for entry in outline:
        # A link may lead to the foot of the page before its heading.
        free = [at for page in (0, 1) for at in on_page[entry.page + page] if at not in taken]
        title = " ".join(entry.title.split())
        if place := _printed(lines, plain, free, entry):
            start, count = place
            title = _text(lines[start : start + count])
            taken.update(range(start, start + count))
            printed += 1
        else:
            below = (a for a in free if entry.y is None or lines[a].y >= entry.y)
            start, count = next((a for a in below if lines[a].page == entry.page), -1), 0
        if start >= 0 and title:
            before = found.get(start, (0, []))[1]
            found[start] = count, [*before, Heading(entry.depth + 1, title, lines[start].page)]
    # An outline of "Page 1" and "Slide 2" says less than the type does.
    wordings = Counter(re.sub(r"\d+", "", entry.title) for entry in outline)
    return found if printed or len(wordings) > 1 else {}


def _printed(
    lines: list[Line], plain: list[str], free: list[int], entry: Entry
) -> tuple[int, int] | None:
    """The lines that say the title, with or without a number before it."""
    title = letters(entry.title)
    numbered = _NUMBERED.match(entry.title) or re.match(r"[A-Z] \S", entry.title)
    bare = letters(entry.title[numbered.end() - 1 :]) if numbered else title
    places = []
    for start in free:
        for count in range(1, min(MAX_HEADING_LINES, len(lines) - start) + 1):
            text = "".join(plain[start : start + count])
            is_mixed = bool(lines[start].code) != bool(lines[start + count - 1].code)
            if is_mixed or not (bare and plain[start] and text.endswith(bare)):
                continue
            words = " ".join(line.text for line in lines[start : start + count]).split()
            labels = (" ".join(words[:n]) for n in (1, 2))
            if text in (title, bare) or any(
                _LABEL.fullmatch(label) and text.removeprefix(letters(label)) in (title, bare)
                for label in labels
            ):
                places.append((start, count))
                break
    if not places:
        return None

    def unlikeness(place: tuple[int, int]) -> tuple[object, ...]:
        first, last = lines[place[0]], lines[sum(place) - 1]
        distance = 0 if entry.y is None else abs(first.y - entry.y)
        return first.page, -round(last.size), not last.bold, -place[1], distance

    start, count = min(places, key=unlikeness)
    return (start, count) if lines[start].page == entry.page or lines[start].bold else None


def _styled(
    lines: list[Line], body_size: float, taken: set[int], *, only_numbered_bold: bool
) -> Iterator[tuple[int, int]]:
    """Where each heading that is known by its type starts, and how many lines it has."""
    at = 0
    while at < len(lines):
        line, end = lines[at], at + 1
        if at in taken or not (line.size >= LARGER * body_size or line.bold) or line.table:
            at = end
            continue
        while end < len(lines) and end not in taken and _goes_on(lines[end - 1], lines[end]):
            end += 1
        text = " ".join(line.text for line in lines[at:end])
        if line.size >= LARGER * body_size:
            fits = len(text) <= MAX_HEADING_CHARACTERS and end - at <= MAX_HEADING_LINES
        else:
            above = lines[at - 1]
            fits = (
                len(text) <= MAX_BOLD_CHARACTERS
                and line.size >= 0.98 * body_size
                and not (line.code or text.endswith(":") or _is_row(line))
                and not (above.page == line.page and 0 <= line.y - above.y < 1.45 * line.size)
                and bool(_NUMBERED.match(text) or not only_numbered_bold)
            )
        is_text = text.endswith((".", ",", ";")) or BULLET.match(text) or text.startswith(FORMULA)
        if fits and not is_text and sum(map(str.isalpha, text)) > 1 and end < len(lines):
            yield at, end - at
        at = end


def _labels(
    lines: list[Line], styled: dict[int, int], listed: set[int], body_size: float
) -> list[int]:
    """Which of the styled lines label an aside, as "Note" does, and so head no section."""
    # Where an exercise or a solution ends is known from its being a section.
    wordings = {
        at: (letters(lines[at].text), round(lines[at].size))
        for at, count in styled.items()
        if count == 1 and not (re.search(r"\d", lines[at].text) or named(lines[at].text))
    }
    # In larger type, "Summary" may head a part of each chapter, and "Example" several slides.
    # So there a wording must recur in mid-page, with no greater heading in between.
    recurring: set[tuple[str, int]] = set()
    in_bold: set[tuple[str, int]] = set()
    by_size: dict[int, set[tuple[str, int]]] = {}
    for at in sorted({*styled, *listed}):
        line, wording = lines[at], wordings.get(at)
        by_size = {n: s for n, s in by_size.items() if n >= round(line.size) and at not in listed}
        is_large = line.size >= LARGER * body_size
        if wording and not (is_large and (not at or lines[at - 1].page != line.page)):
            seen = by_size.setdefault(wording[1], set()) if is_large else in_bold
            (recurring if wording in seen else seen).add(wording)

    def style(line: Line) -> tuple[int, int]:
        return round(line.size), round(line.left)

    # The only "Caution" is known by being set in just as each "Warning" is.
    margins = {(line.page, round(line.left)) for line in lines}
    boxed = {
        style(line)
        for line in (lines[at] for at, wording in wordings.items() if wording in recurring)
        if any(
            (line.page, round(line.left) - inset) in margins
            for inset in range(round(MIN_INSET * body_size), round(MAX_INSET * body_size))
        )
    }
    return [at for at in wordings if wordings[at] in recurring or style(lines[at]) in boxed]


def _is_row(line: Line) -> bool:
    return len(line.cells) > 1 + bool(_NUMBERED.match(line.text))


def _goes_on(above: Line, line: Line) -> bool:
    if line.page != above.page or line.table or line.y <= above.y:
        return False
    if _LABEL.fullmatch(above.text) and line.size >= above.size and line.bold == above.bold:
        return line.bold and not _NUMBERED.match(line.text) and line.size > above.size
    same_type = abs(line.size - above.size) < 0.3 and line.bold == above.bold
    return same_type and line.y - above.y < 1.5 * line.size and not _NUMBERED.match(line.text)
