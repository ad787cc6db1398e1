"""A message as the request that travels with the search's reply."""

from collections.abc import Sequence

from bookside.v1 import common_pb2 as common
from bookside.v1 import search_pb2 as pb
from bookside_retriever.understanding.message import Message

MEANINGS = {
    "question": (common.REQUEST_TYPE_QUESTION, None),
    "switch": (common.REQUEST_TYPE_QUESTION, None),
    "why": (common.REQUEST_TYPE_QUESTION, pb.VARIANT_WHY),
    "explain": (common.REQUEST_TYPE_EXPLAIN, None),
    "example": (common.REQUEST_TYPE_EXAMPLE, None),
    "compare": (common.REQUEST_TYPE_COMPARE, None),
    "error": (common.REQUEST_TYPE_ERROR, None),
    "summary": (common.REQUEST_TYPE_SUMMARY, None),
    "locate": (common.REQUEST_TYPE_LOCATE, None),
    "next": (common.REQUEST_TYPE_LOCATE, pb.VARIANT_NEXT),
    "contents": (common.REQUEST_TYPE_LOCATE, pb.VARIANT_CONTENTS),
    "quiz": (common.REQUEST_TYPE_QUIZ, None),
    "hint": (common.REQUEST_TYPE_QUIZ, pb.VARIANT_HINT),
    "solution": (common.REQUEST_TYPE_QUIZ, pb.VARIANT_SOLUTION),
    "continue": (common.REQUEST_TYPE_CONTINUE, None),
    "greeting": (common.REQUEST_TYPE_SMALL_TALK, pb.VARIANT_GREETING),
    "thanks": (common.REQUEST_TYPE_SMALL_TALK, pb.VARIANT_THANKS),
    "farewell": (common.REQUEST_TYPE_SMALL_TALK, pb.VARIANT_FAREWELL),
    "nod": (common.REQUEST_TYPE_SMALL_TALK, None),
}
"""For each file of examples, the type of request and its variant."""
MAX_PASTED_LINES = 40
# Just after a quiz question, an answer is far likelier than it is among the examples.
MAY_BE_ATTEMPT = 0.06


def in_quiz(history: Sequence[common.PastTurn]) -> bool:
    return bool(history) and history[-1].request_type == common.REQUEST_TYPE_QUIZ


def request_of(message: Message, history: Sequence[common.PastTurn]) -> pb.Request:
    kind, variant = MEANINGS[message.label]
    return pb.Request(
        type=kind,
        variant=variant or pb.VARIANT_UNSPECIFIED,
        language=message.language,
        may_be_attempt=in_quiz(history)
        and (message.states >= MAY_BE_ATTEMPT or bool(message.pasted)),
        pasted=message.pasted[-MAX_PASTED_LINES:],
    )
