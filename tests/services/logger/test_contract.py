"""What the logger promises, on SQLite, Postgres, and Postgres behind pgbouncer."""

import asyncio
import json
import math
from contextlib import AsyncExitStack
from datetime import UTC, timedelta

import grpc
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from benchmarks.harness.loggers import (
    LIDAR,
    ago,
    declined,
    execute,
    new_id,
    on_connection,
    started,
    turn,
)
from benchmarks.harness.waiting import until
from bookside.errors import BooksideError
from bookside.v1 import common_pb2 as common
from bookside.v1.logger_pb2 import RetrievedPassage, TokensUsedRequest
from bookside_logger import maintenance, schema, tables
from bookside_logger.database import Database
from bookside_logger.engines import create_engine
from bookside_logger.tables import deleted_sessions, early_votes, logs, messages, sessions

EXPLAIN = common.REQUEST_TYPE_EXPLAIN


async def everything(logger):
    # A row's own repr shortens long values.
    return [list(map(tuple, await logger.rows(table))) for table in tables.metadata.sorted_tables]


async def clean_up(settings, retention_days):
    database = Database(create_engine(settings))
    await database.prepare()
    await maintenance.clean_up(database, retention_days)
    await database.close()


async def test_a_turn_is_stored_whole_once_and_outlives_a_restart(settings):
    asked_at = ago(minutes=1)
    sent = turn(
        "Was heißt 激光雷达? '); --",
        asked_at=asked_at,
        response_time_ms=250,
        confidence=0.75,
        usage={"input": 900, "output": 100},
        retrieved=[
            RetrievedPassage(id="a", similarity_score=0.5),
            RetrievedPassage(id="b", similarity_score=0.25, mark=1),
        ],
        user_id="reader-7",
        chapter_context="lidar",
        user_agent="Firefox",
        metadata_json='{"course": "R1"}',
    )
    async with started(settings) as logger:
        await logger.record(sent, sent)
    async with started(settings) as logger:
        await logger.record(sent)
        question, answer = await logger.messages(sent.session_id)
        (session,), (log,) = await logger.rows(sessions), await logger.rows(logs)
        uncited = await execute(settings, messages.select().where(messages.c.citations.is_(None)))

    assert (question.role, question.content) == ("user", sent.question)
    assert (answer.role, answer.content, answer.citations) == ("assistant", sent.answer, [LIDAR])
    assert question.timestamp.ToDatetime(UTC) == asked_at < answer.timestamp.ToDatetime(UTC)
    assert [row.role for row in uncited] == ["user"]
    assert session[:5] == (sent.session_id, "reader-7", "lidar", "Firefox", {"course": "R1"})
    assert session.expires_at - session.last_activity == timedelta(days=7)
    expected = {
        "query_id": sent.query_id,
        "answer_id": sent.answer_id,
        "timestamp": asked_at,
        "outcome": "answered",
        "status_code": 200,
        "response_time_ms": 250,
        "tokens_used": 1000,
        "input_tokens": 900,
        "output_tokens": 100,
        "confidence": 0.75,
        "chunks_retrieved": 2,
        "avg_similarity_score": 0.375,
        "metadata": {"course": "R1"},
        "retrieved": [
            {"id": "a", "rank": 1, "score": 0.5, "cited": False, "mark": 0},
            {"id": "b", "rank": 2, "score": 0.25, "cited": True, "mark": 1},
        ],
    }
    assert {name: log._mapping[name] for name in expected} == expected


