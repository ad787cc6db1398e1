"""The types of request: what is searched for each, and the shape of its quoted reply."""

from dataclasses import dataclass
from enum import Enum, auto

from bookside.v1.common_pb2 import RequestType


class Shape(Enum):
    PASSAGES = auto()
    SUMMARY = auto()
    PLACE = auto()
    SMALL_TALK = auto()


@dataclass(frozen=True)
class Handling:
    shape: Shape
    query: str = ""
    """What is searched for, with `{}` for the subject. Empty for the message as it was asked."""
    makes_gaps: bool = False
    """Whether a decline says something of what the book lacks."""


# A name is that of a `RequestType`, of a file of example messages, and of a reply's `request_type`.
REQUEST_TYPES = {
    "question": Handling(Shape.PASSAGES, makes_gaps=True),
    # The reranker was trained on plain questions, so it is given one in place of "explain pls".
    "explain": Handling(Shape.PASSAGES, "What is {}?", makes_gaps=True),
    "example": Handling(Shape.PASSAGES, "{} example", makes_gaps=True),
    "compare": Handling(Shape.PASSAGES, makes_gaps=True),
    "error": Handling(Shape.PASSAGES, makes_gaps=True),
    "summary": Handling(Shape.SUMMARY, "{}"),
    "locate": Handling(Shape.PLACE, "{}"),
    "quiz": Handling(Shape.PLACE, "{}"),
    "continue": Handling(Shape.PASSAGES, "{}"),
    "small_talk": Handling(Shape.SMALL_TALK),
}


def name_of(request_type: RequestType.ValueType) -> str:
    """A turn that was stored with no type counts as a question."""
    name = RequestType.Name(request_type).removeprefix("REQUEST_TYPE_").lower()
    return name if name in REQUEST_TYPES else "question"


def type_named(name: str) -> RequestType.ValueType:
    return RequestType.Value(f"REQUEST_TYPE_{name.upper()}")


def shape_of(request_type: RequestType.ValueType) -> Shape:
    return REQUEST_TYPES[name_of(request_type)].shape
