"""A quiz turn's parts: the verdict on the last attempt, and the open question as a card.

The answerer marks them only by its own phrases, in a language that the reply does not name.
"""

import re
from functools import cache
from typing import Any

from bookside.languages import say
from bookside.languages.phrases import translated
from bookside_gateway.rendering.tree import Node, text_of

GAP = "＿＿＿＿＿"


def arranged(blocks: list[Node]) -> list[Node]:
    """The card has no citation marks, since its source would give the answer away."""
    headings, verdicts = _phrases()
    if blocks and isinstance(first := blocks[0], list):
        for name, pattern in verdicts.items():
            if pattern.fullmatch(text_of(first)):
                first[1]["class"] = f"verdict {name}"
    starts = [n for n, block in enumerate(blocks) if text_of(block) in headings]
    # A language model uses no heading, but ends with its question.
    if not starts and blocks and text_of(blocks[-1]).rstrip().endswith(("?", "？", "؟")):
        starts = [len(blocks) - 1]
    if not starts:
        return blocks
    card = [block for block in _concealed(blocks[starts[-1] :]) if text_of(block).strip()]
    return [*blocks[: starts[-1]], ["div", {"class": "quiz"}, *card]]


def _concealed(nodes: list[Any]) -> list[Node]:
    kept: list[Node] = []
    for node in nodes:
        if isinstance(node, list):
            kept.append([*node[:2], *_concealed(node[2:])])
        elif isinstance(node, str):
            pieces = filter(None, re.split(f"({GAP})", node))
            kept += [["span", {"class": "gap"}, GAP] if each == GAP else each for each in pieces]
    return kept


@cache
def _phrases() -> tuple[set[str], dict[str, re.Pattern[str]]]:
    codes = translated()
    headings = {say("Fill in the gap", code) for code in codes}
    headings |= {say("Exercise", code) for code in codes}
    right = [re.escape(say("That’s right.", code)) for code in codes]
    wrong = [re.escape(say("The book has “{words}”.", code, words="\0")) for code in codes]
    return headings, {
        "right": re.compile("|".join(right)),
        "wrong": re.compile("|".join(wrong).replace("\0", ".+")),
    }
