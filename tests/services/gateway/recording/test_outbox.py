"""Turns and votes while the logger is away, against a real logger that comes and goes."""

import asyncio
import sqlite3
from contextlib import closing
from functools import partial

import pytest

from benchmarks.harness import stack
from benchmarks.harness.loggers import new_id, settings_for, started, turn
from benchmarks.harness.waiting import until
from bookside.errors import BooksideError, OverloadedError
from bookside.rpc import context
from bookside.rpc.context import for_book
from bookside.rpc.server import serve
from bookside.v1.logger_pb2 import (
    DeleteSessionRequest,
    GetSessionResponse,
    RecordTurnRequest,
    RecordTurnResponse,
)
from bookside.v1.logger_pb2_grpc import LoggerServiceServicer, add_LoggerServiceServicer_to_server
from bookside_gateway.recording import delivery, recorder
from bookside_gateway.recording.outbox import Outbox, outbox_path
from bookside_gateway.recording.recorder import open_recorder
from bookside_gateway.recording.settings import RecordingSettings
from bookside_logger.tables import logs
from tests.services.gateway.rig import assert_error, metric


@pytest.fixture
def settings(tmp_path):
    address = f"127.0.0.1:{stack.free_port()}"
    return RecordingSettings(_env_file=None, data_dir=tmp_path, logger_addr=address)


def real_logger(settings):
    return started(settings_for(settings.data_dir), settings.logger_addr)


def scripted_logger(settings, **methods):
    servicer = type("Scripted", (LoggerServiceServicer,), methods)()
    add = partial(add_LoggerServiceServicer_to_server, servicer)
    return serve("logger", add, settings.logger_addr, settings)


def waiting(settings):
    with closing(Outbox(outbox_path(settings.data_dir))) as outbox:
        return outbox.depth()


def leave(settings, *records):
    with closing(Outbox(outbox_path(settings.data_dir))) as outbox:
        for record in records:
            data = record if isinstance(record, bytes) else RecordTurnRequest(turn=record)
            data = data if isinstance(data, bytes) else data.SerializeToString()
            assert outbox.put("RecordTurn", data, max_bytes=1e9)


async def history(kept, session_id):
    return list((await kept.history(session_id)).turns)


def on_disk(settings):
    return b"".join(path.read_bytes() for path in (settings.data_dir / "outbox").iterdir())


async def test_turns_wait_masked_and_are_replayed_when_the_logger_returns(settings):
    session_id = new_id()
    async with open_recorder(settings) as kept:
        for n in range(100):
            assert await history(kept, session_id) == []
            await kept.record(turn(f"zebra {n} ana@example.org", session_id=session_id))
        await until(lambda: metric("bookside_outbox_depth") == 100)
        assert b"zebra" in on_disk(settings) and b"ana@" not in on_disk(settings)

        async with real_logger(settings) as logger:
            await until(lambda: metric("bookside_outbox_depth") == 0)
            assert len(await logger.rows(logs)) == 100
            turns = await until(lambda: history(kept, session_id))
    assert [past.question for past in turns] == [f"zebra {n} [email]" for n in range(95, 100)]
    assert b"zebra" not in on_disk(settings)


async def test_only_the_first_reader_waits_for_a_logger_that_hangs(settings, monkeypatch):
    monkeypatch.setattr(recorder, "DRAIN_SECONDS", 0.01)
    monkeypatch.setattr(delivery, "SILENCE_SECONDS", 0.5)
    calls = []

    async def hang(self, request, context):
        calls.append(type(request).__name__)
        await asyncio.Event().wait()

    async with (
        scripted_logger(settings, GetSession=hang, RecordTurn=hang),
        open_recorder(settings) as kept,
    ):
        for _ in range(10):
            assert await history(kept, new_id()) == []
            await kept.record(turn())
        # The first reader's call, and the replay's probe.
        assert calls.count("GetSessionRequest") <= 1 and calls.count("RecordTurnRequest") <= 1
    assert waiting(settings) == 10


