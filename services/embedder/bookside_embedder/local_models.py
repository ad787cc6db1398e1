"""The models that run in this process. Each call reads one text on the caller's thread."""

from dataclasses import dataclass

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Truncation

from bookside_embedder import hub

Floats = NDArray[np.float32]

EMBEDDING_WINDOW = 256
# A question and a whole passage. Cost grows with length, and the longer text is the one cut.
PAIR_WINDOW = 320
LONGEST_SPAN = 40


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

    def _run(self, text: str | tuple[str, str]) -> tuple[list[int], Floats]:
        tokens = self._tokenizer.encode(
            text, encode_special_tokens=True, padding=None, truncation=self._truncation
        )
        feed = {
            "ids": np.array([tokens.ids], np.int64),
            "types": np.array([tokens.type_ids], np.int64),
        }
        return list(tokens.ids), self._session.run(None, feed)[0][0]


class Encoder(_Model):
    dimensions = 384

    def __init__(self) -> None:
        super().__init__(hub.EMBEDDING, EMBEDDING_WINDOW)

    def embed(self, text: str) -> list[float]:
        mean = self._run(text)[1][0]
        vector: list[float] = (mean / np.linalg.norm(mean)).tolist()
        return vector


class Reranker(_Model):
    def __init__(self) -> None:
        super().__init__(hub.RERANKING, PAIR_WINDOW)

    def score(self, query: str, text: str) -> float:
        return float(self._run((query, text))[1][0, 0])


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    score: float
    """The logit of this span, less that of "the text has no answer"."""


class Reader(_Model):
    def __init__(self) -> None:
        super().__init__(hub.READING, PAIR_WINDOW)
        self._separator = self._tokenizer.token_to_id("</s>")

    def read(self, question: str, text: str) -> Span:
        """The characters of `text` that best answer the question."""
        ids, logits = self._run((question, text))
        first = ids.index(self._separator) + 2  # <s> question </s> </s> text </s>
        starts, ends = logits[first:-1].T
        if not len(starts):
            return Span(0, 0, float("-inf"))
        length = np.arange(len(ends))[None, :] - np.arange(len(starts))[:, None]
        scores = np.where(
            (length >= 0) & (length < LONGEST_SPAN), starts[:, None] + ends[None, :], -np.inf
        )
        start, last = divmod(int(scores.argmax()), len(ends))
        before, through = (
            len(self._tokenizer.decode(ids[first : first + count])) for count in (start, last + 1)
        )
        return Span(before, through, float(scores[start, last] - logits[0].sum()))
