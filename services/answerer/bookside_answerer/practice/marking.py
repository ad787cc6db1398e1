"""What an attempt comes to. A choice is marked by its index, and an open item by its reader."""

from bookside.errors import InvalidInputError
from bookside.languages import letters, say
from bookside.v1 import practice_pb2 as pb
from bookside_answerer.plain_text import plain

SELF_MARKS = {pb.ACTION_KNEW: pb.RESULT_RIGHT, pb.ACTION_MISSED: pb.RESULT_WRONG}


def _answer(item: pb.Item) -> str:
    """A solution may be a bare letter, so the right option leads unless it is spelled out."""
    if not item.options:
        return item.answer
    option = item.options[item.key]
    words, explanation = letters(plain(option)), letters(plain(item.answer))
    if len(explanation) <= 1 or explanation == words:
        return option
    is_spelled_out = len(words) > 1 and words in explanation
    return item.answer if is_spelled_out else f"{option}\n\n{item.answer}"


def mark(item: pb.Item, attempt: pb.MarkRequest, code: str) -> pb.MarkResponse:
    """`code` is the reader's language."""
    reply, kind = pb.MarkResponse(section=item.section), attempt.WhichOneof("attempt")
    if attempt.action == pb.ACTION_HINT:
        pointer = say("Look at this part of the book:", code)
        reply.hint = item.hint if attempt.hints and item.hint else pointer
        reply.has_more_hints = bool(item.hint) and not attempt.hints
        return reply
    if item.options and kind == "choice":
        if not 0 <= attempt.choice < len(item.options):
            raise InvalidInputError(f"choice should be from 0 to {len(item.options) - 1}.")
        reply.result = pb.RESULT_RIGHT if attempt.choice == item.key else pb.RESULT_WRONG
        reply.wrong_option = item.options[attempt.choice] if attempt.choice != item.key else ""
    elif item.options and attempt.action in (pb.ACTION_REVEAL, pb.ACTION_MISSED):
        reply.result = pb.RESULT_WRONG
    elif item.options:
        raise InvalidInputError("This item is marked by its option. Send its index as choice.")
    elif kind == "text" or attempt.action:
        reply.result = SELF_MARKS.get(attempt.action, pb.RESULT_SHOWN)
    else:
        raise InvalidInputError("This item is open, and has no options. Send text or an action.")
    reply.answer = _answer(item)
    if item.options:
        reply.key = item.key
    return reply
