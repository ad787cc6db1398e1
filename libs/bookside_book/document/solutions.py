"""Tying each solution to its own exercise, or in doubt to none."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TypeVar

from bookside_book.document.blocks import Block, Heading, Item
from bookside_book.document.inline import Span, text_span
from bookside_book.document.numbering import (
    kinds,
    label_number,
    leading_number,
    numbered_place,
    places,
)
from bookside_book.document.role_names import named, names_several
from bookside_book.document.tasks import Answer, Question
from bookside_book.document.tree import Mark

_T = TypeVar("_T")
_PAIR = r"(\d{1,3})[.):-]\s*\(?([A-Ha-h]|True|False)\b\)?[,;.]?\s*"
_PAIRS = re.compile(f"(?:{_PAIR}){{2,}}")
_NUMBER_COLUMN = re.compile(r"(?:question|exercise|problem|number|no|q|#)\.?", re.I)
_ELSEWHERE = re.compile(r"\b(?:last|previous|earlier)\b", re.I)
# With more exercises of one number than this, a key's entry is not looked for.
_MAX_ALIKE = 200


def tie_on_page(items: Sequence[Item], title: str) -> list[Item]:
    """The items, with each of a solution given its `task`, and a terse answer key spelled out."""
    page = _Page(title)
    found: list[Item] = []
    for (is_solution, mark), group in groupby(items, lambda i: (i.role == "solution", _mark(i))):
        run = list(group)
        if is_solution:
            run = [part for item in run for part in _spelled_out(item)]
            page.solution(run, mark, found[-1] if found else None)
        for item in run:
            page.passed(item)
        found += run
    return found


def _mark(item: Item) -> Mark | None:
    return next((mark for mark in item.marks if mark.role == "solution"), None)


def _spelled_out(item: Item) -> Iterator[Item]:
    """ "1. B 2. D", or a table of numbers and answers, as a paragraph for each."""
    if not isinstance(item, Block):
        yield item
        return
    rows: list[list[Span]] = []
    text = f"{item.list_item.number}. {item.text}" if item.list_item else item.text
    if item.kind == "paragraph" and _PAIRS.fullmatch(text):
        rows = [[text_span(f"{number}. {key}")] for number, key in re.findall(_PAIR, text)]
    elif item.kind == "table" and _NUMBER_COLUMN.fullmatch(item.cells[0][0].plain):
        is_key = len(item.cells[0]) > 1 and named(item.cells[0][1].plain) == "solution"
        if is_key and all(row and row[0].plain.rstrip(".").isdecimal() for row in item.cells[1:]):
            for number, *cells in item.cells[1:]:
                shown = [span for cell in cells if cell.plain for span in (text_span(" — "), cell)]
                rows.append([text_span(f"{number.plain.rstrip('.')}. "), *shown[1:]])
    for spans in rows:
        yield Block("paragraph", spans, role=item.role, page=item.page, marks=item.marks)
    if not rows:
        yield item


class _Page:
    def __init__(self, title: str) -> None:
        self.title = title
        self.headings: list[Heading] = []
        self.by_mark: dict[Mark, Question] = {}
        self.by_label: dict[str, Question] = {}
        self.last: Question | None = None
        # The exercises since the last answer key, and how many of them have no solution yet.
        self.by_number: dict[str, list[Question]] = defaultdict(list)
        self.unsolved: Counter[Mark | None] = Counter()

    def passed(self, item: Item) -> None:
        if isinstance(item, Heading):
            self.headings = [*(h for h in self.headings if h.level < item.level), item]
        if not isinstance(question := item.task, Question) or question.answers:
            return
        question.asked.append(item)
        if len(question.asked) == 1:
            self.last = question
            self.by_number[question.number].append(question)
            self.unsolved[question.group] += 1
            if question.mark:
                self.by_mark[question.mark] = self.by_label[question.mark.label] = question

    def tie(self, answer: Answer, question: Question) -> None:
        self.unsolved[question.group] -= not question.answers
        answer.tie(question)

    def solution(self, run: list[Item], mark: Mark | None, before: Item | None) -> None:
        first = run[0]
        is_labelled = named(first.text[:80].partition(": ")[2]) or named(first.text[:80])
        name = first.text[:80] if is_labelled else mark.name if mark else self.title
        level = first.level if isinstance(first, Heading) else 7
        above = [h.text for h in self.headings if h.level < level]
        entries = _entries(run, name)
        host = self.host(first)
        near = host or _followed(before)
        if mark and mark.label:
            entries = [Answer(run)]
            if question := self.by_label.get(mark.label):
                self.tie(entries[0], question)
        elif near and self.is_own(near, run, name, entries, is_nested=bool(host)):
            entries = [Answer(run)]
            self.tie(entries[0], near)
        elif not _ELSEWHERE.search(name):
            self.by_numbers(entries, first, above)
        for item in run:
            item.task = None
        for answer in entries:
            for item in answer.items:
                item.task = answer

    def host(self, first: Item) -> Question | None:
        """The exercise whose box, section or list item holds the solution."""
        start = self.last.items[0] if self.last else None
        outer = first.list_item if isinstance(first, Block) else None
        if outer and isinstance(start, Block) and start.list_item is outer:
            return self.last
        return next((self.by_mark[m] for m in first.marks if m in self.by_mark), None)

    def is_own(
        self, near: Question, run: list[Item], name: str, entries: list[Answer], *, is_nested: bool
    ) -> bool:
        """Whether all of it answers the exercise that holds it or stands just before it."""
        if is_nested and near.rank == "box":
            return True
        if places([name]) - places([self.title, *near.headings]) or _ELSEWHERE.search(name):
            return False
        if number := label_number(name)[0]:
            # With no number to match, "Solution 2" is a second way.
            is_bare = named(name) == "solution" and not near.number
            return is_bare or (number == near.number and len(entries) < 2)
        numbers = [entry.number for entry in entries]
        if any(entry.names[-1] or places(entry.names[1:]) for entry in entries):
            return False
        is_key = names_several(name) and not (is_nested and near.rank == "item" and not numbers)
        others = self.unsolved.total() if is_key else self.unsolved[near.group]
        if others - (not near.answers) < 1:
            return True
        first, start = run[0], near.items[0]
        outranks = (
            isinstance(first, Heading)
            and near.rank != "box"
            and (not isinstance(start, Heading) or first.level < start.level)
        )
        is_list = len(numbers) > 1 and near.rank == "item" and not is_nested
        return not (is_key or outranks or is_list)

    def by_numbers(self, entries: list[Answer], first: Item, above: list[str]) -> None:
        holders = [mark for mark in first.marks if mark.role == "exercise"]
        is_key = False
        for names, group in groupby(entries, lambda entry: entry.names[:-1]):
            batch = list(group)
            found = [self.candidates(entry, names, holders) for entry in batch]
            if not any(found):
                for entry in batch:
                    entry.is_sought, entry.names = True, (*above, *entry.names)
            elif _fits(batch, found):
                is_key = is_key or not batch[0].names[-1]
                for entry, (question,) in zip(batch, found, strict=True):
                    self.tie(entry, question)
        if is_key:
            self.by_number.clear()
            self.unsolved.clear()

    def candidates(
        self, entry: Answer, names: Sequence[str], holders: list[Mark]
    ) -> list[Question]:
        found = [
            question
            for question in _few(self.by_number.get(entry.number, []))
            if not question.answers and _agrees(entry, question, self.title, "")
            if all(_is_about(name, question, self.title, "") for name in names[1:])
        ]
        return [question for question in found if question.group in holders] or found


def _few(found: list[_T]) -> list[_T]:
    return found if len(found) <= _MAX_ALIKE else []


def _followed(before: Item | None) -> Question | None:
    task = before.task if before else None
    if isinstance(task, Answer):
        return None if task.number else task.question
    return task


def _fits(entries: Sequence[Answer], found: Sequence[Sequence[Question]]) -> bool:
    """A key with a number that no exercise has, or that two have, may be counted otherwise."""
    return all(len(some) == 1 for some in found) and len({e.number for e in entries}) == len(
        entries
    )


def _entries(run: list[Item], name: str) -> list[Answer]:
    """The numbered parts of a solution. The last of each one's `names` is its label, or empty."""
    entries: list[Answer] = []
    headings: list[Heading] = []
    current: Answer | None = None
    style, lead = "", list[Item]()
    for at, item in enumerate(run):
        number, kind = _number_of(item, run[at - 1] if at else None)
        if number and (kind == "label" or style in ("", kind)):
            if isinstance(item, Heading):
                headings = [h for h in headings if h.level < item.level]
            label = item.text[: label_number(item.text)[1]] or ("#" if kind == "label" else "")
            current, style = Answer(lead, number, (name, *(h.text for h in headings), label)), kind
            entries.append(current)
            lead = []
        elif at and _is_divider(item, current):
            level = item.level if isinstance(item, Heading) else 7
            headings = [*(h for h in headings if h.level < level), Heading(level, item.text, "")]
            current, style = None, ""
        if current:
            current.items.append(item)
        elif isinstance(item, Block) and item.is_label and not at:
            lead = [item]
    return entries


