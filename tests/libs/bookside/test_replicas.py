import asyncio
import socket
from collections import Counter

import grpc
import pytest

from benchmarks.harness.stack import free_port
from benchmarks.harness.waiting import until
from bookside.errors import UnavailableError
from bookside.rpc import replicas
from bookside.v1.answerer_pb2 import AnswerRequest, AnswerResponse
from bookside.v1.retriever_pb2 import SyncRequest
from bookside.v1.search_pb2 import SearchRequest, SearchResponse
from tests.libs.bookside.scripted import replica, server, stub, who


async def reaches(retriever, *names):
    async def exactly_these():
        try:
            return {await who(retriever) for _ in range(6)} == set(names)
        except grpc.aio.AioRpcError:
            return False

    await until(exactly_these)


@pytest.fixture
def dns(monkeypatch):
    """The addresses that the system's resolver gives for any name."""
    records = []

    def getaddrinfo(host, port, *args):
        if not records:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (ip, port)) for ip in records]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.setattr(replicas, "LOOK_AGAIN_SECONDS", 0.02)
    return records


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "dns:///localhost"])
async def test_a_list_shares_calls_evenly(host):
    async with replica("a") as a, replica("b") as b:
        address = f"{a}, {b},".replace("127.0.0.1", host)
        async with stub(address) as retriever:
            await reaches(retriever, "a", "b")
            assert Counter([await who(retriever) for _ in range(20)]) == {"a": 10, "b": 10}


async def test_a_name_is_followed_as_replicas_come_and_go(dns):
    port = free_port()
    async with (
        replica("a", f"127.0.0.1:{port}"),
        replica("b", f"127.0.0.2:{port}"),
        stub(f"retriever.test:{port}") as retriever,
    ):
        dns.append("127.0.0.1")
        await reaches(retriever, "a")
        dns.append("127.0.0.2")
        await reaches(retriever, "a", "b")
        dns.remove("127.0.0.1")
        await reaches(retriever, "b")
        dns.clear()
        await asyncio.sleep(0.2)
        assert await who(retriever) == "b"


async def test_a_call_outlives_a_change_of_replicas(dns):
    started, release = asyncio.Event(), asyncio.Event()

    async def search(request, rpc):
        if request.query:
            started.set()
            await release.wait()
        return SearchResponse(standalone_query="a")

    port = free_port()
    dns.append("127.0.0.1")
    async with (
        server(listen=f"127.0.0.1:{port}", Search=search),
        replica("b", f"127.0.0.2:{port}"),
        stub(f"retriever.test:{port}") as retriever,
    ):
        slow = retriever.Search(SearchRequest(query="slow"))
        await started.wait()
        dns[:] = ["127.0.0.2"]
        await reaches(retriever, "b")
        release.set()
        assert (await slow).standalone_query == "a"


async def test_a_service_that_is_down_fails_calls_and_is_used_when_it_comes():
    address = f"127.0.0.1:{free_port()}"
    async with stub(address) as retriever:
        with pytest.raises(grpc.aio.AioRpcError, match="UNAVAILABLE"):
            await who(retriever)
        async with replica("late", address):
            await reaches(retriever, "late")


async def test_replicas_stopping_under_load_fail_no_call():
    other = f"127.0.0.1:{free_port()}"
    async with replica("steady") as steady, stub(f"{steady},{other}") as retriever:
        done = False

        async def keep_calling():
            while not done:
                await who(retriever)

        callers = asyncio.gather(*(keep_calling() for _ in range(20)))
        for _ in range(5):
            async with replica("brief", other):
                await reaches(retriever, "steady", "brief")
        done = True
        await callers


async def test_a_search_is_retried_and_a_sync_is_not():
    attempts = Counter()

    async def search(request, rpc):
        attempts["search"] += 1
        if attempts["search"] == 1:
            raise UnavailableError("not yet")
        return SearchResponse(standalone_query="second try")

    async def sync(requests, rpc):
        attempts["sync"] += 1
        async for _ in requests:
            pass
        raise UnavailableError("not yet")
        yield

    async with server(Search=search, Sync=sync) as address, stub(address) as retriever:
        assert await who(retriever) == "second try"
        with pytest.raises(grpc.aio.AioRpcError, match="not yet"):
            await retriever.Sync(iter([SyncRequest()])).read()
    assert attempts == {"search": 2, "sync": 1}


async def test_a_stream_is_retried_only_before_its_first_message():
    attempts = []

    async def answer(request, rpc):
        attempts.append(1)
        if len(attempts) > 1:
            yield AnswerResponse(delta="word")
        raise UnavailableError("lost")

    async with server("answerer", Answer=answer) as address, stub(address, "answerer") as answerer:
        call = answerer.Answer(AnswerRequest())
        assert (await call.read()).delta == "word"
        with pytest.raises(grpc.aio.AioRpcError, match="lost"):
            await call.read()
    assert len(attempts) == 2
