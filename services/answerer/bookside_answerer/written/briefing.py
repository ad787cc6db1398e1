"""What the model is given for a request, and what it is asked to do with it."""

import tomllib
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import zip_longest

from bookside.languages import primary
from bookside.request_types import name_of
from bookside.v1 import search_pb2 as search
from bookside.v1.answerer_pb2 import AnswerRequest
from bookside.v1.common_pb2 import ROLE_EXERCISE, ROLE_SOLUTION, Passage, Source

BY_VARIANT: dict[int, str] = {
    search.VARIANT_NEXT: "next",
    search.VARIANT_CONTENTS: "contents",
    search.VARIANT_HINT: "hint",
    search.VARIANT_SOLUTION: "solution",
}
HELPING = frozenset(["hint", "solution"])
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
    return BY_VARIANT.get(request.variant) or name_of(request.type)


def brief(asked: AnswerRequest) -> Briefing | None:
    """None if there is nothing for a model to add: a greeting, or a chapter that the book lacks."""
    found, request = asked.found, asked.found.request
    kind, best = kind_of(request), [source.passage for source in found.sources]
    part = list(found.surroundings)
    if kind in ("small_talk", "quiz") or (kind == "next" and not request.next_page.url):
        return None
    if (kind in ("summary", *DIRECTING) and not request.places) or (
        request.exact and not (part or best)
    ):
        return None
    if kind == "summary":
        shown = [p for p in part if p.role != ROLE_EXERCISE] or part
        ranked = spread(shown)
    elif kind in DIRECTING:
        shown = ranked = [*best, *part[:1]] if kind == "locate" else part
    else:
        sides = zip_longest(*(side.sources for side in request.sides))
        shown = [*(s.passage for pair in sides for s in pair if s), *best]
        shown = ranked = shown + (part if kind in WITH_NEIGHBOURS else [])
    # The retriever finds a solution only for a reader who asks for it or selects it.
    earned = {passage.id for passage in best if passage.role == ROLE_SOLUTION}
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


@cache
def _tasks() -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath("tasks.toml").read_text(encoding="utf-8"))


def task(briefing: Briefing, asked: AnswerRequest, *, hides_solutions: bool) -> str:
    found, request = asked.found, asked.found.request
    place = request.places[0].title if request.places else ""
    lines = [_tasks().get(briefing.kind, "").format(place=place, next_page=request.next_page.title)]
    if hides_solutions and any(s.passage.role == ROLE_EXERCISE for s in briefing.sources):
        lines.append(_tasks()["hidden"])
    reader, book = primary(request.language), primary(found.book_language) or "en"
    if reader not in ("", book):
        lines.append(f"The reader's language is `{reader}`. The book's, for searches, is `{book}`.")
    return " ".join(filter(None, lines))
