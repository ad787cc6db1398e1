"""AttemptsService: messages in, transactions out."""

from datetime import UTC, datetime
from functools import partial
from typing import Any

import sqlalchemy as sa

from bookside.rpc import context
from bookside.v1 import attempts_pb2 as pb
from bookside.v1.attempts_pb2_grpc import AttemptsServiceServicer
from bookside_logger import tables
from bookside_logger.database import Database
from bookside_logger.practice import attempts, author_items, counts
from bookside_logger.rows import own_id, parse_id, session_hash


class Attempts(AttemptsServiceServicer):
    def __init__(self, database: Database) -> None:
        self._database = database

    async def GetLearner(self, request: pb.GetLearnerRequest, _: Any) -> pb.GetLearnerResponse:
        def read(connection: sa.Connection) -> pb.GetLearnerResponse:
            history = attempts.history(connection, request.learner_id)
            return pb.GetLearnerResponse(history=history, authored=author_items.read(connection))

        return await self._database.read(read)

    async def DeleteLearner(
        self, request: pb.DeleteLearnerRequest, _: Any
    ) -> pb.DeleteLearnerResponse:
        forget = partial(attempts.forget, learner=session_hash(own_id(request.learner_id)))
        await self._database.write(forget, exclusive=True)
        await self._database.truncate_wal()
        return pb.DeleteLearnerResponse()

    async def PutSet(self, request: pb.PutSetRequest, _: Any) -> pb.PutSetResponse:
        await self._database.write(partial(attempts.put_set, request=request))
        return pb.PutSetResponse()

    async def GetSet(self, request: pb.GetSetRequest, _: Any) -> pb.GetSetResponse:
        practice_id = parse_id(request.practice_id)
        return await self._database.read(partial(attempts.get_set, practice_id=practice_id))

    async def RecordAttempt(
        self, request: pb.RecordAttemptRequest, _: Any
    ) -> pb.RecordAttemptResponse:
        await self._database.write(partial(attempts.record, request=request))
        return pb.RecordAttemptResponse()

    async def RecordUsage(self, request: pb.RecordUsageRequest, _: Any) -> pb.RecordUsageResponse:
        row = {
            "id": parse_id(request.id),
            "book": context.book.get(),
            "timestamp": datetime.now(UTC),
            "tokens_used": max(request.usage.input + request.usage.output, 0),
        }

        def write(connection: sa.Connection) -> None:
            insert = tables.insert(tables.practice_tokens, connection.dialect.name)
            connection.execute(insert.on_conflict_do_nothing(), row)

        await self._database.write(write)
        return pb.RecordUsageResponse()

    async def CountAttempts(
        self, request: pb.CountAttemptsRequest, _: Any
    ) -> pb.CountAttemptsResponse:
        return await self._database.long_read(partial(counts.read, request=request))

    async def ListAuthorItems(
        self, request: pb.ListAuthorItemsRequest, _: Any
    ) -> pb.ListAuthorItemsResponse:
        return pb.ListAuthorItemsResponse(items=await self._database.read(author_items.read))

    async def PutAuthorItems(
        self, request: pb.PutAuthorItemsRequest, _: Any
    ) -> pb.PutAuthorItemsResponse:
        await self._database.write(partial(author_items.put, items=request.items), exclusive=True)
        return pb.PutAuthorItemsResponse()

    async def DeleteAuthorItem(
        self, request: pb.DeleteAuthorItemRequest, _: Any
    ) -> pb.DeleteAuthorItemResponse:
        delete = partial(author_items.delete, item_id=parse_id(request.id))
        await self._database.write(delete, exclusive=True)
        return pb.DeleteAuthorItemResponse()
