"""Judging a file by its name, its folders, its title and its shape."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import PurePosixPath

from bookside_book.document.tree import Element
from bookside_book.privacy.shapes import (
    asks_for_name,
    is_about,
    is_numbered,
    lists_people,
    title_lines,
)
from bookside_book.privacy.terms import Term, terms_of

# In order, so that an exam's answers are solutions.
KINDS = {
    "solutions": "solutions",
    "marks": "students' marks",
    "people": "a class list",
    "instructor": "notes for instructors",
    "exam": "an exam",
}
_OPENING_LINES = 3
_NO_SUBJECT = {"number", "neutral", "work"}
_EXAM = {"exam.sure", "exam.plain", "exam.alone", "exam.hints"}


@dataclass(frozen=True)
class Verdict:
    kind: str
    reason: str
    is_sure: bool = True
    """False if all that speaks for it is a word that the text does not go on to be about."""


def judge(path: str, title: str, page: Element) -> Verdict | None:
    """Why the file at that path in the book looks private, if it does."""
    *folders, name = PurePosixPath(path).with_suffix("").parts
    opening = list(islice(title_lines(page), _OPENING_LINES))
    labels = [("its name", terms_of(name))]
    labels += [("its title", terms_of(line)) for line in (title[:200], *opening[:1])]
    own = [term for _, terms in labels for term in terms]
    meanings = {meaning for term in own for meaning in term.meanings}
    is_for_readers = "public" in meanings
    labels += [("its folder's name", terms_of(folder)) for folder in reversed(folders)]
    # A stamp under the title, such as "Answer key".
    for line in opening:
        terms = terms_of(line)
        if not any("subject" in term.meanings for term in terms):
            labels.append(("its heading", [t for t in terms if _is_sure(t)]))
    verdicts = [
        Verdict(kind, f"{place} suggests {what}", is_sure)
        for kind, what in KINDS.items()
        if not ((kind == "exam" and is_for_readers) or (kind == "marks" and "rules" in meanings))
        for place, terms in labels
        for is_sure in _signs(kind, terms, page, is_folder=place == "its folder's name")
        # "Solution" may only label the first of a page's parts.
        if is_sure or (kind, place) != ("solutions", "its title")
    ]
    if verdicts:
        same = [verdict for verdict in verdicts if verdict.kind == verdicts[0].kind]
        return max(same, key=lambda verdict: verdict.is_sure)
    if "sat" in meanings and not is_for_readers and asks_for_name(page):
        return Verdict("exam", "it is a test with a blank for the student's name")
    if "rules" not in meanings and any(_is_on_marking(terms) for _, terms in labels[:2]):
        return Verdict("instructor", "it is named for the marking of one piece of work")
    is_hinted = any(meaning.startswith(("marks.", "people.")) for meaning in meanings)
    if lists_people(page, is_expected=is_hinted and not is_for_readers):
        return Verdict("people", "it lists people, with their marks or addresses")
    return None


def _is_on_marking(terms: Sequence[Term]) -> bool:
    has_work = any("work" in a.meanings and "number" in b.meanings for a, b in pairwise(terms))
    return has_work and any("marking" in term.meanings for term in terms)


def _is_sure(term: Term) -> bool:
    return any(meaning.endswith(".sure") for meaning in term.meanings)


def _signs(kind: str, terms: Sequence[Term], page: Element, *, is_folder: bool) -> Iterator[bool]:
    """For each term of one label that says that the page is of this kind, whether it is sure."""
    for term in terms:
        others = [other for other in terms if other is not term]
        subjects = [other for other in others if not other.meanings & (_NO_SUBJECT | _EXAM)]
        is_key = kind == "solutions" and _names_what_it_solves(term, terms, subjects)
        if is_key or f"{kind}.sure" in term.meanings:
            yield True
        elif f"{kind}.plain" in term.meanings and (subjects or kind == "solutions"):
            words = [t for t in terms if t is term or t in subjects]
            if term in (words[0], words[-1]) and not (is_folder and subjects):
                if kind in ("solutions", "exam") and is_numbered(page):
                    yield True
                elif not is_about(page, term):
                    yield False
        elif subjects:
            continue
        elif term.meanings & {f"{kind}.plain", f"{kind}.alone"}:
            yield kind != "solutions" or is_numbered(page)
        elif kind == "exam" and "exam.hints" in term.meanings:
            is_version = any("work" in other.meanings for other in others)  # As "lab3-final" is.
            if not is_version and is_numbered(page):
                yield True


def _names_what_it_solves(term: Term, terms: Sequence[Term], subjects: Sequence[Term]) -> bool:
    """As "hw3-solutions" and "Answers to the exam" do."""
    if not term.meanings & {"solutions.plain", *["solutions.alone"] * (not subjects)}:
        return False
    words = [t for t in terms if t is term or not t.meanings & {"number", "neutral"}]
    return any(
        term in pair and other.meanings & {"work", *_EXAM}
        for pair in pairwise(words)
        for other in pair
    )
