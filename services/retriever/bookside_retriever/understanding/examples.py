"""The example messages from which understanding is learned: `messages/LABEL.txt`, one a line.

A label is a type of request, and may go on with a dot and a `Variant` of it: `locate.next`.

Marks say what each word does. `[…]` holds words of the subject, `{…}` points at the last topic or
the selection, and `<…>` points at the reader's page. The rest is the frame: how the thing is asked.
"""

from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from importlib.resources import files

import regex

TOKEN = regex.compile(r"\w+(?:['’.\-/:]\w+)*(?:\+\+|#)?|[^\w\s]+")
_MARKED = regex.compile(r"\[(.*?)\]|\{(.*?)\}|<(.*?)>|([^\[{<]+)")


class Tag(IntEnum):
    SUBJECT = 0
    POINTER = 1
    PAGE = 2
    FRAME = 3


@dataclass(frozen=True)
class Example:
    label: str
    text: str
    tokens: tuple[str, ...]
    tags: tuple[Tag, ...]


def normal(token: str) -> str:
    """One spelling for `Don't` and `dont`, and for all numbers."""
    return "0" if token[0].isdigit() else token.casefold().replace("'", "").replace("’", "") or "'"


def parse(label: str, line: str) -> Example:
    parts = [(m[m.lastindex or 0], Tag((m.lastindex or 0) - 1)) for m in _MARKED.finditer(line)]
    tagged = [(normal(token), tag) for text, tag in parts for token in TOKEN.findall(text)]
    tokens, tags = zip(*tagged, strict=True)
    return Example(label, "".join(text for text, _ in parts), tokens, tags)


@cache
def examples() -> tuple[Example, ...]:
    listed = sorted(files(__package__).joinpath("messages").iterdir(), key=lambda file: file.name)
    return tuple(
        parse(file.name.removesuffix(".txt"), line)
        for file in listed
        for line in file.read_text("utf-8").splitlines()
    )


@cache
def labels() -> tuple[str, ...]:
    return tuple(dict.fromkeys(example.label for example in examples()))


@cache
def frame_words() -> Counter[str]:
    """Words that the examples ask with, and how often. To the models, any other is just a word."""
    return Counter(
        token
        for example in examples()
        for token, tag in zip(example.tokens, example.tags, strict=True)
        if tag != Tag.SUBJECT
    )


@cache
def pointer_words() -> frozenset[str]:
    pairs = (
        pair for example in examples() for pair in zip(example.tokens, example.tags, strict=True)
    )
    return frozenset(token for token, tag in pairs if tag == Tag.POINTER)
