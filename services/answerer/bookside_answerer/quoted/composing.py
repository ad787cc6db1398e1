"""Choosing the excerpts that make an answer, and setting them as Markdown with their marks."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from bookside.v1.common_pb2 import Passage
from bookside_answerer.quoted.relevance import MARGIN, Candidate

ROOM = 800
MOST_SOURCES = 3
SHORTEST_PART = 40
# Outside code and maths, brackets round a number would be taken for a citation mark.
_LOOKS_LIKE_A_MARK = re.compile(r"(?s)(`+|~{3,}).*?\1|\$[^$\n]+\$|(?<![\w\\])\[(?=\d+\](?!\())")
_POINTS_BACK = re.compile(
    r"(?:It|Its|They|Their|This|These|Those|That|He|His|She|Her|However|But|Then|Instead|So)\b"
)
_ENDS_A_BLOCK = ("|", "```", "~~~", "$$")


def _block(run: list[Candidate]) -> str:
    first = run[0].excerpt
    if first.kind == "sentence":
        body = first.markdown + "".join(
            (" " if after.order == before.order + 1 else " … ") + after.excerpt.markdown
            for before, after in pairwise(run)
        )
    else:
        rows = filter(None, [first.header, *(candidate.excerpt.markdown for candidate in run)])
        body = ("  \n" if first.kind == "line" else "\n").join(rows)
    return f"{first.lead}\n\n{body}" if first.lead else body


def quoted_passages(chosen: Sequence[Candidate]) -> list[Passage]:
    """In the order of their marks: by their best excerpts, but a section's in the book's order."""
    passages = {candidate.passage.id: candidate.passage for candidate in chosen}.values()
    sections = [passage.url for passage in passages]
    return sorted(passages, key=lambda passage: (sections.index(passage.url), passage.position))


def part(chosen: Sequence[Candidate], marks: str) -> str:
    """Excerpts of one passage, in its order, and their marks."""
    ordered = sorted(chosen, key=lambda candidate: candidate.order)
    text = "\n\n".join(_block(list(run)) for _, run in groupby(ordered, lambda c: c.excerpt.block))
    if "[" in text:
        text = _LOOKS_LIKE_A_MARK.sub(lambda match: "\\[" if match[0] == "[" else match[0], text)
    return f"{text}\n\n{marks}" if text.endswith(_ENDS_A_BLOCK) else f"{text} {marks}"


def render(chosen: Sequence[Candidate]) -> str:
    return "\n\n".join(
        part([candidate for candidate in chosen if candidate.passage.id == passage.id], f"[{mark}]")
        for mark, passage in enumerate(quoted_passages(chosen), 1)
    )


def _with_antecedent(candidate: Candidate, among: Sequence[Candidate]) -> list[Candidate]:
    """The candidate, and the sentence before it if it opens by pointing back there."""
    if candidate.excerpt.kind != "sentence" or not _POINTS_BACK.match(candidate.excerpt.markdown):
        return [candidate]
    place = (candidate.passage.id, candidate.order - 1, "sentence")
    return [candidate, *(c for c in among if (c.passage.id, c.order, c.excerpt.kind) == place)]


def size(chosen: Sequence[Candidate]) -> int:
    """At least the length of what `render` makes of them, but for escapes, and far cheaper."""
    blocks = {(c.passage.id, c.excerpt.block): c.excerpt for c in chosen}
    return (
        sum(len(candidate.excerpt.markdown) + len(" … ") for candidate in chosen)
        + sum(len(excerpt.lead) + len(excerpt.header) + 2 for excerpt in blocks.values())
        + len({passage for passage, _ in blocks}) * len("[1]")
    )


def _adds_to(candidate: Candidate, chosen: Sequence[Candidate]) -> bool:
    """Whether it reads as part of the answer: no stray remark or question, no second listing."""
    own = [other for other in chosen if other.passage.id == candidate.passage.id]
    if own and not candidate.excerpt.asks:
        return True
    if own:
        return any(other.order == candidate.order + 1 for other in own)
    if candidate.excerpt.asks or (candidate.listing and any(other.listing for other in chosen)):
        return False
    return len(candidate.excerpt.lead + candidate.excerpt.markdown) >= SHORTEST_PART


def choose(among: Sequence[Candidate]) -> list[Candidate]:
    """The best excerpt, then each next best that is good enough and that there is room for."""
    ranked = sorted(among, key=lambda candidate: -candidate.value)
    chosen: list[Candidate] = []
    for candidate in ranked:
        if candidate.value < ranked[0].value - MARGIN:
            break
        said = {other.excerpt.markdown for other in chosen}
        if candidate.excerpt.markdown in said:
            continue
        if chosen and not _adds_to(candidate, chosen):
            continue
        new = [c for c in _with_antecedent(candidate, among) if c.excerpt.markdown not in said]
        more = chosen + new
        if size(more) <= ROOM and len({c.passage.id for c in more}) <= MOST_SOURCES:
            chosen = more
        chosen = chosen or [candidate]
    return chosen
