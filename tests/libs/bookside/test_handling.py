"""Each case runs over a socket and within the process, since a caller must see no difference."""

import asyncio
import json
import logging
from itertools import count

import grpc
import pytest
from grpc import StatusCode
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from prometheus_client import REGISTRY

from benchmarks.harness.stack import free_port
from benchmarks.harness.waiting import until
from bookside import errors, logs
from bookside.rpc import context
from bookside.rpc.status import raised_by_bookside
from bookside.v1.answerer_pb2 import AnswerRequest, AnswerResponse
from bookside.v1.search_pb2 import SearchRequest, SearchResponse
from tests.libs.bookside.scripted import replica, server, stub, who


@pytest.fixture(autouse=True, params=["socket", "in process"])
def transport(request, monkeypatch, tmp_path):
    if request.param == "in process":
        monkeypatch.chdir(tmp_path)
        names = (f"unix:{n}" for n in count())
        monkeypatch.setattr("tests.libs.bookside.scripted.any_address", names.__next__)
    return request.param


def sample(name, service="retriever", method="Search", **labels):
    labels = {"service": service, "method": method, **labels}
    return REGISTRY.get_sample_value(f"bookside_rpc_{name}", labels) or 0


async def failure(call):
    with pytest.raises(grpc.aio.AioRpcError) as caught:
        await call
    return caught.value


def raising(error):
    async def search(request, rpc):
        raise error

    return server(Search=search)


@pytest.mark.parametrize(
    ("kind", "code"),
    [
        (errors.InvalidInputError, StatusCode.INVALID_ARGUMENT),
        (errors.NotFoundError, StatusCode.NOT_FOUND),
        (errors.UnavailableError, StatusCode.UNAVAILABLE),
        (errors.OverloadedError, StatusCode.RESOURCE_EXHAUSTED),
        (errors.BooksideError, StatusCode.FAILED_PRECONDITION),
    ],
)
async def test_an_error_arrives_with_its_status_and_message(kind, code):
    before = sample("errors_total", code=code.name)
    async with raising(kind("no module “Ü”")) as address, stub(address) as retriever:
        error = await failure(who(retriever))
    assert (error.code(), error.details()) == (code, "no module “Ü”")
    assert sample("errors_total", code=code.name) > before
    assert repr(raised_by_bookside(error)) == repr(kind("no module “Ü”"))


async def test_an_error_that_is_passed_on_keeps_its_type_or_its_lack_of_one():
    async def passed_on(address):
        async with stub(address) as further:
            first = server(Search=lambda request, rpc: further.Search(request))
            async with first as address, stub(address) as retriever:
                return await failure(who(retriever))

    async with raising(errors.UnavailableError("Qdrant is down")) as address:
        own = await passed_on(address)
    refused = await passed_on(f"127.0.0.1:{free_port()}")
    assert own.code() == refused.code() == StatusCode.UNAVAILABLE
    assert repr(raised_by_bookside(own)) == "UnavailableError('Qdrant is down')"
    assert raised_by_bookside(refused) is None


@pytest.mark.parametrize("message", ["章" * 20_000, "bad name \udcff.md", "a\nb\0c"], ids=len)
async def test_any_message_keeps_its_status(message):
    async with raising(errors.NotFoundError(message)) as address, stub(address) as retriever:
        error = await failure(who(retriever))
    assert error.code() == StatusCode.NOT_FOUND
    assert error.details()[0] == message[0]


async def test_a_bug_is_logged_as_json_with_the_query_id_and_hidden_from_the_caller(caplog):
    caplog.handler.setFormatter(logs.JsonFormatter())
    logs.query_id.set("turn-7")
    async with raising(KeyError("secret")) as address, stub(address) as retriever:
        error = await failure(who(retriever))
    assert error.code() == StatusCode.INTERNAL
    assert "secret" not in error.details()
    line = json.loads(caplog.text)
    assert (line["level"], line["query_id"]) == ("error", "turn-7")
    assert "KeyError" in line["exception"]


async def test_a_handler_may_abort_by_itself(caplog):
    async def search(request, rpc):
        await rpc.abort(StatusCode.ABORTED, "another sync is running")

    before = sample("errors_total", code="ABORTED")
    async with server(Search=search) as address, stub(address) as retriever:
        error = await failure(who(retriever))
    assert (error.code(), error.details()) == (StatusCode.ABORTED, "another sync is running")
    assert sample("errors_total", code="ABORTED") == before + 1
    assert not caplog.records


async def test_calls_are_counted_and_timed():
    before = sample("requests_total"), sample("duration_seconds_count")
    async with replica("a") as address, stub(address) as retriever:
        await who(retriever)
    after = sample("requests_total"), sample("duration_seconds_count")
    assert after == (before[0] + 1, before[1] + 1)


async def test_the_deadline_query_id_and_cancellation_pass_down_two_hops(caplog):
    seen, started, cancelled = {}, asyncio.Event(), asyncio.Event()

    async def search(request, rpc):
        seen.update(left=rpc.time_remaining(), query_id=logs.query_id.get())
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    async def answer(request, rpc):
        yield AnswerResponse(delta="first")
        await retriever.Search(SearchRequest(), timeout=1000)

    async with (
        server(Search=search) as inner,
        stub(inner) as retriever,
        server("answerer", Answer=answer) as outer,
        stub(outer, "answerer") as answerer,
        asyncio.timeout(30),
    ):
        logs.query_id.set("turn-8")
        context.limit_to(100)
        call = answerer.Answer(AnswerRequest())
        assert (await call.read()).delta == "first"
        await started.wait()
        call.cancel()
        await cancelled.wait()
    assert seen["query_id"] == "turn-8"
    assert 60 < seen["left"] < 103  # gRPC rounds a deadline up on the wire.
    assert not caplog.records


