"""Messages that point at a passage: a selection, a numbered listing, or the last answer's end."""

from collections.abc import Sequence
from dataclasses import replace

from bookside.terms import passage_terms, share, text_terms
from bookside.v1 import common_pb2 as common
from bookside.v1 import search_pb2 as pb
from bookside.v1.common_pb2 import Passage
from bookside_retriever.finding.reply import READ_AHEAD, Search
from bookside_retriever.ranking.places import captioned
from bookside_retriever.store.index import without_solutions
from bookside_retriever.store.outline import walk
from bookside_retriever.understanding.references import Reference, resolve
from bookside_retriever.understanding.selection import selected_passage
from bookside_retriever.understanding.topic import Topic
from bookside_retriever.understanding.words import read_other, terms_of

SELECTION_CHARACTERS = 300
# A message that the book answers with this logit is not about a selection that was left standing.
OWN_SUBJECT_LOGIT = 3.0
# Passages after an exercise that may hold its solution.
SOLUTION_WITHIN = 12


async def find_item(search: Search, named: Sequence[Reference]) -> Passage | None:
    """The listing, figure or exercise that the message names, in the part that it names."""
    if not (item := next((reference for reference in named if reference.is_item), None)):
        return None
    ranker, parts = search.ranker, [reference for reference in named if not reference.is_item]
    part = resolve(parts, search.catalog.outline, ranker.page) if parts else None
    pages = [entry.file_path for entry in walk([part.entry])] if part else [ranker.page]
    return await captioned(item, pages, ranker.scope, search.index)


async def about_item(search: Search, passage: Passage) -> None:
    request = search.reply.request
    request.exact = True
    if passage.role == common.ROLE_EXERCISE:
        request.type = common.REQUEST_TYPE_QUIZ
        ahead = await search.index.around(passage, before=0, after=SOLUTION_WITHIN)
        search.reply.surroundings.extend(await search.index.passages(ahead))
    elif search.message.label not in ("explain", "question", "why"):
        request.type, request.variant = common.REQUEST_TYPE_EXAMPLE, pb.VARIANT_UNSPECIFIED
    await search.give_pinned([passage], passage.section_title, pb.INTENT_SELECTION)


async def _gave_own_subject(search: Search, selected: frozenset[str]) -> bool:
    message, catalog = search.message, search.catalog
    if message.points_back >= 0.5 or share(terms_of(message.subject, catalog), selected) >= 0.5:
        return False
    alone = await replace(search, topic=Topic()).best_reading()
    words = (word for word in message.subject if not word.text.isdigit())
    is_headed = any(word.stems[0] in catalog.heading_stems for word in words)
    is_answered = message.label != "why" and alone.fit >= OWN_SUBJECT_LOGIT
    if is_own := is_headed or is_answered or message.label not in ("why", "question", "error"):
        await search.give(alone)
    return is_own


async def about_selection(search: Search) -> None:
    message, ranker, language = search.message, search.ranker, search.catalog.language
    selection = " ".join(search.asked.selected_text.split())
    passage = await selected_passage(selection, ranker.page, ranker.scope, search.index)
    start = selection[:SELECTION_CHARACTERS]
    if message.label == "continue" and passage in search.topic.passages:
        await read_on(search)
    elif await _gave_own_subject(
        search, passage_terms(passage, language) if passage else text_terms(selection, language)
    ):
        return
    elif passage:
        await search.give_pinned([passage], start, pb.INTENT_SELECTION)
    else:
        topic = Topic([word for word in read_other(start, language, search.catalog) if word.stems])
        leaning = replace(search, message=replace(message, points_back=1), topic=topic)
        await search.give(await leaning.best_reading())


async def read_on(search: Search) -> None:
    """From the end of the run of passages that the last answer's first mark begins."""
    last = search.topic.passages[0]
    for passage in sorted(search.topic.passages, key=lambda passage: passage.position):
        if (passage.file_path, passage.position) == (last.file_path, last.position + 1):
            last = passage
    ahead = await search.index.passages(
        await search.index.around(last, before=0, after=2 * READ_AHEAD)
    )
    shown = without_solutions(ahead)[: 1 + READ_AHEAD] or [last]
    # Callers read all the sources in order, so no passage from elsewhere may follow these.
    ranker = replace(search.ranker, limit=min(search.ranker.limit, len(shown)))
    await replace(search, ranker=ranker).give_pinned(shown, last.section_title, pb.INTENT_GO_ON)
