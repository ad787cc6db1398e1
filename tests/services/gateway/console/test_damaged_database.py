"""What the author is told when pages of the database are damaged."""

import sqlite3
from contextlib import closing

from benchmarks.harness.loggers import settings_for, started, turn
from tests.services.gateway.rig import assert_error


async def test_the_damage_is_named_and_readers_are_still_answered(start_gateway, tmp_path):
    async with started(settings_for(tmp_path)) as logger:
        await logger.record(turn())
    with closing(sqlite3.connect(tmp_path / "bookside.db")) as database:
        (size,) = database.execute("PRAGMA page_size").fetchone()
        query = "SELECT rootpage FROM sqlite_schema WHERE tbl_name = 'query_logs' AND rootpage"
        pages = database.execute(query).fetchall()
    with (tmp_path / "bookside.db").open("r+b") as file:
        for (page,) in pages:
            file.seek((page - 1) * size)
            file.write(b"\xff" * size)

    async with started(settings_for(tmp_path)) as logger:
        http = await start_gateway(logger_addr=logger.address, admin_token="admin")
        reply = await http.get("/api/admin/turns", headers={"Authorization": "Bearer admin"})
        assert_error(reply, 503, "bookside.db is damaged")
        assert str(tmp_path) not in reply.text
        assert (await http.ask()).status_code == 200
