"""The chance that the passages found give a right answer, by logistic regression.

`benchmarks/confidence.py` fits the weights and validates them leaving one book out.
"""

import math
import re
from collections.abc import Mapping

from bookside.v1.search_pb2 import Intent, SearchResponse
from bookside.words import stems, word_stems, words

# One model for each kind of evidence that a search can bring.
WEIGHTS: Mapping[str, Mapping[str, float]] = {
    "reranked": {"one": -0.72, "logit": 0.25, "logit_lead": 0.34, "unknown_name": -2.69},
    "embedded": {"one": -3.12, "coverage": 4.45, "cosine_lead": 4.69, "unknown_name": -2.31},
    "words": {"one": -2.08, "coverage": 4.28, "unknown_name": -2.05},
}
# Cosines of OpenAI's models lie closer together than MiniLM's. An estimate, not a measurement.
OPENAI_COSINE_SCALE = 1.2
# For a reader who points at a passage, or reads on: there is nothing to guess.
POINTED_AT = 0.95
_ASKS_FOR_A_FACT = re.compile(r"\W*(?:who|when|where|which|how (?:many|much))\b", re.I)
BEST, SEEN = 3, 5


def _names(question: str) -> set[str]:
    """The stems of words written as names or identifiers, unless most of the words are."""
    said = [word for word in words(question)[1:] if not word.isdigit()]
    names = [word for word in said if not word.islower()]
    if len(names) == len(said) > 2:
        return set()
    return {stem for name in names for stem in word_stems(name)[:1]}


def evidence(found: SearchResponse) -> tuple[str, dict[str, float]]:
    """Which model applies, and the numbers that it reads."""
    sources = found.sources[:SEEN]
    held = [set(stems(source.passage.search_text)) for source in sources]
    matched = max(sum(t.rarity for t in found.terms if t.stem in seen) for seen in held[:BEST])
    own = {term.stem for term in found.terms if not term.added}
    cosines = sorted((source.similarity_score for source in sources), reverse=True)
    logits = sorted((s.rerank_score for s in sources if s.HasField("rerank_score")), reverse=True)
    scale = OPENAI_COSINE_SCALE if found.embedding_model.startswith("text-embedding-") else 1
    signs = {
        "one": 1.0,
        "coverage": matched / (sum(term.rarity for term in found.terms) or 1),
        "unknown_name": float(bool((_names(found.standalone_query) & own).difference(*held))),
        "cosine_lead": scale * (cosines[0] - cosines[-1]),
        "logit": sources[0].rerank_score,
        "logit_lead": logits[0] - logits[:BEST][-1] if logits else 0,
    }
    return "reranked" if logits else "embedded" if cosines[0] else "words", signs


def _about_the_selection(found: SearchResponse) -> float:
    """A request to explain is met by the passage; a request for a fact, only if it is there."""
    own = [term for term in found.terms if not term.added]
    if not (own and _ASKS_FOR_A_FACT.match(found.standalone_query)):
        return POINTED_AT
    held = set(stems(found.sources[0].passage.search_text))
    return POINTED_AT * sum(t.rarity for t in own if t.stem in held) / sum(t.rarity for t in own)


def search_confidence(found: SearchResponse) -> float:
    if not found.sources:
        return 0
    if found.intent == Intent.INTENT_GO_ON:
        return POINTED_AT
    if found.intent == Intent.INTENT_SELECTION:
        return _about_the_selection(found)
    model, signs = evidence(found)
    return 1 / (1 + math.exp(-sum(weight * signs[name] for name, weight in WEIGHTS[model].items())))
