"""Splitting blocks into the pieces that passages are packed from: each fits in a passage."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum

from bookside_book.document.blocks import Block
from bookside_book.document.inline import SENTENCE_END, Span, joined, text_span

# A tokenizer counts any very long word as one token, so length is weighed too.
_CHARS_PER_TOKEN = 16
_PICTURE = re.compile(r"!\[((?:\\.|[^\[\]\\])*)\]\([^\s()]*\)")
_PUNCTUATION = re.compile(r"\W")
_WORD = re.compile(r"\s*\S+\s*|\s+")
_LINE_AND_BLANKS = re.compile(r"[^\n]*\n(?:[ \t]*\n)*|[^\n]+")


class Seam(Enum):
    """Where a piece meets the one before. The value is the cost of cutting there."""

    BLOCK = 0.0
    ITEM = 0.3
    STANZA = 0.35
    ROW = 0.4
    SENTENCE = 0.5
    WITHIN_ITEM = 0.7
    LINE = 0.8
    INTRODUCED = 3.0
    WORD = 4.0
    CAPTIONED = 6.0
    NEVER = 1000.0
    ALWAYS = -1.0


@dataclass(slots=True)
class Piece:
    block: Block
    span: Span
    size: int
    seam: Seam
    head_size: int = 0
    """What the table's header adds to a passage that holds this row."""
    indent: int = 0
    """How deep a line of code lies."""


@dataclass(frozen=True)
class Splitter:
    count_tokens: Callable[[str], int]
    room: int

    def size(self, span: Span) -> int:
        text = _PICTURE.sub(r"\1", span.markdown) if "![" in span.markdown else span.markdown
        by_length = -(-len(text) // _CHARS_PER_TOKEN)
        # Text this long cannot fit, and tokenizing it at every level of splitting would be slow.
        if by_length > self.room:
            return by_length
        return max(self.count_tokens(span.plain), by_length)

    def whole(self, block: Block) -> Piece:
        span = joined(block.spans)
        head_size = self.size(block.head) if block.kind == "table" else 0
        return Piece(block, span, self.size(span), Seam.BLOCK, head_size)

    def split(self, block: Block) -> Iterator[Piece]:
        if block.kind == "table":
            return self.rows(block)
        return self.lines(block) if block.kind == "code" else self.sentences(block, Seam.SENTENCE)

    def rows(self, table: Block) -> Iterator[Piece]:
        head_size = self.size(table.head)
        header = table.cells[0]
        for row, cells in zip(table.spans, table.cells[1:], strict=True):
            if head_size + (size := self.size(row)) <= self.room:
                yield Piece(table, row, size, Seam.ROW, head_size)
                continue
            # A row that no passage can hold is written out as `header: cell`, a line a cell.
            spans: list[Span] = []
            for name, cell in zip(header, cells, strict=False):
                if name.plain:
                    spans += [name, text_span(": ")]
                spans += [cell, Span("  \n", "\n")]
            lines = Block("paragraph", spans, table.containers, role=table.role, page=table.page)
            lines.task = table.task
            pieces = list(self.sentences(lines, Seam.SENTENCE))
            for piece in pieces[:1]:
                piece.seam = Seam.BLOCK
            yield from pieces

    def lines(self, code: Block) -> Iterator[Piece]:
        before = ""
        for line in _LINE_AND_BLANKS.findall(code.spans[0].plain):
            seam = Seam.STANZA if before.count("\n") > 1 else Seam.LINE
            for piece in self.fitted(code, [Span(line, line)], seam):
                piece.indent = len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))
                yield piece
            before = line

    def sentences(self, paragraph: Block, seam: Seam) -> Iterator[Piece]:
        sentence: list[Span] = []
        for span in paragraph.spans:
            if span.whole and self.size(span) <= self.room:
                sentence.append(span)
                continue
            start = 0
            for end in SENTENCE_END.finditer(span.plain):
                sentence.append(text_span(span.plain[start : end.end()]))
                if any(part.plain.strip() for part in sentence):
                    yield from self.fitted(paragraph, sentence, seam)
                sentence, start = [], end.end()
            if span.plain[start:]:
                sentence.append(text_span(span.plain[start:]))
        if sentence:
            yield from self.fitted(paragraph, sentence, seam)

    def fitted(self, block: Block, spans: list[Span], seam: Seam) -> Iterator[Piece]:
        """A sentence or a line of code: whole if it fits, else a few words at a time."""
        if (size := self.size(span := joined(spans))) <= self.room:
            yield Piece(block, span, size, seam)
            return
        group: list[Span] = []
        group_size = 0
        for word in _words(block, spans):
            size = self.size(word)
            # Groups of an eighth of a passage keep packing linear and still let it be even.
            if group and group_size + size > self.room // 8:
                yield Piece(block, joined(group), group_size, seam)
                group, group_size, seam = [], 0, Seam.WORD
            if size <= self.room:
                group.append(word)
                group_size += size
                continue
            for part in self.halves(block, word.plain):
                yield Piece(block, part, self.size(part), Seam.ALWAYS)
        if group:
            yield Piece(block, joined(group), group_size, seam)

    def halves(self, block: Block, text: str) -> Iterator[Span]:
        span = Span(text, text) if block.kind == "code" else text_span(text)
        if len(text) == 1 or self.size(span) <= self.room:
            yield span
        else:
            mark = _PUNCTUATION.search(text, len(text) // 3, len(text) * 2 // 3)
            middle = mark.end() if mark else len(text) // 2
            yield from self.halves(block, text[:middle])
            yield from self.halves(block, text[middle:])


def _words(block: Block, spans: list[Span]) -> Iterator[Span]:
    """Runs that end in white space, so that their token counts add up."""
    word: list[Span] = []
    for span in spans:
        if span.whole:
            word.append(span)
            continue
        for text in _WORD.findall(span.plain):
            word.append(Span(text, text) if block.kind == "code" else text_span(text))
            if text[-1].isspace():
                yield joined(word)
                word = []
    if word:
        yield joined(word)
