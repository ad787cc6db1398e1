"""What a page's text is laid out as: a table of people, numbered questions, or prose on a word."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby, islice

from bookside_book.document.inline import is_inline
from bookside_book.document.tree import HEADINGS, UNSEEN, Element, Node
from bookside_book.privacy.terms import (
    Term,
    in_sentence,
    means,
    names_one_work,
    terms_of,
    tokens_of,
)

FEWEST_PEOPLE = 3
A_CLASS = 12
"""A table of this many people is no lesson's example, however long the page round it."""
CLASS_YEARS = 10
"""Classmates' years of birth or of leaving lie this close together, and authors' do not."""
TOKENS_PER_MENTION = 300
"""A lesson names its subject at least this often."""
_SAMPLE_CHARACTERS = 20_000
_TITLE_CHARACTERS = 100
_STAMP_TERMS = 3

_NO_TITLE = re.compile(r"[.?:。？：।۔]\s*$")
_NUMBERED = re.compile(r"\(?(?:\d{1,3}[a-z]?[.)、．](?!\d)|\d{1,3}(?:\.\d+)*\W*$)")
_WORD = r"[^\W\d_]{2,20}(?:['’-][^\W\d_]{1,20})?"
_VALUE = r"(?:[\w.+-]{1,40}@[\w.-]{1,60}|[A-Za-z]?\d[\d./%]{0,12}|[A-F][+-]?)(?![\w@])"
_RECORD = re.compile(rf"(?<!\w)({_WORD},? {_WORD})((?:[\s,;:|<>()–—-]{{1,40}}{_VALUE})+)")
_ENTRY = re.compile(rf"({_WORD},? {_WORD}) ?[:–—-] ")
_BLANK = re.compile(r"([^\W\d_]{1,20}) ?[:：]? ?(?:_{4}|\.{6})")
_POINTS = re.compile(r"[(\[（]\d{1,3} ?([^\d()\[\]（）]{1,8})[)\]）]")
_DATE = re.compile(r"\d+([/.-])\d+\1\d+")
_YEAR = re.compile(r"(?<![\w.])(?:1[4-9]|20)\d\d(?![\w@])")
_FULL_STOP = re.compile(r"[^\W\d_]{2}[.!?](?!\S)")
_SENTENCE_END = re.compile(r"(?<=[.!])\s+|(?<=[。！])")
_CONTACT = re.compile(r"\w@\w|\d{5}")
_FIELD_END = re.compile(r"[\n\t,;:|(<，、]| [–—-] |\d+")
_GRADE = re.compile(r"\d|\b[A-F](?:[+−-]|\b(?! [a-z]))")
_VALUES = re.compile(rf"(?<![\w@.]){_VALUE}")


def blocks(parent: Element, *, in_list: bool = False) -> Iterator[tuple[str, str]]:
    """Each block's text, after `heading`, `numbered`, `pre`, `table` or `prose`."""
    for inline, nodes in groupby(parent.children, is_inline):
        if inline:
            if text := "".join(map(_text, nodes)).strip():
                yield "numbered" if in_list else "prose", text
            continue
        for node in nodes:
            assert isinstance(node, Element)
            if node.tag in HEADINGS:
                yield "heading", node.text().strip()
            elif node.tag == "table":
                yield "table", "\n".join("\t".join(row) for row in _rows(node))
            elif node.tag == "pre":
                yield "numbered" if in_list else "pre", node.text()
            elif node.tag not in UNSEEN:
                yield from blocks(node, in_list=in_list or node.tag == "ol")


def title_lines(page: Element) -> Iterator[str]:
    """The short lines that open it, up to its first sentence or section."""
    levels = [e.tag for e in page.descendants() if e.tag in HEADINGS]
    is_titled = bool(levels) and (levels[0] == "h1" or all(levels[0] < tag for tag in levels[1:]))
    for at, (kind, text) in enumerate(blocks(page)):
        if kind != "prose" and not (kind == "heading" and is_titled and not at):
            return
        for line in text.splitlines():
            if len(line) > _TITLE_CHARACTERS or _NO_TITLE.search(line):
                return
            yield line


def _text(node: Node) -> str:
    if isinstance(node, str):
        return node
    return "\n" if node.tag == "br" else "".join(map(_text, node.children))


def _rows(table: Element) -> Iterator[list[str]]:
    for row in table.descendants():
        if row.tag == "tr":
            yield [" ".join(c.text().split()) for c in row.children if isinstance(c, Element)]


