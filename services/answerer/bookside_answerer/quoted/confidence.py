"""The chance that the book answers the request, by logistic regression on what the search found."""

import math
from collections.abc import Sequence

from bookside.languages import primary
from bookside.terms import heading_terms, passage_terms, share
from bookside.v1 import common_pb2 as common
from bookside.v1.search_pb2 import (
    INTENT_FOLLOW_UP,
    INTENT_GO_ON,
    INTENT_SELECTION,
    VARIANT_WHY,
    SearchResponse,
)
from bookside_answerer.quoted.relevance import Candidate, candidates, language_of
from bookside_answerer.quoted.weights import CONFIDENCE

# For a reader who points at a passage or a chapter, or reads on: there is nothing to guess.
POINTED_AT = 0.95
# The most for a plain question about something pointed at, in words that the book never uses.
BEYOND_THE_BOOK = 0.3
# The multilingual models tell a near miss from an answer less well. These log odds are taken off
# so that six in ten of the unanswerable questions of wiki-hi and of wiki-across are declined.
CAUTION, CAUTION_ACROSS = 0.3, 1.1
BEST, SEEN = 3, 5
PLACES = (common.REQUEST_TYPE_SUMMARY, common.REQUEST_TYPE_LOCATE, common.REQUEST_TYPE_QUIZ)


def evidence(found: SearchResponse, among: Sequence[Candidate]) -> tuple[str, dict[str, float]]:
    """Which model applies, and the features that it reads."""
    language, request = language_of(found), found.request
    sources, terms = found.sources[:SEEN], found.terms
    held = [passage_terms(source.passage, language) for source in sources]
    anywhere = frozenset().union(*held)
    own = [term for term in terms if not term.added]
    cosines = sorted((source.nearness for source in sources), reverse=True)
    logits = sorted((s.rerank_score for s in sources if s.HasField("rerank_score")), reverse=True)
    logit = logits[0] if logits else 0
    if logits and request.sides:
        # The book may explain both sides, and never the two together.
        logit = max(
            logit,
            min(
                max((s.rerank_score for s in side.sources[:1]), default=logit)
                for side in request.sides
            ),
        )
    trails = (" ".join(source.passage.trail) for source in sources[:BEST])
    headed = max(share(terms, set(heading_terms(trail, language))) for trail in trails)
    is_why = request.variant == VARIANT_WHY
    features = {
        "bias": 1.0,
        "logit": logit,
        "logit_above_0": max(logit, 0),
        "logit_lead": logit - logits[:BEST][-1] if logits else 0,
        "cosine": cosines[0],
        "cosine_lead": cosines[0] - cosines[-1],
        "coverage": max(share(terms, stems) for stems in held[:BEST]),
        "best_excerpt": max((candidate.chance for candidate in among), default=0),
        "heading": headed,
        "heading_of_place": headed * (request.type in PLACES),
        # Everyday words may be the book's thought in other words. Names and jargon would match.
        "jargon": sum(term.weight for term in terms) / len(terms),
        "name": any(term.is_name for term in terms),
        "missing_name": any(term.is_name and term.stem not in anywhere for term in own),
        # A symptom or a doubt is never put in the words of its answer.
        "error": request.type == common.REQUEST_TYPE_ERROR,
        "why": is_why,
    }
    model = "reranked" if logits else "embedded" if cosines[0] else "words"
    is_across = primary(request.language or "en") != primary(language.code)
    return f"{model}_across" if is_across and cosines[0] else model, features


def _is_pointed_at(found: SearchResponse) -> bool:
    return found.request.exact or found.intent in (INTENT_GO_ON, INTENT_SELECTION)


def is_fitted(found: SearchResponse) -> bool:
    """Whether the model gives the chance, as it does unless the reader pointed at the place."""
    return bool(found.sources and found.terms) and not _is_pointed_at(found)


def _is_beyond_the_book(found: SearchResponse) -> bool:
    """A topic or a selection matches its own passage, whatever is asked about it."""
    is_plain = found.request.type == common.REQUEST_TYPE_QUESTION and not found.request.variant
    asked = [term for term in found.terms if not term.added]
    is_unknown = bool(asked) and all(term.rarity == 1 and term.weight > 0.5 for term in asked)
    leans = found.intent in (INTENT_FOLLOW_UP, INTENT_SELECTION)
    return is_plain and is_unknown and leans and found.sources[0].rerank_score <= 0


def search_confidence(found: SearchResponse, among: Sequence[Candidate] | None = None) -> float:
    if not (found.sources and (found.terms or _is_pointed_at(found))):
        return 0
    chance = POINTED_AT
    if is_fitted(found):
        model, features = evidence(found, candidates(found) if among is None else among)
        logit = sum(weight * features[name] for name, weight in CONFIDENCE[model].items())
        if primary(found.request.language or "en") != "en":
            logit -= CAUTION_ACROSS if model.endswith("across") else CAUTION
        chance = 1 / (1 + math.exp(-logit))
    return min(chance, BEYOND_THE_BOOK) if _is_beyond_the_book(found) else chance
