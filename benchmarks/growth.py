"""How a search's time grows with the book.

    python -m benchmarks.growth BOOK [--times 1 10 100]

The book's own passages get real vectors. Each further passage joins halves of two of them, and its
vector is synthetic: the mean of theirs, with some noise. Reranking is off.
"""

import argparse
import asyncio
import random
import statistics
import tempfile
import time
import uuid
from contextlib import AsyncExitStack
from pathlib import Path

import numpy as np

from bookside.rpc.client import connect
from bookside.v1.common_pb2 import Passage, Vector
from bookside.v1.embedder_pb2 import EmbedResponse
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside.v1.retriever_pb2 import BookEnd
from bookside.v1.retriever_pb2_grpc import RetrieverServiceStub
from bookside.v1.search_pb2 import SearchRequest
from bookside_cli.indexing import Indexed, passages_of
from bookside_cli.reading import BookLoader
from bookside_embedder import server as embedder_server
from bookside_embedder.settings import EmbedderSettings
from bookside_retriever.indexing.embedding import embed_all, model_of
from bookside_retriever.indexing.sync import sync
from bookside_retriever.server import running
from bookside_retriever.settings import RetrieverSettings
from bookside_retriever.store.index import Index, Scope
from bookside_retriever.store.opening import open_store

QUESTIONS = 300
NOISE = 0.02


class KnownVectors:
    """Takes the embedder's place while a grown book is indexed."""

    def __init__(self, embedder, model, vectors):
        self.Describe, self._model, self._vectors = embedder.Describe, model, vectors

    async def Embed(self, request, **_):
        vectors = [Vector(values=self._vectors[text].tolist()) for text in request.texts]
        return EmbedResponse(vectors=vectors, model=self._model.name)


def grow(passages, vectors, times):
    rng, grown = np.random.default_rng(times), list(passages)
    for copy in range(1, times):
        for first in passages:
            second = passages[rng.integers(len(passages))]
            head, tail = first.search_text.split(), second.search_text.split()
            text = " ".join(head[: len(head) // 2 + 1] + tail[len(tail) // 2 :])
            mean = (vectors[first.search_text] + vectors[second.search_text]) / 2
            vector = mean + rng.normal(scale=NOISE, size=len(mean))
            vectors.setdefault(text, (vector / np.linalg.norm(vector)).astype(np.float32))
            grown.append(made := Passage())
            made.CopyFrom(first)
            made.id, made.file_path = (
                str(uuid.UUID(bytes=rng.bytes(16))),
                f"{copy}/{made.file_path}",
            )
            made.search_text = made.content = text
    return grown


async def build(passages, settings, known):
    start = time.perf_counter()
    async with open_store(settings) as store, store.write_lock():
        async for _ in sync(passages, BookEnd(), store, known):
            pass
    return time.perf_counter() - start


async def recall(passages, vectors, questions, settings):
    """The share of the ten nearest passages that the store finds."""
    matrix = np.array([vectors[passage.search_text] for passage in passages])
    shares = []
    async with open_store(settings) as store:
        for question in questions:
            tenth = np.sort(matrix @ question)[-10:][0]
            found = await Index(store.current).nearest(question.tolist(), Scope(), 50)
            shares.append(sum(cosine > tenth - 1e-5 for _, cosine in found[:10]) / 10)
    return statistics.mean(shares)


async def measure(root, sizes, folder, stack):
    book = BookLoader(root, {}, Indexed(), "unseen").read()
    passages = [passage for passage in passages_of(book) if not passage.version]
    serving = embedder_server.running(EmbedderSettings(rerank=False), f"unix:{folder}/embedder")
    base = RetrieverSettings(
        embedder_addr=await stack.enter_async_context(serving), QDRANT_URL=None
    )
    embedder = EmbedderServiceStub(await stack.enter_async_context(connect("embedder", base)))
    model = await model_of(embedder)

    async def embed(texts):
        batches = embed_all(texts, embedder, model)
        return [np.array(vector, np.float32) async for batch in batches for vector in batch]

    texts = [passage.search_text for passage in passages]
    vectors = dict(zip(texts, await embed(texts), strict=True))
    rng = random.Random(0)
    asked = [f"How does {rng.choice(passages).section_title} work?" for _ in range(QUESTIONS)]
    probes = await embed(asked[:100])

    retrievers, notes = {}, {}
    for size in sizes:
        update = {"data_dir": folder / str(size), "retriever_addr": f"unix:{folder}/r{size}"}
        settings, grown = base.model_copy(update=update), grow(passages, vectors, size)
        seconds = await build(grown, settings, KnownVectors(embedder, model, vectors))
        found = await recall(grown, vectors, probes, settings)
        notes[size] = f"{len(grown):,} passages, stored in {seconds:.1f} s, recall@10 {found:.3f}"
        await stack.enter_async_context(running(settings, settings.retriever_addr))
        channel = await stack.enter_async_context(connect("retriever", settings))
        retrievers[size] = RetrieverServiceStub(channel)

    # The sizes take turns, so that they share the machine's moods. No question is asked twice.
    times = {size: [] for size in sizes}
    for turn, question in enumerate(asked):
        for place, size in enumerate(sizes):
            start = time.perf_counter()
            await retrievers[size].Search(SearchRequest(query=f"{question} {turn}.{place}"))
            times[size].append(time.perf_counter() - start)
    for size in sizes:
        median, smallest = statistics.median(times[size]), statistics.median(times[sizes[0]])
        print(f"x{size}: search {median * 1000:.1f} ms ({median / smallest:.2f}); {notes[size]}")


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", type=Path)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10, 100])
    arguments = parser.parse_args()
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        await measure(arguments.book, arguments.times, folder, stack)


if __name__ == "__main__":
    asyncio.run(main())
