"""How much of a sentence a passage holds, judged from their words.

The constants are set by `python -m benchmarks.checker`, on WiCE's dev set and on its own sentences.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from bookside.languages import language, letters
from bookside.v1.common_pb2 import Passage
from bookside_answerer.grounding.claims import DIVISION, Claim, read
from bookside_answerer.plain_text import plain

MIN_SHARE = 0.5
# Below this, not even an entailment model is asked.
DOUBTFUL_SHARE = 0.3
# Words strewn over more of a passage's sentences than this are not what the passage says.
MAX_SENTENCES = 3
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
    sentences: tuple[Claim, ...]
    """Of its prose; and the rows of its tables, and the lines of its code."""
    terms: frozenset[str]
    numbers: frozenset[tuple[str, str]]
    code: str
    """Its language."""

    @classmethod
    def of(cls, passage: Passage, code: str = "en") -> "Evidence":
        trail = "; ".join([passage.title, passage.section_title, *passage.trail])
        return _evidence(trail, passage.content, code)

    def supporting_text(self, claim: Claim, sentence: Claim | None = None) -> str:
        """The nearest sentence; of a table's row the nearest cell, as a page can highlight one."""
        nearest = sentence or max(self.sentences, key=lambda s: claim.weight(s.terms), default=None)
        cells = nearest.text.split("\t") if nearest else [""]
        if len(cells) == 1:
            return cells[0].strip()
        return max(cells, key=lambda cell: claim.weight(read(cell, self.code).terms)).strip()


@lru_cache(maxsize=256)
def _evidence(trail: str, markdown: str, code: str) -> Evidence:
    sentences = tuple(
        read(text, code, as_evidence=True)
        for line in plain(markdown).split("\n")
        for text in ([line] if "\t" in line else language(code).sentences(line))
    )
    headings = read(trail, code, as_evidence=True)
    return Evidence(
        headings.terms,
        sentences,
        headings.terms.union(*(sentence.terms for sentence in sentences)),
        headings.numbers.union(*(sentence.numbers for sentence in sentences)),
        code,
    )


@dataclass(frozen=True)
class Match:
    """What some passages hold of a claim."""

    share: float = 0
    """From 0 to 1; 0 if they lack one of its numbers or identifiers."""
    closeness: float = 0
    """The share that the nearest sentence holds alone."""
    missing_names: int = 0
    denied: bool = False
    """Whether the claim or that sentence denies a term that the other states."""
    premise: str = ""
    """The sentences that hold the share."""

    @property
    def is_enough(self) -> bool:
        return self.share >= MIN_SHARE and not self.missing_names and not self.denied

    @property
    def rank(self) -> float:
        """Words that one sentence holds together count for more than words far apart."""
        return (self.share + self.closeness) / 2 - CLEARLY_BETTER * self.missing_names


def has_exact_parts(claim: Claim, passages: Iterable[Evidence]) -> bool:
    """Whether the passages have each of its numbers, with its unit, and each identifier."""
    passages = list(passages)
    known = [number for passage in passages for number in passage.numbers]
    for value, unit in claim.numbers:
        units = {known_unit for known_value, known_unit in known if known_value == value}
        if not (units & {unit, ""} if unit else units - {DIVISION}):
            return False
    return all(any(name in passage.terms for passage in passages) for name in claim.identifiers)


def match(claim: Claim, passages: Sequence[Evidence], *, is_code: bool = False) -> Match:
    sentences = [sentence for passage in passages for sentence in passage.sentences]
    if not (sentences and has_exact_parts(claim, passages)):
        return Match()
    chosen: list[int] = []
    left = claim.terms
    while len(chosen) < (len(sentences) if is_code else MAX_SENTENCES * len(passages)):
        gains = [claim.weight(left & sentence.terms) for sentence in sentences]
        if chosen and max(gains) < 1:
            break
        chosen.append(gains.index(max(gains)))
        left -= sentences[chosen[-1]].terms
    headings = frozenset[str]().union(*(passage.headings for passage in passages))
    found = claim.weight() - claim.weight(left - headings)
    nearest = sentences[chosen[0]]
    if not found or (found < MIN_WEIGHT and letters(claim.text) != letters(nearest.text)):
        return Match()
    discount = (1 - HEADING_WEIGHT) * claim.weight(headings)
    return Match(
        share=(found - discount) / (claim.weight() - discount),
        closeness=claim.weight(nearest.terms) / claim.weight(),
        missing_names=len(claim.names.difference(*(passage.terms for passage in passages))),
        denied=_denies(claim, nearest),
        premise=" ".join(sentences[at].text for at in sorted(chosen)).replace("\t", ", "),
    )


def candidates(
    claim: Claim, marked: Sequence[int], passages: Mapping[int, Evidence], *, is_code: bool = False
) -> list[tuple[list[int], Match]]:
    """The passages that might be cited for a claim to which the model gave `marked`, best first."""
    matches = {n: match(claim, [passage], is_code=is_code) for n, passage in passages.items()}
    near = {n: found for n, found in matches.items() if found.share >= DOUBTFUL_SHARE}
    live = [number for number in dict.fromkeys(marked) if number in passages]
    options = []
    if len(live) > 1 and all(found.share < 1 for found in near.values()):
        options += _jointly(claim, live, passages)
    if near:
        top = max(near, key=lambda n: near[n].rank)
        close = [n for n in live if n in near and near[n].rank > near[top].rank - CLEARLY_BETTER]
        if close:
            best = max(close, key=lambda n: near[n].rank)
            options.append(([n for n in close if n == best or near[n].is_enough], near[best]))
        if top not in close:
            options.append(([top], near[top]))
    return options


def _jointly(
    claim: Claim, marked: list[int], passages: Mapping[int, Evidence]
) -> list[tuple[list[int], Match]]:
    """The marks of a sentence that draws on several passages, such as a comparison."""

    def together(numbers: list[int]) -> Match:
        return match(claim, [passages[number] for number in numbers])

    share, needed = together(marked).share, marked
    for number in reversed(marked):
        rest = [other for other in needed if other != number]
        if rest and together(rest).share >= share:
            needed = rest
    return [(needed, together(needed))] if share >= MIN_SHARE and len(needed) > 1 else []


def _denies(claim: Claim, sentence: Claim) -> bool:
    """One of the two denies a term that the other, with no negation anywhere, states."""
    if claim.negative == sentence.negative:
        return False
    denial, statement = (claim, sentence) if claim.negative else (sentence, claim)
    return bool(denial.negated & statement.terms)
