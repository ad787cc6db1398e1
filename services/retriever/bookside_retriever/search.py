"""One search: understand the message, then find what its type of request needs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bookside.v1.search_pb2 import SearchRequest, SearchResponse
from bookside_retriever.finding import parts, pointing
from bookside_retriever.finding.reply import Search
from bookside_retriever.models import Models
from bookside_retriever.ranking.rerank import RIVAL_DEPTH, Ranker
from bookside_retriever.store.index import Index, Scope
from bookside_retriever.understanding import readings
from bookside_retriever.understanding.asking import SOCIAL
from bookside_retriever.understanding.message import ABOUT_A_PLACE, Message, read_message
from bookside_retriever.understanding.references import Reference, references
from bookside_retriever.understanding.request import request_of
from bookside_retriever.understanding.topic import Topic, topic_of
from bookside_retriever.understanding.training import Classifiers
from bookside_retriever.understanding.words import spelled

# Below this chance of pointing back, the last topic is not even tried.
MAY_POINT_BACK = 0.05


def _names_only(message: Message, named: Sequence[Reference]) -> bool:
    """Whether its whole subject is a numbered part of the book, as in "explain chapter 4"."""
    spans = [range(*reference.span) for reference in named if not reference.is_item]
    return bool(spans) and all(any(w.start in span for span in spans) for w in message.subject)


async def _find(search: Search, named: Sequence[Reference]) -> None:
    message, ranker = search.message, search.ranker
    await parts.add_quizzed(search, named)
    if message.label in SOCIAL:
        return await search.give_unranked(message.text)
    numbered = [reference for reference in named if not reference.is_item]
    if item := await pointing.find_item(search, named):
        await pointing.about_item(search, item)
    elif message.label in ABOUT_A_PLACE:
        return await parts.about_part(search, numbered)
    elif search.asked.selected_text.strip():
        await pointing.about_selection(search)
    elif message.label == "continue" and not message.subject and search.topic.passages:
        await pointing.read_on(search)
    else:
        await search.give(await search.best_reading())
    if search.asked.limit or search.reply.surroundings:
        return None
    await search.add_neighbours()
    if message.label == "compare":
        for name, reading in readings.sides(message, search.topic, search.catalog):
            sources = await ranker.sources(await ranker.rank(reading, RIVAL_DEPTH))
            search.reply.request.sides.add(name=name, terms=reading.required, sources=sources)


async def search(
    asked: SearchRequest, index: Index, models: Models, classifiers: Classifiers, *, passages: int
) -> SearchResponse:
    """`passages` is how many to return when the request names no limit."""
    catalog = index.catalog
    page = catalog.find_page(asked.chapter_context)
    scope = Scope(page.version if page else "", catalog.find_module(asked.module_filter))
    read = partial(read_message, classifiers=classifiers, models=models, catalog=catalog)
    message = await read(asked.query)
    named = references(message.text)
    if message.label in ("explain", "contents") and _names_only(message, named):
        message = replace(message, label="summary")

    topic = Topic()
    if asked.history and (message.points_back >= MAY_POINT_BACK or message.label in ABOUT_A_PLACE):
        topic = await topic_of(asked.history, read, index)
        topic = replace(topic, passages=[p for p in topic.passages if scope.holds(p)])
    favoured = page.file_path if page else ""
    if topic.passages and message.points_back >= 0.5 and message.label != "switch":
        favoured = topic.passages[0].file_path

    request = request_of(message, asked.history)
    request.subject = spelled(readings.subject_of(message) or topic.words)
    ranker = Ranker(index, models, scope, asked.limit or passages, favoured, request)
    reply = SearchResponse(request=request, book_language=catalog.language_code)
    await _find(Search(asked, message, topic, ranker, reply), named)
    if asked.limit:
        reply.ClearField("surroundings")
    return reply
