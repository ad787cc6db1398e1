"""What the model is given for a request, and what it is asked to do with it."""

import tomllib
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import zip_longest

from bookside.languages import primary
from bookside.v1 import common_pb2 as common
from bookside.v1 import search_pb2 as search
from bookside.v1.answerer_pb2 import AnswerRequest
from bookside.v1.common_pb2 import ROLE_EXERCISE, ROLE_SOLUTION, Passage, Source
from bookside_answerer.quoted.quiz_items import exercises
from bookside_answerer.quoted.relevance import language_of

BY_VARIANT: dict[int, str] = {
    search.VARIANT_NEXT: "next",
    search.VARIANT_CONTENTS: "contents",
    search.VARIANT_HINT: "hint",
    search.VARIANT_SOLUTION: "solution",
}
QUIZZING = frozenset(["quiz", "attempt", "hint", "solution"])
DIRECTING = frozenset(["locate", "next", "contents"])
# A listing, the words round it and an error's cure are often in the passage next door.
WITH_NEIGHBOURS = frozenset(["explain", "example", "error", "hint", "solution"])


@dataclass(frozen=True)
class Briefing:
    kind: str
    """A key of `tasks.toml`, or `question`."""
    sources: Sequence[Source]
    """In the order in which the model reads them."""
    priority: Sequence[str]
    """Their ids, from the last to be dropped for want of room to the first."""
    solutions: Set[str]
    """The ids of the solutions that the reader has earned."""

    def allows(self, passage: Passage) -> bool:
        return passage.role != ROLE_SOLUTION or passage.id in self.solutions


def kind_of(request: search.Request) -> str:
    if request.variant in BY_VARIANT and (request.quizzed or not request.may_be_attempt):
        return BY_VARIANT[request.variant]
    if request.quizzed:
        return "attempt" if request.may_be_attempt else "quiz"
    name = common.RequestType.Name(request.type or common.REQUEST_TYPE_QUESTION)
    return name.removeprefix("REQUEST_TYPE_").lower()


def brief(asked: AnswerRequest) -> Briefing | None:
    """None if there is nothing for a model to add: a greeting, or a chapter that the book lacks."""
    found, request = asked.found, asked.found.request
    kind, best = kind_of(request), [source.passage for source in found.sources]
    part = list(request.quizzed or found.surroundings)
    if kind == "small_talk" or (kind == "next" and not request.next_page.url):
        return None
    if kind in ("summary", "quiz", *DIRECTING) and not (request.quizzed or request.places):
        return None
    if request.quizzed or kind in ("summary", "quiz"):
        shown = [p for p in part if kind != "summary" or p.role != ROLE_EXERCISE] or part
        ranked = _for_a_quiz(asked, shown, kind) if kind in QUIZZING else spread(shown)
    elif kind in DIRECTING:
        shown = ranked = [*best, *part[:1]] if kind == "locate" else part
    else:
        sides = zip_longest(*(side.sources for side in request.sides))
        shown = [*(s.passage for pair in sides for s in pair if s), *best]
        shown = ranked = shown + (part if kind in WITH_NEIGHBOURS else [])
    earned = _earned_solutions(asked, part, kind)
    scored = [*(source for side in request.sides for source in side.sources), *found.sources]
    known = {source.passage.id: source for source in scored}
    sources = {
        p.id: known.get(p.id) or Source(passage=p)
        for p in shown
        if p.role != ROLE_SOLUTION or p.id in earned
    }
    first = [*(p.id for p in ranked[:1]), *(p.id for p in shown if p.id in earned)]
    priority = [id for id in dict.fromkeys([*first, *(p.id for p in ranked)]) if id in sources]
    return Briefing(kind, list(sources.values()), priority, earned)


def spread(passages: Sequence[Passage]) -> list[Passage]:
    """An order of which any start covers the whole: pages' openings, sections', then the rest."""
    in_section, in_page, keys = Counter[str](), Counter[str](), {}
    for place, passage in enumerate(passages):
        level = bool(in_page[passage.file_path]) + in_section[passage.url]
        # With its bits reversed, a count visits a range evenly: 0, 4, 2, 6, 1, ...
        keys[passage.id] = level, f"{place:020b}"[::-1]
        in_section[passage.url] += 1
        in_page[passage.file_path] += 1
    return sorted(passages, key=lambda passage: keys[passage.id])


def _for_a_quiz(asked: AnswerRequest, part: Sequence[Passage], kind: str) -> list[Passage]:
    """The open question's passages, then exercises and the rest, with those asked about last."""
    history = asked.question.history
    used = {
        id
        for turn in history
        if turn.request_type == common.REQUEST_TYPE_QUIZ
        for id in turn.passage_ids
    }
    open_ids = history[-1].passage_ids if history and kind != "quiz" else ()
    return sorted(
        spread(part), key=lambda p: (p.id not in open_ids, p.id in used, p.role != ROLE_EXERCISE)
    )


def _earned_solutions(asked: AnswerRequest, part: Sequence[Passage], kind: str) -> set[str]:
    """Those of the exercise that the reader tried or gave up on, and one that they selected."""
    found = asked.found
    ids = [source.passage.id for source in found.sources]
    earned = set(ids[:1]) if found.intent == search.INTENT_SELECTION else set()
    if kind not in ("attempt", "solution"):
        return earned
    if found.request.quizzed:
        ids = asked.question.history[-1].passage_ids[::-1]
    items = list(exercises(part, language_of(found)))
    for id in ids:
        for item in items:
            if id in (item.passage.id, *(passage.id for passage in item.solution)):
                return earned | {passage.id for passage in item.solution}
    return earned


@cache
def _tasks() -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath("tasks.toml").read_text(encoding="utf-8"))


def task(briefing: Briefing, asked: AnswerRequest, *, hides_solutions: bool) -> str:
    found, request, history = asked.found, asked.found.request, asked.question.history
    place = request.places[0].title if request.places else ""
    if request.quizzed:
        place = request.quizzed[0].title
    lines = [_tasks().get(briefing.kind, "").format(place=place, next_page=request.next_page.title)]
    was_quizzed = history and history[-1].request_type == common.REQUEST_TYPE_QUIZ
    if was_quizzed and briefing.kind in ("question", "explain"):
        lines.append(_tasks()["in_quiz"])  # An attempt is easily taken for a question.
    if hides_solutions and any(s.passage.role == ROLE_EXERCISE for s in briefing.sources):
        lines.append(_tasks()["hidden"])
    reader, book = primary(request.language), primary(found.book_language) or "en"
    if reader not in ("", book):
        lines.append(f"The reader's language is `{reader}`. The book's, for searches, is `{book}`.")
    return " ".join(filter(None, lines))
