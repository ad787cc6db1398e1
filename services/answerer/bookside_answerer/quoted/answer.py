"""An answer in the book's own words, or a decline."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import grpc

from bookside.citations import nearest_sections
from bookside.limits import MAX_ANSWER_CHARACTERS
from bookside.v1.answerer_pb2 import Answer, AnswerRequest
from bookside.v1.common_pb2 import Outcome, Passage, Source
from bookside.v1.retriever_pb2 import GetPageRequest
from bookside.v1.search_pb2 import Intent, SearchResponse
from bookside.words import wants_code
from bookside_answerer.plain_text import plain
from bookside_answerer.quoted import composing, listings, steps
from bookside_answerer.quoted.confidence import search_confidence
from bookside_answerer.quoted.reading_on import next_excerpts
from bookside_answerer.quoted.relevance import Candidate, Wanted, candidates
from bookside_answerer.quoted.small_talk import small_talk

if TYPE_CHECKING:
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

log = logging.getLogger(__name__)

DECLINE = "I couldn't find that in this book."
END_OF_PAGE = "That is the end of this page. Ask me about something else in the book."
# Listings and steps are quoted whole up to this length; longer ones are for reading on the page.
LONGEST = 5000
PAGE_SECONDS = 2

Quote = tuple[str, list[Passage]]


async def _section(passage: Passage, retriever: "RetrieverServiceAsyncStub") -> Sequence[Passage]:
    """The passages at the same address, or none if the retriever fails."""
    try:
        request = GetPageRequest(page=passage.url)
        return (await retriever.GetPage(request, timeout=PAGE_SECONDS)).passages
    except grpc.aio.AioRpcError as error:
        log.warning("quoting one passage alone; the retriever failed: %s", error.code().name)
        return []


async def _with_all_steps(
    chosen: list[Candidate], retriever: "RetrieverServiceAsyncStub"
) -> list[Candidate]:
    begun = steps.unfinished(chosen)
    if begun and (rest := steps.rest(await _section(begun.passage, retriever), begun)):
        whole = [candidate for candidate in chosen if candidate.passage is begun.passage] + rest
        if composing.size(whole) <= LONGEST:
            return whole
    return chosen


async def _whole_listing(
    chosen: Sequence[Candidate], retriever: "RetrieverServiceAsyncStub"
) -> Quote | None:
    """All of the listing that the best excerpt is from."""
    best = chosen[0]
    if best.listing is None:
        return None
    is_cut = best.passage.starts_in_listing or best.passage.ends_in_listing
    section = await _section(best.passage, retriever) if is_cut else [best.passage]
    if not section:
        return None
    listing, passages = listings.whole(section, best.passage, best.listing)
    if len(listing.markdown) > LONGEST:
        return None
    text = ""
    if best.excerpt.kind == "line" and passages[0].id != best.passage.id:
        # The lines that matched lie far down, so they are shown first.
        text = composing.part([c for c in chosen if c.listing is best.listing], "[1]") + "\n\n"
        passages = [best.passage, *(other for other in passages if other.id != best.passage.id)]
    marks = " ".join(f"[{mark}]" for mark in range(1, len(passages) + 1))
    return text + composing.part([replace(best, excerpt=listing)], marks), passages


def _sources(
    passages: list[Passage], chosen: list[Candidate], found: SearchResponse
) -> list[Source]:
    """Each with the line of its best excerpt that a page can highlight."""
    known, wanted = {source.passage.id: source for source in found.sources}, Wanted(found)
    sources = []
    for passage in passages:
        source = known.get(passage.id) or Source(passage=passage)
        if best := next((c.excerpt for c in chosen if c.passage.id == passage.id), None):
            shown = plain(f"{best.header}\n{best.markdown}").split("\n")[bool(best.header) :]
            cells = [cell.strip() for line in shown for cell in line.split("\t")]
            source.supporting_text = max(filter(None, cells), key=wanted.share_in, default="")
        sources.append(source)
    return sources


def _decline(text: str, found: SearchResponse, confidence: float) -> Answer:
    return Answer(
        text=text,
        outcome=Outcome.OUTCOME_DECLINED,
        suggestions=nearest_sections(found.sources),
        confidence=confidence,
    )


async def quoted_answer(
    request: AnswerRequest, *, retriever: "RetrieverServiceAsyncStub", min_confidence: float
) -> Answer:
    question, found = request.question, request.found
    reads_on = found.intent == Intent.INTENT_GO_ON
    asks_about_selection = found.intent == Intent.INTENT_SELECTION and "?" in question.query
    if not (reads_on or asks_about_selection) and (reply := small_talk(question.query)):
        return reply
    confidence = search_confidence(found)
    if confidence < min_confidence:
        return _decline(DECLINE, found, confidence)
    if reads_on:
        if not (chosen := next_excerpts(found, question.history)):
            return Answer(text=END_OF_PAGE, outcome=Outcome.OUTCOME_SMALL_TALK)
    elif not (chosen := composing.choose(candidates(found))):
        return _decline(DECLINE, found, 0)

    chosen = await _with_all_steps(chosen, retriever)
    quote = None
    if reads_on or wants_code(question.query):
        quote = await _whole_listing(chosen, retriever)
    text, passages = quote or (composing.render(chosen), composing.quoted_passages(chosen))
    if (
        len(text) > MAX_ANSWER_CHARACTERS
    ):  # Only where passages were set to be many times their size.
        return _decline(DECLINE, found, 0)
    return Answer(
        text=text,
        outcome=Outcome.OUTCOME_ANSWERED,
        sources=_sources(passages, chosen, found),
        confidence=confidence,
    )
