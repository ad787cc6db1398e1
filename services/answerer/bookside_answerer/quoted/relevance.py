"""The chance that each excerpt of the best passages, or of their neighbours, is the answer."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bookside import languages
from bookside.languages import Language, cues
from bookside.terms import heading_terms, passage_terms, share, text_terms
from bookside.v1 import common_pb2 as common
from bookside.v1.common_pb2 import Passage, Source
from bookside.v1.search_pb2 import INTENT_SELECTION, VARIANT_WHY, SearchResponse, Term
from bookside_answerer.quoted import listings
from bookside_answerer.quoted.excerpts import Excerpt, excerpts
from bookside_answerer.quoted.weights import RELEVANCE

# Of a long listing, up to this many lines that match at least half as well as its best one.
LINES, NEAR = 3, 0.5
# A passage this many logits behind the best is as far behind as any.
FAR_BEHIND = 8
# For a passage that is not the selected one, or that lacks the subject that the first one has.
ELSEWHERE = -4.0


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    order: int
    """Its place in the passage."""
    excerpt: Excerpt
    listing: Excerpt | None = None
    """For a line, the code that it is from."""
    chance: float = 0
    features: Mapping[str, float] = field(default_factory=dict, compare=False)


def language_of(found: SearchResponse) -> Language:
    return languages.language(found.book_language)


def _best_lines(
    code: Excerpt, terms: Sequence[Term], language: Language, *, needed: bool
) -> list[Excerpt]:
    """A stem that many lines hold is shared out among them."""
    lines = listings.lines(code)
    held = [text_terms(line.markdown, language) for line in lines]
    holders = Counter(stem for stems in held for stem in stems)
    shares = [
        sum(t.rarity * t.weight / holders[t.stem] for t in terms if t.stem in h) for h in held
    ]
    # With no line that matches, the first ones stand in only where the listing must be shown.
    least = max(shares, default=0) * NEAR or (0 if needed else math.inf)
    best = sorted(range(len(lines)), key=lambda n: -shares[n])[:LINES]
    return [lines[n] for n in sorted(best) if shares[n] >= least]


def quotable(
    passage: Passage, terms: Sequence[Term], language: Language, *, code: bool = False
) -> list[Candidate]:
    """The passage's excerpts, with the best lines in place of a listing that is cut or long."""
    found, kept = excerpts(passage.content, language), []
    for order, excerpt in enumerate(found):
        is_long = excerpt.kind == "code" and len(excerpt.markdown) > listings.LONG
        if is_long or listings.is_cut(passage, excerpt, found):
            lines = _best_lines(excerpt, terms, language, needed=code or len(found) == 1)
            kept += [Candidate(passage, order, line, excerpt) for line in lines]
            continue
        is_signpost = excerpt.kind == "sentence" and cues.is_signpost(excerpt.markdown, language)
        # A list of what the chapter will teach teaches nothing, unless that is what was asked.
        is_signpost |= cues.is_label("aside", excerpt.lead, language) and not share(
            terms, text_terms(excerpt.lead, language)
        )
        if not (is_signpost or (excerpt.asks and passage.role == common.ROLE_EXERCISE)):
            kept.append(Candidate(passage, order, excerpt))
    return kept


def _passages(
    found: SearchResponse, sources: Sequence[Source], terms: Sequence[Term]
) -> Iterator[tuple[Passage, dict[str, float]]]:
    """Each source, and its neighbours in its section, with what is known of each as a whole."""
    language, first = language_of(found), sources[0]
    reranked = first.HasField("rerank_score")
    around = {(p.file_path, p.position): p for p in found.surroundings}
    carried = [term for term in terms if term.added]
    has_subject = share(carried, passage_terms(first.passage, language)) > 0
    # Of sections for C, C++ and C#, or for several versions, the reader named one.
    headings = set(heading_terms(" ".join(first.passage.trail[1:]), language))
    named = {term.stem for term in terms if term.is_name and term.stem in headings}
    seen = {source.passage.id for source in sources}
    for rank, source in enumerate(sources):
        passage = source.passage
        is_read = source.HasField("rerank_score")
        behind = first.rerank_score - source.rerank_score if is_read else 0
        off_subject = has_subject and not share(carried, passage_terms(passage, language))
        is_sibling = (
            passage.trail[:1] == first.passage.trail[:1] and passage.url != first.passage.url
        )
        off_subject |= is_sibling and not named <= passage_terms(passage, language)
        unselected = rank > 0 and found.intent == INTENT_SELECTION
        features = {
            "logit": -min(max(behind, 0), FAR_BEHIND),
            "unread": reranked and not is_read,
            "rank": -math.log1p(rank),
            "search": source.search_score - first.search_score
            if found.intent != INTENT_SELECTION
            else 0,
            "cosine": source.nearness - first.nearness,
            "heading": share(terms, set(heading_terms(passage.section_title, language))),
            "exercise": float(passage.role == common.ROLE_EXERCISE),
            "elsewhere": float(off_subject or unselected),
        }
        yield passage, features
        for step, name in ((1, "after"), (-1, "before")):
            neighbour = around.get((passage.file_path, passage.position + step))
            if (
                neighbour
                and neighbour.id not in seen
                and neighbour.trail[: len(passage.trail)] == passage.trail
            ):
                seen.add(neighbour.id)
                yield neighbour, features | {name: 1}


