"""LoggerService: messages in, transactions out."""

import asyncio
from datetime import UTC, datetime
from functools import partial
from typing import Any

from bookside.limits import MAX_ANSWER_CHARACTERS
from bookside.v1 import logger_pb2 as pb
from bookside.v1.logger_pb2_grpc import LoggerServiceServicer
from bookside_logger import conversations, rows, votes
from bookside_logger.database import Database
from bookside_logger.turns import TurnWriter

MAX_RECENT_TURNS = 50


class Servicer(LoggerServiceServicer):
    def __init__(self, database: Database, writer: TurnWriter, *, gap_similarity: float) -> None:
        self._database = database
        self._writer = writer
        self._gap_similarity = gap_similarity

    async def RecordTurn(self, request: pb.RecordTurnRequest, _: Any) -> pb.RecordTurnResponse:
        await self._writer.record(rows.rows_of(request.turn, datetime.now(UTC)))
        return pb.RecordTurnResponse()

    async def GetSession(self, request: pb.GetSessionRequest, _: Any) -> pb.GetSessionResponse:
        session_id = rows.parse_id(request.session_id)
        if (limit := min(request.recent_turns, MAX_RECENT_TURNS)) > 0:
            return await self._database.read(
                partial(conversations.recent_turns, session_id=session_id, limit=limit)
            )
        return await self._database.read(partial(conversations.transcript, session_id=session_id))

    async def DeleteSession(
        self, request: pb.DeleteSessionRequest, _: Any
    ) -> pb.DeleteSessionResponse:
        delete = partial(conversations.delete, session_id=rows.parse_id(request.session_id))
        found = await self._database.write(delete, alone=True)
        if found:
            await self._database.scrub()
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
        await self._database.write(vote, alone=True)
        return pb.RecordFeedbackResponse()

    async def Report(self, request: pb.ReportRequest, _: Any) -> pb.ReportResponse:
        # numpy is loaded by the first report.
        from bookside_logger import gaps, report

        summarise = partial(report.summarise, days=report.parse_period(request))
        summary, unserved = await self._database.survey(summarise)
        summary.gaps.extend(await asyncio.to_thread(gaps.find_gaps, unserved, self._gap_similarity))
        return summary
