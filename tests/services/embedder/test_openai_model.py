"""OpenAI's embeddings, through the real SDK against a scripted server."""

import asyncio
import math
from types import SimpleNamespace

import pytest
import tiktoken

from benchmarks.harness.waiting import wait_for
from bookside.errors import BooksideError, UnavailableError
from bookside_embedder import openai_model
from bookside_embedder.openai_model import OpenAIModel
from bookside_embedder.profiles import EMBEDDING_PROFILES
from tests.scripted_openai import HANG, KEY, Refusal, ScriptedOpenAI, vector

SMALL = EMBEDDING_PROFILES["text-embedding-3-small"]


@pytest.fixture
def server():
    with ScriptedOpenAI() as server:
        yield server


@pytest.fixture
async def model(server, monkeypatch):
    by_words = SimpleNamespace(encode_ordinary=str.split)  # As the scripted server counts.
    monkeypatch.setattr(tiktoken, "get_encoding", lambda _: by_words)
    monkeypatch.setattr(openai_model, "INDEXING_PAUSES", (0, 0))
    monkeypatch.setattr(openai_model, "QUESTION_SECONDS", 60)
    model = OpenAIModel(SMALL, api_key=KEY, base_url=server.url)
    yield model
    await model.close()


async def test_vectors_come_in_order_with_length_one(model, server):
    texts = ["lidar range", "", "stepper motor"]
    vectors = await model.embed(texts, background=False)
    for text, found in zip(texts, vectors, strict=True):
        assert found == pytest.approx([x / math.hypot(*vector(text)) for x in vector(text)])
    assert SMALL.dimensions == len(vectors[0]) == 1536
    assert server.requests[0]["encoding_format"] == "float"


async def test_a_request_has_at_most_a_hundred_inputs(model, server):
    assert len(await model.embed(["a"] * 101, background=True)) == 101
    assert [len(request["input"]) for request in server.requests] == [100, 1]


async def test_requests_are_cut_and_batched_by_tokens(model, server):
    wait_for(lambda: model._count("two words") == 2, "the vocabulary", 30)
    assert len(await model.embed(["a " * 9000] * 40, background=True)) == 40
    assert [len(request["input"]) for request in server.requests] == [36, 4]
    assert len(server.requests[0]["input"][0].split()) == 8192


async def test_indexing_waits_out_a_rate_limit(model, server):
    server.script(Refusal(429), Refusal(503))
    assert len(await model.embed(["a"], background=True)) == 1


@pytest.mark.parametrize(
    ("refusal", "advice"),
    [(Refusal(429, type="insufficient_quota"), "billing"), (Refusal(401, KEY), "OPENAI_API_KEY")],
)
async def test_indexing_stops_at_once_on_what_will_not_pass(model, server, caplog, refusal, advice):
    server.otherwise = refusal
    with pytest.raises(UnavailableError, match=advice) as error:
        await model.embed(["a"], background=True)
    assert len(server.requests) == 1
    assert KEY not in f"{error.value} {caplog.text}"


@pytest.mark.parametrize(
    "data", [None, [], [{"embedding": [1.0] * 768}], [{"embedding": [0.0] * 1536}]]
)
async def test_a_reply_without_the_right_vectors_is_a_failure(model, server, data):
    server.script({"data": data})
    with pytest.raises(UnavailableError):
        await model.embed(["a"], background=False)


async def test_a_hang_is_noticed_even_if_the_caller_gave_up(model, server, monkeypatch):
    await model.embed(["warm"], background=False)
    monkeypatch.setattr(openai_model, "QUESTION_SECONDS", 1)
    server.script(HANG)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(model.embed(["a"], background=False), 0.05)
    await asyncio.to_thread(wait_for, lambda: not model._provider.up, "the breaker", 30)
    with pytest.raises(UnavailableError, match="down"):
        await model.embed(["b"], background=False)
    assert ["b"] not in [request["input"] for request in server.requests]


def test_a_model_without_a_key_is_refused():
    with pytest.raises(BooksideError, match="OPENAI_API_KEY"):
        OpenAIModel(SMALL, api_key=None, base_url=None)
