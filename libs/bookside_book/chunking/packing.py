"""Packing one section's blocks into passages of even size, cut where it hurts least."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from bookside_book.chunking.pieces import Piece, Seam, Splitter
from bookside_book.document.blocks import Block, Container, Definition, to_markdown
from bookside_book.document.tasks import Answer, Question
from bookside_book.model import Role

# Each passage costs this, plus the square of its unused share, plus its seam. So one more passage
# is accepted to keep an introduction with its list, but not to avoid a cut between two items.
_PASSAGE_COST = 1.0
# For each column of indent, so that code is cut between functions rather than within them.
_INDENT_COST = 0.04
# A paragraph of this many characters with no closing punctuation is a caption or a label.
_LABEL_CHARS = 60
# Code is a passage's point if its prose is no more than a sentence or two that lead up to it.
_INTRODUCTION_CHARS = 200
_LISTING_CAPTION = re.compile(
    r"(?:Listing |(?:Example|Program) (?=\w+[.-]\d))[A-Z]?[\d.-]*\d(?:[:.] | [A-Z–—-])"
)
_FIGURE_CAPTION = re.compile(r"Fig(?:ure|\.) ?[A-Z]?[\d.-]*\d(?:[:.] | [A-Z–—-])")
_SET_APART = {
    role.name.lower(): role
    for role in set(Role) - {Role.EXPLANATION, Role.CODE, Role.OUTPUT, Role.CAPTION}
}


class Packed(NamedTuple):
    markdown: str
    plain: str
    starts_in_listing: bool
    ends_in_listing: bool
    role: Role
    page: str
    """The number of the PDF's page that holds it."""
    task: Question | Answer | None
    definitions: list[Definition]


def pack(
    blocks: Sequence[Block], *, count_tokens: Callable[[str], int], room: int, overlap: int
) -> Iterator[Packed]:
    """Each passage as Markdown and as plain text, the latter of at most `room` tokens."""
    begun: Sequence[Container] = ()
    for _, group in groupby(
        blocks, lambda block: (_SET_APART.get(block.role), block.task, block.page)
    ):
        run = list(group)
        repeated = 0 if run[0].role == "glossary" else overlap
        yield from _pack_run(run, begun, count_tokens, room, repeated)
        begun = run[-1].containers


