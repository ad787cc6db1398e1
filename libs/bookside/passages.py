"""Passages as the text that they were cut from."""

from collections.abc import Sequence

from bookside.v1.common_pb2 import Passage


def rejoined(passages: Sequence[Passage]) -> str:
    """Their Markdown, in which a listing that was cut in two is one again."""
    text = ""
    for passage in passages:
        if passage.starts_in_listing and text.endswith(("```", "~~~")):
            text = text.rpartition("\n")[0] + "\n" + passage.content.partition("\n")[2]
        else:
            text += "\n\n" * bool(text) + passage.content
    return text
