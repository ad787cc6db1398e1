import asyncio
import sqlite3

from benchmarks.harness.loggers import settings_for, started
from benchmarks.harness.stack import free_port
from benchmarks.harness.waiting import until
from bookside_gateway.recording import delivery
from bookside_gateway.recording.outbox import Outbox
from bookside_logger.database import Database


async def test_readyz_is_degraded_while_the_loggers_database_hangs(
    start_gateway, tmp_path, monkeypatch
):
    guarded, thawed = Database._guarded, asyncio.Event()

    async def frozen(*args):
        await thawed.wait()
        return await guarded(*args)

    async def is_ok():
        return (await http.get("/readyz")).json()["status"] == "ok"

    async with started(settings_for(tmp_path)) as logger:
        http = await start_gateway(logger_addr=logger.address)
        monkeypatch.setattr(delivery, "SILENCE_SECONDS", 0.3)
        monkeypatch.setattr(Database, "_guarded", frozen)
        assert (await http.ask()).status_code == 200
        assert (await http.get("/readyz")).json() == {"status": "degraded", "down": ["logger"]}
        thawed.set()
        await until(is_ok)


async def test_readyz_is_degraded_while_turns_are_being_dropped(start_gateway, monkeypatch):
    def full_disk(*_, **__):
        raise sqlite3.OperationalError("database or disk is full")

    http = await start_gateway(logger_addr=f"127.0.0.1:{free_port()}")
    with monkeypatch.context() as patched:
        patched.setattr(Outbox, "put", full_disk)
        assert (await http.ask()).status_code == 200
    reply = await http.get("/readyz")
    assert reply.status_code == 200
    assert reply.json() == {"status": "degraded", "down": ["logger", "outbox"]}
    await http.ask()
    assert (await http.get("/readyz")).json()["down"] == ["logger"]
