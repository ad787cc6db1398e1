"""Whether a passage backs a sentence, judged from their words alone.

docs/model.md has the measure, and what this cannot catch.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from bookside.v1.common_pb2 import Passage
from bookside_answerer.grounding.claims import LIGHT, Claim, read
from bookside_answerer.plain_text import plain

# Chosen on the tuning half of tests/services/answerer/grounding/labelled_sentences.txt.
MIN_SHARE = 0.55
LIGHT_WEIGHT = 0.25
# Any sentence on the subject repeats the headings' words, whether it is right or not.
HEADING_WEIGHT = 0.5
# A mark that passes is still moved to a passage that holds this much more of the sentence.
CLEARLY_BETTER = 0.25
# Less than this, as in "Here is how", is too little to call backed.
MIN_WEIGHT = 1.25


@dataclass(frozen=True)
class Evidence:
    """A passage, read for checking."""

    headings: frozenset[str]
    whole: Claim
    sentences: tuple[tuple[str, Claim], ...]

    @classmethod
    def of(cls, passage: Passage) -> "Evidence":
        texts = _sentences(passage.content)
        sentences = tuple((text, read(text, as_evidence=True)) for text in texts)
        trail = " ".join([passage.title, passage.section_title, *passage.trail])
        headings = read(re.sub(r"(?i)\b(chapter|module|part) \d+", "", trail))
        whole = reduce(_joined, (claim for _, claim in sentences), headings)
        return cls(headings.terms, whole, sentences)

    def nearest(self, claim: Claim) -> tuple[str, Claim]:
        """The sentence that has most in common with `claim`."""
        return max(
            self.sentences,
            key=lambda sentence: _weight(claim.terms & sentence[1].terms),
            default=("", self.whole),
        )

    def supporting_text(self, claim: Claim) -> str:
        """The nearest sentence; of a table's row the nearest cell, as a page can highlight one."""
        cells = self.nearest(claim)[0].split("\t")
        return max(cells, key=lambda cell: _weight(claim.terms & read(cell).terms)).strip()

    def closeness(self, claim: Claim) -> float:
        return _weight(claim.terms & self.nearest(claim)[1].terms) / _weight(claim.terms)

    def backing(self, claim: Claim) -> float:
        return 0 if _contradicts(claim, self.nearest(claim)[1]) else _share(claim, [self])


def backers(claim: Claim, marked: Sequence[int], passages: dict[int, Evidence]) -> list[int]:
    """The numbers of the passages to cite for `claim`, to which the model gave `marked`."""
    shares = {number: passage.backing(claim) for number, passage in passages.items()}
    best = max(shares.values(), default=0)
    live = [number for number in dict.fromkeys(marked) if number in passages]
    if len(live) > 1 and best < 1 and (joint := _jointly(claim, live, passages)):
        return joint
    # Words that one sentence holds together count for more than words strewn over a passage.
    ranks = {
        number: (share + passages[number].closeness(claim)) / 2
        for number, share in shares.items()
        if share >= MIN_SHARE
    }
    if not ranks:
        return []
    top = max(ranks, key=ranks.__getitem__)
    return [n for n in live if n in ranks and ranks[n] > ranks[top] - CLEARLY_BETTER] or [top]


def is_slight(claim: Claim) -> bool:
    return _weight(claim.terms) < MIN_WEIGHT


def _jointly(claim: Claim, marked: list[int], passages: dict[int, Evidence]) -> list[int]:
    """The marks of a sentence that draws on several passages, such as a comparison."""

    def share(numbers: list[int]) -> float:
        return _share(claim, [passages[number] for number in numbers])

    together, needed = share(marked), marked
    for number in reversed(marked):
        rest = [other for other in needed if other != number]
        if rest and share(rest) == together:
            needed = rest
    return needed if together >= MIN_SHARE and len(needed) > 1 else []


def _share(claim: Claim, passages: list[Evidence]) -> float:
    """How much of `claim` the passages hold, from 0 to 1; 0 if they lack a name or a number."""
    known = reduce(_joined, (passage.whole for passage in passages))
    found = _weight(claim.terms & known.terms)
    if found < MIN_WEIGHT or not claim.names <= known.terms:
        return 0
    for value, unit in claim.numbers:
        units = {known_unit for known_value, known_unit in known.numbers if known_value == value}
        if not units or (unit and not units & {unit, ""}):
            return 0
    headings = frozenset[str]().union(*(passage.headings for passage in passages))
    discount = (1 - HEADING_WEIGHT) * _weight(claim.terms & headings)
    return (found - discount) / (_weight(claim.terms) - discount)


def _contradicts(claim: Claim, sentence: Claim) -> bool:
    """One of the two denies a term that the other, with no negation anywhere, states."""
    if claim.negative == sentence.negative:
        return False
    denial, statement = (claim, sentence) if claim.negative else (sentence, claim)
    return bool(denial.negated & statement.terms)


def _weight(terms: frozenset[str]) -> float:
    return sum(LIGHT_WEIGHT if term in LIGHT else 1 for term in terms)


def _joined(one: Claim, other: Claim) -> Claim:
    return replace(one, terms=one.terms | other.terms, numbers=one.numbers | other.numbers)


def _sentences(markdown: str) -> Iterator[str]:
    """As plain text: the sentences of prose, the rows of tables and the lines of code."""
    parts = re.split(r"\n|(?<=[.!?]) +(?![a-z])|(?<=[。！？])", plain(markdown))
    return filter(None, map(str.strip, parts))
