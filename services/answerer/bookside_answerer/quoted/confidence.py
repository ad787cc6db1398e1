"""The chance that the book answers the request, by logistic regression on what the search found."""

import math

from bookside.languages import language
from bookside.terms import heading_terms, passage_terms, share
from bookside.v1 import common_pb2 as common
from bookside.v1.search_pb2 import (
    INTENT_FOLLOW_UP,
    INTENT_GO_ON,
    INTENT_SELECTION,
    VARIANT_WHY,
    SearchResponse,
)
from bookside_answerer.quoted.weights import CONFIDENCE

# For a reader who points at a passage or a chapter, or reads on: there is nothing to guess.
POINTED_AT = 0.95
# The most for a plain question about something pointed at, in words that the book never uses.
BEYOND_THE_BOOK = 0.3
BEST, SEEN = 3, 5


def evidence(found: SearchResponse) -> tuple[str, dict[str, float]]:
    """Which model applies, and the features that it reads."""
    analyzer, sources, terms = language(found.book_language), found.sources[:SEEN], found.terms
    held = [passage_terms(source.passage, analyzer) for source in sources]
    anywhere = frozenset().union(*held)
    own = [term for term in terms if not term.added]
    cosines = sorted((source.nearness for source in sources), reverse=True)
    logits = sorted((s.rerank_score for s in sources if s.HasField("rerank_score")), reverse=True)
    kind, first = found.request.type, sources[0]
    unknown = [term for term in own if term.rarity == 1]
    headed = max(
        share(terms, set(heading_terms(" ".join(s.passage.trail), analyzer)))
        for s in sources[:BEST]
    )
    sides = [
        max(
            (share(side.terms, passage_terms(s.passage, analyzer)) for s in side.sources), default=0
        )
        for side in found.request.sides
    ]
    weight = sum(term.weight * term.rarity for term in terms)
    features = {
        "bias": 1.0,
        "logit": logits[0] if logits else 0,
        "logit_lead": logits[0] - logits[:BEST][-1] if logits else 0,
        "cosine": cosines[0],
        "cosine_lead": cosines[0] - cosines[-1],
        "coverage": max(share(terms, stems) for stems in held[:BEST]),
        "own_missing": 1 - share(own, anywhere) if own else 0,
        "unknown_share": sum(term.weight for term in unknown) / (weight or 1),
        "unknown_word": max((term.weight for term in unknown), default=0),
        "unknown_name": float(any(t.is_name and t.stem not in anywhere for t in own)),
        "heading": headed,
        "length": math.log1p(sum(term.weight for term in terms)),
        "follow_up": float(found.intent == INTENT_FOLLOW_UP),
        "no_own": float(not any(term.weight > 0.5 for term in own)),
        "question": float(
            kind == common.REQUEST_TYPE_QUESTION and found.request.variant != VARIANT_WHY
        ),
        "error": float(kind == common.REQUEST_TYPE_ERROR),
        "why": float(found.request.variant == VARIANT_WHY),
        "side_missing": 1 - min(sides, default=1),
        "compare": float(bool(sides)),
        "same_page": sum(s.passage.file_path == first.passage.file_path for s in sources)
        / len(sources),
    }
    return "reranked" if logits else "embedded" if cosines[0] else "words", features


def is_fitted(found: SearchResponse) -> bool:
    """Whether the model gives the chance, as it does unless the reader pointed at the place."""
    pointed = found.request.exact or found.intent in (INTENT_GO_ON, INTENT_SELECTION)
    return bool(found.sources and found.terms) and not pointed


def search_confidence(found: SearchResponse) -> float:
    if is_fitted(found):
        model, features = evidence(found)
        return 1 / (1 + math.exp(-sum(w * features[name] for name, w in CONFIDENCE[model].items())))
    if not (found.sources and (found.terms or found.request.exact)):
        return 0
    named = [term for term in found.terms if not term.added]
    is_plain = found.request.type == common.REQUEST_TYPE_QUESTION and not found.request.variant
    if (
        found.intent == INTENT_SELECTION
        and is_plain
        and named
        and all(t.rarity == 1 for t in named)
    ):
        return BEYOND_THE_BOOK
    return POINTED_AT
