"""Messages about a part of the book: its summary, a quiz on it, and directions to it."""

from collections.abc import Sequence

from bookside.v1 import common_pb2 as common
from bookside.v1 import search_pb2 as pb
from bookside.v1.common_pb2 import Passage
from bookside_retriever.finding.reply import READ_AHEAD, Search
from bookside_retriever.ranking import places
from bookside_retriever.store import outline
from bookside_retriever.store.index import without_solutions
from bookside_retriever.store.outline import Place
from bookside_retriever.understanding.references import Reference, resolve
from bookside_retriever.understanding.request import in_quiz


def _page_of(passage: Passage, search: Search) -> Place:
    return Place(outline.alone(outline.entry_of(passage, search.catalog.outline)))


async def _passages(place: Place, search: Search) -> list[Passage]:
    return await outline.passages_of(place, search.index, search.ranker.scope)


def _note_next(place: Place, search: Search) -> None:
    if after := outline.following(place.entry, search.catalog.outline):
        search.reply.request.next_page.CopyFrom(after)


async def add_quizzed(search: Search, named: Sequence[Reference]) -> None:
    """The page that the last turn's quiz question came from, if the message may be about it."""
    message, request = search.message, search.reply.request
    goes_on = message.label in ("quiz", "hint", "solution", "continue") and not (
        message.subject or named
    )
    if in_quiz(search.asked.history) and (goes_on or request.may_be_attempt):
        request.may_be_attempt &= not goes_on
        for passage in await search.index.passages(search.asked.history[-1].passage_ids[-1:]):
            request.quizzed.extend(await _passages(place := _page_of(passage, search), search))
            _note_next(place, search)


def _in_hand(search: Search) -> Place | None:
    """The reader's page, or the one that the last answer came from."""
    message, cited = search.message, search.topic.passages
    page = search.catalog.find_page(search.asked.chapter_context)
    is_quiz = in_quiz(search.asked.history)
    means_answer = is_quiz or any(word.pointer >= 0.5 for word in message.words)
    if cited and (not page or (means_answer and not message.points_at_page)):
        return _page_of(cited[-1 if is_quiz else 0], search)
    if page:
        return _page_of(Passage(title=page.title, url=page.url, file_path=page.file_path), search)
    return None


async def _contents(search: Search) -> None:
    request, catalog = search.reply.request, search.catalog
    request.type, request.variant = common.REQUEST_TYPE_LOCATE, pb.VARIANT_CONTENTS
    request.subject = catalog.title
    # A book whose outline has one root is described by what lies under it.
    top = catalog.outline[0].children if len(catalog.outline) == 1 else ()
    request.places.extend(map(outline.alone, top or catalog.outline))
    start: list[Passage] = []
    for entry in outline.walk(catalog.outline):
        if start := without_solutions(await _passages(Place(outline.alone(entry)), search))[:1]:
            break
    search.reply.surroundings.extend(start)
    await search.give_unranked(search.message.text, start)


async def _give_part(found: Sequence[Place], search: Search) -> list[Passage]:
    """Returns the first passages of the part that the reader is led to."""
    request = search.reply.request
    if not (found and (passages := await _passages(found[0], search))):
        return []
    request.places.extend(outline.alone(place.entry) for place in found)
    request.places[0].title = found[0].title(passages)
    _note_next(found[0], search)
    if request.variant == pb.VARIANT_NEXT and request.next_page.url:
        passages = (await _passages(Place(request.next_page), search))[:READ_AHEAD]
    is_quiz = request.type == common.REQUEST_TYPE_QUIZ
    shown = without_solutions(passages)
    search.reply.surroundings.extend(passages if is_quiz else shown)
    return shown[:READ_AHEAD]


async def _about_place(place: Place | None, search: Search) -> None:
    """With no place, or none that could come next, the reader gets the book's contents."""
    search.reply.request.exact = True
    listed = (entry.url for entry in outline.walk(search.catalog.outline))
    if not place or (search.message.label == "next" and place.entry.url not in listed):
        return await _contents(search)
    first = await _give_part([place], search)
    await search.give_unranked(f"{search.message.text} {place.entry.title}".strip(), first)


async def about_part(search: Search, named: Sequence[Reference]) -> None:
    message, page = search.message, search.ranker.page
    near = search.topic.passages[0].file_path if search.topic.passages else page
    if message.label == "contents":
        await _contents(search)
    elif named and (place := resolve(named, search.catalog.outline, page)):
        await _about_place(place, search)
    elif named:  # The book has no part of that number.
        search.reply.request.exact = True
        await search.give_unranked(message.text)
    elif place := places.by_title(message.text, near, search.index):
        await _about_place(place, search)
    elif message.subject and not message.points_at_page:
        ranking = await search.best_reading()
        await _give_part(places.by_subject(ranking, search.index), search)
        await search.give(ranking)
    else:
        await _about_place(_in_hand(search), search)