async def test_history_is_the_last_real_turns_with_their_passages_in_mark_order(logger):
    mine = {"session_id": new_id()}
    found = [RetrievedPassage(id=i, mark=mark) for i, mark in [("a", 2), ("b", 0), ("c", 1)]]
    asked = [
        turn("first", **mine),
        turn("second", retrieved=found, selected_text="PID", request_type=EXPLAIN, **mine),
        declined("third", **mine),
        turn("thanks", outcome=common.OUTCOME_SMALL_TALK, **mine),
        turn("broke", outcome=common.OUTCOME_FAILED, status_code=503, **mine),
        turn("left", outcome=common.OUTCOME_ABANDONED, status_code=499, **mine),
        turn("another reader's"),
    ]
    await logger.record(*reversed(asked))

    history = await logger.history(mine["session_id"], 2)
    assert [(t.question, t.passage_ids) for t in history] == [("second", ["c", "a"]), ("third", [])]
    assert [(t.selected_text, t.request_type) for t in history] == [("PID", EXPLAIN), ("", 0)]
    assert not await logger.history(new_id())
    last = (await logger.messages(mine["session_id"]))[-3:]
    assert [(m.role, m.content) for m in last[1:]] == [("user", "broke"), ("user", "left")]
    unanswered = {log.outcome for log in await logger.rows(logs) if log.answer == ""}
    assert unanswered == {"failed", "abandoned"}


async def test_odd_values_are_mended_and_hopeless_turns_refused(logger):
    await logger.record(
        turn(
            "a\0b",
            answer="x" * 20_000,
            confidence=math.nan,
            response_time_ms=-5,
            usage={"input": 2**31 - 1, "output": 2**31 - 1},
            retrieved=[RetrievedPassage(id="\0", similarity_score=1.5)],
            question_vector={"values": [1e30, math.nan]},
            asked_at={"seconds": 2**60},
            metadata_json=json.dumps({"a\0": ["\ud800", math.nan, math.inf]}),
        )
    )
    (log,) = await logger.rows(logs)
    assert (log.question, len(log.answer), log.metadata) == ("ab", 10_000, {"a": ["?", None, None]})
    assert (log.confidence, log.response_time_ms, log.avg_similarity_score) == (0, 0, 1)
    for hopeless in (turn(""), turn(query_id="7"), turn(session_id=""), turn(outcome=0)):
        with pytest.raises(grpc.aio.AioRpcError) as refusal:
            await logger.record(hopeless)
        assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT


async def test_replicas_start_together_migrate_once_and_store_a_turn_once(settings):
    async with AsyncExitStack() as stack:
        replicas = await asyncio.gather(
            *(stack.enter_async_context(started(settings)) for _ in range(3))
        )
        session_ids = [new_id() for _ in range(4)]
        turns = [turn(session_id=session_id) for session_id in session_ids * 5]
        await asyncio.gather(
            *(
                r.record(t)
                for r, step in zip(replicas, (1, -1, 1), strict=True)
                for t in turns[::step]
            )
        )
        assert [len(await replicas[0].rows(table)) for table in (messages, logs)] == [40, 20]
    assert await execute(settings, "SELECT * FROM bookside_version") == [(schema.FORMATS[-1],)]


@pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")
async def test_the_migrations_make_the_declared_tables(logger):
    def differences(connection):
        options = {"version_table": schema.VERSION_TABLE}
        found = compare_metadata(
            MigrationContext.configure(connection, opts=options), tables.metadata
        )
        checks = sa.inspect(connection).get_multi_check_constraints().values()
        return [(kind, item.name) for kind, item in found], sum(map(len, checks))

    found, checks = await on_connection(logger.settings, differences)
    only_on_postgres = [("add_index", "ix_chat_messages_citations")]
    assert found == [] or (not logger.settings.database_url and found == only_on_postgres)
    assert checks == 7


async def test_a_newer_database_is_refused_untouched(settings):
    await execute(settings, "CREATE TABLE bookside_version (version_num TEXT)")
    await execute(settings, "INSERT INTO bookside_version VALUES ('99')")
    files = {path: path.read_bytes() for path in settings.data_dir.iterdir()}
    with pytest.raises(BooksideError, match="format 99, from a newer Bookside"):
        async with started(settings):
            pass
    assert {path: path.read_bytes() for path in settings.data_dir.iterdir()} == files
    with pytest.raises(sa.exc.DBAPIError, match="query_logs"):
        await execute(settings, logs.select())


