"""What the console reads and changes, fetched from the services for both its API and its pages."""

import asyncio
import logging
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from datetime import UTC
from typing import TYPE_CHECKING
from uuid import UUID, uuid4

import grpc
from starlette.exceptions import HTTPException

from bookside.errors import InvalidInputError, NotFoundError
from bookside.moved_pages import Pages
from bookside.v1 import logger_pb2 as pb
from bookside.v1.answerer_pb2 import Answer, AnswerRequest
from bookside.v1.common_pb2 import REQUEST_TYPE_QUESTION
from bookside.v1.retriever_pb2 import RetrieverServiceDescribeRequest
from bookside.v1.retriever_pb2 import RetrieverServiceDescribeResponse as Book
from bookside.v1.search_pb2 import Request, SearchResponse
from bookside.wordings import without_punctuation
from bookside_gateway.author_answers import AuthorAnswers, Match, author_text
from bookside_gateway.books.per_book import PerBook
from bookside_gateway.console import report
from bookside_gateway.console.answers import (
    MAX_EXCLUDED,
    MAX_QUESTION,
    AnswerDraft,
    AuthorAnswer,
    NewAnswer,
    Preview,
    PreviewRequest,
    TakenQuestion,
    answer_of,
)
from bookside_gateway.console.queries import Period, TurnQuery
from bookside_gateway.console.turns import Turns, WholeTurn, turn_of
from bookside_gateway.http import errors
from bookside_gateway.http.errors import Reply
from bookside_gateway.recording.delivery import Delivery
from bookside_gateway.turn.answering import fetch_answer

if TYPE_CHECKING:
    from bookside.v1.answerer_pb2_grpc import AnswererServiceAsyncStub
    from bookside.v1.logger_pb2_grpc import LoggerServiceAsyncStub
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

log = logging.getLogger(__name__)

LONG_READ_SECONDS = 120.0
LOGGER_SECONDS = 20.0
DESCRIBE_SECONDS = 5.0
# Of a gap's rarer wordings that no answer takes, the report shows this many.
MISSED_WORDINGS = 5
SAVED_SINCE = "This answer was saved from elsewhere after you opened it, so yours is not saved."
MATCHER_DOWN = "Questions cannot be compared now: the retriever or the embedder is down."


