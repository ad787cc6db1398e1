"""A gateway in the test's own event loop, and an answerer whose timing the test controls."""

import asyncio
import json
import sqlite3
from contextlib import AsyncExitStack, asynccontextmanager, closing
from functools import partial
from uuid import uuid4

import httpx
from prometheus_client import REGISTRY

from bookside.rpc.server import serve
from bookside.settings import Settings
from bookside.v1.answerer_pb2 import Answer, AnswerResponse
from bookside.v1.answerer_pb2_grpc import (
    AnswererServiceServicer,
    add_AnswererServiceServicer_to_server,
)
from bookside.v1.common_pb2 import OUTCOME_ANSWERED, TokenUsage
from bookside_cli.lifetime import reserve_port
from bookside_gateway import server
from bookside_gateway.settings import GatewaySettings

LIDAR = "How far can lidar see?"


class PacedAnswerer(AnswererServiceServicer):
    """Says "First ", waits for `go_on`, says "last [1]", and ends, having used 100 tokens."""

    def __init__(self):
        self.go_on = asyncio.Event()
        self.go_on.set()
        self.requests = []
        self.cancelled = 0
        self.failures = []
        """Raised after the first word, one a call."""

    async def Answer(self, request, context):
        self.requests.append(request)
        try:
            yield AnswerResponse(delta="First ")
            await self.go_on.wait()
        except (asyncio.CancelledError, GeneratorExit):
            self.cancelled += 1
            raise
        if self.failures:
            raise self.failures.pop(0)
        yield AnswerResponse(delta="last [1]")
        done = Answer(
            text="First last [1]",
            outcome=OUTCOME_ANSWERED,
            sources=request.found.sources[:1],
            usage=TokenUsage() if request.quote_only else TokenUsage(input=80, output=20),
        )
        yield AnswerResponse(done=done)

    def running(self, listen="127.0.0.1:0"):
        add = partial(add_AnswererServiceServicer_to_server, self)
        return serve("answerer", add, listen, Settings(_env_file=None))


class Client(httpx.AsyncClient):
    def ask(self, question=LIDAR, *, route="/api/query", headers=None, **fields):
        return self.post(route, json={"question": question, **fields}, headers=headers)

    @asynccontextmanager
    async def events(self, question=LIDAR, *, headers=None, **fields):
        """An iterator over a stream's events, as pairs of name and data."""

        async def parsed(reply):
            async for line in reply.aiter_lines():
                if line.startswith("event: "):
                    name = line.removeprefix("event: ")
                elif line.startswith("data: "):
                    yield name, json.loads(line.removeprefix("data: "))
                elif line.startswith(":"):
                    yield "comment", None

        body = {"question": question, **fields}
        async with self.stream("POST", "/api/query/stream", json=body, headers=headers) as reply:
            assert reply.status_code == 200
            yield parsed(reply)


def client(url, *, source="127.0.0.1"):
    transport = httpx.AsyncHTTPTransport(local_address=source)
    return Client(base_url=url, transport=transport, trust_env=False, timeout=60)


@asynccontextmanager
async def gateway(*, site=None, with_metrics=True, host="127.0.0.1", **settings):
    """A client of a new gateway, whose `stop` drains the gateway while the client lives on."""
    bound = reserve_port(host, 0)
    url = f"http://127.0.0.1:{bound.getsockname()[1]}"
    async with AsyncExitStack() as running, client(url) as http:
        settings = GatewaySettings(_env_file=None, **{"rate_limit": "off"} | settings)
        await running.enter_async_context(
            server.running(settings, bound, site=site, with_metrics=with_metrics)
        )
        http.stop = running.aclose
        yield http


def metric(name, **labels):
    return REGISTRY.get_sample_value(name, labels) or 0


def session():
    return str(uuid4())


def logged(data_dir, session_id):
    """The session's rows of the query log."""
    with closing(sqlite3.connect(data_dir / "bookside.db", timeout=30)) as database:
        database.row_factory = sqlite3.Row
        query = "SELECT * FROM query_logs WHERE session_id IN (?, ?) ORDER BY timestamp"
        return list(map(dict, database.execute(query, [session_id, session_id.replace("-", "")])))


def assert_error(reply, status, says=""):
    assert reply.status_code == status, reply.text
    body = reply.json()
    assert set(body) == {"error", "detail"}
    assert all(isinstance(text, str) and text for text in body.values())
    assert says in body["detail"]
