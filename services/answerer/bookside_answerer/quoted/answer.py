"""An answer in the book's own words, of the kind that the request calls for; or a decline."""

from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING

from bookside.citations import nearest_sections
from bookside.languages import say
from bookside.limits import MAX_ANSWER_CHARACTERS
from bookside.terms import share, text_terms
from bookside.v1 import common_pb2 as common
from bookside.v1.answerer_pb2 import Answer, AnswerRequest
from bookside.v1.common_pb2 import Source
from bookside.v1.search_pb2 import VARIANT_CONTENTS
from bookside_answerer.plain_text import plain
from bookside_answerer.quoted import (
    compare,
    composing,
    error,
    example,
    explain,
    locate,
    question,
    quiz,
    reading_on,
    small_talk,
    summary,
)
from bookside_answerer.quoted.confidence import POINTED_AT, search_confidence
from bookside_answerer.quoted.follow_ups import follow_ups
from bookside_answerer.quoted.material import Material, Quote

if TYPE_CHECKING:
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

KINDS: Mapping[int, Callable[[Material], Awaitable[Quote | None]]] = {
    common.REQUEST_TYPE_EXPLAIN: explain.answer,
    common.REQUEST_TYPE_EXAMPLE: example.answer,
    common.REQUEST_TYPE_COMPARE: compare.answer,
    common.REQUEST_TYPE_ERROR: error.answer,
    common.REQUEST_TYPE_SUMMARY: summary.answer,
    common.REQUEST_TYPE_LOCATE: locate.answer,
    common.REQUEST_TYPE_QUIZ: quiz.answer,
    common.REQUEST_TYPE_CONTINUE: reading_on.answer,
}
# A decline with this share of the confidence that an answer needs is a near miss.
NEAR_MISS, EXCERPT_ROOM = 0.45, 400


def _sources(quote: Quote, material: Material) -> list[Source]:
    """Each with the line of its best excerpt that a page can highlight."""
    found = material.found
    every = [*(source for side in found.request.sides for source in side.sources), *found.sources]
    known = {source.passage.id: source for source in every}
    sources = []
    for passage in quote.passages:
        source = known.get(passage.id) or Source(passage=passage)
        for best in quote.shown[passage.id][:1]:
            shown = plain(f"{best.header}\n{best.markdown}").split("\n")
            is_table = "\t" in shown[0] and len(shown) > 1
            cells = [cell.strip() for line in shown[is_table:] for cell in line.split("\t")]
            source.supporting_text = max(
                filter(None, cells),
                key=lambda cell: share(found.terms, text_terms(cell, material.language)),
                default="",
            )
        sources.append(source)
    return sources


def _answered(quote: Quote, material: Material, confidence: float) -> Answer:
    # Too long only where passages or titles are many times their usual size.
    if len(quote.text) > MAX_ANSWER_CHARACTERS:
        return decline(material, 0)
    return Answer(
        text=quote.text,
        outcome=common.OUTCOME_ANSWERED if quote.passages else common.OUTCOME_SMALL_TALK,
        sources=_sources(quote, material),
        confidence=confidence if quote.passages else 0,
        request_type=material.request.type,
        follow_ups=quote.follow_ups or follow_ups(material, quote.passages, quote.text),
    )


def decline(material: Material, confidence: float, *, near_miss: bool = False) -> Answer:
    code, sources = material.request.language, list(material.found.sources)
    runs = (
        composing.choose(material.candidates, material.language, EXCERPT_ROOM) if near_miss else []
    )
    suggestions = nearest_sections(
        [*(Source(passage=run[0].passage) for run in runs[:1]), *sources]
    )
    text = say("I couldn't find that in this book.", code)
    if runs:
        text = say(
            "I'm not sure that this book answers that. This is the closest that it comes.", code
        )
        shown = " ".join(plain(f"{c.excerpt.header}\n{c.excerpt.markdown}") for c in runs[0])
        suggestions[0].excerpt = (
            shown if len(shown) <= 2 * EXCERPT_ROOM else shown[: 2 * EXCERPT_ROOM] + "…"
        )
    return Answer(
        text=text,
        outcome=common.OUTCOME_DECLINED,
        suggestions=suggestions,
        confidence=confidence,
        request_type=material.request.type,
        follow_ups=follow_ups(material, [], ""),
    )


async def quoted_answer(
    asked: AnswerRequest, *, retriever: "RetrieverServiceAsyncStub", min_confidence: float
) -> Answer:
    material = Material(asked, retriever)
    request = material.request
    if quote := await quiz.go_on(material):
        request.type = common.REQUEST_TYPE_QUIZ
        return _answered(quote, material, POINTED_AT)
    if request.type == common.REQUEST_TYPE_SMALL_TALK:
        return _answered(small_talk.answer(material), material, 0)
    if request.variant == VARIANT_CONTENTS:
        return _answered(locate.contents(material), material, POINTED_AT)
    has_copy = request.type == common.REQUEST_TYPE_ERROR and material.error_copy
    confidence = POINTED_AT if has_copy else search_confidence(material.found, material.candidates)
    if confidence < min_confidence:
        return decline(material, confidence, near_miss=confidence >= NEAR_MISS * min_confidence)
    quote = await KINDS.get(request.type, question.answer)(material)
    return _answered(quote, material, confidence) if quote else decline(material, 0)
