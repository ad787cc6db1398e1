"""The indexed peer's store: a LanceDB table, in the folder that PEER_LANCE names.

Run as a script, it copies the passages and their vectors from the in-memory peer's file.

`lancedb-haystack` is not used because it builds no vector index, opens the table for every search
and returns every vector, which about triples the CPU time of a search.
"""

import json
import os
from pathlib import Path

import lancedb
from haystack import Document, component
from lancedb.index import FTS, HnswSq
from lancedb.query import MatchQuery

TABLE = "passages"
COLUMNS = ["id", "content", "file"]


def open_table() -> lancedb.table.Table:
    return lancedb.connect(os.environ["PEER_LANCE"]).open_table(TABLE)


def _documents(rows: list[dict]) -> dict:
    """Without scores, since the joiner reads only their order."""
    found = [Document(id=r["id"], content=r["content"], meta={"file": r["file"]}) for r in rows]
    return {"documents": found}


@component
class EmbeddingRetriever:
    def __init__(self, table: lancedb.table.Table, top_k: int) -> None:
        self._table, self._top_k = table, top_k

    @component.output_types(documents=list[Document])
    def run(self, query_embedding: list[float]) -> dict:
        search = self._table.search(query_embedding, vector_column_name="vector")
        return _documents(search.select([*COLUMNS, "_distance"]).limit(self._top_k).to_list())


@component
class BM25Retriever:
    """Finds passages with any of the query's words."""

    def __init__(self, table: lancedb.table.Table, top_k: int) -> None:
        self._table, self._top_k = table, top_k

    @component.output_types(documents=list[Document])
    def run(self, query: str) -> dict:
        search = self._table.search(MatchQuery(query, "content"))
        return _documents(search.select([*COLUMNS, "_score"]).limit(self._top_k).to_list())


if __name__ == "__main__":
    saved = json.loads(Path(os.environ["PEER_STORE"]).read_text("utf-8"))["documents"]
    rows = [
        {
            "id": p["id"],
            "content": p["content"],
            "file": p["meta"]["file"],
            "vector": p["embedding"],
        }
        for p in saved
    ]
    table = lancedb.connect(os.environ["PEER_LANCE"]).create_table(TABLE, rows)
    # The vectors have unit length, so the default distance, L2, ranks as the cosine does.
    table.create_index("vector", config=HnswSq(num_partitions=1))
    table.create_index("content", config=FTS())