@dataclass(frozen=True)
class Records:
    logger: "LoggerServiceAsyncStub"
    retriever: "RetrieverServiceAsyncStub"
    answerer: "AnswererServiceAsyncStub"
    delivery: Delivery
    author_answers: PerBook[AuthorAnswers]

    async def book(self) -> Book | None:
        """None while the retriever is down, which the console does without."""
        request = RetrieverServiceDescribeRequest(with_pages=True)
        try:
            return await self.retriever.Describe(request, timeout=DESCRIBE_SECONDS)
        except grpc.aio.AioRpcError as error:
            log.warning("the console lacks the book's pages (%s)", error.code().name)
            return None

    async def report(self, period: Period, book: Book | None) -> report.Report:
        await self.delivery.catch_up()
        since, until = period.dates()
        request = pb.ReportRequest(since=since, until=until, pages=book.pages if book else ())
        summary = await from_logger(self.logger.Report(request, timeout=LONG_READ_SECONDS))
        taken = await self._answer_ids([each for gap in summary.gaps for each in gap.wordings])
        for gap in summary.gaps:
            has_more = gap.count > sum(each.count for each in gap.wordings)
            if has_more and all(each.query_id in taken for each in gap.wordings):
                await self._add_missed(gap, pb.TurnFilter(since=since, until=until))
        return report.build(summary, book, taken)

    async def _add_missed(self, gap: pb.Gap, period: pb.TurnFilter) -> None:
        """List those of a gap's other wordings that no answer takes, which keeps it open."""
        request = pb.ListWordingsRequest(filter=period)
        request.filter.MergeFrom(gap.turns)
        every = await from_logger(self.logger.ListWordings(request, timeout=LONG_READ_SECONDS))
        taken = await self._answer_ids(every.wordings)
        missed = [each for each in every.wordings if each.query_id not in taken][:MISSED_WORDINGS]
        gap.wordings.extend(missed)
        gap.examples.extend(each.question for each in missed)

    async def turns(self, query: TurnQuery, book: Book | None) -> Turns:
        await self.delivery.catch_up()
        page = await from_logger(self.logger.ListTurns(query.request(), timeout=LONG_READ_SECONDS))
        pages = Pages(book.pages if book else ())
        return Turns(
            turns=[turn_of(each, pages) for each in page.turns],
            next=page.next or None,
            searched_to=page.searched_to.ToDatetime(UTC) if page.HasField("searched_to") else None,
        )

    async def turn(self, query_id: UUID, book: Book | None) -> WholeTurn:
        await self.delivery.catch_up()
        request = pb.GetTurnRequest(query_id=str(query_id))
        found = await from_logger(self.logger.GetTurn(request, timeout=LOGGER_SECONDS))
        pages = Pages(book.pages if book else ())
        earlier = [turn_of(each, pages) for each in found.earlier]
        return WholeTurn(**dict(turn_of(found.turn, pages)), earlier=earlier)

    async def match_for(self, turn: WholeTurn) -> Match | None:
        """The author's answer that the turn's question would get now."""
        request = pb.ListWordingsRequest(filter=pb.TurnFilter(query_id=str(turn.query_id)))
        asked = await from_logger(self.logger.ListWordings(request, timeout=LOGGER_SECONDS))
        return next(iter(await self._matches(asked.wordings)), None)

    async def exclude(self, turn: WholeTurn) -> AuthorAnswer:
        """Add the turn's question to those that its author's answer is not for."""
        match = await self.match_for(turn)
        if not (answer_id := UUID(match.answer.id) if match else turn.author_answer_id):
            raise InvalidInputError("This question gets none of your answers.")
        saved = await self.answer(answer_id)
        is_own = match and match.is_own_wording
        question = turn.question if is_own else turn.standalone_question or turn.question
        if (key := without_punctuation(question)) == without_punctuation(saved.question):
            raise InvalidInputError("The answer was written for this question. Edit or delete it.")
        if len(saved.excluded_wordings) >= MAX_EXCLUDED:
            raise InvalidInputError(
                f"An answer can exclude {MAX_EXCLUDED} questions. Make its own more specific."
            )
        changes = {
            "other_wordings": [w for w in saved.other_wordings if without_punctuation(w) != key],
            "excluded_wordings": [
                *saved.excluded_wordings,
                " ".join(question.split())[:MAX_QUESTION],
            ],
        }
        return await self.save(NewAnswer(**dict(saved) | changes), saved.id)

    async def answers(self) -> list[AuthorAnswer]:
        return list(map(answer_of, await from_logger(self.author_answers().load())))

    async def answer(self, answer_id: UUID) -> AuthorAnswer:
        for each in await self.answers():
            if each.id == answer_id:
                return each
        raise NotFoundError("No such answer. It may have been deleted.")

    async def save(self, written: NewAnswer, answer_id: UUID | None = None) -> AuthorAnswer:
        request = pb.PutAuthorAnswerRequest(
            answer=await self._message(written, answer_id),
            must_exist=answer_id is not None,
        )
        if written.updated_at:
            request.if_updated_at.FromDatetime(written.updated_at)
        saved = await from_logger(self.logger.PutAuthorAnswer(request, timeout=LOGGER_SECONDS))
        await self.author_answers().changed()
        if saved.conflict:
            raise HTTPException(409, SAVED_SINCE)
        return answer_of(saved.answer)

    async def delete(self, answer_id: UUID) -> None:
        request = pb.DeleteAuthorAnswerRequest(id=str(answer_id))
        await from_logger(self.logger.DeleteAuthorAnswer(request, timeout=LOGGER_SECONDS))
        await self.author_answers().changed()

    async def preview(self, written: PreviewRequest) -> Preview:
        await self.delivery.catch_up()
        draft = await self._message(written, written.id)
        request = pb.ListWordingsRequest()
        logged = await from_logger(self.logger.ListWordings(request, timeout=LONG_READ_SECONDS))
        matching = self.author_answers().match(logged.wordings, draft)
        matches, embedder_down = await errors.explained(matching, MATCHER_DOWN)
        if embedder_down:
            raise errors.unavailable(MATCHER_DOWN)
        takes: dict[tuple[int, bool], TakenQuestion] = {}
        for each, match in zip(logged.wordings, matches, strict=True):
            if match and match.answer.id == draft.id:
                first = TakenQuestion(
                    question=each.question,
                    count=0,
                    query_id=UUID(each.query_id),
                    alone=match.is_own_wording,
                )
                takes.setdefault((each.key, first.alone), first).count += each.count
        return Preview(
            takes=sorted(takes.values(), key=lambda each: -each.count),
            checked=len({each.key for each in logged.wordings}),
        )

    async def replies(self, written: AnswerDraft, book: Book | None) -> list[Answer]:
        """The answerer's replies with a draft: to an own wording, and to a similar question."""
        draft = written.message(uuid4())
        request = Request(type=REQUEST_TYPE_QUESTION)
        found = SearchResponse(request=request, book_language=book.language if book else "")

        async def reply(is_own_wording: bool) -> Answer:
            text = author_text(draft, is_own_wording=is_own_wording)
            asked = AnswerRequest(found=found, quote_only=True, author_text=text)
            return await fetch_answer(self.answerer, asked)

        return [each for each in await asyncio.gather(reply(True), reply(False)) if each.by_author]

    async def _message(self, written: AnswerDraft, answer_id: UUID | None) -> pb.AuthorAnswer:
        if answer_id and written.excluded_wordings is None:
            for each in await self.answers():
                if each.id == answer_id:
                    written.excluded_wordings = each.excluded_wordings
        return written.message(answer_id or uuid4())

    async def _answer_ids(self, wordings: Sequence[pb.Wording]) -> dict[str, str]:
        """From each wording's latest turn to the answer that now takes it, if one does."""
        # An author's answer that was voted down is the fault, not its cure.
        asked = [each for each in wordings if not each.by_author]
        matches = zip(asked, await self._matches(asked), strict=True)
        return {each.query_id: match.answer.id for each, match in matches if match}

    async def _matches(self, wordings: Sequence[pb.Wording]) -> list[Match | None]:
        try:
            return (await self.author_answers().match(wordings))[0]
        except grpc.aio.AioRpcError as error:
            log.warning("the console cannot tell what is answered (%s)", error.code().name)
            return [None] * len(wordings)


async def from_logger(call: Awaitable[Reply]) -> Reply:
    return await errors.explained(call, errors.LOGGER_DOWN)
