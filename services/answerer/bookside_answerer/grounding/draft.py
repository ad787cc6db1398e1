"""A model's answer on its way to the reader, with its marks checked and its links defused."""

import re
from collections.abc import AsyncIterator, Iterable, Sequence, Set
from dataclasses import dataclass, replace

from bookside.citations import cite
from bookside.limits import MAX_ANSWER_CHARACTERS
from bookside.v1.answerer_pb2 import Answer
from bookside_answerer.grounding import links
from bookside_answerer.grounding.checker import Checker, Verdict
from bookside_answerer.grounding.marks import Clause, clauses
from bookside_answerer.grounding.segments import LIST_ITEM, Segment, Segmenter

# Whole words that no check can change, which need not wait for their sentence to end.
PLAIN_WORDS = re.compile(r"(?:\s*(?:(?!://|(?i:www\.))[^\s\[【<@(])+(?=\s))*")
ONLY_MARKS = re.compile(r"(?i)\W*(?:(?:sources?|references?|see)\W*)?")
LINE_START = re.compile(r"(?:\s*(?:[-*+]|\d+[.)]|#+|>) )*\s*")
FENCE_LINE = re.compile(r"(?m)^[\s>]*(```|~~~).*")
# What follows the mark of a sentence that the model left unmarked.
SENTENCE_END = re.compile(r"[.!:]?\s*\Z")
# Leaves room for a notice.
MAX_CHARACTERS = MAX_ANSWER_CHARACTERS - 300


@dataclass(frozen=True)
class Checked:
    """A sentence or a block of code, and what the book says of it."""

    segment: Segment
    clauses: tuple[Clause, ...]
    """With the marks that the model wrote."""
    verdict: Verdict

    @property
    def written(self) -> list[int]:
        return [number for clause in self.clauses for number in clause.marks]

    @property
    def text(self) -> str:
        """Without marks, links, fences or the sign of a list."""
        text = "".join(clause.text for clause in self.clauses)
        if self.segment.code:
            return FENCE_LINE.sub("", text)
        item = LIST_ITEM.match(text)
        return links.defuse(text[item.end() if item else 0 :], frozenset()).strip()

    @property
    def is_row(self) -> bool:
        return self.segment.text.lstrip().startswith("|")

    def marked(self) -> list[Clause]:
        """Each backer where the model put it, or else at its last mark, or else at the end."""
        backers, written = self.verdict.backers, self.written
        if not written:
            text = self.clauses[0].text
            if self.segment.code or self.is_row or not backers:
                return [Clause(text, ())]
            body = SENTENCE_END.sub("", text, count=1)
            return [Clause(body, tuple(backers)), Clause(text[len(body) :], ())]
        parts = [Clause(c.text, tuple(n for n in backers if n in c.marks)) for c in self.clauses]
        moved = tuple(number for number in backers if number not in written)
        parts[-2] = Clause(parts[-2].text, parts[-2].marks + moved)
        return parts


