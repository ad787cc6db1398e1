"""The entailment model is loaded only when wanted, and the service does without it."""

import logging
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from benchmarks.harness.waiting import until
from bookside.rpc.client import connect
from bookside.v1 import embedder_pb2 as pb
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside_embedder import entailment, hub, local_models, tokens
from bookside_embedder.profiles import ENTAILMENT
from bookside_embedder.server import running
from bookside_embedder.settings import EmbedderSettings

WITH_A_MODEL = {"OPENAI_API_KEY": "sk-test"}


@asynccontextmanager
async def embedder(**settings):
    async with (
        running(EmbedderSettings.load(rerank=False, **settings), "127.0.0.1:0") as address,
        connect("embedder", EmbedderSettings.load(embedder_addr=address)) as channel,
    ):
        yield EmbedderServiceStub(channel)


def test_it_reads_who_does_what_near_and_far():
    judge = local_models.Entailer().judge
    for before in ("", "The sky is blue and the grass is green. " * 16):
        entailed, _ = judge(f"The dog bit the man. {before}", "The man was bitten by the dog.")
        _, contradicted = judge(f"The dog bit the man. {before}", "The man bit the dog.")
        assert min(entailed, contradicted) > 0.8


def test_its_tokens_are_those_of_its_own_tokenizer():
    path = hub.file(ENTAILMENT, ENTAILMENT.vocabulary)
    pair = "Naïve  ﬁlters use `max_speed` at 20 °C — 漢字 too.", "It costs $1,500.50."
    assert (
        tokens.tokenizer(ENTAILMENT).encode(pair, 99)[0]
        == (tokens._HuggingFace(path).encode(pair, 99)[0])
    )


@pytest.mark.parametrize(
    ("settings", "loads"), [({}, 0), (WITH_A_MODEL, 1), (WITH_A_MODEL | {"entailment": False}, 0)]
)
async def test_it_loads_only_beside_a_language_model(monkeypatch, settings, loads):
    loaded = []
    monkeypatch.setattr(entailment, "Entailer", lambda: loaded.append(1))
    async with embedder(**settings) as stub:
        await stub.Embed(pb.EmbedRequest(texts=["Ready?"]))
    assert len(loaded) == loads


async def test_without_it_the_rest_is_served(monkeypatch, caplog):
    monkeypatch.setattr(local_models, "ENTAILMENT", replace(ENTAILMENT, repo="not a name"))
    async with embedder(**WITH_A_MODEL) as stub:
        await until(lambda: any(record.levelno == logging.WARNING for record in caplog.records))
        reply = await stub.Entail(pb.EntailRequest(premise="It is.", hypothesis="It is not."))
        assert not reply.HasField("entailment")
        assert (await stub.Embed(pb.EmbedRequest(texts=["Ready?"]))).vectors
    assert "checked by their words alone" in caplog.text
