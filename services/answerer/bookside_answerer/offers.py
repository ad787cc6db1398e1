"""The buttons that a reader is offered. Each says what it means, and the book has its answer."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from bookside.languages import language, say
from bookside.request_types import Shape, shape_of
from bookside.v1 import common_pb2 as common
from bookside.v1.common_pb2 import Citation, Passage
from bookside.v1.search_pb2 import Offer
from bookside_answerer.practice.bank import has_items
from bookside_answerer.reply import ReplyBuilder

FOLLOW_UPS, STARTERS = 3, 4
LONGEST_TITLE, LONGEST_HEADING = 120, 60
_TEACHING = (common.ROLE_UNSPECIFIED, common.ROLE_EXPLANATION)
_NUMBER = re.compile(r"^(?:\w+ \d+[:.]|[\d.]*\d\.?)\s+")


def _contents(code: str) -> Offer:
    return Offer(label=say("What is this book about?", code), type=common.REQUEST_TYPE_LOCATE)


def _summary(title: str, url: str, code: str) -> Offer:
    label = say("Summarise “{title}”", code, title=title[:LONGEST_TITLE])
    return Offer(label=label, type=common.REQUEST_TYPE_SUMMARY, target=url)


def _page_url(passage: Passage) -> str:
    return passage.url.partition("#")[0]


def follow_ups(reply: ReplyBuilder) -> list[Offer]:
    found, code = reply.found, reply.reader_language
    cited, offers = [source.passage for source in reply.answer.sources], []
    if cited and shape_of(found.request.type) is Shape.PASSAGES:
        first = cited[0]
        near = [p for p in found.surroundings if p.file_path == first.file_path and p not in cited]
        listings = [p for p in near if p.url == first.url and p.role == common.ROLE_CODE]
        if listings and "```" not in first.content:
            label, kind = say("Show me an example", code), common.REQUEST_TYPE_EXAMPLE
            offers.append(Offer(label=label, type=kind, target=listings[0].id))
        if later := [p for p in near if p.position > first.position]:
            label, kind = say("Tell me more", code), common.REQUEST_TYPE_CONTINUE
            offers.append(Offer(label=label, type=kind, target=later[0].id))
    if cited and found.request.type != common.REQUEST_TYPE_SUMMARY:
        offers.append(_summary(cited[0].title, _page_url(cited[0]), code))
    elif cited and has_items(found.surroundings, reply.language):
        place = found.request.places[0] if found.request.places else None
        if place and place.url:
            label = say("Quiz me on “{title}”", code, title=place.title[:LONGEST_TITLE])
            offers.append(Offer(label=label, type=common.REQUEST_TYPE_QUIZ, target=place.url))
    if (after := found.request.next_page).url and after.url not in (o.target for o in offers):
        offers.append(_summary(after.title, after.url, code))
    return offers[:FOLLOW_UPS] or [_contents(code)]


def for_page(page: Sequence[Passage], book_code: str, code: str) -> list[Offer]:
    label, url = say("Summarise this page", code), _page_url(page[0])
    summary = Offer(label=label, type=common.REQUEST_TYPE_SUMMARY, target=url)
    quiz = Offer(label=say("Quiz me on this page", code), type=common.REQUEST_TYPE_QUIZ, target=url)
    return [
        summary,
        *[quiz] * has_items(page, language(book_code)),
        *_topics(page, book_code, code)[:2],
    ]


def for_book(pages: Sequence[Sequence[Passage]], book_code: str, code: str) -> list[Offer]:
    """Each page's best topic, then its next best."""
    topics = [_topics(page, book_code, code) for page in pages]
    offers = [own[n] for n in range(STARTERS) for own in topics if n < len(own)]
    offers += [_contents(code), *(_summary(p[0].title, _page_url(p[0]), code) for p in pages)]
    return list({offer.label: offer for offer in reversed(offers)}.values())[::-1][:STARTERS]


def spread(pages: Sequence[Citation]) -> Iterator[Citation]:
    """Every page, each far from the one before. Not from the first, which is often a preface."""
    step = max(len(pages) // STARTERS, 1)
    for offset in range(step):
        yield from pages[(step // 3 + offset) % step :: step]


def _topics(page: Sequence[Passage], book_code: str, code: str) -> list[Offer]:
    """A heading names a topic if its section uses its words, as "Summary" or "Setup" seldom do."""
    stems_of, ranked = language(book_code).stems, []
    for title, run in groupby((p for p in page if p.role in _TEACHING), lambda p: p.section_title):
        heading, section = _NUMBER.sub("", title), list(run)
        used = Counter(stem for passage in section for stem in stems_of(passage.content))
        uses = min((used[stem] for stem in stems_of(heading)), default=0)
        is_label = heading.endswith((":", "："))
        if uses and len(heading) <= LONGEST_HEADING and not is_label:
            is_question = heading.endswith(("?", "？", "؟"))
            label = heading if is_question else say("Explain “{title}”", code, title=heading)
            offer = Offer(label=label, type=common.REQUEST_TYPE_EXPLAIN, target=section[0].id)
            ranked.append((uses, offer))
    return [offer for _, offer in sorted(ranked, key=lambda pair: -pair[0])]
