"""A busy embedder or retriever delays or refuses a written answer, and never changes it."""

import asyncio
from contextlib import AsyncExitStack
from functools import partial

import grpc
import pytest

from benchmarks.harness.waiting import until
from bookside.errors import BooksideError, OverloadedError
from bookside.rpc.client import connect
from bookside.rpc.server import serve
from bookside.settings import Settings
from bookside.v1 import embedder_pb2, embedder_pb2_grpc, retriever_pb2, retriever_pb2_grpc
from bookside.v1.search_pb2 import SearchResponse
from bookside_answerer.grounding import meaning
from tests.scripted_openai import calls, says

RANGE = "Indoors, a small lidar sees about 12 metres [1]."


class Services(
    embedder_pb2_grpc.EmbedderServiceServicer, retriever_pb2_grpc.RetrieverServiceServicer
):
    """Each call first meets its method's next fault: an error, or an event to wait for."""

    def __init__(self):
        self.faults = {}
        self.called = []
        self.seconds_given = []

    async def _meet(self, method, context):
        self.called.append(method)
        self.seconds_given.append(context.time_remaining())
        if isinstance(fault := self.faults.pop(method, None), Exception):
            raise fault
        if fault:
            await fault.wait()

    async def Entail(self, request, context):
        await self._meet("Entail", context)
        return embedder_pb2.EntailResponse(entailment={"contradicted": 1})

    async def Describe(self, request, context):
        await self._meet("Describe", context)
        return retriever_pb2.RetrieverServiceDescribeResponse()

    async def Search(self, request, context):
        await self._meet("Search", context)
        return SearchResponse()


@pytest.fixture
def services():
    return Services()


@pytest.fixture
async def tutor(start, services, model):
    """Its model searches, then writes what only the entailment model objects to."""
    model.script(*[calls({"query": "lidar"}), says(RANGE)] * 2)
    async with AsyncExitStack() as exits:
        addresses = {}
        for name, add in [
            ("embedder", embedder_pb2_grpc.add_EmbedderServiceServicer_to_server),
            ("retriever", retriever_pb2_grpc.add_RetrieverServiceServicer_to_server),
        ]:
            serving = serve(name, partial(add, services), "127.0.0.1:0", Settings.load())
            addresses[f"{name}_addr"] = await exits.enter_async_context(serving)
        yield await start(**addresses)


async def test_no_call_gives_up_before_the_turn_does(tutor, services):
    assert (await tutor.ask(timeout=600)).text != RANGE
    assert set(services.called) == {"Describe", "Search", "Entail"}
    assert min(services.seconds_given) > 300


@pytest.mark.parametrize("method", ["Describe", "Search", "Entail"])
async def test_a_full_service_is_a_refusal(tutor, services, method):
    services.faults[method] = OverloadedError("the queue is full")
    with pytest.raises(grpc.aio.AioRpcError, match="RESOURCE_EXHAUSTED"):
        await tutor.ask()


async def test_one_failure_does_not_leave_the_next_answer_unchecked(tutor, services):
    services.faults["Entail"] = BooksideError("the model failed")
    assert (await tutor.ask()).text == RANGE
    assert (await tutor.ask()).text != RANGE


async def test_a_stuck_model_is_waited_for_once(tutor, services, monkeypatch):
    monkeypatch.setattr(meaning, "STUCK_SECONDS", 0.5)
    services.faults["Entail"] = asyncio.Event()
    assert [(await tutor.ask()).text for _ in range(2)] == [RANGE, RANGE]
    assert services.called.count("Entail") <= 1


async def test_a_stuck_model_is_used_again_once_it_answers(services, monkeypatch):
    monkeypatch.setattr(meaning, "STUCK_SECONDS", 0.5)
    monkeypatch.setattr(meaning, "PROBE_SECONDS", 0.01)
    services.faults["Entail"] = asyncio.Event()
    add = partial(embedder_pb2_grpc.add_EmbedderServiceServicer_to_server, services)
    async with (
        serve("embedder", add, "127.0.0.1:0", Settings.load()) as address,
        connect("embedder", Settings.load(embedder_addr=address)) as channel,
    ):
        judge = meaning.Meaning(embedder_pb2_grpc.EmbedderServiceStub(channel))
        assert await judge.entailment(["Up."], "Down.") is None
        assert await until(lambda: judge.entailment(["Up."], "Down."))
