"""Haystack's splitter, BM25 and fusion, for `make eval`, which runs in another environment.

Each line of input is `[method, arguments]` in JSON, and gets one line of output.
"""

import json
import sys

from haystack import Document
from haystack.components.joiners import DocumentJoiner
from haystack.components.preprocessors import MarkdownHeaderSplitter
from haystack.document_stores.in_memory import InMemoryDocumentStore


class Book:
    def split(self, pages: list[str]) -> list[list[str]]:
        """Each page's passages. They are kept, numbered in order, for `fuse`."""
        splitter = MarkdownHeaderSplitter(
            secondary_split="word", split_length=150, split_overlap=20
        )
        parts = [splitter.run([Document(content=page)])["documents"] for page in pages]
        texts = [[part.content for part in page] for page in parts]
        self._passages = [
            Document(id=str(n), content=text)
            for n, text in enumerate(text for page in texts for text in page)
        ]
        self._store = InMemoryDocumentStore()
        self._store.write_documents(self._passages)
        return texts

    def fuse(self, query: str, nearest: list[int]) -> list[int]:
        """The nearest passages and as many by BM25, joined by reciprocal rank."""
        by_words = self._store.bm25_retrieval(query, top_k=len(nearest))
        joiner = DocumentJoiner(join_mode="reciprocal_rank_fusion", top_k=len(nearest))
        joined = joiner.run([by_words, [self._passages[n] for n in nearest]])
        return [int(passage.id) for passage in joined["documents"]]


if __name__ == "__main__":
    book = Book()
    for line in sys.stdin:
        method, arguments = json.loads(line)
        print(json.dumps(getattr(book, method)(*arguments)), flush=True)
