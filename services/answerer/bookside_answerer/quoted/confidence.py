"""The chance that the passages found give a right answer, by logistic regression.

`benchmarks/confidence.py` fits the weights and validates them leaving one book out.
"""

import math
import re
from collections.abc import Mapping

from bookside.v1.search_pb2 import Intent, SearchResponse
from bookside.words import stems, subject_words, word_stems, words

# One model for each kind of evidence that a search can bring.
WEIGHTS: Mapping[str, Mapping[str, float]] = {
    "reranked": {"bias": -0.76, "logit": 0.25, "logit_lead": 0.32, "unknown_name": -2.45},
    "embedded": {"bias": -3.16, "coverage": 4.72, "cosine_lead": 4.62, "unknown_name": -2.35},
    "words": {"bias": -2.16, "coverage": 4.57, "unknown_name": -2.09},
}
# Cosines of OpenAI's models lie closer together than MiniLM's. An estimate, not a measurement.
OPENAI_COSINE_SCALE = 1.2
# For a reader who points at a passage, or reads on: there is nothing to guess.
POINTED_AT = 0.95
# The most for a question that points at something, when the passages hold nothing else that it
# names. About half of these are answered in other words; a closed question in words that the book
# never uses seldom is.
ONLY_THE_SUBJECT, BEYOND_THE_BOOK = 0.55, 0.3
_CLOSED = re.compile(
    r"\W*(?:who|when|where|which|how (?:many|much)|is|are|was|were|do|does|did|can(?! you))\b", re.I
)
# The median leads, for a passage that has no rival to be measured against.
USUAL_COSINE_LEAD, USUAL_LOGIT_LEAD = 0.2, 4.7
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
    features = {
        "bias": 1.0,
        "coverage": matched / (sum(term.rarity for term in found.terms) or 1),
        "unknown_name": float(bool((_names(found.standalone_query) & own).difference(*held))),
        "cosine_lead": scale * (cosines[0] - cosines[-1]) if cosines[1:] else USUAL_COSINE_LEAD,
        "logit": sources[0].rerank_score,
        "logit_lead": logits[0] - logits[:BEST][-1] if logits[1:] else USUAL_LOGIT_LEAD,
    }
    return "reranked" if logits else "embedded" if cosines[0] else "words", features


def _ceiling(found: SearchResponse) -> float:
    """A subject or a selection matches its own passage well, whatever is asked about it."""
    named = set(stems(" ".join(subject_words(found.standalone_query))))
    asked = [term for term in found.terms if term.stem in named and not term.added]
    read = found.sources[: 1 if found.intent == Intent.INTENT_SELECTION else BEST]
    held = {stem for source in read for stem in stems(source.passage.search_text)}
    if not asked or any(term.stem in held for term in asked):
        return 1
    is_unknown = any(term.rarity == 1 for term in asked)
    closed = _CLOSED.match(found.standalone_query)
    return BEYOND_THE_BOOK if is_unknown and closed else ONLY_THE_SUBJECT


def search_confidence(found: SearchResponse) -> float:
    if not found.sources or not (found.terms or found.intent == Intent.INTENT_GO_ON):
        return 0
    if found.intent in (Intent.INTENT_GO_ON, Intent.INTENT_SELECTION):
        chance = POINTED_AT
    else:
        model, features = evidence(found)
        chance = 1 / (1 + math.exp(-sum(w * features[name] for name, w in WEIGHTS[model].items())))
    return chance if found.intent == Intent.INTENT_NEW_TOPIC else min(chance, _ceiling(found))
