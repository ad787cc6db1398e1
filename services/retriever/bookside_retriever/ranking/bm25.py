"""Passages as sparse BM25 vectors."""

import math
import re
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence

from bookside.languages import Language, cues
from bookside.terms import code_literals, folder_names, heading_terms
from bookside.v1.common_pb2 import Passage
from bookside.v1.search_pb2 import Term

VERSION = 5
"""Recorded in the index. Raise it when terms or weights change, so that indexes are rebuilt."""

# BM25's usual constants. A fixed length stands in for the book's mean, so that a passage's
# weights do not change when other passages do.
K1, B, TYPICAL_LENGTH = 1.2, 0.75, 60
DEFINED = "*"
"""Starts the term of a stem that the passage defines."""
# What a definition adds to a passage's score for a term, by the mean score of `make eval`.
DEFINITION_WEIGHT = 1.0
_LISTING = re.compile(r"(?s)(`{3,}).*?\1")
SPELLING = "="
"""Starts a term that is a word as the book spells it: in the vocabulary, but in no vector."""


def term_weights(passage: Passage, language: Language) -> dict[str, float]:
    """BM25's weight for each term, less its idf, which the question's side brings."""
    counts = Counter(language.stems(passage.search_text))
    counts.update(language.stems(folder_names(passage)))
    counts.update(heading_terms(passage.section_title, language))
    counts.update(code_literals(passage.content, language))
    prose = _LISTING.sub("", passage.content).splitlines()
    sentences = (sentence for line in prose for sentence in language.sentences(line))
    defined = (stems for sentence in sentences for stems in cues.defined(sentence, language))
    definitions = {
        DEFINED + stem: 1 / len(stems)
        for stems in sorted(defined, key=len, reverse=True)
        for stem in stems
    }
    damping = K1 * (1 - B + B * counts.total() / TYPICAL_LENGTH)
    words = language.words(passage.search_text)
    spelled = {SPELLING + word.lower(): 0.0 for word in words if word.isalpha() and word.isascii()}
    return (
        spelled | definitions | {stem: n * (K1 + 1) / (n + damping) for stem, n in counts.items()}
    )


def sparse_vector(weights: Mapping[str, float]) -> dict[int, float]:
    return {zlib.crc32(term.encode()): weight for term, weight in weights.items() if weight}


def query_vector(searched: Sequence[Term], *, defining: bool = False) -> dict[int, float]:
    """`defining` favours the passages that define the terms."""
    weights = {term.stem: term.rarity * term.weight for term in searched}
    if defining:
        scale = DEFINITION_WEIGHT * len(weights)
        weights |= {DEFINED + stem: scale * weight for stem, weight in weights.items()}
    return sparse_vector(weights)


def idf(holders: int, passages: int) -> float:
    """Inverse document frequency, scaled to end at 1 so that it means the same in any book."""
    return math.log((passages + 1) / (holders + 0.5)) / math.log((passages + 1) / 0.5)
