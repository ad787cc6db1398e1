"""One turn: admit it, read the history, search, answer, and record it."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING
from uuid import uuid4

from starlette.exceptions import HTTPException

from bookside import logs
from bookside.citations import cite
from bookside.practice import asks_for_practice
from bookside.request_types import type_named
from bookside.rpc import context
from bookside.tracing import OpenSpan
from bookside.v1.answerer_pb2 import Answer, AnswerRequest, AuthorText
from bookside.v1.common_pb2 import OUTCOME_ABANDONED, OUTCOME_DECLINED, OUTCOME_FAILED, Outcome
from bookside.v1.logger_pb2 import (
    PLACEMENT_ALONE,
    PLACEMENT_BESIDE,
    PLACEMENT_LEADING,
    GetSessionResponse,
    RetrievedPassage,
    Turn,
)
from bookside.v1.search_pb2 import INTENT_NEW_TOPIC, SearchRequest, SearchResponse
from bookside_gateway import metrics
from bookside_gateway.author_answers import AuthorAnswers
from bookside_gateway.books.per_book import PerBook
from bookside_gateway.http import errors
from bookside_gateway.limits.admission import Admission
from bookside_gateway.limits.budget import TokenBudget
from bookside_gateway.limits.rates import RateLimits
from bookside_gateway.recording.masking import mask_own_id
from bookside_gateway.recording.recorder import Recorder
from bookside_gateway.schemas.fields import clean
from bookside_gateway.schemas.replies import score
from bookside_gateway.schemas.requests import QueryRequest, as_json
from bookside_gateway.turn.answering import fetch_answer, ignore
from bookside_gateway.turn.book import Book
from bookside_gateway.turn.practice import Practice

if TYPE_CHECKING:
    from bookside.v1.answerer_pb2_grpc import AnswererServiceAsyncStub

log = logging.getLogger(__name__)

TURN_SECONDS = 120
MAX_USER_AGENT = 300


@dataclass(frozen=True)
class Reader:
    """Who asks, and where provisional text goes. An empty text says that an answer is coming."""

    address: str
    user_agent: str
    say: Callable[[str], Awaitable[None]] = ignore
    withdraw: Callable[[], Awaitable[None]] = ignore
    page_at: Callable[[str], Awaitable[str]] | None = None
    """Turns the path that the reader's browser shows into the page's address in the index."""


class _Meter:
    """Passes an answer's text on to its reader, and measures its time."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._start = time.perf_counter()
        self._has_said = False

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._start

    async def say(self, text: str) -> None:
        if not self._has_said:
            metrics.FIRST_WORD.observe(self.seconds)
        self._has_said = True
        await self._reader.say(text)


@dataclass(frozen=True)
class Tutor:
    book: Book
    answerer: "AnswererServiceAsyncStub"
    recorder: Recorder
    author_answers: PerBook[AuthorAnswers]
    admission: Admission
    rates: RateLimits
    budget: TokenBudget
    practice: Practice
    span: OpenSpan
    _recording: set[asyncio.Task[None]] = field(default_factory=set)

    @asynccontextmanager
    async def looking_up(self, address: str) -> AsyncIterator[Book]:
        """The book, for a request that is no question, within the limits."""
        self.admission.check()
        await self.rates.admit_request(address)
        with self.span("search"):
            async with self.admission.search():
                yield self.book

    async def take_turn(self, asked: QueryRequest, reader: Reader) -> tuple[Turn, Answer]:
        """The turn's record and its answer. Cancelling this abandons the turn."""
        with self.admission.turn(), self.span("turn"):
            turn = _begin(asked, reader)
            meter = _Meter(reader)
            is_under_way = partial(self._has_turns, turn.session_id) if asked.session_id else None
            await self.rates.admit_question(reader.address, turn.session_id, is_under_way)
            logs.query_id.set(turn.query_id)
            context.limit_to(TURN_SECONDS)
            try:
                answer = await self._answer(turn, asked, reader, meter)
            except asyncio.CancelledError:
                turn.outcome, turn.status_code = OUTCOME_ABANDONED, 499
                await self._record(turn, meter)
                raise
            except Exception as error:
                failure = errors.explain(error)
                # A refusal is no turn, and recording each would add to an overload.
                is_fault = failure.status_code >= 500 and not isinstance(failure, errors.Refusal)
                if is_fault or turn.usage.input:
                    turn.outcome, turn.status_code = OUTCOME_FAILED, failure.status_code
                    await self._record(turn, meter)
                raise failure from None
            await self._record(turn, meter)
            return turn, answer

    async def finish(self) -> None:
        """Wait for the records of turns whose requests are gone."""
        await asyncio.gather(*self._recording)

    async def _has_turns(self, session_id: str) -> bool:
        return bool((await self.recorder.history(session_id)).turns)

    async def _answer(
        self, turn: Turn, asked: QueryRequest, reader: Reader, meter: _Meter
    ) -> Answer:
        self.author_answers().refresh()
        async with self.admission.search(asked.question):
            if reader.page_at and turn.chapter_context:
                turn.chapter_context = await reader.page_at(turn.chapter_context)
            past = GetSessionResponse()
            if asked.session_id:
                past = await self.recorder.history(turn.session_id)
            question = SearchRequest(
                query=mask_own_id(asked.question, turn.session_id),
                module_filter=asked.module_filter or "",
                chapter_context=turn.chapter_context,
                selected_text=mask_own_id(turn.selected_text, turn.session_id),
                attachment=mask_own_id(turn.attachment, turn.session_id),
                history=past.turns,
            )
            if offer := asked.offer:
                question.offer.type, question.offer.target = (
                    type_named(offer.request_type),
                    offer.target,
                )
            question = await self.book.masked(question)
            found = await self.book.search(question)
            _note_search(turn, found)
            # Matching runs the models too, so it counts against the limit on searches.
            written = await self.author_answers().written_for(
                turn, question, found, past.author_answer_ids
            )
        quote_only = await self.budget.is_spent()
        request = AnswerRequest(
            question=question, found=found, quote_only=quote_only, author_text=written
        )
        learner_id = str(asked.learner_id or turn.session_id)
        if asks_for_practice(found.request):
            # With the logger down nothing could be marked, and the reader gets directions.
            with suppress(HTTPException):
                request.practice.CopyFrom(await self.practice.basis(learner_id))
        await reader.say("")
        answer = await fetch_answer(
            self.answerer, request, meter.say, withdraw=reader.withdraw, cut=turn.usage
        )
        if answer.practice.items:
            answer.practice_id = await self.practice.keep(answer.practice.items, learner_id)
        if written:
            _note_author_answer(turn, answer, written)
        _note_answer(turn, answer)
        return answer

    async def _record(self, turn: Turn, meter: _Meter) -> None:
        turn.response_time_ms = round(meter.seconds * 1000)
        outcome = Outcome.Name(turn.outcome).removeprefix("OUTCOME_").lower()
        metrics.TURNS.labels(outcome).inc()
        log.info("turn %s in %d ms", outcome, turn.response_time_ms)
        # A turn that ran out of time, or whose reader has left, is still recorded.
        context.limit_to(None)
        recording = asyncio.create_task(self._store(turn))
        self._recording.add(recording)
        recording.add_done_callback(self._recording.discard)
        await asyncio.shield(recording)

    async def _store(self, turn: Turn) -> None:
        await self.budget.spend(turn.usage.input + turn.usage.output)
        await self.recorder.record(turn)


