"""Reaching a database: its URL, its connections, its sleep and its absence."""

import asyncio
import signal
import sqlite3
from contextlib import closing

import grpc
import pytest
from alembic.script import ScriptDirectory
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.harness.loggers import execute, new_id, settings_for, started, turn
from benchmarks.harness.waiting import until
from bookside.errors import BooksideError
from bookside_logger import database, engines, maintenance, schema
from bookside_logger.tables import logs
from tests.postgres import PASSWORD, Postgres


def backends(postgres, url, columns):
    name = url.rpartition("/")[2]
    where = f"datname = '{name}' AND backend_type = 'client backend'"
    return postgres.sql(f"SELECT {columns} FROM pg_stat_activity WHERE {where} ORDER BY pid")


async def serving(logger):
    request = health_pb2.HealthCheckRequest(service="bookside.v1.LoggerService")
    reply = await health_pb2_grpc.HealthStub(logger.channel).Check(request)
    return reply.status == health_pb2.HealthCheckResponse.SERVING


@pytest.mark.parametrize(
    "pasted",
    [
        "psql '{}?sslmode=require&channel_binding=prefer&gssencmode=disable&sslsni=1'\n",
        "{}?ssl=require&connect_timeout=10&options=-c%20search_path%3Dpublic",
        "{}?sslmode=require&keepalives=1&keepalives_idle=30&tcp_user_timeout=9000",
    ],
)
async def test_a_url_works_as_a_console_gives_it(postgres, tmp_path, pasted):
    url = postgres.new_database()
    async with started(settings_for(tmp_path, pasted.format(url))) as logger:
        assert len(await logger.messages((await logger.record(turn())).session_id)) == 2
        encrypted = "(SELECT ssl FROM pg_stat_ssl s WHERE s.pid = pg_stat_activity.pid)"
        assert {ssl for (ssl,) in backends(postgres, url, encrypted)} == {"t"}


async def test_other_schemes_and_odd_passwords_work(postgres, tmp_path):
    postgres.sql("CREATE ROLE odd LOGIN SUPERUSER PASSWORD 'p@ss/w:rd +%#'")
    place = postgres.new_database().partition("@")[2]
    for scheme in ("postgres", "postgresql+asyncpg"):
        url = f"{scheme}://odd:p%40ss%2Fw%3Ard%20%2B%25%23@{place}"
        async with started(settings_for(tmp_path, url)) as logger:
            assert await logger.messages((await logger.record(turn())).session_id)


async def test_a_wrong_url_stops_the_start_with_its_cause_and_no_password(postgres, tmp_path):
    taken = postgres.new_database()
    postgres.sql("CREATE TABLE chat_messages (theirs int)", taken)
    for url, cause in [
        (f"mysql://me:{PASSWORD}@db/x", "not a Postgres URL"),
        (PASSWORD, "not a Postgres URL"),
        (postgres.url().replace(PASSWORD, PASSWORD + "x"), "password authentication failed"),
        (postgres.url("missing"), '"missing" does not exist'),
        (postgres.url() + "?sslmode=please", "sslmode"),
        (postgres.url() + "?sslrootcert=/no/ca.pem", "sslrootcert .* /no/ca.pem"),
        (postgres.url() + "?keepalive=1", '"keepalive"'),
        (taken, '"chat_messages" already exists'),
    ]:
        with pytest.raises(BooksideError, match=cause) as refusal:
            async with started(settings_for(tmp_path, url)):
                pass
        assert "DATABASE_URL" in str(refusal.value) and PASSWORD not in str(refusal.value)
    assert postgres.sql("SELECT to_regclass('chat_sessions')", taken) == [[""]]


async def test_a_wrong_url_stops_the_start_behind_a_pooler_too(postgres, pooled, tmp_path):
    for url, cause in [
        (postgres.url().replace(PASSWORD, "wrong"), "authentication failed"),
        (postgres.url("missing"), '"missing" does not exist'),
    ]:
        with pytest.raises(BooksideError, match=f"{cause}.*correct DATABASE_URL"):
            async with started(settings_for(tmp_path, pooled(url))):
                pass


async def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (tmp_path / "bookside.db").write_text("my notes " * 100)
    with pytest.raises(BooksideError, match=r"bookside\.db is damaged \(file is not a database\)"):
        async with started(settings_for(tmp_path)):
            pass
    assert (tmp_path / "bookside.db").read_text() == "my notes " * 100


async def test_a_start_on_a_full_disk_says_so(tmp_path, monkeypatch):
    (tmp_path / "index").mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(engines, "PRAGMAS", ("max_page_count = 2",))
        with pytest.raises(BooksideError, match=r"disk is full; free some space$"):
            async with started(settings_for(tmp_path)):
                pass
    async with started(settings_for(tmp_path)) as logger:
        assert await logger.messages((await logger.record(turn())).session_id)


