"""Listings too long for a passage or an answer. One is quoted whole or by the line, never half."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bookside.languages import Language
from bookside.v1.common_pb2 import Passage
from bookside_answerer.quoted.excerpts import Excerpt, excerpts

LONG = 700
_COMMENT = re.compile(r"#|//|<!--|/\*|--\s|;")
_DRAWING = re.compile("[\u2500-\u257f]")


def is_cut(passage: Passage, excerpt: Excerpt, among: Sequence[Excerpt]) -> bool:
    """Whether the excerpt, one of the passage's, is a part of a listing that goes on in another."""
    return excerpt.kind == "code" and (
        (passage.starts_in_listing and excerpt is among[0])
        or (passage.ends_in_listing and excerpt is among[-1])
    )


def _inline(line: str) -> str:
    if "`" not in line:
        return f"`{line}`"
    ticks = "`" * (max(map(len, re.findall("`+", line))) + 1)
    return f"{ticks} {line} {ticks}"


def lines(code: Excerpt) -> list[Excerpt]:
    """Each statement as inline code, with the comment above it and the lines that continue it."""
    groups: list[list[str]] = [[]]
    for line in code.markdown.split("\n")[1:-1]:
        if (line := line.strip()) and not _DRAWING.search(line):
            groups[-1].append(line)
        if not (line.endswith("\\") or _COMMENT.match(line)):
            groups.append([])
    return [
        Excerpt("  \n".join(map(_inline, group)), "line", code.block)
        for group in groups
        if 0 < sum(map(len, group)) <= LONG
    ]


def whole(
    page: Sequence[Passage], at: Passage, code: Excerpt, language: Language
) -> tuple[Excerpt, list[Passage]]:
    """The listing that `code`, an excerpt of `at`, is a part of; and the passages that hold it."""
    by_position = {passage.position: passage for passage in page}
    parts, held = [code], [at]

    def reaches(passage: Passage, part: Excerpt, step: int) -> Passage | None:
        goes_on = passage.ends_in_listing if step > 0 else passage.starts_in_listing
        if goes_on and part == excerpts(passage.content, language)[-1 if step > 0 else 0]:
            return by_position.get(passage.position + step)
        return None

    while (before := reaches(held[0], parts[0], -1)) and (
        found := excerpts(before.content, language)
    ):
        parts, held = [found[-1], *parts], [before, *held]
    while (after := reaches(held[-1], parts[-1], 1)) and (
        found := excerpts(after.content, language)
    ):
        parts, held = [*parts, found[0]], [*held, after]
    if any(part.kind != "code" for part in parts):  # It lies inside a list or a quote.
        return replace(parts[0], markdown="\n\n".join(part.markdown for part in parts)), held
    fence, *_, closing = parts[0].markdown.split("\n")
    body = [line for part in parts for line in part.markdown.split("\n")[1:-1]]
    return replace(parts[0], markdown="\n".join([fence, *body, closing])), held