async def test_a_hang_is_not_forgotten_while_the_outbox_is_empty(settings, monkeypatch):
    """As it is while a slow model writes the first answer, or when the disk is full."""
    monkeypatch.setattr(delivery, "SILENCE_SECONDS", 0.2)
    monkeypatch.setattr(delivery, "IDLE_SECONDS", 0.01)
    monkeypatch.setattr(delivery, "RETRY_SECONDS", 0.01)
    calls, back = [], asyncio.Event()

    async def read(self, request, context):
        calls.append(request)
        await back.wait()
        return GetSessionResponse(turns=[{"question": "earlier"}])

    async with scripted_logger(settings, GetSession=read), open_recorder(settings) as kept:
        assert await history(kept, new_id()) == []
        await until(lambda: len(calls) > 2 or not kept.delivery.down)
        assert kept.delivery.down
        back.set()
        assert await until(lambda: history(kept, new_id()))


async def test_writes_that_hang_are_an_outage_though_reads_are_answered(settings, monkeypatch):
    monkeypatch.setattr(recorder, "DRAIN_SECONDS", 0.01)
    monkeypatch.setattr(delivery, "SILENCE_SECONDS", 0.5)

    async def read(self, request, context):
        return GetSessionResponse()

    async def hang(self, request, context):
        await asyncio.Event().wait()

    async with (
        scripted_logger(settings, GetSession=read, RecordTurn=hang),
        open_recorder(settings) as kept,
    ):
        recording = asyncio.create_task(kept.record(turn()))
        while not recording.done():
            await history(kept, new_id())
            await asyncio.sleep(0.02)
        assert kept.delivery.down and not kept.delivery.held_back
    assert waiting(settings) == 1


async def test_a_slow_call_is_waited_for_while_others_are_answered(settings, monkeypatch):
    monkeypatch.setattr(delivery, "SILENCE_SECONDS", 1)
    mine = new_id()

    async def read(self, request, context):
        await asyncio.sleep(2.5 if request.session_id == mine else 0.05)
        return GetSessionResponse(turns=[{"question": "earlier"}])

    async with scripted_logger(settings, GetSession=read), open_recorder(settings) as kept:
        reading = asyncio.create_task(history(kept, mine))
        while not reading.done():
            assert await history(kept, new_id())
    assert [past.question for past in reading.result()] == ["earlier"]


async def test_a_follow_up_is_refused_until_a_busy_logger_has_the_turn_before(settings):
    mine, stored, busy = new_id(), [], True

    async def record(self, request, context):
        if busy:
            raise OverloadedError("busy")
        stored.append({"question": request.turn.question})
        return RecordTurnResponse()

    async def read(self, request, context):
        return GetSessionResponse(turns=stored if request.session_id == mine else [{}])

    async with (
        scripted_logger(settings, GetSession=read, RecordTurn=record),
        open_recorder(settings) as kept,
    ):
        await kept.record(turn("earlier", session_id=mine))
        with pytest.raises(OverloadedError):
            await history(kept, mine)
        assert await history(kept, new_id())
        busy = False
        await until(lambda: not kept.delivery.depth)
        assert [past.question for past in await history(kept, mine)] == ["earlier"]


async def test_a_turn_is_stored_though_its_caller_is_cancelled_or_out_of_time(settings):
    async with real_logger(settings) as logger:
        async with open_recorder(settings) as kept:

            async def late():
                context.limit_to(0)
                await kept.record(turn())

            recording = asyncio.create_task(late())
            await asyncio.sleep(0)
            recording.cancel()
        assert len(await logger.rows(logs)) == 1


async def test_records_that_can_never_be_stored_do_not_block_the_rest(settings):
    before = metric("bookside_outbox_dropped_total", reason="rejected")
    leave(settings, b"\xff damaged", turn(query_id="no id"), turn("good"))
    async with real_logger(settings) as logger, open_recorder(settings):
        await until(lambda: not waiting(settings))
        assert [log.question for log in await logger.rows(logs)] == ["good"]
    assert metric("bookside_outbox_dropped_total", reason="rejected") == before + 2


