"""Real processes, killed under load. `pytest -s` shows the counts."""

import asyncio
import re
from collections import Counter
from contextlib import ExitStack

import httpx

from benchmarks.harness import stack
from benchmarks.harness.waiting import until
from tests.postgres import Postgres
from tests.services.gateway import rig

READERS = 6
TURNS_A_PHASE = 24


def number(process, name):
    return float(re.search(rf"^{name} (\S+)$", process.metrics(), re.MULTILINE)[1])


async def test_every_turn_that_got_a_200_is_stored_once(backends, paced, tmp_path):
    logger_port, gateway_port = stack.free_port(), stack.free_port()
    answered, others = [], Counter()

    async def read(client):
        session_id = rig.session()
        while True:
            try:
                reply = await client.ask(session_id=session_id)
            except httpx.TransportError:
                others["no connection"] += 1
                await asyncio.sleep(0.25)
                continue
            if reply.status_code == 200:
                answered.append(reply.json()["query_id"])
            else:
                others[reply.status_code] += 1
            await asyncio.sleep(0.1)

    async def more_turns():
        enough = len(answered) + TURNS_A_PHASE
        await until(lambda: len(answered) >= enough)

    with Postgres() as postgres, ExitStack() as processes:
        async with (
            paced.running() as answerer_addr,
            rig.client(f"http://127.0.0.1:{gateway_port}") as client,
        ):
            env = {
                "DATABASE_URL": postgres.url(),
                "BOOKSIDE_LOGGER_ADDR": f"127.0.0.1:{logger_port}",
                "BOOKSIDE_RETRIEVER_ADDR": backends.retriever,
                "BOOKSIDE_ANSWERER_ADDR": answerer_addr,
            }

            async def start(service, port):
                options = {"env": env, "port": port, "metrics": True}
                process = await asyncio.to_thread(stack.run, service, tmp_path, **options)
                return processes.enter_context(process)

            def restart_both():
                return asyncio.gather(start("logger", logger_port), start("gateway", gateway_port))

            async def drained():
                await until(lambda: number(gateway, "bookside_outbox_depth") == 0)

            logger, gateway = await restart_both()
            readers = [asyncio.create_task(read(client)) for _ in range(READERS)]
            try:
                await more_turns()
                postgres.kill()
                await more_turns()
                waited = [number(gateway, "bookside_outbox_depth")]
                await asyncio.to_thread(postgres.start)
                await drained()
                await more_turns()

                database_errors = number(logger, "bookside_database_errors_total")
                logger.kill()
                await more_turns()
                waited.append(number(gateway, "bookside_outbox_depth"))
                assert not others, "readers noticed"
                gateway.kill()  # with a full outbox
                logger, gateway = await restart_both()
                await more_turns()
                gateway.kill()  # with turns on their way to the logger
                gateway = await start("gateway", gateway_port)
                await more_turns()
            finally:
                for reader in readers:
                    reader.cancel()
                await asyncio.gather(*readers, return_exceptions=True)
            await drained()
            database_errors += number(logger, "bookside_database_errors_total")

        rows = postgres.sql(
            "SELECT query_id, outcome, (SELECT count(*) FROM chat_messages m "
            "WHERE m.query_id = l.query_id) FROM query_logs l"
        )
    stored = Counter(query_id for query_id, *rest in rows if rest == ["answered", "2"])
    lost = [query_id for query_id in answered if stored[query_id] != 1]
    print(
        f"\n{len(answered)} turns got a 200, and {len(answered) - len(lost)} are stored once"
        f" with both messages; {len(rows) - len(answered)} more are stored that got no reply."
        f" In the outbox: {waited[0]:.0f} without Postgres, {waited[1]:.0f} without the logger."
        f" Failed database calls: {database_errors:.0f}. Other replies: {dict(others)}."
    )
    assert not lost
    assert min(waited) > 0 and database_errors > 0
    assert set(others) == {"no connection"}