class Draft:
    """Takes the model's text part by part. What it has released, the answer keeps."""

    def __init__(self, checker: Checker) -> None:
        self.checked: list[Checked] = []
        self.is_cut = False
        """It grew too long, or a link got past `defuse`. Nothing more is taken."""
        self.checker = checker
        self._segmenter = Segmenter(checker.reader_language)
        self._cited: list[int] = []
        self._settled = self._released = ""

    async def add(self, text: str) -> AsyncIterator[str]:
        """The text that may now be shown."""
        for segment in self._segmenter.add(text):
            if not segment.code and (ahead := self._release(_plain_words(segment.text))):
                yield ahead
            await self._settle(segment)
        pending = self._segmenter.pending
        in_fence = self._segmenter.in_fence
        ahead = pending[: pending.rfind("\n")] if in_fence else _plain_words(pending)
        if released := self._release(ahead):
            yield released

    async def end(self) -> str:
        """The rest, with an open fence closed."""
        for segment in self._segmenter.end():
            await self._settle(segment)
        return self._release("").rstrip()

    def answer(self, checked: Sequence[Checked]) -> Answer:
        """Its text, sources and labels, given the final verdicts."""
        answer, cited, shown = Answer(), list[int](), self.checker.shown
        allowed = self._addresses(n for c in checked for part in c.marked() for n in part.marks)
        texts = [_render(c, cited, allowed) for c in checked]
        if not links.addresses("".join(texts)) <= allowed:
            return answer
        answer.text = "".join(texts).strip()
        for at, (own, text) in enumerate(zip(checked, texts, strict=True)):
            is_table_head = own.is_row and not (at and checked[at - 1].is_row)
            bare = (text if own.segment.code else LINE_START.sub("", text, count=1)).strip()
            if own.verdict.is_own and bare and not is_table_head:
                answer.unsupported.append(bare)
            if own.verdict.against:
                number, words = own.verdict.against
                book_text, section = links.defuse(words, frozenset()), cite(shown[number].passage)
                answer.conflicts.add(sentence=bare, book_text=book_text, section=section)
        for number in cited:
            answer.sources.append(shown[number])
            backing = (c.verdict.backers.get(number) for c in checked)
            answer.sources[-1].supporting_text = next(filter(None, backing), "")
        return answer

    async def _settle(self, segment: Segment) -> None:
        if self.is_cut:
            return
        checked, cited = await self._check(segment), list(self._cited)
        allowed = self._addresses([*cited, *(n for part in checked.marked() for n in part.marks)])
        text = self._settled + _render(checked, cited, allowed)
        self.is_cut = len(text) > MAX_CHARACTERS or not links.addresses(text) <= allowed
        if not self.is_cut:
            self.checked.append(checked)
            self._settled, self._cited = text, cited

    def _release(self, ahead: str) -> str:
        text = self._settled + ("" if self.is_cut else ahead)
        if text == self._released or not text.startswith(self._released):
            return ""
        if len(text) > MAX_CHARACTERS or not links.addresses(text) <= self._addresses(self._cited):
            return ""
        new, self._released = text[len(self._released) :], text
        return new

    async def _check(self, segment: Segment) -> Checked:
        given = "\n".join(source.passage.content for source in self.checker.shown.values())
        parts = [Clause(segment.text, ())] if segment.code else clauses(segment.text, given)
        own = Checked(segment, tuple(parts), Verdict())
        if segment.code or not ONLY_MARKS.fullmatch(own.text):
            return replace(own, verdict=await self._judge(own, own.written))
        # A mark alone on its line, as after code, stands for the last segment with words.
        earlier = [c for c in self.checked if own.written and not ONLY_MARKS.fullmatch(c.text)]
        backers = (await self._judge(earlier[-1], own.written)).backers if earlier else {}
        return replace(own, verdict=Verdict(backers))

    async def _judge(self, own: Checked, marked: Sequence[int]) -> Verdict:
        if own.segment.code:
            return self.checker.code(own.text, marked)
        return await self.checker.sentence(own.text, marked)

    def _addresses(self, numbers: Iterable[int]) -> set[str]:
        passages = [self.checker.shown[number].passage for number in set(numbers)]
        found = {url for p in passages for url in (p.url, *links.addresses(p.content))}
        return found - {links.HTML}


def _plain_words(text: str) -> str:
    """Less a closing stop, before which a mark may yet be put."""
    plain = PLAIN_WORDS.match(text)
    return SENTENCE_END.sub("", plain[0], count=1) if plain else ""


def _render(checked: Checked, cited: list[int], allowed: Set[str]) -> str:
    """The segment with its marks numbered in order of first use, which `cited` keeps."""
    text = ""
    for clause in checked.marked():
        text += clause.text
        for number in clause.marks:
            if number not in cited:
                cited.append(number)
            text += f"{' ' if text[-1:].strip() else ''}[{cited.index(number) + 1}]"
    return text if checked.segment.code else links.defuse(text, allowed)