def _number_of(item: Item, before: Item | None) -> tuple[str, str]:
    if isinstance(item, Block) and (outer := item.list_item):
        is_first = not (isinstance(before, Block) and before.list_item is outer)
        if not is_first or outer.number:
            return outer.number if is_first else "", "list"
    is_set_apart = isinstance(item, Heading) or item.spans[0].mark
    number, end = (
        label_number(item.text)
        if isinstance(item, Heading) or item.kind == "paragraph"
        else ("", 0)
    )
    if number and (is_set_apart or item.text[:end].rstrip()[-1] in ".:：" or end == len(item.text)):
        return number, "label"
    number, end = leading_number(item)
    if isinstance(item, Heading):
        return number if end == len(item.text) else "", "label"
    return number, "typed"


def _is_divider(item: Item, current: Answer | None) -> bool:
    """A heading or label that says which exercises the next entries answer."""
    if isinstance(item, Heading):
        own = (
            next((i for i in current.items[:2] if isinstance(i, Heading)), None)
            if current
            else None
        )
        return not (own and own.level < item.level) and named(item.text) != "solution"
    is_named = places([item.text]) or named(item.text) in ("exercise", "task")
    return item.is_label and not item.list_item and bool(is_named)


def _places_of(question: Question, title: str, path: str) -> frozenset[str]:
    return places([title, path, *question.headings, *question.names]) | numbered_place(title)


