"""A model's answer on its way to the reader, with its marks checked and its links defused."""

import re
from collections.abc import AsyncIterator, Iterable, Mapping, Set
from dataclasses import dataclass, replace

from bookside.limits import MAX_ANSWER_CHARACTERS
from bookside.v1.common_pb2 import Source
from bookside_answerer.grounding import links
from bookside_answerer.grounding.checker import Checker, Verdict
from bookside_answerer.grounding.marks import Clause, clauses
from bookside_answerer.grounding.segments import LIST_ITEM, Segment, Segmenter

# Whole words that no check can change, which need not wait for their sentence to end.
PLAIN_WORDS = re.compile(r"(?:\s*(?:(?!://|(?i:www\.))[^\s\[【<@(])+(?=\s))*")
ONLY_MARKS = re.compile(r"(?i)\W*(?:(?:sources?|references?|see)\W*)?")
LINE_START = re.compile(r"(?:\s*(?:[-*+]|\d+[.)]|#+|>) )*\s*")


@dataclass(frozen=True)
class Checked:
    """A segment whose marks are now the numbers of passages that back it."""

    segment: Segment
    clauses: tuple[Clause, ...]
    written: tuple[tuple[int, ...], ...]
    """Each clause's marks as the model wrote them."""
    verdict: Verdict

    @property
    def marks(self) -> set[int]:
        return {number for clause in self.clauses for number in clause.marks}


@dataclass(frozen=True)
class Final:
    text: str
    sources: list[Source]
    unsupported: list[str]


class Draft:
    """Takes one reply of the model's, part by part.

    With `drop`, unsupported sentences are left out, so no word goes ahead of its sentence's check.
    """

    def __init__(self, checker: Checker, *, drop: bool = False) -> None:
        self.checked: list[Checked] = []
        self.unsafe = False
        """A link got past `defuse`. Nothing more is released, and there is no answer."""
        self._checker = checker
        self._shown = checker.shown
        self._shown_text = "\n".join(source.passage.content for source in self._shown.values())
        self._drop = drop
        self._segmenter = Segmenter(checker.reader_language)
        self._cited: list[int] = []
        self._allowed: set[str] = set()
        self._settled = ""
        self._released = ""

    async def add(self, text: str) -> AsyncIterator[str]:
        """The text that may now be shown."""
        for segment in self._segmenter.add(text):
            if not segment.code and (ahead := self._release(self._plain_words(segment.text))):
                yield ahead
            await self._settle(segment)
        pending = self._segmenter.pending
        if self._segmenter.in_fence:
            ahead = "" if self._drop else pending[: pending.rfind("\n")]
        else:
            ahead = self._plain_words(pending)
        if released := self._release(ahead):
            yield released

    async def end(self, *, complete: bool) -> str:
        """The rest. Of a reply that was cut short, the unfinished segment is dropped."""
        if complete or re.search(r"[.!?。][ ]*(\[\d+\])*\s*\Z", self._segmenter.pending):
            for segment in self._segmenter.end():
                await self._settle(segment)
        return self._release("").rstrip()

    def answer(self, *, may_only_guide: bool = False) -> Final | None:
        """The final answer, or None if no passage backs it.

        A quiz question or a direction states nothing, and is enough if it `may_only_guide`.
        """
        checked = self._marked_for_the_model(may_only_guide=may_only_guide)
        # Now that all sources are known, a link may come before the mark that vouches for it.
        allowed = self._addresses({number for segment in checked for number in segment.marks})
        text, cited, unsupported = "", list[int](), list[str]()
        for segment in checked:
            more = list(cited)
            rendered = self._render(segment, more, allowed, text)
            if len(text + rendered) > MAX_ANSWER_CHARACTERS:
                break
            text, cited = text + rendered, more
            if segment.verdict.unsupported and (bare := _bare(rendered, code=segment.segment.code)):
                unsupported.append(bare)
        if self.unsafe or not cited or not links.addresses(text) <= self._addresses(cited):
            return None
        return Final(text.strip(), [self._source(n, checked) for n in cited], unsupported)

    def _plain_words(self, text: str) -> str:
        plain = None if self._drop else PLAIN_WORDS.match(text)
        return plain[0] if plain else ""

    async def _settle(self, segment: Segment) -> None:
        checked = await self._check(segment)
        self.checked.append(checked)
        self._allowed |= self._addresses(checked.marks.difference(self._cited))
        self._settled += self._render(checked, self._cited, self._allowed, self._settled)

    def _release(self, ahead: str) -> str:
        text = self._settled + ahead
        if self.unsafe or text == self._released or not text.startswith(self._released):
            return ""
        self.unsafe = not links.addresses(text) <= self._allowed
        new, self._released = text[len(self._released) :], text
        return "" if self.unsafe else new

    async def _check(self, segment: Segment) -> Checked:
        parts = (
            [Clause(segment.text, ())] if segment.code else clauses(segment.text, self._shown_text)
        )
        written = tuple(part.marks for part in parts)
        every = [number for marks in written for number in marks]
        texts = [part.text for part in parts]
        if not segment.code and ONLY_MARKS.fullmatch("".join(texts)):
            verdicts = [await self._for_what_came_before(every)]
        elif len(parts) <= 2 or any(map(self._checker.is_slight, texts[:-1])):
            verdicts = [await self._judge(replace(segment, text="".join(texts)), every)]
        else:
            texts[-2:] = ["".join(texts[-2:])]
            verdicts = [
                await self._checker.sentence(_prose(text), marks)
                for text, marks in zip(texts, written, strict=False)
            ]
        verdict = _joined(verdicts)
        if len(verdicts) == 1 or verdict.unsupported:
            marks = _shared_out(written, verdict.backers)
        else:
            marks = [*(tuple(own.backers) for own in verdicts), ()]
        marked = tuple(replace(part, marks=own) for part, own in zip(parts, marks, strict=True))
        return Checked(segment, marked, written, verdict)

    async def _judge(self, segment: Segment, marked: list[int]) -> Verdict:
        if segment.code:
            return await self._checker.code(
                re.sub(r"(?m)^\s*(```|~~~).*", "", segment.text), marked
            )
        before = self.checked[-1].segment.text if self.checked else ""
        is_header = _is_row(segment.text) and not _is_row(before)
        return await self._checker.sentence(_prose(segment.text), marked, is_label=is_header)

    async def _for_what_came_before(self, marked: list[int]) -> Verdict:
        """A mark alone on its line, as after code, stands for the last segment with words."""
        for at in reversed(range(len(self.checked) if marked else 0)):
            earlier = self.checked[at]
            text = "".join(clause.text for clause in earlier.clauses)
            if not ONLY_MARKS.fullmatch(text):
                verdict = await self._judge(replace(earlier.segment, text=text), marked)
                if verdict.backers and not earlier.marks:
                    self.checked[at] = replace(earlier, verdict=verdict)
                return Verdict(verdict.backers)
        return Verdict()

    def _marked_for_the_model(self, *, may_only_guide: bool) -> list[Checked]:
        """Models forget to cite, so a backed sentence gets a mark if its passage has none.

        A reply with no good mark of its own must be backed for the most part.
        """
        checked = list(self.checked)
        cited = {n for c in checked if may_only_guide or not c.verdict.guides for n in c.marks}
        backed = sum(bool(c.verdict.backers) and not c.verdict.guides for c in checked)
        guiding = [at for at, c in enumerate(checked) if c.verdict.guides and may_only_guide]
        unsupported = sum(c.verdict.unsupported for c in checked)
        if not cited and backed + len(guiding) <= unsupported:
            return []
        if guiding and not checked[guiding[-1]].marks:
            last = checked[guiding[-1]]
            backers = self._checker.nearest(last.segment.text)
            checked[guiding[-1]] = replace(last, verdict=Verdict(backers))
        return [
            _with_marks(c)
            if not (c.marks or cited.issuperset(c.verdict.backers) or _is_row(c.segment.text))
            else c
            for c in checked
        ]

    def _addresses(self, numbers: Iterable[int]) -> set[str]:
        passages = [self._shown[number].passage for number in numbers]
        found = {url for p in passages for url in (p.url, *links.addresses(p.content))}
        return found - {links.HTML}

    def _source(self, number: int, checked: list[Checked]) -> Source:
        source = Source()
        source.CopyFrom(self._shown[number])
        texts = (segment.verdict.backers.get(number) for segment in checked)
        source.supporting_text = next(filter(None, texts), "")
        return source

    def _render(self, checked: Checked, cited: list[int], allowed: Set[str], before: str) -> str:
        """The segment with its marks numbered in order of first use, which `cited` keeps."""
        if self._drop and checked.verdict.unsupported:
            return _gap(checked.segment, before)
        text = ""
        for clause in checked.clauses:
            text += clause.text
            for number in clause.marks:
                if number not in cited:
                    cited.append(number)
                text += f"{' ' if text[-1:].strip() else ''}[{cited.index(number) + 1}]"
        return text if checked.segment.code else links.defuse(text, allowed)