async def test_records_that_crash_the_logger_are_kept_behind_the_rest(settings, monkeypatch):
    monkeypatch.setattr(delivery, "BATCH", 2)
    monkeypatch.setattr(delivery, "RECONNECT_SECONDS", 0)
    stored = []

    async def record(self, request, context):
        assert request.turn.question != "poison"
        stored.append(request.turn.question)
        return RecordTurnResponse()

    leave(settings, *map(turn, ["poison", "poison", "poison", "good"]))
    async with scripted_logger(settings, RecordTurn=record), open_recorder(settings):
        await until(lambda: waiting(settings) == 3)
    assert (stored, waiting(settings)) == (["good"], 3)


async def test_a_full_outbox_keeps_what_it_has_and_counts_the_rest(settings, monkeypatch):
    monkeypatch.setattr(delivery, "RECONNECT_SECONDS", 0)
    before = metric("bookside_outbox_dropped_total", reason="full")
    async with open_recorder(settings.model_copy(update={"outbox_max_mb": 0.1})) as kept:
        for _ in range(40):
            await kept.record(turn(answer="word " * 1000))
    dropped = metric("bookside_outbox_dropped_total", reason="full") - before
    assert dropped > 0 and waiting(settings) == 40 - dropped > 10
    assert outbox_path(settings.data_dir).stat().st_size < 0.11e6


async def test_stopping_drains_the_outbox(settings, monkeypatch):
    monkeypatch.setattr(delivery.Delivery, "run", lambda _: asyncio.Event().wait())
    monkeypatch.setattr(recorder, "DRAIN_SECONDS", 60)
    leave(settings, *(turn() for _ in range(100)))
    async with real_logger(settings) as logger:
        async with open_recorder(settings):
            assert not await logger.rows(logs)
        assert (len(await logger.rows(logs)), waiting(settings)) == (100, 0)


async def test_replay_empties_the_outbox_of_a_gateway_that_is_gone(settings):
    def replay(folder=settings.data_dir):
        env = {"BOOKSIDE_LOGGER_ADDR": settings.logger_addr}
        return asyncio.to_thread(stack.bookside, "replay", "--data-dir", folder, env=env)

    leave(settings, turn(), turn(), turn(""))
    down, wrong = await asyncio.gather(replay(), replay(settings.data_dir / "typo"))
    assert down.returncode == 1 and "3 records stay in the outbox" in down.stderr
    assert wrong.returncode == 1 and "there is no outbox" in wrong.stderr
    async with real_logger(settings) as logger:
        done = await replay()
        assert len(await logger.rows(logs)) == 2
    assert (done.returncode, waiting(settings)) == (0, 0)
    assert done.stdout == "The logger stored 2 records, dropped 1 that it refuses.\n"


def test_a_newer_outbox_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "outbox.db")) as newer:
        newer.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(BooksideError, match="format 99, from a newer Bookside"):
        Outbox(path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


async def test_with_the_logger_down_votes_are_kept_and_sessions_are_503(settings, start_gateway):
    api = await start_gateway(logger_addr=settings.logger_addr, admin_token="t")
    kept, deleted = [(await api.ask()).json() for _ in range(2)]
    vote = {"query_id": kept["query_id"], "helpful": False, "comment": "ask ana@example.org"}
    assert (await api.post("/api/feedback", json=vote)).status_code == 200
    route = f"/api/sessions/{deleted['session_id']}"
    assert_error(await api.get(route), 503)
    assert_error(await api.delete(route), 503)
    assert_error(await api.get("/api/admin/report", headers={"Authorization": "Bearer t"}), 503)

    async with real_logger(settings) as logger:
        deletion = DeleteSessionRequest(session_id=deleted["session_id"])
        await logger.stub.DeleteSession(deletion, wait_for_ready=True)  # as by another gateway
        await until(lambda: metric("bookside_outbox_depth") == 0)
        found = {log.query_id: log for log in await logger.rows(logs)}
    assert found[kept["query_id"]].feedback_comment == "ask [email]"
    assert found[deleted["query_id"]].question == ""


async def test_a_turn_that_waited_goes_to_its_own_book(settings):
    async with open_recorder(settings) as kept:
        for book in ("physics", ""):
            with for_book(book):
                await kept.record(turn(f"Of {book}."))
        async with real_logger(settings) as logger:
            await until(lambda: not kept.delivery.depth)
            stored = {log.book: log.question for log in await logger.rows(logs)}
    assert stored == {"physics": "Of physics.", "": "Of ."}
