"""Messages that the reader could send next. Each is offered only where the book has its answer."""

from collections.abc import Sequence

from bookside.languages import say
from bookside.v1 import common_pb2 as common
from bookside.v1.common_pb2 import Passage
from bookside.v1.search_pb2 import VARIANT_NEXT
from bookside_answerer.quoted import key_sentences, quiz_items
from bookside_answerer.quoted.confidence import PLACES
from bookside_answerer.quoted.material import Material

MOST, LONGEST_TITLE = 3, 120


def follow_ups(material: Material, cited: Sequence[Passage], text: str) -> list[str]:
    """`cited` and `text` are those of the answer, of which a decline has none."""
    request, code, language = material.request, material.request.language, material.language
    offers = []
    around = material.found.surroundings
    if cited and request.type not in PLACES:
        first = cited[0]
        section = [p for p in [first, *around] if p.url == first.url]
        if "```" not in text and any("```" in passage.content for passage in section):
            offers.append(say("Show me an example", code))
        last = max(p.position for p in cited if p.file_path == first.file_path)
        if any(p.file_path == first.file_path and p.position > last for p in around):
            offers.append(say("Tell me more", code))
    is_next = request.variant == VARIANT_NEXT
    place = request.next_page if is_next else request.places[0] if request.places else None
    title = place.title if place else cited[0].title if cited else ""
    if cited and 0 < len(title) <= LONGEST_TITLE:
        near = [p for p in around if p.file_path == cited[0].file_path] or list(cited)
        if request.type != common.REQUEST_TYPE_SUMMARY and key_sentences.teaches(
            cited[0], language
        ):
            offers.append(say("Summarise “{title}”", code, title=title))
        if (
            request.type != common.REQUEST_TYPE_QUIZ
            and len(offers) < MOST
            and quiz_items.has_any(near, language)
        ):
            offers.append(say("Quiz me on “{title}”", code, title=title))
    if request.next_page.url and len(request.next_page.title) <= LONGEST_TITLE:
        offers.append(say("Summarise “{title}”", code, title=request.next_page.title))
    return list(dict.fromkeys(offers))[:MOST] or [say("What is this book about?", code)]
