"""One search: understand the message, then find what its type of request needs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bookside.languages import cues
from bookside.request_types import Shape, name_of, shape_of
from bookside.v1 import common_pb2 as common
from bookside.v1 import search_pb2 as pb
from bookside_retriever.finding import parts, pointing
from bookside_retriever.finding.search_state import Search
from bookside_retriever.models import EmbedderCalls
from bookside_retriever.ranking.rerank import NOT_ANSWERS, Ranker
from bookside_retriever.store.index import Catalog, Index, Scope
from bookside_retriever.understanding import queries
from bookside_retriever.understanding.message import (
    Message,
    as_it_stands,
    is_about_a_part,
    read_message,
)
from bookside_retriever.understanding.references import Reference, references
from bookside_retriever.understanding.request import request_of
from bookside_retriever.understanding.topic import Topic, topic_of
from bookside_retriever.understanding.words import spelled, terms_of_text

# Below this chance of pointing back, the last topic is not even tried.
MAY_POINT_BACK = 0.05
# A remark with this many terms is about the book if one passage has this share of them.
FEWEST_TERMS, ABOUT_THE_BOOK = 3, 0.3


def _named(message: Message, catalog: Catalog) -> list[Reference]:
    """In "first class functions" the words go on to a subject, and so name no part of the book."""
    starts = {word.start for word in message.subject}
    return [
        reference
        for reference in references(message.text, catalog.outline)
        if not (reference.is_ordinal and reference.span[1] + 1 in starts)
    ]


def _names_only(message: Message, named: Sequence[Reference]) -> bool:
    """Whether its whole subject is what it numbers, as in "explain chapter 4"."""
    spans = [range(*reference.span) for reference in named]
    return bool(spans) and all(any(w.start in span for span in spans) for w in message.subject)


def _names_only_an_item(message: Message, named: Sequence[Reference]) -> bool:
    return any(reference.is_item for reference in named) and _names_only(message, named)


async def _find_offered(search: Search, offer: pb.Offer) -> None:
    if not offer.target and offer.type == common.REQUEST_TYPE_QUIZ:
        await parts.about_part(search, _named(search.message, search.catalog))
    elif not offer.target:
        await parts.contents(search)
    elif shape_of(offer.type) is not Shape.PASSAGES:
        await parts.about_address(search, offer.target)
    elif found := await search.index.passages([offer.target]):
        goes_on = offer.type == common.REQUEST_TYPE_CONTINUE
        intent = pb.INTENT_GO_ON if goes_on else pb.INTENT_SELECTION
        await search.give_exactly(await search.continued(found[0]), intent)
    else:  # The book has changed since.
        await search.give(await search.best_ranking())


async def _find_for_remark(search: Search) -> None:
    """What sounds like chat is a question after all, if it is in the book's words."""
    text, request = search.message.text, search.reply.request
    terms = terms_of_text(text, search.catalog)
    if request.variant == pb.VARIANT_UNSPECIFIED and len(terms) >= FEWEST_TERMS:
        ranking = await search.ranker.rank(queries.Query(text, terms))
        if any(search.ranker.share(terms, p) >= ABOUT_THE_BOOK for p in ranking.passages[:1]):
            request.type = common.REQUEST_TYPE_QUESTION
            return await search.give(ranking)
    return await search.give_unranked(text)


async def _find_again(search: Search) -> None:
    """A reader who did not follow the last answer gets other passages, if any are on the topic."""
    ranking, cited = await search.best_ranking(), search.topic.passages
    others = [p for p in ranking.passages if p not in cited and ranking.logits.get(p.id, 0) > 0]
    await search.give(replace(ranking, passages=others or ranking.passages))


async def _find(search: Search, named: Sequence[Reference]) -> None:
    message = search.message
    wants_help = message.label in ("quiz.hint", "quiz.solution")
    has_selection = bool(search.asked.selected_text.strip())
    if message.request_type == "small_talk":
        await _find_for_remark(search)
    elif item := await pointing.find_item(search, named):
        await pointing.about_item(search, item)
    elif wants_help and not has_selection and _names_only_an_item(message, named):
        await search.give_unranked(message.text)  # The book has no exercise of that number.
    elif wants_help and (item := await pointing.find_exercise(search)):
        await pointing.about_item(search, item)
    elif is_about_a_part(message.label) and not wants_help:
        await parts.about_part(search, named)
    elif has_selection:
        await pointing.about_selection(search)
    elif message.label == "continue" and not message.subject and search.topic.passages:
        await pointing.read_on(search)
    elif message.label == "explain" and not message.subject:
        await _find_again(search)
    else:
        await search.give(await search.best_ranking())


async def search(
    asked: pb.SearchRequest, index: Index, models: EmbedderCalls, *, passages: int
) -> pb.SearchResponse:
    """`passages` is how many to return when the request names no limit."""
    catalog = index.catalog
    page = catalog.find_page(asked.chapter_context)
    scope = Scope(page.version if page else "", catalog.find_module(asked.module_filter))
    read = partial(read_message, models=models, catalog=catalog)
    is_known = asked.plain or asked.HasField("offer")
    if is_known:
        message, named = as_it_stands(asked.query, name_of(asked.offer.type), catalog), []
    else:
        named = _named(message := await read(asked.query, attachment=asked.attachment), catalog)
        numbered = [reference for reference in named if not reference.is_item]
        if message.label in ("explain", "locate.contents") and _names_only(message, numbered):
            message = replace(message, label="summary")

    topic = Topic()
    if not is_known and (message.points_back >= MAY_POINT_BACK or is_about_a_part(message.label)):
        topic = await topic_of(asked.history, read, index)
        topic = replace(topic, passages=[p for p in topic.passages if scope.holds(p)])
    favoured = page.file_path if page else ""
    if topic.passages and message.points_back >= 0.5 and message.label != "question.switch":
        favoured = topic.passages[0].file_path

    request = request_of(message)
    request.subject = spelled(queries.subject_of(message) or topic.words)
    wants_any = asked.limit or cues.has("coursework", message.text, catalog.language)
    left_out = {common.ROLE_SOLUTION} if wants_any else NOT_ANSWERS
    ranker = Ranker(index, models, scope, asked.limit or passages, favoured, request, left_out)
    reply = pb.SearchResponse(request=request, book_language=catalog.language_code)
    state = Search(asked, message, topic, ranker, reply)
    if asked.plain:
        await state.give(await state.best_ranking())
    else:
        await (_find_offered(state, asked.offer) if is_known else _find(state, named))
    if asked.limit:
        reply.ClearField("surroundings")
    elif reply.sources and not reply.surroundings:
        await state.add_neighbours()
    return reply
