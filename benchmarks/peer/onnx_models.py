"""Haystack components that run the very graphs that Bookside runs, named by PEER_MODELS."""

import json
import os
from dataclasses import replace

import numpy as np
import onnxruntime
from haystack import Document, component
from tokenizers import Tokenizer, Truncation


class Model:
    def __init__(self, name: str, threads: int = 0) -> None:
        graph, tokenizer, window = json.loads(os.environ["PEER_MODELS"])[name]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads  # 0 is every core.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(graph, options)
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        self._window = Truncation(window)

    def __call__(self, text: str | tuple[str, str]) -> np.ndarray:
        tokens = self._tokenizer.encode(text, padding=None, truncation=self._window)
        feed = {"ids": np.array([tokens.ids]), "types": np.array([tokens.type_ids])}
        return self._session.run(None, feed)[0].ravel()


@component
class TextEmbedder:
    def __init__(self) -> None:
        self._model = Model("embedding")

    @component.output_types(embedding=list[float])
    def run(self, text: str) -> dict:
        vector = self._model(text)
        return {"embedding": (vector / np.linalg.norm(vector)).tolist()}


@component
class Ranker:
    def __init__(self) -> None:
        self._model = Model("reranking")

    @component.output_types(documents=list[Document])
    def run(self, query: str, documents: list[Document]) -> dict:
        scored = [replace(d, score=float(self._model((query, d.content))[0])) for d in documents]
        return {"documents": sorted(scored, key=lambda document: -document.score)}