def _prose(text: str) -> str:
    item = LIST_ITEM.match(text)
    return links.defuse(text[item.end() if item else 0 :], frozenset()).strip()


def _is_row(text: str) -> bool:
    return text.lstrip().startswith("|")


def _bare(rendered: str, *, code: bool) -> str:
    """Without the signs of a list, a heading or a quotation that open its line."""
    return (rendered if code else LINE_START.sub("", rendered, count=1)).strip()


def _gap(dropped: Segment, before: str) -> str:
    """What must stay of a dropped segment for the lines round it to keep their shape."""
    line = before.rpartition("\n")[2]
    if dropped.text.endswith("\n"):
        return "\n" if line else ""
    item = None if line else LIST_ITEM.match(dropped.text)
    return item[0] if item else ""


def _joined(verdicts: list[Verdict]) -> Verdict:
    """A sentence is the book's only if all of its clauses are."""
    if any(verdict.unsupported for verdict in verdicts):
        return Verdict(unsupported=True)
    backers = {n: text for verdict in verdicts for n, text in verdict.backers.items()}
    return Verdict(backers, guides=verdicts[-1].guides)


def _shared_out(
    written: tuple[tuple[int, ...], ...], backers: Mapping[int, str]
) -> list[tuple[int, ...]]:
    """Each backer where the model put it, or else in the place of its last mark."""
    marks = [tuple(n for n in backers if n in own) for own in written]
    if len(written) > 1:
        marks[-2] += tuple(n for n in backers if not any(n in own for own in written))
    return marks


def _with_marks(checked: Checked) -> Checked:
    text = "".join(clause.text for clause in checked.clauses)
    body = text if checked.segment.code else re.sub(r"[.!:]?\s*\Z", "", text, count=1)
    rest = "\n" if checked.segment.code else text[len(body) :]
    return replace(
        checked, clauses=(Clause(body, tuple(checked.verdict.backers)), Clause(rest, ()))
    )