async def test_an_emptied_file_beside_an_index_is_not_taken_for_a_new_one(tmp_path):
    (tmp_path / "index").mkdir()
    (tmp_path / "bookside.db").touch()
    with pytest.raises(BooksideError, match=r"bookside\.db is empty"):
        async with started(settings_for(tmp_path)):
            pass
    assert (tmp_path / "bookside.db").stat().st_size == 0


async def test_sqlite_flushes_each_commit(tmp_path):
    async with started(settings_for(tmp_path)) as logger:
        assert await execute(logger.settings, "PRAGMA synchronous") == [(2,)]  # FULL


async def test_a_locked_sqlite_file_holds_up_turns_and_nothing_else(tmp_path, monkeypatch):
    async with started(settings_for(tmp_path)) as logger:
        first = await logger.record(turn())
        with closing(sqlite3.connect(tmp_path / "bookside.db", check_same_thread=False)) as theirs:
            await asyncio.to_thread(theirs.execute, "BEGIN IMMEDIATE")
            recording = asyncio.create_task(logger.record(turn()))
            for _ in range(5):
                assert await logger.history(first.session_id)
            assert not recording.done()
        await recording

        # A transaction that is cut off while it waits leaves the next one unharmed.
        with closing(sqlite3.connect(tmp_path / "bookside.db")) as theirs:
            theirs.execute("BEGIN IMMEDIATE")
            with monkeypatch.context() as patch:
                patch.setattr(database, "TRANSACTION_SECONDS", 0.05)
                cut_off = asyncio.create_task(logger.record(turn()))
                await asyncio.sleep(0.3)
        await asyncio.gather(cut_off, return_exceptions=True)
        assert await logger.messages((await logger.record(turn())).session_id)


async def test_three_connections_carry_a_crowd(postgres, tmp_path):
    url = postgres.new_database()
    postgres.sql("CREATE ROLE three LOGIN CONNECTION LIMIT 3 PASSWORD 'three'")
    postgres.sql("GRANT ALL ON SCHEMA public TO three", url)
    limited = f"postgresql://three:three@{url.partition('@')[2]}"
    async with started(settings_for(tmp_path, limited)) as logger:
        calls = [logger.report() for _ in range(4)]
        for _ in range(40):
            calls += [logger.record(turn()), logger.history(new_id()), logger.vote(new_id(), True)]
        await asyncio.gather(*calls)
        assert len(backends(postgres, url, "pid")) == 3
    assert postgres.sql("SELECT count(*) FROM query_logs", url) == [["40"]]


async def test_an_idle_logger_lets_the_database_sleep_and_works_when_it_wakes(
    postgres, tmp_path, monkeypatch
):
    monkeypatch.setattr(maintenance, "TICK_SECONDS", 0.01)
    monkeypatch.setattr(maintenance, "CLEAN_BUSY_SECONDS", 0.1)
    cleanups = []
    clean_up = maintenance.clean_up

    async def counted(*args):
        await clean_up(*args)
        cleanups.append(1)

    monkeypatch.setattr(maintenance, "clean_up", counted)
    url = postgres.new_database()
    async with started(settings_for(tmp_path, url)) as logger:
        await until(lambda: cleanups)
        # As Neon does when it suspends.
        assert backends(postgres, url, "pg_terminate_backend(pid, 10000)")
        for _ in range(10):
            assert await serving(logger)
            await asyncio.sleep(0.06)
        assert (backends(postgres, url, "pid"), cleanups) == ([], [1])

        assert await logger.messages((await logger.record(turn())).session_id)
        await until(lambda: cleanups[1:])


async def test_health_follows_a_database_that_is_late_dies_and_hangs(tmp_path, monkeypatch):
    monkeypatch.setattr(maintenance, "TICK_SECONDS", 0.05)

    async def fails_then_recovers(logger, restore):
        with pytest.raises(grpc.aio.AioRpcError) as refusal:
            await logger.record(turn())
        assert refusal.value.code() == grpc.StatusCode.UNAVAILABLE

        async def not_serving():
            return not await serving(logger)

        await until(not_serving)
        monkeypatch.setattr(database, "TRANSACTION_SECONDS", 60)
        await asyncio.to_thread(restore)
        await until(lambda: serving(logger))
        await logger.record(turn())

    with Postgres() as server:
        server.kill()
        async with started(settings_for(tmp_path, server.url())) as logger:
            await fails_then_recovers(logger, server.start)
            server.kill()
            await fails_then_recovers(logger, server.start)
            monkeypatch.setattr(database, "TRANSACTION_SECONDS", 0.2)
            server.signal(signal.SIGSTOP)
            try:
                async with asyncio.timeout(30):
                    await fails_then_recovers(logger, lambda: server.signal(signal.SIGCONT))
            finally:
                server.signal(signal.SIGCONT)
            assert len(await logger.rows(logs)) == 3


def test_the_known_formats_are_the_migrations():
    scripts = ScriptDirectory(schema.MIGRATIONS).walk_revisions()
    assert tuple(script.revision for script in scripts)[::-1] == schema.FORMATS