def _begin(asked: QueryRequest, reader: Reader) -> Turn:
    turn = Turn(
        query_id=str(uuid4()),
        session_id=str(asked.session_id or uuid4()),
        answer_id=str(uuid4()),
        question=asked.question,
        selected_text=asked.selected_text or "",
        attachment=asked.attachment or "",
        pressed_offer=asked.offer is not None,
        user_id=asked.user_id or "",
        chapter_context=asked.chapter_context or "",
        user_agent=clean(reader.user_agent[:MAX_USER_AGENT]),
        metadata_json=as_json(asked.metadata) if asked.metadata else "",
    )
    turn.asked_at.GetCurrentTime()
    return turn


def _note_search(turn: Turn, found: SearchResponse) -> None:
    turn.request_type = found.request.type
    if found.intent != INTENT_NEW_TOPIC:
        turn.standalone_question = found.standalone_query
    for source in found.sources:
        turn.retrieved.add(id=source.passage.id, similarity_score=score(source.similarity_score))
    if found.sources:
        turn.nearest_section.CopyFrom(cite(found.sources[0].passage))
    if found.query_vector.values:
        turn.question_vector.CopyFrom(found.query_vector)
        turn.embedding_model = found.embedding_model


def _note_author_answer(turn: Turn, answer: Answer, written: AuthorText) -> None:
    if answer.HasField("author_answer"):
        turn.author_answer_placement = PLACEMENT_LEADING if answer.by_author else PLACEMENT_BESIDE
    elif answer.by_author:
        turn.author_answer_placement = PLACEMENT_ALONE
    if turn.author_answer_placement:
        turn.author_answer_id = written.id


def _note_answer(turn: Turn, answer: Answer) -> None:
    turn.outcome, turn.status_code = answer.outcome, 200
    turn.request_type = answer.request_type or turn.request_type
    turn.answer = "" if answer.outcome == OUTCOME_FAILED else answer.text
    quotes = any(part.HasField("quotation") for part in answer.parts)
    turn.near_miss = quotes and answer.outcome == OUTCOME_DECLINED
    turn.confidence = score(answer.confidence)
    turn.usage.input += answer.usage.input
    turn.usage.output += answer.usage.output
    turn.citations.extend(cite(source.passage) for source in answer.sources)
    retrieved: dict[str, RetrievedPassage] = {passage.id: passage for passage in turn.retrieved}
    for source in (*answer.also_retrieved, *answer.sources):
        if (id_ := source.passage.id) not in retrieved:
            similarity = score(source.similarity_score)
            retrieved[id_] = turn.retrieved.add(id=id_, similarity_score=similarity)
    for mark, source in enumerate(answer.sources, 1):
        retrieved[source.passage.id].mark = mark