def _pack_run(
    blocks: Sequence[Block],
    begun: Sequence[Container],
    count_tokens: Callable[[str], int],
    room: int,
    overlap: int,
) -> Iterator[Packed]:
    pieces = list(map(Splitter(count_tokens, room).whole, blocks))
    if _size(pieces) <= room:
        yield _written(pieces, 0, len(pieces), begun)
        return
    overlap = min(overlap, room // 2)
    pieces = list(_split(pieces, Splitter(count_tokens, room), overlap))
    before = 0
    for start, end in pairwise(_cuts(pieces, room, overlap)):
        first = start
        while (
            first - 1 > before
            and not _within_listing(pieces, first)
            and not _within_listing(pieces, first - 1)
            and pieces[first].seam not in (Seam.ALWAYS, Seam.WORD)
            and pieces[first - 1].seam not in (Seam.ALWAYS, Seam.WORD)
            and _size(pieces[first - 1 : start]) <= overlap
            and _size(pieces[first - 1 : end]) <= room
        ):
            first -= 1
        yield _written(pieces, first, end, begun)
        before = start


def _split(wholes: list[Piece], splitter: Splitter, overlap: int) -> Iterator[Piece]:
    before: Block | None = None
    captions = _captions(wholes)
    for at, whole in enumerate(wholes):
        block = whole.block
        caption_size = wholes[captions[at]].size if at in captions else 0
        if whole.size + whole.head_size + caption_size > splitter.room:
            pieces = list(splitter.split(block))
        elif overlap and block.kind == "paragraph":
            # Its last sentences may be repeated, though it is never cut.
            pieces = list(splitter.sentences(block, Seam.NEVER))
        else:
            pieces = [whole]
        if before and pieces and pieces[0].seam is not Seam.ALWAYS:
            is_tied = captions.get(at) == at - 1 or captions.get(at - 1) == at
            pieces[0].seam = Seam.CAPTIONED if is_tied else _seam(before, block)
        yield from pieces
        before = block


def _captions(wholes: list[Piece]) -> dict[int, int]:
    """For each listing that has a caption above or below it, where that caption is."""
    found: dict[int, int] = {}
    for at, whole in enumerate(wholes):
        if whole.block.role == "caption" or _LISTING_CAPTION.match(whole.span.plain):
            beside = (n for n in (at - 1, at + 1) if 0 <= n < len(wholes) and n not in found)
            code = next((n for n in beside if wholes[n].block.kind == "code"), None)
            if code is not None and whole.block.kind == "paragraph":
                found[code] = at
    return found


def _seam(before: Block, block: Block) -> Seam:
    stays_inside = block.containers[: len(before.containers)] == before.containers
    if stays_inside and before.kind == "paragraph" and _introduces(before, block):
        return Seam.INTRODUCED
    if not (before.containers and block.containers):
        return Seam.BLOCK
    return Seam.WITHIN_ITEM if before.containers[0] is block.containers[0] else Seam.ITEM


def _introduces(paragraph: Block, block: Block) -> bool:
    first, last = paragraph.spans[0], paragraph.spans[-1]
    if last.plain.endswith((":", "：")):
        return True
    if len(paragraph.spans) == 1 and first.markdown.startswith("**"):
        return True
    length = sum(len(span.plain) for span in paragraph.spans)
    return length < _LABEL_CHARS and last.plain[-1:].isalnum()


def _size(pieces: Sequence[Piece]) -> int:
    return sum(
        piece.size + (piece.head_size if not at or piece.block is not pieces[at - 1].block else 0)
        for at, piece in enumerate(pieces)
    )


def _cuts(pieces: Sequence[Piece], room: int, overlap: int) -> list[int]:
    """Where passages start, and the end: the cheapest cutting, by dynamic programming."""
    best = [0.0] + [math.inf] * len(pieces)
    starts = [0] * (len(pieces) + 1)
    forced = [piece.seam is Seam.ALWAYS for piece in pieces]
    for start, first in enumerate(pieces):
        base = best[start] + _PASSAGE_COST + first.seam.value + _INDENT_COST * min(first.indent, 20)
        target = room - overlap if start else room
        size, block = 0, None
        for end in range(start, len(pieces)):
            piece = pieces[end]
            size += piece.size + (piece.head_size if piece.block is not block else 0)
            block = piece.block
            if end > start and (size > room or forced[end]):
                break
            cost = base + (1 - size / target) ** 2
            if size > target:
                # Allowed, for a block that fills a passage, but it leaves the overlap short.
                cost += 2 * _PASSAGE_COST
            if cost < best[end + 1]:
                best[end + 1], starts[end + 1] = cost, start
    cuts = [len(pieces)]
    while cuts[-1]:
        cuts.append(starts[cuts[-1]])
    return cuts[::-1]


def _within_listing(pieces: Sequence[Piece], cut: int) -> bool:
    """Overlap stays out of these, so that the parts of a listing join up to exactly its code."""
    if not 0 < cut < len(pieces):
        return False
    return pieces[cut].block is pieces[cut - 1].block and pieces[cut].block.kind == "code"


def _written(pieces: Sequence[Piece], start: int, end: int, begun: Sequence[Container]) -> Packed:
    parts: list[tuple[Block, str]] = []
    plain: list[str] = []
    for block, group in groupby(pieces[start:end], lambda piece: piece.block):
        spans = [piece.span for piece in group]
        parts.append((block, "".join([span.markdown for span in spans])))
        plain.append((block.head.plain + "".join([span.plain for span in spans])).strip())
    return Packed(
        to_markdown(parts, pieces[start - 1].block.containers if start else begun),
        "\n".join(filter(None, plain)),
        starts_in_listing=_within_listing(pieces, start),
        ends_in_listing=_within_listing(pieces, end),
        role=_role([block for block, _ in parts], plain),
        page=parts[0][0].page,
        task=parts[0][0].task,
        definitions=[
            definition
            for (block, _), text in zip(parts, plain, strict=True)
            for definition, opening in block.definitions
            if opening in text
        ],
    )


def _role(blocks: list[Block], texts: list[str]) -> Role:
    if blocks[0].role in _SET_APART:
        return _SET_APART[blocks[0].role]
    fences = [block.head.markdown for block in blocks if block.kind == "code"]
    prose = [
        text
        for block, text in zip(blocks, texts, strict=True)
        if block.kind != "code" and not _is_caption(block, text)
    ]
    if not fences:
        return Role.EXPLANATION if prose else Role.CAPTION
    if sum(map(len, prose)) > _INTRODUCTION_CHARS or (prose and texts[-1] == prose[-1]):
        return Role.EXPLANATION
    return Role.OUTPUT if all(fence.endswith("`output\n") for fence in fences) else Role.CODE


def _is_caption(block: Block, text: str) -> bool:
    if block.role == "caption" or _LISTING_CAPTION.match(text) or _FIGURE_CAPTION.match(text):
        return True
    return all(span.markdown.startswith("![") or span.plain.isspace() for span in block.spans)
