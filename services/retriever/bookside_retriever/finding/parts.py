"""Messages about a part of the book: its summary, a quiz on it, and directions to it."""

import re
from collections.abc import Sequence

from bookside.languages import cues, language, letters
from bookside.v1 import common_pb2 as common
from bookside.v1 import search_pb2 as pb
from bookside.v1.common_pb2 import OutlineEntry, Passage
from bookside_retriever.finding.search_state import Search
from bookside_retriever.ranking import places
from bookside_retriever.ranking.rerank import NOT_ANSWERS
from bookside_retriever.store import outline
from bookside_retriever.store.index import without_solutions
from bookside_retriever.store.outline import Place
from bookside_retriever.understanding.queries import Query
from bookside_retriever.understanding.references import Reference, resolve
from bookside_retriever.understanding.words import terms_of_text

DESCRIPTION = "What is this book or course about? Description, overview"
DESCRIBING = re.compile(r"(?i)(?:about th(?:e|is) )?(?:book|course)(?: description| overview)?\W*")
# With no such heading, nor a passage that has this logit, the book's opening stands in for it.
DESCRIBES_LOGIT = 0.0


def _page_of(passage: Passage, search: Search) -> Place:
    return Place(outline.alone(outline.entry_of(passage, search.catalog.outline)))


async def _passages(place: Place, search: Search) -> list[Passage]:
    return await outline.passages_of(place, search.index, search.ranker.scope)


def _note_next(place: Place, search: Search) -> None:
    if after := outline.following(place.entry, search.catalog.outline):
        search.reply.request.next_page.CopyFrom(after)


def _in_hand(search: Search) -> Place | None:
    """The reader's page, or the one that the last answer came from."""
    message, cited = search.message, search.topic.passages
    page = search.catalog.find_page(search.asked.chapter_context)
    means_answer = any(word.pointer >= 0.5 for word in message.words)
    if cited and (not page or (means_answer and not message.points_at_page)):
        return _page_of(cited[0], search)
    if page:
        return _page_of(Passage(title=page.title, url=page.url, file_path=page.file_path), search)
    return None


async def contents(search: Search) -> None:
    """The top of the outline, and the passage that says what the book is."""
    request, catalog, ranker = search.reply.request, search.catalog, search.ranker
    request.type, request.variant = common.REQUEST_TYPE_LOCATE, pb.VARIANT_CONTENTS
    request.subject, request.exact = catalog.title, True
    # A book whose outline has one root is described by what lies under it.
    top = catalog.outline[0].children if len(catalog.outline) == 1 else ()
    request.places.extend(map(outline.alone, top or catalog.outline))
    ranking = await ranker.rank(Query(DESCRIPTION, terms_of_text(DESCRIPTION, catalog)))
    start = [p for p in ranking.passages if DESCRIBING.fullmatch(p.section_title)][:1]
    for entry in outline.walk(() if start or ranking.fit >= DESCRIBES_LOGIT else catalog.outline):
        passages = await _passages(Place(outline.alone(entry)), search)
        if start := [passage for passage in passages if passage.role not in NOT_ANSWERS][:1]:
            break
    await search.give(ranking, start)


async def _give_part(found: Sequence[Place], search: Search) -> None:
    request = search.reply.request
    if not (found and (passages := without_solutions(await _passages(found[0], search)))):
        return
    request.places.extend(outline.alone(place.entry) for place in found)
    request.places[0].title = found[0].title(passages)
    _note_next(found[0], search)
    if request.variant == pb.VARIANT_NEXT and request.next_page.url:
        passages = without_solutions(await _passages(Place(request.next_page), search))[:1]
    search.reply.surroundings.extend(passages)


async def _about_place(place: Place | None, search: Search) -> None:
    """With no place, or none that could come next, the reader gets the book's contents."""
    if not place and search.message.label == "quiz":
        search.reply.request.variant = search.reply.request.variant or pb.VARIANT_CONTENTS
        return await search.give_unranked(search.message.text)
    listed = (entry.url for entry in outline.walk(search.catalog.outline))
    if not place or (search.message.label == "locate.next" and place.entry.url not in listed):
        return await contents(search)
    await _give_part([place], search)
    search.reply.request.exact = bool(search.reply.surroundings)
    await search.give_unranked(f"{search.message.text} {place.entry.title}".strip())


async def about_address(search: Search, url: str) -> None:
    """The part that a button names. Its page may have left the book since."""
    entries = (entry for entry in outline.walk(search.catalog.outline) if entry.url == url)
    if (entry := next(entries, None)) and "#" in url:
        await _about_place(Place(entry), search)
    elif page := search.catalog.find_page(url):
        whole = OutlineEntry(title=page.title, url=page.url, file_path=page.file_path)
        await _about_place(Place(whole), search)
    else:
        await search.give_unranked(search.message.text)


async def _about_subject(search: Search) -> None:
    kind, name = search.message.request_type, places.quoted_name(search.message.text)
    ranking = await search.best_ranking()
    if name and kind != "locate":  # A part with a similar name is another part.
        found = places.by_heading(name, ranking, search.index)
        if not (found or any(letters(name) in letters(p.search_text) for p in ranking.passages)):
            return await search.give_unranked(search.message.text)
    else:  # A page that only mentions a subject is no summary of it, so passages are quoted.
        found = places.by_subject(ranking, search.index, headed=kind == "summary")
    await _give_part(found, search)
    return await search.give(ranking)


async def about_part(search: Search, named: Sequence[Reference]) -> None:
    message, page = search.message, search.ranker.page
    named = [reference for reference in named if not reference.is_item]
    near = search.topic.passages[0].file_path if search.topic.passages else page
    again = cues.cue("again", language(message.language))
    if is_again := message.label == "quiz" and again.search(message.text):
        search.reply.request.variant = pb.VARIANT_AGAIN
    if message.label == "locate.contents":
        await contents(search)
    elif is_again and not named and all(again.search(word.text) for word in message.subject):
        await _about_place(None, search)
    elif named and (place := resolve(named, search.catalog.outline, page)):
        await _about_place(place, search)
    elif named:  # The book has no part of that number.
        await search.give_unranked(message.text)
    elif place := places.by_title(message.text, near, search.index):
        await _about_place(place, search)
    elif message.subject and not message.points_at_page:
        await _about_subject(search)
    else:
        await _about_place(_in_hand(search), search)
