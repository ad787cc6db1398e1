"""Group commit. Turns go straight to the writer, so that they truly arrive together."""

import asyncio

import pytest

from benchmarks.harness.loggers import ago, execute, new_id, turn
from bookside.errors import InvalidInputError, OverloadedError
from bookside_logger import turns
from bookside_logger.database import Database
from bookside_logger.engines import create_engine
from bookside_logger.rows import rows_of
from bookside_logger.tables import logs, messages, sessions
from tests.services.gateway.rig import metric


@pytest.fixture
async def record_together(settings, monkeypatch):
    monkeypatch.setattr(turns, "MAX_QUEUED", 100)
    database = Database(create_engine(settings))
    await database.prepare()
    writer = turns.TurnWriter(database)
    writing = asyncio.create_task(writer.run())
    yield lambda group: asyncio.gather(*map(writer.record, group), return_exceptions=True)
    writing.cancel()
    await database.close()


async def test_turns_share_commits_a_full_queue_refuses_and_a_bad_turn_fails_alone(
    settings, record_together
):
    before = metric("bookside_commit_turns_count")
    crowd = [rows_of(turn(session_id=s), ago()) for s in [new_id() for _ in range(5)] * 21]
    results = await record_together(crowd)
    assert results[:100] == [None] * 100
    assert [type(result) for result in results[100:]] == [OverloadedError] * 5
    assert metric("bookside_commit_turns_count") == before + 2

    group = [rows_of(turn(), ago()) for _ in range(10)]
    group[5].log["confidence"] = 2  # refused after its session and messages are written
    results = await record_together(group)
    assert isinstance(results.pop(5), InvalidInputError)
    assert results == [None] * 9
    counts = [len(await execute(settings, table.select())) for table in (sessions, messages, logs)]
    assert counts == [14, 218, 109]