def _agrees(entry: Answer, question: Question, title: str, path: str) -> bool:
    """Whether the key names no other chapter, nor another kind of exercise."""
    asked, own = kinds(entry.names), kinds(question.names)
    if asked and own and asked.isdisjoint(own):
        return False
    return places(entry.names) <= _places_of(question, title, path)


def _is_about(heading: str, question: Question, title: str, path: str) -> bool:
    named_places = places([heading]) or numbered_place(heading)
    if named_places and named_places <= _places_of(question, title, path):
        return True
    return _folded(heading) in map(_folded, [title, *question.headings, *question.names])


def _folded(name: str) -> str:
    return " ".join(re.findall(r"\w+", name.casefold()))


def tie_across_pages(
    questions: Iterable[tuple[Question, str, str]], answers: Iterable[tuple[Answer, str, str]]
) -> None:
    """Each comes with its page's title and path. The key must name the chapter or the page."""
    index: dict[tuple[str, str], list[tuple[Question, str, str]]] = defaultdict(list)
    for question, title, path in questions:
        if question.number:
            for place in {"", _folded(title), *_places_of(question, title, path)}:
                index[place, question.number].append((question, title, path))
    ties: dict[Question, list[Answer]] = defaultdict(list)
    sought = (found for found in answers if found[0].is_sought)
    for (title, _, names), group in groupby(sought, lambda a: (*a[1:], a[0].names[:-1])):
        batch = [answer for answer, _, _ in group]
        subjects = [n for n in names if named(n) not in ("solution", "answer key") and n != title]
        own = places(names) or places([title])
        where = own.union(*map(numbered_place, subjects)) or set(map(_folded, subjects))
        found = [
            [
                question
                for place in sorted(where)[:1] or [""] * ("." in answer.number)
                for question, page, path in _few(index.get((place, answer.number), []))
                if _agrees(answer, question, page, path) and own <= _places_of(question, page, path)
                if all(_is_about(name, question, page, path) for name in subjects)
            ]
            for answer in batch
        ]
        if _fits(batch, found):
            for answer, (question,) in zip(batch, found, strict=True):
                ties[question].append(answer)
    for question, claims in ties.items():
        if len(claims) == 1 and not question.answers:
            claims[0].tie(question)