async def test_a_session_goes_inactive_resumes_and_expires(logger):
    idle = await logger.record(turn("an hour ago", asked_at=ago(minutes=31)))
    assert (await logger.report()).active_sessions == 0
    await logger.record(turn("back again", session_id=idle.session_id))
    await logger.record(turn("replayed late", session_id=idle.session_id, asked_at=ago(days=2)))
    assert (await logger.report()).active_sessions == 1
    assert len(await logger.history(idle.session_id)) == 3
    (session,) = await logger.rows(sessions)
    assert session.started_at < ago(days=1) and session.expires_at > ago(days=-6.9)

    await execute(logger.settings, sessions.update().values(expires_at=ago(seconds=1)))
    assert not await logger.messages(idle.session_id)
    assert not await logger.history(idle.session_id)
    await logger.record(turn("a week later", session_id=idle.session_id))
    assert [t.question for t in await logger.history(idle.session_id)] == ["a week later"]
    assert len(await logger.messages(idle.session_id)) == 2


async def test_the_cleanup_deletes_sessions_then_logs(settings):
    async with started(settings) as logger:
        kept = await logger.record(turn("six days", asked_at=ago(days=6)))
        gone = await logger.record(turn("expired", asked_at=ago(days=6)))
        await logger.record(turn("a month", asked_at=ago(days=30)))
        await logger.record(turn("too old", asked_at=ago(days=41)))
        await logger.vote(new_id(), True, at=ago(days=8))
        await logger.delete(new_id())
    expire = sessions.update().where(sessions.c.session_id == gone.session_id)
    await execute(settings, expire.values(expires_at=ago(seconds=1)))
    await execute(settings, deleted_sessions.update().values(deleted_at=ago(days=48)))

    async with started(settings.model_copy(update={"retention_days": 40})) as logger:

        async def cleaned():
            return not await logger.rows(deleted_sessions)

        await until(cleaned)
        left = {log.question: log.session_id for log in await logger.rows(logs)}
        assert left == {"six days": kept.session_id, "expired": None, "a month": None}
        assert {row.session_id for row in await logger.rows(messages)} == {kept.session_id}
        assert not await logger.rows(early_votes)


async def test_a_short_retention_spares_a_live_session_its_history(settings):
    async with started(settings) as logger:
        live = await logger.record(turn("live", asked_at=ago(days=3)))
        await logger.record(turn("expired", asked_at=ago(days=8)))
    async with started(settings.model_copy(update={"retention_days": 1})) as logger:

        async def cleaned():
            return len(await logger.rows(logs)) < 2

        await until(cleaned)
        assert [past.question for past in await logger.history(live.session_id)] == ["live"]


async def test_deleting_removes_the_words_and_no_replay_restores_them(logger):
    private = {"metadata_json": '{"a": "zebra"}', "question_vector": {"values": [1.0]}}
    words = ("answer", "selected_text", "standalone_question", "chapter_context")
    mine = {"session_id": new_id(), **dict.fromkeys(words, "zebra"), **private}
    stored, late = declined("zebra one", **mine), declined("zebra two", **mine)
    unseen, other = turn("zebra three"), turn("another reader's")
    await logger.record(stored, other)
    await logger.vote(stored.query_id, False, "zebra")

    assert await logger.delete(stored.session_id)
    assert not any(b"zebra" in path.read_bytes() for path in logger.settings.data_dir.iterdir())
    await logger.vote(late.query_id, False, "zebra")
    assert not await logger.delete(unseen.session_id)
    await logger.record(stored, late, unseen)
    await logger.vote(stored.query_id, False, "zebra again")

    assert not await logger.messages(stored.session_id)
    assert "zebra" not in str(await everything(logger))
    assert not any(log.question_vector for log in await logger.rows(logs))
    report = await logger.report()
    assert (sum(day.declined for day in report.days), report.gaps) == (2, [])
    assert len(await logger.messages(other.session_id)) == 2
    await logger.record(turn("a fresh start", session_id=stored.session_id))
    assert [t.question for t in await logger.history(stored.session_id)] == ["a fresh start"]