async def test_a_missed_deadline_is_counted_as_one():
    async def search(request, rpc):
        if request.query:
            await asyncio.Event().wait()
        return SearchResponse()

    async def counted():
        return sample("errors_total", code="DEADLINE_EXCEEDED") > before

    before = sample("errors_total", code="DEADLINE_EXCEEDED")
    async with server(Search=search) as address, stub(address) as retriever:
        await who(retriever)
        error = await failure(retriever.Search(SearchRequest(query="slow"), timeout=0.5))
        await until(counted)
    assert error.code() == StatusCode.DEADLINE_EXCEEDED


async def test_callers_that_leave_mid_stream_close_the_handler_and_log_nothing(caplog):
    caplog.set_level(logging.WARNING)
    closed = asyncio.Queue()

    async def answer(request, rpc):
        try:
            while True:
                yield AnswerResponse(delta="word " * 100)
        finally:
            closed.put_nowait(True)

    async with server("answerer", Answer=answer) as address, stub(address, "answerer") as answerer:
        for _ in range(30):
            call = answerer.Answer(AnswerRequest())
            await call.read()
            call.cancel()
            await asyncio.wait_for(closed.get(), 30)
    assert not caplog.records


async def test_calls_past_the_limit_are_refused_once_while_health_still_answers():
    entered, release = asyncio.Semaphore(0), asyncio.Event()

    async def search(request, rpc):
        entered.release()
        await release.wait()
        return SearchResponse(standalone_query="done")

    async with (
        server(Search=search, given={"max_concurrent_rpcs": 2}) as address,
        stub(address) as retriever,
        grpc.aio.insecure_channel(address) as plain,
    ):
        held = asyncio.gather(who(retriever), who(retriever))
        await entered.acquire()
        await entered.acquire()
        before = sample("requests_total")
        error = await failure(who(retriever))
        attempts = sample("requests_total") - before
        health = await HealthStub(plain).Check(HealthCheckRequest())
        release.set()
        assert await held == ["done", "done"]
        assert await who(retriever) == "done"
    assert (error.code(), attempts) == (StatusCode.RESOURCE_EXHAUSTED, 1)
    assert health.status == HealthCheckResponse.SERVING


async def test_only_a_private_socket_is_bypassed(transport):
    async def search(request, rpc):
        return SearchResponse(standalone_query=type(rpc).__module__)

    async with server(Search=search) as address, stub(address) as retriever:
        assert (await who(retriever)).endswith("in_process") == (transport == "in process")


async def test_neither_side_can_change_the_others_message_or_context():
    kept = SearchResponse(standalone_query="kept")

    async def search(request, rpc):
        request.query = "changed"
        context.book.set("other")
        return kept

    async with server(Search=search) as address, stub(address) as retriever:
        asked = SearchRequest(query="asked")
        (await retriever.Search(asked)).standalone_query = "changed"
    assert (asked.query, kept.standalone_query, context.book.get()) == ("asked", "kept", "")


@pytest.mark.parametrize("side", ["request", "reply"])
async def test_a_message_over_the_limit_is_refused(side):
    long = "x" * (4 << 20)

    async def search(request, rpc):
        return SearchResponse(standalone_query=long * (side == "reply"))

    async with server(Search=search) as address, stub(address) as retriever:
        error = await failure(retriever.Search(SearchRequest(query=long * (side == "request"))))
    assert error.code() == StatusCode.RESOURCE_EXHAUSTED


async def test_a_stream_gives_every_message_in_order_and_then_its_error():
    async def answer(request, rpc):
        for n in range(50):
            yield AnswerResponse(delta=str(n))
        raise errors.NotFoundError("no more")

    said = []
    async with server("answerer", Answer=answer) as address, stub(address, "answerer") as answerer:
        with pytest.raises(grpc.aio.AioRpcError, match="no more"):
            async for event in answerer.Answer(AnswerRequest()):
                said.append(int(event.delta))
    assert said == list(range(50))


@pytest.mark.parametrize("finishes", [True, False])
async def test_a_stop_waits_for_a_running_call_but_not_for_ever(monkeypatch, finishes):
    monkeypatch.setattr("bookside.rpc.server.IDLE_SECONDS", 0.2)
    monkeypatch.setattr("bookside.rpc.server.GRACE_SECONDS", 60 if finishes else 0.1)
    started = asyncio.Event()

    async def search(request, rpc):
        started.set()
        await asyncio.sleep(0.3 if finishes else 3600)
        return SearchResponse(standalone_query="finished")

    running = server(Search=search)
    async with stub(await running.__aenter__()) as retriever:
        call = asyncio.create_task(who(retriever))
        await started.wait()
        await running.__aexit__(None, None, None)
        if finishes:
            assert await call == "finished"
        else:
            assert (await failure(call)).code() in (StatusCode.CANCELLED, StatusCode.UNAVAILABLE)
        assert (await failure(who(retriever))).code() == StatusCode.UNAVAILABLE
