"""A model's answer on its way to the reader, with its marks checked and its links defused."""

import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace

from bookside.limits import MAX_ANSWER_CHARACTERS
from bookside.v1.common_pb2 import Source
from bookside_answerer.grounding import links
from bookside_answerer.grounding.claims import Claim, read
from bookside_answerer.grounding.marks import Clause, clauses
from bookside_answerer.grounding.segments import LIST_ITEM, Segment, Segmenter
from bookside_answerer.grounding.support import Evidence, backers, is_slight

# Whole words that no check can change, which need not wait for their sentence to end.
PLAIN_WORDS = re.compile(r"(?:\s*(?:(?!://|(?i:www\.))[^\s\[【<@(])+(?=\s))*")
POINTERS = read("source reference see").terms


@dataclass(frozen=True)
class Checked:
    """A segment whose marks are now the numbers of passages that back it."""

    segment: Segment
    clauses: tuple[Clause, ...]
    claims: tuple[Claim, ...]
    """What each clause's marks stand for."""
    written: tuple[tuple[int, ...], ...]
    """Each clause's marks as the model wrote them."""


class Draft:
    """Takes one reply of the model's, part by part. `shown` has the passages by their numbers."""

    def __init__(self, shown: Mapping[int, Source]) -> None:
        self.checked: list[Checked] = []
        self.unsafe = False
        """A link got past `defuse`. Nothing more is released, and there is no answer."""
        self._shown = shown
        self._shown_text = "\n".join(source.passage.content for source in shown.values())
        self._evidence = {number: Evidence.of(source.passage) for number, source in shown.items()}
        self._segmenter = Segmenter()
        self._previous = read("")
        self._cited: list[int] = []
        self._allowed: set[str] = set()
        self._settled = ""
        self._released = ""

    def add(self, text: str) -> str:
        """The text that may now be shown."""
        self._settle(self._segmenter.add(text))
        pending = self._segmenter.pending
        if self._segmenter.in_fence:
            return self._release(pending[: pending.rfind("\n")])
        plain = PLAIN_WORDS.match(pending)
        return self._release(plain[0] if plain else "")

    def end(self, *, complete: bool) -> str:
        """The rest. Of a reply that was cut short, the unfinished segment is dropped."""
        if complete or re.search(r"[.!?。][ ]*(\[\d+\])*\s*\Z", self._segmenter.pending):
            self._settle(self._segmenter.end())
        return self._release("").rstrip()

    def answer(self) -> tuple[str, list[Source]] | None:
        """The final text and its sources, or None if no passage backs it."""
        checked = self.checked if self._cited else self._marked_for_the_model()
        # Now that all sources are known, a link may come before the mark that vouches for it.
        numbers = {n for segment in checked for clause in segment.clauses for n in clause.marks}
        allowed = self._addresses(numbers)
        text, cited = "", list[int]()
        for segment in checked:
            more = list(cited)
            rendered = _render(segment, more, allowed)
            if len(text + rendered) > MAX_ANSWER_CHARACTERS:
                break
            text, cited = text + rendered, more
        if self.unsafe or not cited or not links.addresses(text) <= self._addresses(cited):
            return None
        return text.strip(), [self._source(number, checked) for number in cited]

    def _settle(self, segments: Iterable[Segment]) -> None:
        for segment in segments:
            checked = self._check(segment)
            self.checked.append(checked)
            marks = {number for clause in checked.clauses for number in clause.marks}
            self._allowed |= self._addresses(marks.difference(self._cited))
            self._settled += _render(checked, self._cited, self._allowed)

    def _release(self, ahead: str) -> str:
        text = self._settled + ahead
        if self.unsafe or text == self._released or not text.startswith(self._released):
            return ""
        self.unsafe = not links.addresses(text) <= self._allowed
        new, self._released = text[len(self._released) :], text
        return "" if self.unsafe else new

    def _check(self, segment: Segment) -> Checked:
        parts = (
            [Clause(segment.text, ())] if segment.code else clauses(segment.text, self._shown_text)
        )
        texts = [part.text for part in parts]
        whole = _claim("".join(texts), code=segment.code)
        if whole.terms <= POINTERS:
            # A mark alone on its line, as after code, stands for what came before.
            claims = [self._previous] * len(parts)
        elif len(parts) <= 2:
            claims = [whole] * len(parts)
        else:
            texts[-2] += texts[-1]
            claims = [whole if is_slight(own := _claim(text)) else own for text in texts]
        if not whole.terms <= POINTERS:
            self._previous = whole
        marked = tuple(
            replace(part, marks=tuple(backers(claim, part.marks, self._evidence)))
            if part.marks
            else part
            for part, claim in zip(parts, claims, strict=True)
        )
        return Checked(segment, marked, tuple(claims), tuple(part.marks for part in parts))

    def _marked_for_the_model(self) -> list[Checked]:
        """Small models forget to cite. If the passages back most of the reply, it is marked."""
        marked, backed, claims = [], 0, 0
        for checked in self.checked:
            text, claim = checked.segment.text, checked.claims[0]
            is_claim = re.match(r"\s*[^\s#|\[]", text) and not is_slight(claim)
            claims += bool(is_claim)
            if is_claim and len(checked.clauses) == 1:
                numbers = tuple(backers(claim, (), self._evidence))
                backed += bool(numbers)
                checked = _with_marks(checked, numbers) if numbers else checked
            marked.append(checked)
        return marked if 2 * backed > claims else []

    def _addresses(self, numbers: Iterable[int]) -> set[str]:
        passages = [self._shown[number].passage for number in numbers]
        found = {url for p in passages for url in (p.url, *links.addresses(p.content))}
        return found - {links.HTML}

    def _source(self, number: int, checked: list[Checked]) -> Source:
        claim = next(
            claim
            for segment in checked
            for clause, claim in zip(segment.clauses, segment.claims, strict=True)
            if number in clause.marks
        )
        source = Source()
        source.CopyFrom(self._shown[number])
        source.supporting_text = self._evidence[number].supporting_text(claim)
        return source


def _claim(text: str, *, code: bool = False) -> Claim:
    if code:
        return read(re.sub(r"(?m)^\s*(```|~~~).*", "", text))
    item = LIST_ITEM.match(text)
    return read(links.defuse(text[item.end() if item else 0 :], frozenset()))


def _with_marks(checked: Checked, numbers: tuple[int, ...]) -> Checked:
    text = checked.clauses[0].text
    body = text if checked.segment.code else re.sub(r"[.!?:]?\s*\Z", "", text, count=1)
    rest = "\n" if checked.segment.code else text[len(body) :]
    return replace(
        checked, clauses=(Clause(body, numbers), Clause(rest, ())), claims=checked.claims * 2
    )


def _render(checked: Checked, cited: list[int], allowed: Set[str]) -> str:
    """The segment with its marks numbered in order of first use, which `cited` keeps."""
    text = ""
    for clause in checked.clauses:
        text += clause.text
        for number in clause.marks:
            if number not in cited:
                cited.append(number)
            text += f"{' ' if text[-1:].strip() else ''}[{cited.index(number) + 1}]"
    return text if checked.segment.code else links.defuse(text, allowed)