async def test_a_conversation_is_deleted_whole_long_after_it_expired(logger):
    words = ("answer", "selected_text", "standalone_question", "chapter_context", "user_id")
    mine = {
        "session_id": new_id(),
        "metadata_json": '{"a": "zebra"}',
        "question_vector": {"values": [1.0]},
        "retrieved": [RetrievedPassage(id="zebra")],
        "nearest_section": {"title": "zebra", "url": "/zebra"},
        **dict.fromkeys(words, "zebra"),
    }
    cleaned_up = declined("zebra one", asked_at=ago(days=6), **mine)
    replayed_late = declined("zebra two", asked_at=ago(days=20), **mine)
    in_outbox = declined("zebra three", asked_at=ago(days=8), **mine)
    await logger.record(cleaned_up, replayed_late, turn("another's", asked_at=ago(days=8)))
    for each in (cleaned_up, in_outbox):
        await logger.vote(each.query_id, False, "zebra")
    await execute(logger.settings, sessions.update().values(expires_at=ago(days=1)))
    await clean_up(logger.settings, retention_days=365)
    assert mine["session_id"] not in str(await everything(logger))
    assert (await logger.report()).gaps

    assert await logger.delete(mine["session_id"].upper())
    await logger.record(in_outbox, cleaned_up)

    assert "zebra" not in str(await everything(logger))
    kept = [log for log in await logger.rows(logs) if log.session_hash or log.question_vector]
    assert [log.question for log in kept] == ["another's"]
    report = await logger.report()
    assert (sum(day.declined for day in report.days), report.gaps) == (3, [])
    assert not await logger.delete(mine["session_id"])


async def test_deleting_a_resumed_conversation_takes_its_expired_turns_too(logger):
    old = await logger.record(turn("zebra then", asked_at=ago(days=8)))
    await logger.record(turn("zebra now", session_id=old.session_id))
    assert await logger.delete(old.session_id)
    assert "zebra" not in str(await everything(logger))
    assert not any(b"zebra" in path.read_bytes() for path in logger.settings.data_dir.iterdir())


async def test_replicas_that_race_lose_no_vote_and_no_deletion(settings):
    async with started(settings) as one, started(settings) as two:
        for _ in range(10):
            voted, deleted = turn("voted"), turn("zebra")
            await asyncio.gather(one.record(voted), two.vote(voted.query_id, True))
            await asyncio.gather(one.record(deleted), two.delete(deleted.session_id))
        found = [(log.question, log.helpful) for log in await one.rows(logs)]
    assert set(found) == {("voted", True), ("", None)}


async def test_the_latest_vote_wins_even_before_its_turn(logger):
    early, usual = turn("early"), await logger.record(turn("usual"))
    for each in (early, usual):
        await logger.vote(each.query_id, True, "good", at=ago(seconds=20))
        await logger.vote(each.query_id, False, "wrong", at=ago(seconds=10))
        await logger.vote(each.query_id, True, "replayed late", at=ago(seconds=30))
    await logger.record(early, usual)
    votes = [(log.helpful, log.feedback_comment) for log in await logger.rows(logs)]
    assert votes == [(False, "wrong")] * 2
    assert not await logger.rows(early_votes)


async def test_tokens_are_summed_whatever_became_of_their_turns(logger):
    since, most = ago(hours=23), 2**31 - 1

    async def used():
        return (await logger.stub.TokensUsed(TokensUsedRequest(since=since))).tokens

    assert await used() == 0
    deleted = turn(asked_at=since, usage={"input": 900, "output": 100})
    left = turn(outcome=common.OUTCOME_ABANDONED, usage={"output": 20})
    before = turn(asked_at=since - timedelta(microseconds=1), usage={"input": 7})
    await logger.record(deleted, deleted, left, before, turn(usage={"input": most}))
    assert await used() == most + 1020

    assert await logger.delete(deleted.session_id)
    await clean_up(logger.settings, retention_days=1)
    assert await used() == most + 1020

    for wrong in (TokensUsedRequest(), TokensUsedRequest(since={"seconds": 2**60})):
        with pytest.raises(grpc.aio.AioRpcError, match="since is missing or is not a time"):
            await logger.stub.TokensUsed(wrong)
