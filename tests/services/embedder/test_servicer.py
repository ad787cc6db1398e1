"""The embedder over a socket, with the real models."""

import asyncio
import threading

import grpc
import numpy as np
import pytest
from prometheus_client import REGISTRY

from benchmarks.harness import stack
from bookside.errors import OverloadedError
from bookside.rpc.client import connect
from bookside.v1 import embedder_pb2 as pb
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside_embedder import workers
from bookside_embedder.server import running
from bookside_embedder.settings import EmbedderSettings
from bookside_embedder.tokens import token_counter

SONAR = "Naïve designs — like ours — use sonar, which reaches four metres."
BREAD = "Let the dough rise overnight."


@pytest.fixture
async def embedder(request):
    settings = EmbedderSettings.load(rerank=getattr(request, "param", False))
    async with (
        running(settings, "127.0.0.1:0") as address,
        connect("embedder", EmbedderSettings.load(embedder_addr=address)) as channel,
    ):
        yield EmbedderServiceStub(channel)


async def embed(embedder, *texts, background=True):
    reply = await embedder.Embed(pb.EmbedRequest(texts=texts, background=background))
    return np.array([vector.values for vector in reply.vectors])


async def test_a_vector_does_not_depend_on_its_batch(embedder):
    alone = await embed(embedder, SONAR)
    among = await embed(embedder, BREAD * 30, SONAR, "")
    assert (alone[0] == among[1]).all()
    assert np.linalg.norm(among, axis=1) == pytest.approx(1, abs=1e-5)


async def test_near_meanings_have_near_vectors(embedder):
    question, sonar, bread = await embed(embedder, "ultrasonic sensor range", SONAR, BREAD)
    assert question @ sonar > 0.3 > 0.15 > question @ bread


async def test_the_whole_window_is_read_and_no_more(embedder):
    assert token_counter()("word " * 300) == 300
    endings = [f"{'word ' * n}{end}" for n in (250, 254) for end in ("robot", "bread")]
    inside, other_inside, beyond, other_beyond = await embed(embedder, *endings)
    assert (inside != other_inside).any()
    assert (beyond == other_beyond).all()


async def test_a_question_asked_before_is_not_embedded_again(embedder):
    def runs():
        name = "bookside_embedder_inference_seconds_count"
        return REGISTRY.get_sample_value(name, {"task": "embed"})

    first = await embed(embedder, SONAR, background=False)
    before = runs()
    again = await embed(embedder, BREAD, SONAR, background=False)
    assert runs() == before + 1
    assert (again[1] == first[0]).all()


@pytest.mark.parametrize("embedder", [True], indirect=True)
async def test_the_rerank_best_ranks_texts(embedder):
    asked = {"query": "How far does sonar reach?", "texts": [BREAD, SONAR, ""]}
    bread, sonar, _ = (await embedder.Rerank(pb.RerankRequest(**asked))).scores
    assert sonar > 0 > bread


async def test_switched_off_the_rerank_best_gives_nothing(embedder):
    assert not (await embedder.Embed(pb.EmbedRequest(texts=["a"]))).reranks
    assert not (await embedder.Rerank(pb.RerankRequest(query="a", texts=["b"]))).scores


@pytest.mark.parametrize("texts", [["a"] * 257, ["a" * 50_001]], ids=["many", "long"])
async def test_a_call_past_a_limit_is_refused(embedder, texts):
    with pytest.raises(grpc.aio.AioRpcError) as refusal:
        await embed(embedder, *texts)
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT


async def test_a_full_queue_refuses_and_then_recovers():
    lane, free = workers.Lane(2, background=False), threading.Event()
    texts = ["a"] * (2 * workers.QUEUE_PER_THREAD)
    waiting = asyncio.create_task(lane.map("test", lambda _: free.wait(60), texts))
    await asyncio.sleep(0)
    with pytest.raises(OverloadedError):
        await lane.map("test", len, ["a"])
    free.set()
    await waiting
    assert await lane.map("test", len, ["ab"]) == [2]
    lane.close()


def test_it_starts_offline_once_the_models_are_there(tmp_path, embedder_addr):
    nowhere = {"HF_ENDPOINT": f"http://127.0.0.1:{stack.free_port()}"}
    with stack.run("embedder", tmp_path, env=nowhere) as process:
        assert "huggingface" not in process.output
