"""A book's exercises as its passages carry them. A solution may lie pages after its exercise."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bookside_book.document.choices import choice_in, key_of
from bookside_book.document.numbering import label_number, leading_number
from bookside_book.document.solutions import tie_across_pages
from bookside_book.document.tasks import Answer, Question
from bookside_book.model import Exercise, Passage

_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_DNS, "exercise.bookside")


def with_exercises(
    passages: Sequence[Passage], tasks: dict[str, Question | Answer]
) -> Iterator[Passage]:
    """`tasks` has what each passage is part of, by its id."""
    firsts: dict[str, dict[Question | Answer, Passage]] = defaultdict(dict)
    for passage in passages:
        if task := tasks.get(passage.id):
            firsts[passage.version].setdefault(task, passage)
    exercises: dict[Question | Answer, Exercise] = {}
    for version in firsts.values():
        placed = [(task, first.title, first.file_path) for task, first in version.items()]
        tie_across_pages(
            [(task, title, path) for task, title, path in placed if isinstance(task, Question)],
            [(task, title, path) for task, title, path in placed if isinstance(task, Answer)],
        )
        seen: Counter[str] = Counter()
        for task, first in version.items():
            if isinstance(task, Question):
                name = "\n".join([first.version, first.file_path, _wording(task)])
                seen[name] += 1
                exercises |= _described(task, str(uuid.uuid5(_NAMESPACE, f"{name}{seen[name]}")))
    for passage in passages:
        task = tasks.get(passage.id)
        yield replace(passage, exercise=exercises[task]) if task in exercises and task else passage


def _wording(question: Question) -> str:
    """Without its number, which changes when another exercise is put before it."""
    first, *rest = question.items
    start = label_number(first.text)[1] or leading_number(first)[1]
    return " ".join(" ".join([first.text[start:], *(item.text for item in rest)]).split())


def _described(question: Question, exercise_id: str) -> dict[Question | Answer, Exercise]:
    choice = choice_in(question.asked, " ".join(question.names[-1:] + question.headings[-1:]))
    key = key_of(choice, [i for a in question.answers for i in a.items]) if choice else None
    asked = Exercise(exercise_id)
    if choice and (choice.is_evident or key is not None):
        asked = Exercise(exercise_id, choice.prompt, choice.options)
    return {question: asked, **dict.fromkeys(question.answers, Exercise(exercise_id, key=key))}
