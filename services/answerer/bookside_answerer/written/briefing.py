"""What of the book the model is first given. What to do with it is for the model to decide."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from bookside.languages import primary
from bookside.request_types import Shape, shape_of
from bookside.v1 import common_pb2 as common
from bookside.v1.answerer_pb2 import AnswerRequest
from bookside.v1.common_pb2 import ROLE_EXERCISE, ROLE_SOLUTION, Passage, Source
from bookside.v1.search_pb2 import VARIANT_HINT, VARIANT_SOLUTION, SearchResponse
from bookside_answerer.written.library import Library

# More than a session's recent turns cite, and fewer than the retriever gives at a time.
MAX_RECALLED = 100


@dataclass(frozen=True)
class Briefing:
    sources: Sequence[Source]
    """In the order in which the model reads them."""
    priority: Sequence[str]
    """Their ids, from the last to be dropped for want of room to the first."""
    exercise: Sequence[Passage] = ()
    """Those of the exercise under discussion."""
    solution: Sequence[Passage] = ()
    """Its solution, unless the reader asked for it. It has no number, so no mark gives it away."""
    outline: str = ""
    open_page: str = ""
    languages: str = ""


def is_for_model(asked: AnswerRequest) -> bool:
    """Not a greeting, a request for practice, or a chapter that the book lacks."""
    found, request = asked.found, asked.found.request
    if request.type == common.REQUEST_TYPE_SMALL_TALK:
        # "No idea" may be the reply to the tutor's question.
        return bool(asked.question.history) and not request.variant
    if request.type == common.REQUEST_TYPE_QUIZ:
        return bool(request.exercise) or request.variant in (VARIANT_HINT, VARIANT_SOLUTION)
    is_found = found.sources or found.surroundings or request.places
    return bool(is_found) or shape_of(request.type) is Shape.PASSAGES


async def brief(asked: AnswerRequest, library: Library) -> Briefing:
    found, request, history = asked.found, asked.found.request, asked.question.history
    best = [source.passage for source in found.sources]
    named = [p.id for p in [*request.exercise, *best[:1]] if p.role == ROLE_EXERCISE]
    cited = [id for turn in reversed(history) for id in turn.passage_ids]
    recalled, open_page = await asyncio.gather(
        library.passages([*named, *cited][:MAX_RECALLED]),
        library.page_title(asked.question.chapter_context),
    )
    exercise = list(recalled.exercise or request.exercise)
    last_cited = [p for p in recalled.passages if history and p.id in history[-1].passage_ids]
    shown, ranked = _first_passages(found)
    scored = [*(source for side in request.sides for source in side.sources), *found.sources]
    known = {source.passage.id: source for source in scored}
    # The retriever finds a solution only for a reader who asks for it or selects it.
    sources = {
        p.id: known.get(p.id) or Source(passage=p)
        for p in [*exercise, *shown, *last_cited]
        if p.role != ROLE_SOLUTION or p.id in known
    }
    ids = dict.fromkeys(p.id for p in [*ranked[:2], *last_cited, *ranked, *exercise])
    if request.next_page.title:
        open_page += f"\nThe next page is “{request.next_page.title}”."
    reader, book = primary(request.language), primary(found.book_language) or "en"
    languages = f"The reader's language is `{reader}`. The book's, for searches, is `{book}`."
    return Briefing(
        list(sources.values()),
        [id for id in ids if id in sources],
        exercise,
        [passage for passage in recalled.solution if passage.id not in sources],
        await library.outline() if request.type == common.REQUEST_TYPE_LOCATE else "",
        open_page.strip(),
        languages if reader not in ("", book) else "",
    )


def _first_passages(found: SearchResponse) -> tuple[list[Passage], list[Passage]]:
    """In the order to be read, and the most needed first."""
    part = list(found.surroundings)
    if shape_of(found.request.type) is Shape.SUMMARY and part:
        shown = [passage for passage in part if passage.role != ROLE_EXERCISE] or part
        return shown, spread(shown)
    sides = zip_longest(*(side.sources for side in found.request.sides))
    best = [*(source for pair in sides for source in pair if source), *found.sources]
    shown = [*(source.passage for source in best), *part]
    return shown, shown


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
