"""Passages as the text that they were cut from."""

import re
from collections.abc import Sequence
from itertools import takewhile

from bookside.v1.common_pb2 import Passage

_MARKUP = re.compile(r"[\\`*_\[\]<>$|~]")
_TABLE_HEAD = re.compile(r"[ >]*\|.*\n[ >]*\|[-:| ]+\n")
_BLANK_LINE = re.compile(r"\n[ >]*\n")


def escaped(text: str) -> str:
    """Plain text as Markdown."""
    return _MARKUP.sub(r"\\\g<0>", text)


def shared_depth(*trails: Sequence[str]) -> int:
    """How many headings, from the top, they all have in common."""
    return len(list(takewhile(lambda names: len(set(names)) == 1, zip(*trails, strict=False))))


def _rest_of_table(before: str, content: str) -> str:
    """Each part of a table that was cut repeats its header. This is `content` without it."""
    head = _TABLE_HEAD.match(content)
    is_same = head and _BLANK_LINE.split(before)[-1].startswith(head[0])
    return content[head.end() :] if head and is_same else ""


def rejoined(passages: Sequence[Passage]) -> str:
    """Their Markdown, in which a listing or a table that was cut in two is one again.

    A heading that stands over only some of them is kept, in bold.
    """
    text, top = "", shared_depth(*(passage.trail for passage in passages))
    for before, passage in zip([Passage(), *passages], passages, strict=False):
        headings = passage.trail[max(top, shared_depth(before.trail, passage.trail)) :]
        content = "".join(f"**{escaped(heading)}**\n\n" for heading in headings) + passage.content
        if passage.starts_in_listing and text.endswith(("```", "~~~")):
            text = text.rpartition("\n")[0] + "\n" + content.partition("\n")[2]
        elif rows := _rest_of_table(before.content, content):
            text += "\n" + rows
        else:
            text += "\n\n" * bool(text) + content
    return text
