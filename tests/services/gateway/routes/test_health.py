import sqlite3

from benchmarks.harness.stack import free_port
from bookside_gateway.recording.outbox import Outbox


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
