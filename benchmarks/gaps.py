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


async def embed(texts: list[str]) -> np.ndarray:
    async with (
        running(EmbedderSettings.load(rerank=False), "127.0.0.1:0") as address,
        connect("embedder", Settings.load(embedder_addr=address)) as channel,
    ):
        reply = await EmbedderServiceStub(channel).Embed(EmbedRequest(texts=texts))
    return np.array([vector.values for vector in reply.vectors], np.float32)


def main(part: str = "tuning") -> None:
    topics = json.loads(QUESTIONS.read_text())[part]
    labels = [text if topic == "stray" else topic for topic in topics for text in topics[topic]]
    vectors = asyncio.run(embed([text for texts in topics.values() for text in texts]))
    true = {(a, b) for a, b in combinations(range(len(labels)), 2) if labels[a] == labels[b]}
    print("threshold  precision  recall    F1  largest gaps")
    for threshold in np.arange(0.15, 0.41, 0.025):
        groups = cluster(vectors, threshold)
        found = {pair for group in groups for pair in combinations(group, 2)}
        right = len(found & true)
        print(
            f"{threshold:9.3f} {right / max(len(found), 1):10.2f} {right / len(true):7.2f}"
            f" {2 * right / (len(found) + len(true)):5.2f} ",
            sorted(map(len, groups), reverse=True)[:8],
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
