"""Index BOOK for the peer, into the file that PEER_STORE names."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from haystack import Document
from haystack.components.preprocessors import MarkdownHeaderSplitter
from haystack.document_stores.in_memory import InMemoryDocumentStore
from haystack.document_stores.types import DuplicatePolicy
from onnx_models import Model

if __name__ == "__main__":
    files = [file for file in Path(sys.argv[1]).rglob("*.md*") if "node_modules" not in file.parts]
    pages = [Document(content=f.read_text("utf-8-sig"), meta={"file": f.name}) for f in files]
    splitter = MarkdownHeaderSplitter(secondary_split="word", split_length=150, split_overlap=20)
    passages = splitter.run([page for page in pages if page.content.strip()])["documents"]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        vectors = pool.map(Model("embedding", threads=1), [p.content for p in passages])
        embedded = [
            replace(passage, embedding=(vector / np.linalg.norm(vector)).tolist())
            for passage, vector in zip(passages, vectors, strict=True)
        ]
    store = InMemoryDocumentStore()
    store.write_documents(embedded, DuplicatePolicy.SKIP)
    store.save_to_disk(os.environ["PEER_STORE"])
    print(f"{len(embedded):,} passages")
