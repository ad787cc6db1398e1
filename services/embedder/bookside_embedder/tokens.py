"""Text as a model's tokens: to run it, and to measure passages so that they fit its window."""

import json
from base64 import b64decode
from collections.abc import Callable
from pathlib import Path
from typing import Protocol
from weakref import WeakValueDictionary

from bookside_embedder import hub
from bookside_embedder.profiles import ENGLISH_EMBEDDING, Checkpoint, EmbeddingProfile


class Tokenizer(Protocol):
    """Text that spells one of the model's own marks, such as `[SEP]`, is only text."""

    def count(self, text: str) -> int:
        """Without the model's own marks."""

    def encode(self, text: str | tuple[str, str], window: int) -> tuple[list[int], list[int]]:
        """At most `window` ids, marks included, and their types. A pair's longer text is cut."""


class _HuggingFace:
    def __init__(self, path: Path) -> None:
        import tokenizers

        self._tokenizer = tokenizers.Tokenizer.from_file(str(path)).compile()
        self._truncation = tokenizers.Truncation

    def count(self, text: str) -> int:
        tokens = self._tokenizer.encode(
            text,
            add_special_tokens=False,
            encode_special_tokens=True,
            padding=None,
            truncation=None,
        )
        return len(tokens.ids)

    def encode(self, text: str | tuple[str, str], window: int) -> tuple[list[int], list[int]]:
        tokens = self._tokenizer.encode(
            text, encode_special_tokens=True, padding=None, truncation=self._truncation(window)
        )
        return tokens.ids, tokens.type_ids


class _SentencePiece:
    """XLM-RoBERTa's vocabulary, in a fifth of the memory that its `tokenizer.json` takes."""

    START, END, UNKNOWN = 0, 2, 3
    BETWEEN: tuple[int, ...] = (END, END)

    def __init__(self, path: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        self._processor = SentencePieceProcessor(model_proto=self._model(path))

    def _model(self, path: Path) -> bytes:
        return path.read_bytes()

    def _ids(self, text: str) -> list[int]:
        # The model numbers its marks first, which moves every piece up by one.
        return [piece + 1 if piece else self.UNKNOWN for piece in self._processor.encode(text)]

    def count(self, text: str) -> int:
        return len(self._processor.encode(text))

    def encode(self, text: str | tuple[str, str], window: int) -> tuple[list[int], list[int]]:
        if isinstance(text, str):
            body = self._ids(text)[: window - 2]
        else:
            first, second = map(self._ids, text)
            room = window - 2 - len(self.BETWEEN)
            first = first[: max(room // 2, room - len(second))]
            body = [*first, *self.BETWEEN, *second[: room - len(first)]]
        ids = [self.START, *body, self.END]
        return ids, [0] * len(ids)


class _Unigram(_SentencePiece):
    """DeBERTa's vocabulary, from its `tokenizer.json` but without the 140 MB that this takes."""

    START, BETWEEN = 1, (_SentencePiece.END,)

    def _model(self, path: Path) -> bytes:
        from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

        described, model = json.loads(path.read_bytes()), ModelProto()
        for piece, score in described["model"]["vocab"]:
            model.pieces.add(piece=piece, score=score)
        for mark in model.pieces[: self.UNKNOWN]:
            mark.type = mark.CONTROL
        model.pieces[self.UNKNOWN].type = ModelProto.SentencePiece.UNKNOWN
        for step in described["normalizer"]["normalizers"]:
            if step["type"] == "Precompiled":
                model.normalizer_spec.precompiled_charsmap = b64decode(step["precompiled_charsmap"])
        return bytes(model.SerializeToString())

    def _ids(self, text: str) -> list[int]:
        return list(self._processor.encode(text))


_loaded: WeakValueDictionary[int, Tokenizer] = WeakValueDictionary()


def tokenizer(checkpoint: Checkpoint) -> Tokenizer:
    """Models whose vocabularies are the same share one."""
    path = hub.file(checkpoint, checkpoint.vocabulary)
    key = hash(path.read_bytes())
    if (found := _loaded.get(key)) is None:
        reader = _HuggingFace if path.suffix == ".json" else _SentencePiece
        found = _loaded[key] = (_Unigram if checkpoint.unigram else reader)(path)
    return found


def token_counter(profile: EmbeddingProfile = ENGLISH_EMBEDDING) -> Callable[[str], int]:
    """OpenAI's window is far above a passage, so the English model's tokens stand in for its."""
    checkpoint = profile.checkpoint or ENGLISH_EMBEDDING.checkpoint
    assert checkpoint
    return tokenizer(checkpoint).count