def _features(
    found: SearchResponse, parts: Sequence[Candidate], terms: Sequence[Term]
) -> Iterator[dict[str, float]]:
    language, request = language_of(found), found.request
    explain, example = (
        request.type == kind for kind in (common.REQUEST_TYPE_EXPLAIN, common.REQUEST_TYPE_EXAMPLE)
    )
    defining = explain or request.type == common.REQUEST_TYPE_COMPARE
    subject = frozenset(term.stem for term in terms if term.weight > 0.5)
    is_why, is_error = request.variant == VARIANT_WHY, request.type == common.REQUEST_TYPE_ERROR
    title = frozenset(heading_terms(parts[0].passage.section_title, language))

    def has(cue: str, text: str) -> bool:
        return bool(cues.cue(cue, language).search(text))

    for n, candidate in enumerate(parts):
        excerpt = candidate.excerpt
        text = f"{excerpt.lead} {excerpt.header} {excerpt.markdown}".strip()
        held = text_terms(text, language)
        is_code = excerpt.kind in ("code", "line")
        prose = "" if is_code else text
        yield {
            "terms": share(terms, held),
            "terms_beyond_heading": share(terms, held - title),
            "length": math.log(min(len(excerpt.markdown), 600) / 100),
            "opening": n == 0 and not is_code,
            "asks": excerpt.asks,
            "code": is_code,
            "code_example": is_code and example and not (candidate.listing or excerpt).is_output,
            "code_explain": is_code and (defining or is_why),
            "defines": defining
            and not is_code
            and cues.defines(excerpt.markdown, subject, language),
            "analogy": explain and has("analogy", prose),
            "example": example and has("example", prose),
            "reason": is_why and has("reason", prose),
            "remedy": is_error and has("remedy", prose),
        }


def _logit(features: Mapping[str, float]) -> float:
    fitted = sum(RELEVANCE.get(name, 0) * value for name, value in features.items() if value)
    return fitted + ELSEWHERE * features.get("elsewhere", 0)


def normalized(among: Sequence[Candidate]) -> list[Candidate]:
    total = sum(candidate.chance for candidate in among) or 1
    return [replace(candidate, chance=candidate.chance / total) for candidate in among]


def candidates(
    found: SearchResponse,
    sources: Sequence[Source] | None = None,
    terms: Sequence[Term] | None = None,
) -> list[Candidate]:
    """In the book's order within a page. By default, of the search's own sources and terms."""
    sources = found.sources if sources is None else sources
    terms = list(found.terms if terms is None else terms)
    language, weighed = language_of(found), []
    wants_code = found.request.type == common.REQUEST_TYPE_EXAMPLE
    for passage, whole in _passages(found, sources, terms) if sources else ():
        whole = whole | {"passage_terms": share(terms, passage_terms(passage, language))}
        if parts := quotable(passage, terms, language, code=wants_code):
            shared = _logit(whole)
            for part, own in zip(parts, _features(found, parts, terms), strict=True):
                weighed.append((part, math.exp(shared + _logit(own)), whole | own))
    total = sum(odds for _, odds, _ in weighed)
    among = [
        Candidate(part.passage, part.order, part.excerpt, part.listing, odds / total, features)
        for part, odds, features in weighed
    ]
    return sorted(among, key=lambda c: (c.passage.file_path, c.passage.position, c.order))
