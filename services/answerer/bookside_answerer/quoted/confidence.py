"""The chance that the book answers the request, by logistic regression on what the search found."""

import math

from bookside.languages import language, primary
from bookside.request_types import Shape, shape_of
from bookside.terms import heading_terms, passage_terms, share
from bookside.v1 import common_pb2 as common
from bookside.v1.search_pb2 import INTENT_FOLLOW_UP, INTENT_SELECTION, SearchResponse
from bookside_answerer.quoted.weights import CONFIDENCE

# For a reader who points at a passage or a chapter, or reads on: there is nothing to guess.
POINTED_AT = 0.95
# The most for a plain question about something pointed at, in words that the book never uses.
BEYOND_THE_BOOK = 0.2
# The least for a question that only names a section. The models know few symbols or versions.
NAMES_A_SECTION = 0.5
# Log odds added for a question that is not in English, by the scores of the wiki sets. In the
# book's own language every word is taken for jargon; across languages, near misses look right.
OWN_LANGUAGE, ACROSS = 0.15, -1.1
BEST, SEEN = 3, 5


def evidence(found: SearchResponse) -> tuple[str, dict[str, float]]:
    """Which model applies, and the features that it reads."""
    book, request = language(found.book_language), found.request
    sources, terms = found.sources[:SEEN], found.terms
    cosines = sorted((source.nearness for source in sources), reverse=True)
    logits = sorted((s.rerank_score for s in sources if s.HasField("rerank_score")), reverse=True)
    logit = logits[0] if logits else 0
    trails = (" ".join(source.passage.trail) for source in sources[:BEST])
    headed = max(share(terms, set(heading_terms(trail, book))) for trail in trails)
    features = {
        "bias": 1.0,
        "logit": logit,
        "logit_above_0": max(logit, 0),
        "logit_lead": logit - logits[-1] if logits else 0,
        "cosine": cosines[0],
        "cosine_lead": cosines[0] - cosines[-1],
        "coverage": share(terms, passage_terms(sources[0].passage, book)),
        "heading_of_place": headed * (shape_of(request.type) is not Shape.PASSAGES),
        # Everyday words may be the book's thought in other words. Names and jargon would match.
        "jargon": sum(term.weight for term in terms) / len(terms),
        "name": any(term.is_name for term in terms),
        # A symptom is never put in the words of its answer.
        "error": request.type == common.REQUEST_TYPE_ERROR,
    }
    model = "reranked" if logits else "embedded" if cosines[0] else "words"
    is_across = primary(request.language or "en") != primary(book.code)
    return f"{model}_across" if is_across and cosines[0] else model, features


def is_fitted(found: SearchResponse) -> bool:
    """Whether the model gives the chance, as it does unless the reader pointed at the place."""
    return bool(found.terms) and not (found.request.exact or found.intent == INTENT_SELECTION)


def _is_beyond_the_book(found: SearchResponse) -> bool:
    """A topic or a selection matches its own passage, whatever is asked about it."""
    is_plain = found.request.type == common.REQUEST_TYPE_QUESTION and not found.request.variant
    asked = [term for term in found.terms if not term.added]
    is_unknown = bool(asked) and all(term.rarity == 1 and term.weight > 0.5 for term in asked)
    leans = found.intent in (INTENT_FOLLOW_UP, INTENT_SELECTION)
    return is_plain and is_unknown and leans


def search_confidence(found: SearchResponse) -> float:
    if found.request.exact:
        return POINTED_AT
    if not (found.sources and found.terms):
        return 0
    chance, book = POINTED_AT, language(found.book_language)
    if is_fitted(found):
        model, features = evidence(found)
        logit = sum(weight * features[name] for name, weight in CONFIDENCE[model].items())
        if primary(found.request.language or "en") != "en":
            logit += ACROSS if model.endswith("across") else OWN_LANGUAGE
        chance = 1 / (1 + math.exp(-logit))
        trail = found.sources[0].passage.trail
        headed = {term for name in trail for term in heading_terms(name, book)}
        if all(term.stem in headed for term in found.terms):
            chance = max(chance, NAMES_A_SECTION)
    return min(chance, BEYOND_THE_BOOK) if _is_beyond_the_book(found) else chance
