"""How well each threshold groups labelled questions into gaps.

    python -m benchmarks.gaps [tuning|held_out]

It scores pairs of questions: a pair is right when both are in one gap and on one topic. Use it
to choose BOOKSIDE_GAP_SIMILARITY for another embedding model.
"""

import asyncio
import json
import sys
from itertools import combinations
from pathlib import Path

import numpy as np

from bookside.rpc.client import connect
from bookside.settings import Settings
from bookside.v1.embedder_pb2 import EmbedRequest
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside_embedder.server import running
from bookside_embedder.settings import EmbedderSettings
from bookside_logger.clustering import cluster

QUESTIONS = Path(__file__).with_name("gap_questions.json")
SMALL_CLASS = 20


async def embed(texts: list[str]) -> np.ndarray:
    async with (
        running(EmbedderSettings.load(rerank=False), "127.0.0.1:0") as address,
        connect("embedder", Settings.load(embedder_addr=address)) as channel,
    ):
        reply = await EmbedderServiceStub(channel).Embed(EmbedRequest(texts=texts))
    return np.array([vector.values for vector in reply.vectors], np.float32)


def scores(vectors, labels, samples, threshold):
    """Precision, recall and F1 over the pairs within each sample of rows."""
    right = found = true = 0
    for rows in samples:
        on_one_topic = {(a, b) for a, b in combinations(rows, 2) if labels[a] == labels[b]}
        groups = cluster(vectors[rows], threshold)
        in_one_gap = {pair for group in groups for pair in combinations(rows[group], 2)}
        right += len(on_one_topic & in_one_gap)
        found += len(in_one_gap)
        true += len(on_one_topic)
    return f"{right / max(found, 1):9.2f} {right / true:7.2f} {2 * right / (found + true):5.2f}"


def main(part: str = "tuning") -> None:
    topics = json.loads(QUESTIONS.read_text())[part]
    labels = [text if topic == "stray" else topic for topic in topics for text in topics[topic]]
    vectors = asyncio.run(embed([text for texts in topics.values() for text in texts]))
    random = np.random.default_rng(0)
    whole = [np.arange(len(labels))]
    small = [np.sort(random.choice(len(labels), SMALL_CLASS, replace=False)) for _ in range(50)]
    print(f"threshold  precision  recall    F1   in samples of {SMALL_CLASS}: the same three")
    for threshold in np.arange(0.15, 0.41, 0.025):
        both = (scores(vectors, labels, samples, threshold) for samples in (whole, small))
        print(f"{threshold:9.3f} ", *both)


if __name__ == "__main__":
    main(*sys.argv[1:])
