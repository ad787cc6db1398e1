"""The chance that each excerpt of the best passages, or of their neighbours, is the answer."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import groupby

from bookside.languages import Language, cues, language, letters
from bookside.terms import heading_terms
from bookside.v1 import common_pb2 as common
from bookside.v1.common_pb2 import Passage, Source
from bookside.v1.search_pb2 import VARIANT_WHY, SearchResponse, Term
from bookside_answerer.quoted.excerpts import Excerpt, excerpts
from bookside_answerer.quoted.weights import RELEVANCE

# A passage this many logits behind the best is as far behind as any.
FAR_BEHIND = 8
# When the search's best passage is on the reader's page, this keeps it ahead in a near tie.
ON_PAGE = 3
_APART = (
    common.ROLE_EXERCISE,
    common.ROLE_SOLUTION,
    common.ROLE_OBJECTIVES,
    common.ROLE_WORKED_EXAMPLE,
)


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    excerpt: Excerpt
    block: int
    """The number of the excerpt's block in its stretch."""
    chance: float = 0
    features: Mapping[str, float] = field(default_factory=dict, compare=False)


Stretch = list[Candidate]
"""Excerpts that follow one another in one section."""


def _follows(before: Passage, after: Passage) -> bool:
    return (
        (before.file_path, before.url, before.trail) == (after.file_path, after.url, after.trail)
        and before.position + 1 == after.position
        and (before.role == after.role or not (before.role in _APART or after.role in _APART))
    )


def _adjoining(passages: Sequence[Passage]) -> list[list[Passage]]:
    groups: list[list[Passage]] = []
    for passage in passages:
        if not (groups and _follows(groups[-1][-1], passage)):
            groups.append([])
        groups[-1].append(passage)
    return groups


def _stretch(passages: Sequence[Passage], language: Language) -> Stretch:
    """A listing that was cut between two of the passages is one block."""
    stretch: Stretch = []
    for passage in passages:
        own, offset = excerpts(passage.content, language), 0
        if stretch and not passage.starts_in_listing:
            # With BOOKSIDE_PASSAGE_OVERLAP, a passage starts with the end of the one before it.
            said, new = [c.excerpt.markdown for c in stretch], [e.markdown for e in own]
            own = own[max(n for n in range(len(own) + 1) if not n or said[-n:] == new[:n]) :]
        if stretch and own:
            last = stretch[-1]
            goes_on = last.excerpt.kind == own[0].kind == "code" and passage.starts_in_listing
            offset = last.block + (not goes_on) - own[0].block
        stretch += [Candidate(passage, excerpt, excerpt.block + offset) for excerpt in own]
    return stretch


def stretches(passages: Sequence[Passage], language: Language) -> list[Stretch]:
    """Of passages in reading order."""
    return list(filter(None, (_stretch(group, language) for group in _adjoining(passages))))


def _of_source(source: Source, first: Source) -> dict[str, float]:
    is_read = source.HasField("rerank_score")
    behind = first.rerank_score - source.rerank_score if is_read else 0
    return {
        "logit": -min(max(behind, -FAR_BEHIND), FAR_BEHIND),
        "unread": first.HasField("rerank_score") and not is_read,
        "search": source.search_score - first.search_score,
        "cosine": source.nearness - first.nearness,
    }


