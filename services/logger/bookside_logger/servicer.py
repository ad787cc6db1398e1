"""LoggerService: messages in, transactions out."""

from datetime import UTC, datetime
from functools import partial
from typing import Any

from bookside.errors import InvalidInputError
from bookside.limits import MAX_ANSWER_CHARACTERS
from bookside.moved_pages import Pages
from bookside.v1 import logger_pb2 as pb
from bookside.v1.logger_pb2_grpc import LoggerServiceServicer
from bookside_logger import author_answers, books, conversations, listing, report, rows, votes
from bookside_logger.database import Database
from bookside_logger.filters import Period
from bookside_logger.gaps import Gaps
from bookside_logger.turns import TurnWriter

MAX_RECENT_TURNS = 50


class Servicer(LoggerServiceServicer):
    def __init__(self, database: Database, writer: TurnWriter, *, gap_similarity: float) -> None:
        self._database = database
        self._writer = writer
        self._gaps = Gaps(database, gap_similarity)

    async def RecordTurn(self, request: pb.RecordTurnRequest, _: Any) -> pb.RecordTurnResponse:
        await self._writer.record(rows.rows_of(request.turn, datetime.now(UTC)))
        return pb.RecordTurnResponse()

    async def GetSession(self, request: pb.GetSessionRequest, _: Any) -> pb.GetSessionResponse:
        session_id = rows.own_id(request.session_id)
        if (limit := min(request.recent_turns, MAX_RECENT_TURNS)) > 0:
            return await self._database.read(
                partial(conversations.recent_turns, session_id=session_id, limit=limit)
            )
        return await self._database.read(partial(conversations.transcript, session_id=session_id))

    async def DeleteSession(
        self, request: pb.DeleteSessionRequest, _: Any
    ) -> pb.DeleteSessionResponse:
        delete = partial(conversations.delete, session_id=rows.own_id(request.session_id))
        found = await self._database.write(delete, exclusive=True)
        if found:
            await self._database.truncate_wal()
        return pb.DeleteSessionResponse(found=found)

    async def RecordFeedback(
        self, request: pb.RecordFeedbackRequest, _: Any
    ) -> pb.RecordFeedbackResponse:
        vote = partial(
            votes.record,
            query_id=rows.parse_id(request.query_id),
            helpful=request.helpful,
            comment=rows.clean(request.comment, MAX_ANSWER_CHARACTERS) or None,
            at=rows.parse_time(request.voted_at, datetime.now(UTC)),
        )
        await self._database.write(vote, exclusive=True)
        return pb.RecordFeedbackResponse()

    async def Report(self, request: pb.ReportRequest, _: Any) -> pb.ReportResponse:
        period, pages = Period.parse(request.since, request.until), Pages(request.pages)
        summary = await self._database.long_read(
            partial(report.summarise, period=period, pages=pages)
        )
        report.add_gaps(summary, await self._gaps.find(period, pages))
        return summary

    async def TokensUsed(self, request: pb.TokensUsedRequest, _: Any) -> pb.TokensUsedResponse:
        try:
            since = request.since.ToDatetime(UTC) if request.HasField("since") else None
        except ValueError:
            since = None
        if since is None:
            raise InvalidInputError("since is missing or is not a time; send the span's start")
        total = partial(report.tokens_used, since=since, all_books=request.all_books)
        return pb.TokensUsedResponse(tokens=await self._database.read(total))

    async def ListTurns(self, request: pb.ListTurnsRequest, _: Any) -> pb.ListTurnsResponse:
        wanted = request.filter
        gap = await self._gaps.members(wanted) if wanted.HasField("gap") else None
        return await self._database.long_read(
            partial(listing.page_of_turns, request=request, gap=gap)
        )

    async def GetTurn(self, request: pb.GetTurnRequest, _: Any) -> pb.GetTurnResponse:
        query_id = rows.parse_id(request.query_id)
        return await self._database.read(partial(listing.one_turn, query_id=query_id))

    async def ListWordings(
        self, request: pb.ListWordingsRequest, _: Any
    ) -> pb.ListWordingsResponse:
        wanted = request.filter
        gap = await self._gaps.members(wanted) if wanted.HasField("gap") else None
        return await self._database.long_read(
            partial(listing.recent_wordings, wanted=wanted, gap=gap)
        )

    async def ListAuthorAnswers(
        self, request: pb.ListAuthorAnswersRequest, _: Any
    ) -> pb.ListAuthorAnswersResponse:
        return await self._database.read(
            partial(author_answers.list_all, known_version=request.known_version)
        )

    async def PutAuthorAnswer(
        self, request: pb.PutAuthorAnswerRequest, _: Any
    ) -> pb.PutAuthorAnswerResponse:
        put = partial(author_answers.put, request=request)
        return await self._database.write(put, exclusive=True)

    async def DeleteAuthorAnswer(
        self, request: pb.DeleteAuthorAnswerRequest, _: Any
    ) -> pb.DeleteAuthorAnswerResponse:
        delete = partial(author_answers.delete, answer_id=rows.parse_id(request.id))
        await self._database.write(delete, exclusive=True)
        return pb.DeleteAuthorAnswerResponse()

    async def DeleteBook(
        self, request: pb.LoggerServiceDeleteBookRequest, _: Any
    ) -> pb.LoggerServiceDeleteBookResponse:
        await books.delete(self._database)
        return pb.LoggerServiceDeleteBookResponse()
