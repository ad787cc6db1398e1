"""A real logger on a real socket, turns to give it, and a look into its database."""

import uuid
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from bookside.rpc.client import connect
from bookside.settings import Settings
from bookside.v1 import logger_pb2 as pb
from bookside.v1.common_pb2 import OUTCOME_ANSWERED, OUTCOME_DECLINED, Citation
from bookside.v1.logger_pb2_grpc import LoggerServiceStub
from bookside_logger.engines import create_engine
from bookside_logger.server import running
from bookside_logger.settings import LoggerSettings

LIDAR = Citation(title="Lidar › Range", url="/docs/lidar#range", chapter_id="lidar")
PID = Citation(title="PID", url="/docs/pid", chapter_id="pid")


def new_id():
    return str(uuid.uuid4())


def ago(**time):
    return datetime.now(UTC) - timedelta(**time)


def turn(question="What is lidar?", **fields):
    usual = {
        "query_id": new_id(),
        "session_id": new_id(),
        "answer_id": new_id(),
        "asked_at": ago(),
        "answer": "It measures range with light [1].",
        "outcome": OUTCOME_ANSWERED,
        "status_code": 200,
        "citations": [LIDAR],
    }
    return pb.Turn(question=question, **usual | fields)


def declined(question, **fields):
    usual = {"outcome": OUTCOME_DECLINED, "answer": "Not in the book.", "citations": []}
    return turn(question, **usual | fields)


def settings_for(data_dir, url=None, **more):
    return LoggerSettings(_env_file=None, data_dir=data_dir, DATABASE_URL=url, **more)


class Logger:
    def __init__(self, settings, address, channel):
        self.settings, self.address, self.channel = settings, address, channel
        self.stub = LoggerServiceStub(channel)

    async def record(self, *turns):
        for each in turns:
            await self.stub.RecordTurn(pb.RecordTurnRequest(turn=each))
        return turns[-1]

    async def messages(self, session_id):
        return (await self.stub.GetSession(pb.GetSessionRequest(session_id=session_id))).messages

    async def history(self, session_id, count=5):
        request = pb.GetSessionRequest(session_id=session_id, recent_turns=count)
        return (await self.stub.GetSession(request)).turns

    async def delete(self, session_id):
        return (await self.stub.DeleteSession(pb.DeleteSessionRequest(session_id=session_id))).found

    async def vote(self, query_id, helpful, comment="", at=None):
        vote = {"query_id": query_id, "helpful": helpful, "comment": comment}
        await self.stub.RecordFeedback(pb.RecordFeedbackRequest(**vote, voted_at=at or ago()))

    async def report(self, since=None, until=None, pages=()):
        since, until = since or ago(days=29).date(), until or ago().date()
        return await self.stub.Report(
            pb.ReportRequest(since=str(since), until=str(until), pages=pages)
        )

    async def page(self, limit=50, cursor="", **wanted):
        request = pb.ListTurnsRequest(filter=wanted, limit=limit, cursor=cursor)
        return await self.stub.ListTurns(request)

    async def open(self, query_id):
        return await self.stub.GetTurn(pb.GetTurnRequest(query_id=query_id))

    async def rows(self, table):
        return await execute(self.settings, table.select())


async def execute(settings, statement):
    def work(connection):
        with connection.begin():
            result = connection.execute(
                sa.text(statement) if isinstance(statement, str) else statement
            )
            return result.all() if result.returns_rows else None

    return await on_connection(settings, work)


async def on_connection(settings, work):
    engine = create_engine(settings)
    try:
        return await engine.run(work)
    finally:
        await engine.close()


@asynccontextmanager
async def started(settings, listen="127.0.0.1:0"):
    async with (
        running(settings, listen) as address,
        connect("logger", Settings(_env_file=None, logger_addr=address)) as channel,
    ):
        yield Logger(settings, address, channel)