def is_numbered(page: Element) -> bool:
    """Whether most of it is numbered questions, or answers to them."""
    numbered = total = 0
    is_inside = False
    for kind, text in blocks(page):
        if kind == "heading":
            # "2. Solubility" heads a lesson's section.
            is_named = means(text[:40], "subject")
            is_inside = _opens_with_work(text) or (bool(_NUMBERED.match(text)) and not is_named)
            continue
        is_inside |= kind == "prose" and _starts_work(text)
        total += len(text)
        numbered += len(text) * (is_inside or kind == "numbered")
    return 2 * numbered > total


def asks_for_name(page: Element) -> bool:
    """Whether it opens with a blank for the name of whoever fills it in."""
    opening = " ".join(text[:200] for _, text in islice(blocks(page), 8))
    return any(means(word, "person") for word in _BLANK.findall(opening))


def is_stamped_secret(page: Element) -> bool:
    """Whether a sentence at its top says little but that it is for staff."""
    for kind, text in islice(blocks(page), 3):
        for sentence in _SENTENCE_END.split(text[:300])[:2] if kind == "prose" else ():
            warning = terms_of(sentence, words="sentence_words.toml")
            if 0 < len(warning) <= _STAMP_TERMS and "secret" in warning[-1].meanings:
                return True
    return False


def is_exam_paper(page: Element, *, is_doubted: bool) -> bool:
    """Whether its numbered questions come with two signs of an exam, or if `is_doubted` three."""
    found = list(islice(blocks(page), 200))
    start = next(
        (at for at, (kind, text) in enumerate(found) if kind == "numbered" or _starts_work(text)), 0
    )
    lines = [line for _, text in found[: min(start, 12)] for line in text[:600].splitlines()]
    questions = "\n".join(text for _, text in found[start:])[:_SAMPLE_CHARACTERS]
    has_points = sum("points" in in_sentence(word) for word in _POINTS.findall(questions)) > 1
    signs = (
        any("sitting" in in_sentence(line) for line in lines),
        any(map(_announces_exam, lines)),
        has_points or asks_for_name(page),
    )
    return bool(start) and sum(signs) >= 2 + is_doubted


def _opens_with_work(text: str) -> bool:
    """As "Question 3" does."""
    return names_one_work(terms_of(text[:40])[:2])


def _starts_work(text: str) -> bool:
    return _opens_with_work(text) or bool(_NUMBERED.match(text))


def _announces_exam(line: str) -> bool:
    """As "Midterm Examination, October 14" does, and "The midterm is on Friday" does not."""
    meanings = [term.meanings for term in terms_of(re.split(r"[,.:;|–—]", line)[0])]
    is_exam = any(m.startswith("exam.") for some in meanings for m in some)
    return is_exam and not any(some & {"subject", "public"} for some in meanings)


def is_about(page: Element, term: Term) -> bool:
    """Whether its sentences keep using the word, in the singular or the plural."""
    prose = " ".join(text for kind, text in blocks(page) if kind == "prose" and len(text) > 30)
    tokens = tokens_of(prose[:_SAMPLE_CHARACTERS])
    word = " ".join(term.tokens)
    stem = word[: max(len(word) - 2, 4)]
    return f" {' '.join(tokens)}".count(f" {stem}") * TOKENS_PER_MENTION >= max(len(tokens), 1)


def _fields(text: str) -> list[str]:
    """Its lines, cut where one entry of a list may end."""
    fields = (field.strip(" .)") for field in _FIELD_END.split(text[:_SAMPLE_CHARACTERS]))
    return [field for field in fields if field]


def may_hold_people(page: Element) -> bool:
    """False for sentences with no names or addresses among them. A list may be run together."""
    fields = _fields("\n".join(text for kind, text in blocks(page) if kind != "heading"))
    words = " ".join(fields).split()
    text = "\n".join(text for _, text in blocks(page))[:_SAMPLE_CHARACTERS]
    return (
        sum(map(_is_name, fields)) > 1
        or 2 * sum(" " not in field for field in fields) > len(fields)
        or 2 * sum(word[0].isupper() for word in words) > len(words)
        or bool(_CONTACT.search(text))
        or not _FULL_STOP.search(text)
    )


def may_hold_marks(page: Element) -> bool:
    """Whether it has a number, a letter grade or a list of people, or a table."""
    return may_hold_people(page) or any(
        _GRADE.search(text) or kind == "table" for kind, text in blocks(page)
    )


def sets_task(page: Element) -> bool:
    """Whether one of its paragraphs tells the reader to work something out."""
    prose = (text for kind, text in blocks(page) if kind in ("prose", "numbered"))
    return any("task" in in_sentence(text[:600]) for text in islice(prose, 20))


