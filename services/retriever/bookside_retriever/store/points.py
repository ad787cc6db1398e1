"""A passage as a Qdrant point, and the hashes that tell what has changed."""

import hashlib
import re
from collections.abc import Sequence

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from bookside.v1.common_pb2 import Passage
from bookside_retriever.ranking import bm25
from bookside_retriever.store.protocol import Payload, Point

PASSAGE_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
PASSAGE_HASH, VECTOR_HASH = "passage_hash", "vector_hash"
_FIELDS = [name for name in Passage.DESCRIPTOR.fields_by_name if name != "id"]


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def passage_hash(passage: Passage) -> str:
    return digest(passage.SerializeToString(deterministic=True))


def vector_hash(passage: Passage, model: str, dimensions: int) -> str:
    """Passages with the same hash have the same dense vector."""
    return digest(f"{model}\n{dimensions}\n{passage.search_text}".encode())


def _as_json(message: Message) -> Payload:
    return MessageToDict(message, preserving_proto_field_name=True)


def point_of(
    passage: Passage, vector: Sequence[float], weights: dict[str, float], model: str
) -> Point:
    payload = {name: getattr(passage, name) for name in _FIELDS} | {
        "trail": list(passage.trail),
        "exercise": _as_json(passage.exercise) if passage.HasField("exercise") else None,
        "definitions": list(map(_as_json, passage.definitions)),
        PASSAGE_HASH: passage_hash(passage),
        VECTOR_HASH: vector_hash(passage, model, len(vector)),
    }
    return Point(passage.id, vector, bm25.sparse_vector(weights), payload)


def passage_of(point_id: str, payload: Payload) -> Passage:
    return Passage(id=point_id, **{name: payload[name] for name in _FIELDS if name in payload})
