"""The in-memory peer's pipeline, on LanceDB's indexes."""

import os

from hayhooks import BasePipelineWrapper
from haystack import Pipeline
from haystack.components.joiners import DocumentJoiner
from lance_store import BM25Retriever, EmbeddingRetriever, open_table
from onnx_models import Ranker, TextEmbedder

RERANKED = int(os.environ["PEER_RERANKED"])


class PipelineWrapper(BasePipelineWrapper):
    def setup(self) -> None:
        table = open_table()
        joiner = DocumentJoiner(join_mode="reciprocal_rank_fusion", top_k=RERANKED or 5)
        self.pipeline = Pipeline()
        self.pipeline.add_component("embedder", TextEmbedder())
        self.pipeline.add_component("dense", EmbeddingRetriever(table, top_k=20))
        self.pipeline.add_component("bm25", BM25Retriever(table, top_k=20))
        self.pipeline.add_component("joiner", joiner)
        self.pipeline.connect("embedder.embedding", "dense.query_embedding")
        self.pipeline.connect("dense", "joiner")
        self.pipeline.connect("bm25", "joiner")
        if RERANKED:
            self.pipeline.add_component("ranker", Ranker())
            self.pipeline.connect("joiner", "ranker")

    async def run_api_async(self, query: str) -> list[dict]:
        inputs = {"embedder": {"text": query}, "bm25": {"query": query}}
        if RERANKED:
            inputs["ranker"] = {"query": query}
        result = await self.pipeline.run_async(inputs)
        found = result["ranker" if RERANKED else "joiner"]["documents"][:5]
        return [{"content": d.content, "file": d.meta["file"], "score": d.score} for d in found]