def lists_people(page: Element, *, is_expected: bool, is_exercise: bool) -> bool:
    """Whether it has people's names with their marks, numbers or addresses.

    If the file's name has made that `is_expected`, they need not be most of it.
    The few people in what `is_exercise` are made up.
    """
    found = [
        (kind, text[:_SAMPLE_CHARACTERS])
        for kind, text in blocks(page)
        if is_expected or kind != "heading"
    ]
    size = sum(len(text) for _, text in found)
    for kind, text in found:
        is_most = is_expected or 2 * len(text) > size
        if kind == "table" or is_most:
            rows = [re.split(r"\s*[\t,;|]\s*|\s{2,}", line.strip()) for line in text.splitlines()]
            people = _people_under_headers(rows)
            if people >= (2 if is_most and not is_exercise else A_CLASS):
                return True
    text = "\n".join(text for _, text in found if not _is_timetable(text))[:_SAMPLE_CHARACTERS]
    if means(text[:200], "staff"):
        return False
    matches = [r for r in _RECORD.finditer(_DATE.sub("/", text)) if _is_name(r[1])]
    records = [r[0] for r in matches]
    if _are_dated_apart(records) or (is_exercise and len(records) < A_CLASS):
        matches, records = [], []
    is_most = 2 * sum(map(len, records)) > len(text)
    if is_expected:
        entries = (_ENTRY.match(line) for line in text.splitlines())
        named = {entry[1] for entry in entries if entry and _is_name(entry[1])}
        # In a longer text, "Credit Step 1" and "Credit Step 2" are not two people.
        people = len(records) if is_most else len({r[1] for r in matches})
        return people >= 2 or len(named) >= FEWEST_PEOPLE
    return len(records) >= FEWEST_PEOPLE and is_most


def is_mostly_names(page: Element) -> bool:
    """Whether most of it is full names, with nothing kept on them."""
    text = "\n".join(text for kind, text in blocks(page) if kind != "heading")[:_SAMPLE_CHARACTERS]
    names = [field for field in _fields(text) if " " in field and _is_name(field)]
    is_most = 2 * sum(map(len, names)) > sum(map(str.isalpha, text))
    return len(set(names)) >= FEWEST_PEOPLE and is_most


def _is_timetable(text: str) -> bool:
    header = text[:200].partition("\n")[0]
    if "\t" not in header:
        return False
    meanings = {meaning for term in terms_of(header) for meaning in term.meanings}
    is_of_events = "calendar" in meanings or ("agenda" in meanings and "record" not in meanings)
    return is_of_events and "person" not in meanings


def _are_dated_apart(records: Sequence[str]) -> bool:
    """Whether all that is given of them is years, as in a reading list."""
    text = "\n".join(records)
    years = [int(year) for year in _YEAR.findall(text)]
    if not years or re.search(r"[\d@]", _YEAR.sub("", text)):
        return False
    return min(years) + CLASS_YEARS < max(years) <= datetime.now(UTC).year


def _people_under_headers(rows: Sequence[Sequence[str]]) -> int:
    """How many rows name a person, in a table that keeps a record of each."""
    for at, row in enumerate(rows[:3]):
        headers = [terms_of(cell[:40]) for cell in row]
        meanings = {meaning for terms in headers for term in terms for meaning in term.meanings}
        columns = [
            column
            for column, terms in enumerate(headers)
            if terms and all(term.meanings & {"person", "neutral", "number"} for term in terms)
            if any("person" in term.meanings for term in terms)
        ]
        is_record = "record" in meanings or any(meaning.startswith("exam.") for meaning in meanings)
        is_register = sum(map(_is_day, row)) > 1
        is_marked = is_record or "work" in meanings
        if columns and "staff" not in meanings and (is_marked or is_register):
            body = [cells for cells in rows[at + 1 :] if len(cells) > columns[0]]
            kept = [
                cells
                for cells in body
                if (is_marked and any(map(_VALUES.search, cells)))
                or (is_register and any(map(_is_tick, cells)))
            ]
            people = sum(_is_name(cells[columns[0]]) for cells in kept)
            return people if 2 * people > len(body) else 0
    return 0


def _is_day(header: str) -> bool:
    """As "Mon", "3 Oct" and "3/10" are."""
    terms = terms_of(header[:40])
    is_dated = means(header[:40], "calendar") or bool(re.fullmatch(r"\d+(?:[/-]\d+){1,2}", header))
    return is_dated and all(term.meanings & {"calendar", "number"} for term in terms)


def _is_tick(cell: str) -> bool:
    """A register has a letter or a sign for each day, where a rota has hours or a place."""
    return len(cell) == 1 or "attending" in in_sentence(cell)


def _is_name(text: str) -> bool:
    """Its first and last words have capitals, in a script that has them."""
    words = text.replace(",", " ").split()
    if not 0 < len(words) <= 5 or any(character.isdigit() for character in text):
        return False
    is_capital = all(word[0].isalpha() and not word[0].islower() for word in (words[0], words[-1]))
    return is_capital and means(text, "subject")
