"""What the console reads and changes, fetched from the services for both its API and its pages."""

import logging
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from datetime import UTC
from typing import TYPE_CHECKING
from uuid import UUID, uuid4

import grpc

from bookside.errors import NotFoundError
from bookside.moved_pages import Pages
from bookside.v1 import logger_pb2 as pb
from bookside.v1.retriever_pb2 import RetrieverServiceDescribeRequest
from bookside.v1.retriever_pb2 import RetrieverServiceDescribeResponse as Book
from bookside_gateway.author_answers import AuthorAnswers
from bookside_gateway.console import report
from bookside_gateway.console.answers import (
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

if TYPE_CHECKING:
    from bookside.v1.logger_pb2_grpc import LoggerServiceAsyncStub
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

log = logging.getLogger(__name__)

LONG_READ_SECONDS = 120.0
LOGGER_SECONDS = 20.0
DESCRIBE_SECONDS = 5.0
LOGGER_DOWN = "The logger is down. Try again shortly."
MATCHER_DOWN = "Questions cannot be compared now: the retriever or the embedder is down."


@dataclass(frozen=True)
class Records:
    logger: "LoggerServiceAsyncStub"
    retriever: "RetrieverServiceAsyncStub"
    delivery: Delivery
    author_answers: AuthorAnswers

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
        summary = await _explained(self.logger.Report(request, timeout=LONG_READ_SECONDS))
        wordings = [wording for gap in summary.gaps for wording in gap.wordings]
        # An author's answer that was voted down is the fault, not its cure.
        open_ones = [wording for wording in wordings if not wording.by_author]
        taken = zip(open_ones, await self._taken_by(open_ones), strict=True)
        return report.build(summary, book, {each.query_id: by.id for each, by in taken if by})

    async def turns(self, query: TurnQuery, book: Book | None) -> Turns:
        await self.delivery.catch_up()
        page = await _explained(self.logger.ListTurns(query.request(), timeout=LONG_READ_SECONDS))
        pages = Pages(book.pages if book else ())
        return Turns(
            turns=[turn_of(each, pages) for each in page.turns],
            next=page.next or None,
            searched_to=page.searched_to.ToDatetime(UTC) if page.HasField("searched_to") else None,
        )

    async def turn(self, query_id: UUID, book: Book | None) -> WholeTurn:
        await self.delivery.catch_up()
        request = pb.GetTurnRequest(query_id=str(query_id))
        found = await _explained(self.logger.GetTurn(request, timeout=LOGGER_SECONDS))
        pages = Pages(book.pages if book else ())
        earlier = [turn_of(each, pages) for each in found.earlier]
        return WholeTurn(**dict(turn_of(found.turn, pages)), earlier=earlier)

    async def answer_for(self, turn: WholeTurn) -> AuthorAnswer | None:
        """The author's answer that the turn's question would get now."""
        asked = pb.Wording(
            question=turn.question, standalone_question=turn.standalone_question or ""
        )
        (found,) = await self._taken_by([asked])
        return answer_of(found) if found else None

    async def answers(self) -> list[AuthorAnswer]:
        return list(map(answer_of, await _explained(self.author_answers.load())))

    async def answer(self, answer_id: UUID) -> AuthorAnswer:
        for each in await self.answers():
            if each.id == answer_id:
                return each
        raise NotFoundError("No such answer. It may have been deleted.")

    async def save(self, written: NewAnswer, answer_id: UUID | None = None) -> AuthorAnswer:
        request = pb.PutAuthorAnswerRequest(
            answer=written.message(answer_id or uuid4()), must_exist=answer_id is not None
        )
        saved = await _explained(self.logger.PutAuthorAnswer(request, timeout=LOGGER_SECONDS))
        await self.author_answers.changed()
        return answer_of(saved.answer)

    async def delete(self, answer_id: UUID) -> None:
        request = pb.DeleteAuthorAnswerRequest(id=str(answer_id))
        await _explained(self.logger.DeleteAuthorAnswer(request, timeout=LOGGER_SECONDS))
        await self.author_answers.changed()

    async def preview(self, written: PreviewRequest) -> Preview:
        await self.delivery.catch_up()
        draft = written.message(written.id or uuid4())
        saved = await _explained(self.author_answers.load())
        request = pb.ListWordingsRequest()
        logged = await _explained(self.logger.ListWordings(request, timeout=LONG_READ_SECONDS))
        wordings = list(logged.wordings)
        # First alone, which is quick; then against the saved answers, which may fit better.
        for rivals in ([], [each for each in saved if each.id != draft.id]):
            matching = self.author_answers.match(wordings, [draft, *rivals])
            taken = zip(wordings, await errors.explained(matching, MATCHER_DOWN), strict=True)
            wordings = [each for each, by in taken if by and by.id == draft.id]
        takes: dict[int, TakenQuestion] = {}
        for each in wordings:
            first = TakenQuestion(question=each.question, count=0, query_id=UUID(each.query_id))
            takes.setdefault(each.key, first).count += each.count
        return Preview(
            takes=sorted(takes.values(), key=lambda each: -each.count),
            checked=len({each.key for each in logged.wordings}),
        )

    async def _taken_by(self, wordings: Sequence[pb.Wording]) -> list[pb.AuthorAnswer | None]:
        try:
            return await self.author_answers.match(wordings, await self.author_answers.load())
        except grpc.aio.AioRpcError as error:
            log.warning("the console cannot tell what is answered (%s)", error.code().name)
            return [None] * len(wordings)


async def _explained(call: Awaitable[Reply]) -> Reply:
    return await errors.explained(call, LOGGER_DOWN)
