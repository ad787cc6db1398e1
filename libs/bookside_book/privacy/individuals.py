"""Whether a short file is on one student: their mark, their health or their conduct."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from bookside_book.document.tree import Element
from bookside_book.privacy.shapes import FEWEST_PEOPLE, blocks
from bookside_book.privacy.terms import in_sentence, terms_of

SHORT_CHARACTERS = 4000
"""About a page. In more, one such sentence is likelier an anecdote than a record."""
HISTORY_YEARS = 15
"""A file that names a year longer ago than this tells of the past."""
_LONGEST_ENTRY = 7

_SENTENCE_END = re.compile(r"(?<=[^\W\d_]{3}[.!?])\s+|(?<=\d[.!?])\s+|(?<=[。！？।۔])|\n")
_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*|[^\s,_]")
_ABBREVIATION_DOT = re.compile(r"(?<=\b[DP]r)\.|(?<=\bProf)\.")
_YEAR = re.compile(r"(?<![\d.-])(?:1\d|20)\d\d(?!\d)")
_MARK = re.compile(
    r"([^\W\d_][^:：\n.]{0,20})[:：\t]\s*"
    r"(?:(\d{1,3})(?:[.,]\d+)? ?/ ?(\d{1,3})(?![\d/])|[A-F][+−-]?(?=\s*(?:$|[(.,])))",
    re.M,
)
_MARKED_ENTRY = re.compile(
    r"(\w+(?: \w+)?)(?::| [–—-]) .*[.,;] \(?(?:[A-F][+−-]?|\d{1,3} ?(?:%|/ ?\d{1,3}))\)?\.?"
)
_STUDENT_NUMBER = re.compile(r"[\s,(:#–-]+(?:[^\W\d_]+[ .:#]+){0,2}[A-Za-z]{0,2}\d{7,10}\)?\s*")
_QUESTION = re.compile(r"[?？؟]")
_NO_NAME = {"matter", "school", "general", "task", "title", "body", "opener", "greeting"}


class _Name(NamedTuple):
    """Capitalised words in a row, and the word on each side."""

    before: str
    words: Sequence[str]
    after: str

    @property
    def is_full(self) -> bool:
        return len(self.words) > 1

    @property
    def is_topic(self) -> bool:
        """As in "Maya has" and "an extension for Maya Lee", and not "write to Maya Lee"."""
        following = in_sentence(self.after)
        is_entry = self.after in (":", "-", "–", "—", "(") or "matter" in following
        is_named = is_entry or "concerning" in in_sentence(self.before)
        return "verb" in following or (self.is_full and is_named)


def why_personal(path: str, page: Element, *, is_expected: bool) -> str:
    """`is_expected` if its name, title or folder is that of a record, such as feedback."""
    found = list(blocks(page))
    found = [block for block in found if block[0] != "pre"] or found
    opening = [line for _, text in found[:4] for line in text[:300].splitlines()]
    if any(map(_is_signed, opening)):
        return "it bears a student's name and number"
    text = "\n".join(text for _, text in found)
    if is_expected and _marks_several(text):
        return "it gives several students' marks"
    if len(text) > SHORT_CHARACTERS * (4 if is_expected else 1):
        return ""
    if not (is_expected or "school" in in_sentence(f"{path} {text}")):
        return ""
    is_titled = any(name.is_full for line in (path, *opening[:2]) for name in _names(line))
    if (is_expected or is_titled) and _has_mark(text, may_be_letter=is_expected):
        return "it gives one student's mark"
    past = datetime.now(UTC).year - HISTORY_YEARS
    if any(int(year) < past for year in _YEAR.findall(text)):
        return ""
    if _is_personal_letter(opening, text, is_expected=is_expected):
        return "it is a letter from or about one person"
    known = in_sentence(path) & {"matter"} if is_expected else set()
    prose = (text for kind, text in found if kind != "heading")
    is_familiar = is_expected or any(
        {"greeting", "teacher"} <= m for m in map(in_sentence, opening)
    )
    if any(_is_record(paragraph, known, is_familiar=is_familiar) for paragraph in prose):
        return "it names a person with their marks, health or conduct"
    return ""


def _is_record(paragraph: str, known: set[str], *, is_familiar: bool) -> bool:
    """One that sets a task or ends in a question is an exercise, and its people are made up.

    In what `is_familiar`, as a report or a letter home is, a pupil goes by a first name.
    """
    overall = in_sentence(paragraph)
    if "task" in overall or _QUESTION.match(paragraph[-1:]):
        return False
    is_named = False
    # People score and fail in sport and history too.
    is_on_schoolwork = is_familiar or "school" in overall
    has_first_names = is_familiar and "pronoun" in overall
    for sentence in _SENTENCE_END.split(paragraph):
        meanings, names = in_sentence(sentence) | known, list(_names(sentence))
        if _is_title(sentence):
            continue
        is_on_one = "honorific" in meanings or any(name.is_topic for name in names)
        is_on_one |= is_named and "pronoun" in meanings
        is_named |= any(name.is_full or (has_first_names and name.is_topic) for name in names)
        # "Priya scored 70" is as likely a lesson on averages, and "Git has failed" is on nobody.
        has_result = is_named and is_on_schoolwork and _gives_result(sentence, meanings, names)
        is_private = "matter" in meanings or has_result
        if is_on_one and is_private and "general" not in meanings:
            return True
    return False


def _gives_result(sentence: str, meanings: set[str], names: Sequence[_Name]) -> bool:
    """A result follows the name of whoever has it, unlike in "it is scored by Log Loss (below)"."""
    if "result" not in meanings or meanings & {"pronoun", "honorific"}:
        return "result" in meanings
    return any(
        "concerning" in in_sentence(name.before)
        or "result" in in_sentence(sentence.partition(name.words[-1])[2])
        for name in names
        if name.is_topic
    )


def _is_title(sentence: str) -> bool:
    """As a talk's or a book's is, with capitals on too many words for a name and a remark."""
    words = [word for word in _WORD.findall(sentence) if word.isalpha()]
    return len(words) > _LONGEST_ENTRY and all(word[0].isupper() for word in words)


def _is_personal_letter(opening: Sequence[str], text: str, *, is_expected: bool) -> bool:
    """A reference, or a student's own excuse. A letter to the class is neither."""
    greeting = next((m for m in map(in_sentence, opening) if "greeting" in m), None)
    if greeting is None or "general" in greeting:
        return False
    meanings = in_sentence(text)
    if "teacher" in greeting:
        return "matter" in meanings
    return "vouching" in meanings and (is_expected or any(name.is_full for name in _names(text)))


