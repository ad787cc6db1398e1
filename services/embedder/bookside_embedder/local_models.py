"""The models that run in this process. Each call reads one text on the caller's thread."""

import logging
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from bookside.errors import BooksideError
from bookside_embedder import hub
from bookside_embedder.profiles import (
    ENGLISH_EMBEDDING,
    ENGLISH_RERANKING,
    ENTAILMENT,
    Checkpoint,
    EmbeddingProfile,
    RerankingProfile,
)
from bookside_embedder.tokens import tokenizer

log = logging.getLogger(__name__)

Floats = NDArray[np.float32]
MARKS = 2
"""The tokens that a model puts round a text."""
ENTAILMENT_WINDOW = 320


def _open(checkpoint: Checkpoint) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Texts run side by side, one a core, which beats sharing each among the cores.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False
    options.log_severity_level = 4  # A damaged file is reported below, in one line.

    def session(path: Path) -> onnxruntime.InferenceSession:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    path = hub.graph(checkpoint)
    with suppress(Exception):  # ONNX Runtime's errors share no other base.
        return session(path)
    log.warning("%s is damaged; making it again", path)
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise BooksideError(f"{path} is damaged ({error.strerror}); delete it") from None
    return session(hub.graph(checkpoint))


class _Model:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._tokenizer = tokenizer(checkpoint)
        self._session = _open(checkpoint)

    def _run(self, ids: list[int], types: list[int]) -> Floats:
        feed = {"ids": np.array([ids], np.int64), "types": np.array([types], np.int64)}
        output: Floats = self._session.run(None, feed)[0].ravel()
        return output


class Encoder(_Model):
    def __init__(self, profile: EmbeddingProfile = ENGLISH_EMBEDDING) -> None:
        assert profile.checkpoint
        super().__init__(profile.checkpoint)
        self._profile = profile
        self._window = profile.window + MARKS + self._tokenizer.count(profile.passage_prefix)
        self._has_warned = False

    def embed(self, text: str, *, passage: bool = False) -> list[float]:
        prefix = self._profile.passage_prefix if passage else self._profile.query_prefix
        ids, types = self._tokenizer.encode(prefix + text, self._window)
        if passage and len(ids) == self._window:
            self._warn_if_cut(text)
        pooled = self._run(ids, types)
        vector: list[float] = (pooled / np.linalg.norm(pooled)).tolist()
        return vector

    def _warn_if_cut(self, text: str) -> None:
        if not self._has_warned and self._tokenizer.count(text) > self._profile.window:
            self._has_warned = True
            log.warning(
                "some passages were cut for another model, and %s reads only their start; "
                "run `bookside ingest` to cut them again",
                self._profile.name,
            )


class Reranker(_Model):
    def __init__(self, profile: RerankingProfile = ENGLISH_RERANKING) -> None:
        super().__init__(profile.checkpoint)
        self._profile = profile

    def score(self, query: str, text: str) -> float:
        """On the scale of the English reranker's logits."""
        logit = float(self._run(*self._tokenizer.encode((query, text), self._profile.window))[0])
        if not self._profile.calibration:
            return logit
        own, english = np.array(self._profile.calibration).T
        # Interpolating the difference keeps the order of logits beyond the first and last pair.
        return logit + float(np.interp(logit, own, english - own))


class Entailer(_Model):
    def __init__(self) -> None:
        super().__init__(ENTAILMENT)

    def judge(self, premise: str, hypothesis: str) -> tuple[float, float]:
        """The chances that the premise entails the hypothesis, and that it contradicts it."""
        logits = self._run(*self._tokenizer.encode((premise, hypothesis), ENTAILMENT_WINDOW))
        odds = np.exp(logits - logits.max())
        contradiction, entailment, _ = (odds / odds.sum()).tolist()
        return entailment, contradiction
