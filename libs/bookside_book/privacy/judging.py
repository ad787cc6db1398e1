"""Judging a file by its name, its folders, its title and its shape."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import PurePosixPath

from bookside_book.document.tree import Element
from bookside_book.privacy.individuals import why_personal
from bookside_book.privacy.shapes import (
    asks_for_name,
    is_about,
    is_exam_paper,
    is_mostly_names,
    is_numbered,
    is_stamped_secret,
    lists_people,
    may_hold_marks,
    may_hold_people,
    sets_task,
    title_lines,
)
from bookside_book.privacy.terms import Term, means, names_one_work, terms_of

# In order, so that an exam's answers are solutions.
KINDS = {
    "solutions": "solutions",
    "marks": "students' marks",
    "people": "a class list",
    "instructor": "notes for instructors",
    "exam": "an exam",
}
_OPENING_LINES = 3
_NO_SUBJECT = {"number", "neutral", "calendar", "work"}
# As Canvas and Moodle name what they download. A scanner's name has a date in that place.
_DOWNLOADED = re.compile(
    r"^[^\W\d_]+(?:_late)?_(?!20\d{6}_)\d{4,}_\d{5,}_|_assignsubmission_", re.I
)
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
    titles = [terms_of(line) for line in (title[:200], *opening[:1])]
    own = [term for terms in (labels[0][1], *titles) for term in terms]
    labels += [("its title", _without_companions(terms, page)) for terms in titles]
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
    if verdict := _by_form_of_name(name, folders, page, is_lesson="lesson" in meanings):
        return verdict
    if is_stamped_secret(page):
        return Verdict("instructor", "it opens by saying that it is not for students")
    is_homework = "work" in meanings and "sat" not in meanings
    if not is_for_readers and is_exam_paper(page, is_doubted=is_homework):
        return Verdict("exam", "it opens as an exam paper does")
    if "sat" in meanings and not is_for_readers and asks_for_name(page):
        return Verdict("exam", "it is a test with a blank for the student's name")
    if "rules" not in meanings and any(
        _is_on_marking(terms) for terms in (labels[0][1], titles[0])
    ):
        return Verdict("instructor", "it is named for the marking of one piece of work")
    is_hinted = any(meaning.startswith(("marks.", "people.")) for meaning in meanings)
    is_exercise = bool(meanings & {"work", "lesson"}) and not is_hinted and sets_task(page)
    if lists_people(page, is_expected=is_hinted and not is_for_readers, is_exercise=is_exercise):
        return Verdict("people", "it lists people, with their marks or addresses")
    if "people.hints" in meanings and not is_for_readers and is_mostly_names(page):
        return Verdict("people", f"its name and its text suggest {KINDS['people']}")
    is_expected = "personal" in meanings or any(means(folder, "personal") for folder in folders)
    is_lesson = meanings & {"lesson", "rules"}
    if not is_lesson and (reason := why_personal(path, page, is_expected=is_expected)):
        return Verdict("marks", reason)
    return None


def _by_form_of_name(
    name: str, folders: Sequence[str], page: Element, *, is_lesson: bool
) -> Verdict | None:
    """For the names that say it by their form, and not by one word wherever it stands."""
    terms = terms_of(name)
    if len(terms) == 1 and "instructor.whole" in terms[0].meanings:
        return Verdict("instructor", f"its name suggests {KINDS['instructor']}")
    if _ends_in_key(name, terms, page):
        return Verdict("solutions", f"its name suggests {KINDS['solutions']}")
    if any(map(_DOWNLOADED.search, (name, *folders))):
        return Verdict("marks", "it is named as a student's upload is")
    if not is_lesson and name.lower() not in ("readme", "index"):
        for folder in map(terms_of, folders):
            kept = [term for term in folder if not term.meanings & (_NO_SUBJECT | _EXAM)]
            if kept and all("handed_in" in term.meanings for term in kept):
                return Verdict("marks", "its folder's name suggests students' own work")
    return None


def _ends_in_key(name: str, terms: Sequence[Term], page: Element) -> bool:
    """As "Lab3_Ciphers_KEY" does. "lab3-public-key" and "Lab3_API_KEY" are on keys."""
    words = [term for term in terms if not term.meanings & {"number", "neutral"}]
    if len(words) < 2 or "solutions.alone" not in words[-1].meanings:
        return False
    before, last = ["", *re.findall(r"[^\W\d_]+", name)][-2:]
    is_stamp = last.isupper() and not before.isupper() and means(last, "solutions.alone")
    is_of_work = names_one_work(terms) or not any("subject" in t.meanings for t in words)
    return is_stamp + is_of_work + (not is_about(page, words[-1])) > 1


def _without_companions(title: list[Term], page: Element) -> list[Term]:
    """A title such as "Homework and solutions" may only introduce the files beside it."""
    joined = [b for a, b in pairwise(title) if "joins" in a.meanings]
    named = [term for term in joined if "solutions.plain" in term.meanings]
    return title if not named or is_numbered(page) else [t for t in title if t not in named]


def _is_on_marking(terms: Sequence[Term]) -> bool:
    """As "grading hw2" is. "Lab 4: grading the wool" is a lab."""
    at = next((at for at, term in enumerate(terms) if "marking" in term.meanings), None)
    if at is None or not names_one_work(terms):
        return False
    marked = terms[at + 1 :]
    has_object = bool(marked) and "object" in marked[0].meanings
    return not has_object or any("work" in term.meanings for term in marked)


def _is_sure(term: Term) -> bool:
    return any(meaning.endswith(".sure") for meaning in term.meanings)


def _signs(kind: str, terms: Sequence[Term], page: Element, *, is_folder: bool) -> Iterator[bool]:
    """For each term of one label that says that the page is of this kind, whether it is sure."""
    for term in terms:
        others = [other for other in terms if other is not term]
        subjects = [other for other in others if not other.meanings & (_NO_SUBJECT | _EXAM)]
        is_key = kind == "solutions" and _names_what_it_solves(term, terms, subjects)
        if is_key or f"{kind}.sure" in term.meanings:
            # "Nurse roster planning" may be a lesson.
            if kind != "people" or not subjects or may_hold_people(page):
                yield True
        elif f"{kind}.plain" in term.meanings and (subjects or kind == "solutions"):
            words = [t for t in terms if t is term or t in subjects]
            if term in (words[0], words[-1]) and not (is_folder and subjects):
                if kind in ("solutions", "exam") and is_numbered(page):
                    yield True
                elif not is_about(page, term) and (kind != "marks" or may_hold_marks(page)):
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