def _has_mark(text: str, *, may_be_letter: bool) -> bool:
    """Full marks, as in "Total: 20/20", may only say what the work is worth."""
    return any(
        "mark" in in_sentence(label) and (int(got) < int(most) if got else may_be_letter)
        for label, got, most in _MARK.findall(text)
    )


def _marks_several(text: str) -> bool:
    """As lines such as "Maya: clear, but late. B+" do."""
    entries = (_MARKED_ENTRY.fullmatch(line[:600].strip()) for line in text.splitlines())
    named = {entry[1] for entry in entries if entry and all(map(_may_be_name, entry[1].split()))}
    return len(named) >= FEWEST_PEOPLE


def _is_signed(line: str) -> bool:
    names = (name for name in _names(line) if name.is_full and name.before in ("", ":"))
    return any(_STUDENT_NUMBER.fullmatch(line.rpartition(name.words[-1])[2]) for name in names)


def _may_be_name(word: str) -> bool:
    if not (word[:1].isupper() and word[-1].islower()) or in_sentence(word) & _NO_NAME:
        return False
    return all("subject" in term.meanings for term in terms_of(word))


def _names(text: str) -> Iterator[_Name]:
    words = ["", *_WORD.findall(_ABBREVIATION_DOT.sub("", text)), ""]
    edges = [at for at, word in enumerate(words) if not _may_be_name(word)]
    for start, end in pairwise(edges):
        if 1 < end - start <= 4:
            name = _Name(words[start], words[start + 1 : end], words[end])
            if "title" not in in_sentence(name.before) and "body" not in in_sentence(name.after):
                yield name
