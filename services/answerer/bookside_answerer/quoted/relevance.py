"""The chance that each excerpt of the best passages, or of their neighbours, is the answer."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bookside.languages import Language, cues, language, letters
from bookside.terms import heading_terms, share, text_terms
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


def stretches(passages: Sequence[Passage], language: Language) -> list[Stretch]:
    """Of passages in reading order. A listing that was cut between two of them is one block."""
    found: list[Stretch] = []
    for n, passage in enumerate(passages):
        if not (n and _follows(passages[n - 1], passage)):
            found.append([])
        stretch, own = found[-1], excerpts(passage.content, language)
        # With BOOKSIDE_PASSAGE_OVERLAP, a passage starts with the end of the one before it.
        said, new = [c.excerpt.markdown for c in stretch], [excerpt.markdown for excerpt in own]
        if not passage.starts_in_listing:
            own = own[max(n for n in range(len(own) + 1) if not n or said[-n:] == new[:n]) :]
        offset = 0
        if stretch and own:
            last = stretch[-1].excerpt
            goes_on = last.kind == own[0].kind == "code" and passage.starts_in_listing
            offset = last.block + (not goes_on) - own[0].block
        stretch += [Candidate(passage, replace(e, block=e.block + offset)) for e in own]
    return list(filter(None, found))


def _of_source(source: Source, first: Source) -> dict[str, float]:
    is_read = source.HasField("rerank_score")
    behind = first.rerank_score - source.rerank_score if is_read else 0
    return {
        "logit": -min(max(behind, -FAR_BEHIND), FAR_BEHIND),
        "unread": first.HasField("rerank_score") and not is_read,
        "search": source.search_score - first.search_score,
        "cosine": source.nearness - first.nearness,
    }


def _of_excerpt(
    candidate: Candidate, found: SearchResponse, terms: Sequence[Term], own: Language
) -> dict[str, float]:
    excerpt, kind = candidate.excerpt, found.request.type
    held, is_code = text_terms(excerpt.text, own), excerpt.kind == "code"
    subject = frozenset(term.stem for term in terms if term.weight > 0.5)
    is_worked = candidate.passage.role == common.ROLE_WORKED_EXAMPLE
    is_defining = kind in (common.REQUEST_TYPE_EXPLAIN, common.REQUEST_TYPE_COMPARE)
    return {
        "terms": share(terms, held),
        "headed_terms": share(terms, {*held, *heading_terms(candidate.passage.section_title, own)}),
        "asks": excerpt.markdown.rstrip("*_").endswith(("?", "？", "؟")),
        "points_elsewhere": not is_code and cues.has("points_elsewhere", excerpt.markdown, own),
        "reason": found.request.variant == VARIANT_WHY
        and cues.has("reason", excerpt.markdown, own),
        "length": math.log(min(len(excerpt.markdown) + 10, 400) / 100),
        "code": is_code,
        "example": (is_code or is_worked) and kind == common.REQUEST_TYPE_EXAMPLE,
        "defines": is_defining and not is_code and cues.defines(excerpt.markdown, subject, own),
    }


def _featured(
    stretch: Stretch, found: SearchResponse, sources: Sequence[Source], terms: Sequence[Term]
) -> Iterator[dict[str, float]]:
    own = language(found.book_language)
    held = {candidate.passage.id for candidate in stretch}
    scored = {
        source.passage.position: _of_source(source, sources[0])
        for source in sources
        if source.passage.id in held
    }
    for candidate in stretch:
        at = candidate.passage.position
        nearest = min(scored, key=lambda position: abs(position - at))
        yield (
            scored[nearest]
            | {"neighbour": min(abs(nearest - at), 3)}
            | _of_excerpt(candidate, found, terms, own)
        )


def _is_selected(excerpt: Excerpt, selection: str) -> bool:
    """Prose that goes on well beyond the selection may explain it. Code does not."""
    text = letters(excerpt.markdown)
    adds_little = excerpt.kind == "code" or len(text) < 2 * len(selection)
    return bool(selection) and (text in selection or (selection in text and adds_little))


def candidates(
    found: SearchResponse, sources: Sequence[Source], terms: Sequence[Term], selection: str = ""
) -> list[Stretch]:
    """In the search's order. A selection answers nothing, though it may be shown with what does."""
    sources, terms = list(sources), list(terms)
    ranks = {source.passage.id: rank for rank, source in enumerate(sources)}
    near = {p.id: p for p in [*found.surroundings, *(source.passage for source in sources)]}
    ordered = sorted(near.values(), key=lambda passage: (passage.file_path, passage.position))
    weighed: list[Stretch] = []
    # A selection is always on the page, and what explains it may lie anywhere.
    favoured = sources[0].passage.id if sources and sources[0].on_page and not selection else None
    selected, own = letters(selection), language(found.book_language)
    for stretch in stretches(ordered, own):
        if any(candidate.passage.id in ranks for candidate in stretch):
            weighed.append([])
            for c, features in zip(stretch, _featured(stretch, found, sources, terms), strict=True):
                odds = math.exp(sum(weight * features[name] for name, weight in RELEVANCE.items()))
                odds *= ON_PAGE if c.passage.id == favoured else 1
                odds *= 1e-6 if _is_selected(c.excerpt, selected) else 1
                weighed[-1].append(Candidate(c.passage, c.excerpt, odds, features))
    weighed.sort(key=lambda stretch: min(ranks.get(c.passage.id, math.inf) for c in stretch))
    total = sum(candidate.chance for stretch in weighed for candidate in stretch)
    return [[replace(c, chance=c.chance / total) for c in stretch] for stretch in weighed]
