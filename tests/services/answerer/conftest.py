"""An answerer in this process, with a real retriever and a scripted model behind it."""

import os
from contextlib import AsyncExitStack

import pytest

from benchmarks.harness import stack
from bookside.rpc.client import connect
from bookside.v1.answerer_pb2 import AnswerRequest
from bookside.v1.answerer_pb2_grpc import AnswererServiceStub
from bookside.v1.retriever_pb2_grpc import RetrieverServiceStub
from bookside.v1.search_pb2 import SearchRequest
from bookside_answerer.server import running
from bookside_answerer.settings import AnswererSettings
from tests.scripted_openai import KEY, ScriptedOpenAI


@pytest.fixture(scope="session")
def retriever_addr(tmp_path_factory, sample_index, embedder_addr):
    data_dir = stack.copy_data_dir(sample_index, tmp_path_factory.mktemp("retriever") / "data")
    with stack.run("retriever", data_dir, env={"BOOKSIDE_EMBEDDER_ADDR": embedder_addr}) as process:
        yield process.addr


@pytest.fixture
def model():
    with ScriptedOpenAI() as server:
        yield server


@pytest.fixture
def clean_settings(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith(stack.SETTINGS)]:
        monkeypatch.delenv(name)


class Tutor:
    """Asks as the gateway does. After `ask`, `deltas` and `found` are that question's.

    None among the deltas withdraws those before it.
    """

    def __init__(self, retriever, answerer):
        self.retriever = retriever
        self.answerer = answerer

    async def call(self, query, *, quote_only=False, timeout=None, **fields):
        question = SearchRequest(query=query, **fields)
        self.found = await self.retriever.Search(question)
        request = AnswerRequest(question=question, found=self.found, quote_only=quote_only)
        return self.answerer.Answer(request, timeout=timeout)

    async def ask(self, query="How far can a lidar see?", **fields):
        *deltas, last = [event async for event in await self.call(query, **fields)]
        assert all(event.delta or event.withdrawn for event in deltas)
        assert last.HasField("done")
        self.deltas = [None if event.withdrawn else event.delta for event in deltas]
        return last.done


@pytest.fixture
async def start(model, retriever_addr, embedder_addr, clean_settings):
    """Starts an answerer with the given settings, and gives its `Tutor`."""
    async with AsyncExitStack() as exits:

        async def start(searched=retriever_addr, **settings):
            usual = {
                "OPENAI_API_KEY": KEY,
                "OPENAI_BASE_URL": model.url,
                "token_encoding": "estimate",
                "chat_timeout": 60,
                "retriever_addr": retriever_addr,
                "embedder_addr": embedder_addr,
            }
            enter = exits.enter_async_context
            address = await enter(running(AnswererSettings.load(**usual | settings), "127.0.0.1:0"))
            caller = AnswererSettings.load(answerer_addr=address, retriever_addr=searched)
            return Tutor(
                RetrieverServiceStub(await enter(connect("retriever", caller))),
                AnswererServiceStub(await enter(connect("answerer", caller))),
            )

        yield start


@pytest.fixture
async def tutor(start):
    return await start()