class _Question:
    """What the features need of the request. Reading a message's field costs more than a sum."""

    def __init__(self, found: SearchResponse, terms: Sequence[Term]) -> None:
        kind = found.request.type
        self._weights = [(term.stem, term.rarity * term.weight) for term in terms]
        self._whole = sum(weight for _, weight in self._weights) or 1
        self._subject = frozenset(term.stem for term in terms if term.weight > 0.5)
        self._wants_reason = found.request.variant == VARIANT_WHY
        self._wants_example = kind == common.REQUEST_TYPE_EXAMPLE
        self._wants_meaning = kind in (common.REQUEST_TYPE_EXPLAIN, common.REQUEST_TYPE_COMPARE)

    def _share(self, held: Set[str]) -> float:
        return sum([weight for stem, weight in self._weights if stem in held]) / self._whole

    def features(self, passage: Passage, own: Iterable[Excerpt]) -> Iterator[dict[str, float]]:
        title, is_worked = passage.section_title, passage.role == common.ROLE_WORKED_EXAMPLE
        for excerpt in own:
            text, is_code, language = excerpt.markdown, excerpt.kind == "code", excerpt.language
            held = set(excerpt.terms)
            yield {
                "terms": self._share(held),
                "headed_terms": self._share(held.union(heading_terms(title, language))),
                "asks": text.rstrip("*_").endswith(("?", "？", "؟")),
                "points_elsewhere": excerpt.points_elsewhere,
                "reason": self._wants_reason and cues.has("reason", text, language),
                "length": math.log(min(len(text) + 10, 400) / 100),
                "code": is_code,
                "example": self._wants_example and (is_code or is_worked),
                "defines": self._wants_meaning
                and not (is_code or held.isdisjoint(self._subject))
                and cues.defines(text, self._subject, language),
            }


def _featured(
    stretch: Stretch, question: _Question, sources: Sequence[Source]
) -> Iterator[dict[str, float]]:
    held = {candidate.passage.id for candidate in stretch}
    scored = {
        source.passage.position: _of_source(source, sources[0])
        for source in sources
        if source.passage.id in held
    }
    for passage, own in groupby(stretch, lambda candidate: candidate.passage):
        at = passage.position
        nearest = min(scored, key=lambda position: abs(position - at))
        shared = scored[nearest] | {"neighbour": min(abs(nearest - at), 3)}
        for features in question.features(passage, (candidate.excerpt for candidate in own)):
            yield shared | features


def _is_selected(excerpt: Excerpt, selection: str) -> bool:
    """Prose that goes on well beyond the selection may explain it. Code does not."""
    text = excerpt.letters
    adds_little = excerpt.kind == "code" or len(text) < 2 * len(selection)
    return text in selection or (selection in text and adds_little)


def candidates(
    found: SearchResponse, sources: Sequence[Source], terms: Sequence[Term], selection: str = ""
) -> list[Stretch]:
    """In the search's order. A selection answers nothing, though it may be shown with what does."""
    sources, question = list(sources), _Question(found, terms)
    ranks = {source.passage.id: rank for rank, source in enumerate(sources)}
    near = {p.id: p for p in [*found.surroundings, *(source.passage for source in sources)]}
    ordered = sorted(near.values(), key=lambda passage: (passage.file_path, passage.position))
    # A selection is always on the page, and what explains it may lie anywhere.
    favoured = sources[0].passage.id if sources and sources[0].on_page and not selection else None
    selected = letters(selection)

    def rank(stretch: Stretch) -> float:
        return min(ranks.get(candidate.passage.id, math.inf) for candidate in stretch)

    def odds(candidate: Candidate, features: Mapping[str, float]) -> float:
        fitted = math.exp(sum([weight * features[name] for name, weight in RELEVANCE.items()]))
        fitted *= ON_PAGE if favoured and candidate.passage.id == favoured else 1
        return fitted * (1e-6 if selected and _is_selected(candidate.excerpt, selected) else 1)

    # Most neighbours lie in another section, and need not be read.
    wanted = [
        p for group in _adjoining(ordered) if any(p.id in ranks for p in group) for p in group
    ]
    among = sorted(stretches(wanted, language(found.book_language)), key=rank)
    weighed = [
        [(c, odds(c, f), f) for c, f in zip(own, _featured(own, question, sources), strict=True)]
        for own in among
        if rank(own) < math.inf
    ]
    total = sum(weight for own in weighed for _, weight, _ in own)
    return [
        [Candidate(c.passage, c.excerpt, c.block, weight / total, f) for c, weight, f in own]
        for own in weighed
    ]
