"""A message as the request that travels with the search's reply."""

from bookside.request_types import type_named
from bookside.v1.search_pb2 import Request, Variant
from bookside_retriever.understanding.message import Message

MAX_PASTED_LINES = 40


def request_of(message: Message) -> Request:
    variant = message.label.partition(".")[2] or "unspecified"
    return Request(
        type=type_named(message.request_type),
        variant=Variant.Value(f"VARIANT_{variant.upper()}"),
        language=message.language,
        pasted=message.pasted[-MAX_PASTED_LINES:],
    )
