"""Markdown, as it arrives in arbitrary parts, cut into sentences and blocks of code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from bookside.languages import language
from bookside_answerer.grounding.marks import CODE_SPAN, MARK

FENCE = re.compile(r"(?:[ \t>]|[-*+] |\d+[.)] )*(`{3,}(?=[^`\n]*\n)|~{3,}(?=.*\n))")
LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)]) ")
INDENT = ("    ", "\t")
# Every end looks at what follows it, so that the cuts do not depend on how the text arrived.
SCAN = regex.compile(
    rf"""
      {CODE_SPAN}
    | (?P<open>`[^\n]*\Z)
    | `+ | \A\s*\d+\.
    | (?P<end>
          [\p{{Sentence_Terminal}}:]["'”)*_]*(?:[ ]*{MARK})*[ ]*\n
        | (?P<point>\.["'”)*_]*[ ]+(?=[^\p{{Ll}}\[【\s]))
        | \p{{Sentence_Terminal}}["'”)*_]*(?:[ ]*{MARK})*[ ]+(?=[^\p{{Ll}}\[【\s])
        | [。！？](?:[ ]*{MARK})*(?=[^\[【\s])
        | \A[ \t]*\n
        | \n(?=[^a-z\d]|\d+[^\d ])  # Otherwise the sentence goes on, wrapped.
      )
    """,
    regex.VERBOSE,
)


@dataclass(frozen=True)
class Segment:
    text: str
    code: bool


class Segmenter:
    def __init__(self, code: str = "en") -> None:
        self._language = language(code)
        self.pending = ""
        """The start of a segment that is not complete yet."""
        self._at_line_start = True
        self._may_indent_code = False
        self._in_list = False

    @property
    def in_fence(self) -> bool:
        return self._at_line_start and bool(FENCE.match(self.pending))

    def add(self, text: str) -> Iterator[Segment]:
        self.pending += text
        while segment := self._next():
            self._note(segment)
            yield segment

    def end(self) -> Iterator[Segment]:
        yield from self.add("\n")
        if self.in_fence and (fence := FENCE.match(self.pending)):
            self.pending = self.pending.rstrip("\n")
            yield from self.add(f"\n{' ' * fence.start(1)}{fence[1]}\n")
        if self.pending:
            yield Segment(self._take(len(self.pending)), code=False)

    def _next(self) -> Segment | None:
        if self._at_line_start and (fence := FENCE.match(self.pending)):
            # Models put marks on the closing line, where they would keep the block open.
            closing = rf"\n[ \t>]*{fence[1]}+[ \t]*((?:{MARK}[ ]*)*)\n"
            if not (close := re.search(closing, self.pending)):
                return None
            code = self._take(close.start(1)).rstrip(" \t") + "\n"
            self.pending = self.pending if close[1] else self.pending[1:]
            return Segment(code, code=True)
        if self._may_indent_code and self.pending.startswith(INDENT):
            length = self.pending.find("\n") + 1
            return Segment(self._take(length), code=True) if length else None
        for match in SCAN.finditer(self.pending):
            if match["end"] and (not match["point"] or self._ends_sentence(match.end())):
                return Segment(self._take(match.end()), code=False)
        return None

    def _ends_sentence(self, end: int) -> bool:
        """Whether the point before `end` is no abbreviation's. What follows may not have come."""
        if re.search(r"\d [A-Z]\.\W*\Z", self.pending[:end]):
            return True  # The unit in "60 N." is no initial.
        return end in self._language.sentence_ends(f"{self.pending[:end]}Xx")

    def _take(self, length: int) -> str:
        taken, self.pending = self.pending[:length], self.pending[length:]
        return taken

    def _note(self, segment: Segment) -> None:
        blank = not segment.text.strip()
        if self._at_line_start and not blank and not segment.text.startswith((" ", "\t")):
            self._in_list = bool(LIST_ITEM.match(segment.text))
        self._may_indent_code = (
            segment.code or (blank and self._at_line_start)
        ) and not self._in_list
        self._at_line_start = segment.text.endswith("\n")


def split(markdown: str) -> list[Segment]:
    segmenter = Segmenter()
    return [*segmenter.add(markdown), *segmenter.end()]
