"""The models that run in this process. Each call reads one text on the caller's thread."""

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Truncation

from bookside_embedder import hub

Floats = NDArray[np.float32]

EMBEDDING_WINDOW = 256
# A question and a whole passage. Cost grows with length, and the longer text is the one cut.
PAIR_WINDOW = 320


class _Model:
    def __init__(self, checkpoint: hub.Checkpoint, window: int) -> None:
        self.name = checkpoint.name
        self._tokenizer = checkpoint.tokenizer()
        self._truncation = Truncation(window)
        options = onnxruntime.SessionOptions()
        # Texts run side by side, one a core, which beats sharing each among the cores.
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(
            checkpoint.graph(), options, providers=["CPUExecutionProvider"]
        )

    def _run(self, text: str | tuple[str, str]) -> Floats:
        tokens = self._tokenizer.encode(
            text, encode_special_tokens=True, padding=None, truncation=self._truncation
        )
        feed = {
            "ids": np.array([tokens.ids], np.int64),
            "types": np.array([tokens.type_ids], np.int64),
        }
        output: Floats = self._session.run(None, feed)[0].ravel()
        return output


class Encoder(_Model):
    dimensions = 384

    def __init__(self) -> None:
        super().__init__(hub.EMBEDDING, EMBEDDING_WINDOW)

    def embed(self, text: str) -> list[float]:
        mean = self._run(text)
        vector: list[float] = (mean / np.linalg.norm(mean)).tolist()
        return vector


class Reranker(_Model):
    def __init__(self) -> None:
        super().__init__(hub.RERANKING, PAIR_WINDOW)

    def score(self, query: str, text: str) -> float:
        return float(self._run((query, text))[0])
