"""Two gateways, retrievers and loggers, on a stand-in for Qdrant and a real Postgres."""

import asyncio
from contextlib import AsyncExitStack

from benchmarks.harness import loggers
from benchmarks.harness.waiting import until
from bookside_cli import services
from tests.many_books.department import ADMIN, QUESTION, bearer, course, send
from tests.postgres import Postgres
from tests.services.gateway import rig
from tests.services.retriever.qdrant_server import API_KEY, QdrantServer


async def test_what_is_done_through_one_replica_holds_on_the_other(tmp_path, embedder_addr):
    async with AsyncExitStack() as stack:
        qdrant, postgres = stack.enter_context(QdrantServer()), stack.enter_context(Postgres())
        enter = stack.enter_async_context

        async def replica(folder):
            given = {"data_dir": folder, "embedder_addr": embedder_addr}
            shared = {"QDRANT_URL": qdrant.url, "QDRANT_API_KEY": API_KEY}
            for name in ("retriever", "answerer"):
                settings = services.load_settings(name, **given, **shared)
                given[f"{name}_addr"] = await enter(services.running(name, settings, "127.0.0.1:0"))
            logger = await enter(loggers.started(loggers.settings_for(folder, postgres.url())))
            return await enter(
                rig.gateway(**given, logger_addr=logger.address, admin_token="admin")
            )

        one, two = await replica(tmp_path / "one"), await replica(tmp_path / "two")

        def ask(code, **fields):
            return two.ask(QUESTION, route="/b/physics/api/query", headers=bearer(code), **fields)

        async def becomes(status, code):
            return (await ask(code)).status_code == status

        new = {"name": "physics", "access_code": "first"}
        made = (await one.post("/api/admin/books", json=new, headers=ADMIN)).json()
        rig.assert_error(await two.post("/api/admin/books", json=new, headers=ADMIN), 409)
        root = f"{one.base_url}/b/physics"
        await asyncio.to_thread(send, root, made["ingest_token"], course(tmp_path, "otter"))
        assert "zqotter" in (await ask("first")).json()["answer"]

        async def is_ready():
            return (await two.get("/readyz")).is_success

        await until(is_ready)
        author = bearer(made["author_token"])
        assert QUESTION in (await one.get("/b/physics/api/admin/turns", headers=author)).text

        await one.patch("/b/physics/api/admin/book", json={"access_code": "next"}, headers=author)
        await until(lambda: becomes(401, "first"))
        assert await becomes(200, "next")

        assert (await one.delete("/api/admin/books/physics", headers=ADMIN)).status_code == 204
        assert await becomes(404, "next")
        assert not await loggers.execute(
            loggers.settings_for(tmp_path, postgres.url()), "SELECT * FROM query_logs"
        )
