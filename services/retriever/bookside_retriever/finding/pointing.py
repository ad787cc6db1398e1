"""Messages that point at a passage: a selection, a numbered item, or the last answer's end."""

from collections.abc import Sequence
from dataclasses import replace

from bookside.terms import passage_terms, share, text_terms
from bookside.v1 import common_pb2 as common
from bookside.v1 import search_pb2 as pb
from bookside.v1.common_pb2 import Passage
from bookside_retriever.finding.search_state import Search
from bookside_retriever.ranking.places import captioned
from bookside_retriever.ranking.rerank import NOT_ANSWERS
from bookside_retriever.store.outline import walk
from bookside_retriever.understanding.queries import Query, merged
from bookside_retriever.understanding.references import Reference, resolve
from bookside_retriever.understanding.selection import selected_passage
from bookside_retriever.understanding.topic import Topic
from bookside_retriever.understanding.words import read_other, terms_of, terms_of_text

SELECTION_CHARACTERS = 300
# A message that the book answers with this logit is not about a selection that was left standing.
OWN_SUBJECT_LOGIT = 3.0
# How far "go on" looks for a passage that the reader has not had.
READ_AHEAD = 12


async def find_item(search: Search, named: Sequence[Reference]) -> Passage | None:
    """The listing, figure or exercise that the message names, in the part that it names."""
    if not (item := next((reference for reference in named if reference.is_item), None)):
        return None
    ranker, parts = search.ranker, [reference for reference in named if not reference.is_item]
    part = resolve(parts, search.catalog.outline, ranker.page) if parts else None
    pages = [entry.file_path for entry in walk([part.entry])] if part else [ranker.page]
    return await captioned(item, pages, ranker.scope, search.index)


async def find_exercise(search: Search) -> Passage | None:
    """The one that the conversation is on, or else the one that the message describes."""
    if not search.message.subject:
        cited = [p for turn in search.asked.history[::-1] for p in turn.passage_ids]
        passages = await search.index.passages(cited)
    else:
        others = frozenset(common.Role.values()) - {common.ROLE_EXERCISE}
        only_exercises = replace(search, ranker=replace(search.ranker, left_out=others))
        ranking = await only_exercises.best_ranking()
        passages = ranking.passages if ranking.fit > 0 else []
    return next((passage for passage in passages if passage.role == common.ROLE_EXERCISE), None)


async def about_item(search: Search, passage: Passage) -> None:
    """An exercise's solution is given only when it is asked for. A hint is what teaches it."""
    request, whole = search.reply.request, await search.continued(passage)
    if passage.role != common.ROLE_EXERCISE:
        if search.message.request_type not in ("explain", "question"):
            request.type, request.variant = common.REQUEST_TYPE_EXAMPLE, pb.VARIANT_UNSPECIFIED
        return await search.give_exactly(whole, pb.INTENT_SELECTION)
    request.type = common.REQUEST_TYPE_QUIZ
    request.exercise.extend(whole)
    if request.variant == pb.VARIANT_SOLUTION and (
        solution := await search.index.solution(passage)
    ):
        return await search.give_exactly(solution, pb.INTENT_SELECTION)
    if request.variant not in (pb.VARIANT_SOLUTION, pb.VARIANT_HINT):
        request.variant = pb.VARIANT_UNSPECIFIED
        return await search.give_exactly(whole, pb.INTENT_SELECTION)
    task = passage.search_text.partition("\n")[2][:SELECTION_CHARACTERS]
    ranker = replace(search.ranker, page=passage.file_path, left_out=NOT_ANSWERS)
    await search.give(
        await ranker.rank(Query(task, terms_of_text(task, search.catalog, added=True)))
    )
    search.reply.intent = pb.INTENT_SELECTION
    return None


async def _gave_own_subject(search: Search, selected: frozenset[str]) -> bool:
    message, catalog = search.message, search.catalog
    if message.points_back >= 0.5 or share(terms_of(message.subject, catalog), selected) >= 0.5:
        return False
    alone = await replace(search, topic=Topic()).best_ranking()
    words = (word for word in message.subject if not word.text.isdigit())
    is_headed = any(word.stems[0] in catalog.heading_stems for word in words)
    is_answered = message.label != "question.why" and alone.fit >= OWN_SUBJECT_LOGIT
    if is_own := is_headed or is_answered or message.request_type not in ("question", "error"):
        await search.give(alone)
    return is_own


async def about_selection(search: Search) -> None:
    message, ranker, catalog = search.message, search.ranker, search.catalog
    selection = " ".join(search.asked.selected_text.split())
    passage = await selected_passage(selection, ranker.page, ranker.scope, search.index)
    start, language = selection[:SELECTION_CHARACTERS], catalog.language
    if message.label == "continue" and passage in search.topic.passages:
        await read_on(search)
    elif await _gave_own_subject(
        search, passage_terms(passage, language) if passage else text_terms(selection, language)
    ):
        return
    elif passage:
        terms = merged(
            terms_of(message.subject, catalog), terms_of_text(start, catalog, added=True)
        )
        ranker = replace(ranker, page=passage.file_path)
        ranking = await ranker.first_stage(Query(f"{message.text} {start}", terms))
        # What explains a selection lies near it, and elsewhere its words mean other things.
        near = [other for other in ranking.passages if other.file_path == passage.file_path]
        await search.give(replace(ranking, passages=near), [passage])
        search.reply.intent = pb.INTENT_SELECTION
    else:
        topic = Topic([word for word in read_other(start, language, catalog) if word.stems])
        leaning = replace(search, message=replace(message, points_back=1), topic=topic)
        await search.give(await leaning.best_ranking())


async def read_on(search: Search) -> None:
    """The first passage that the reader has not had, after the last answer's first source."""
    cited = {key for turn in search.asked.history for key in turn.passage_ids}
    ids = await search.index.around(search.topic.passages[0], before=0, after=READ_AHEAD)
    ahead = await search.index.passages([key for key in ids if key not in cited])
    first = next((passage for passage in ahead if passage.role not in NOT_ANSWERS), None)
    rest = [p for p in await search.continued(first) if p.id not in cited] if first else []
    await search.give_exactly(rest, pb.INTENT_GO_ON)
