"""Text as terms, and passages as sparse BM25 vectors."""

import re
import zlib
from collections import Counter

from bookside.v1.common_pb2 import Passage

VERSION = 1
"""Recorded in the index. Raise it when terms or weights change, so that indexes are rebuilt."""

K1, B, TYPICAL_LENGTH = 1.2, 0.75, 80


def terms(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def term_id(term: str) -> int:
    return zlib.crc32(term.encode())


def term_weights(passage: Passage) -> dict[str, float]:
    """BM25's weight for each term, less its IDF, which the question's side brings."""
    counts = Counter(terms(passage.search_text))
    damping = K1 * (1 - B + B * counts.total() / TYPICAL_LENGTH)
    return {term: count * (K1 + 1) / (count + damping) for term, count in counts.items()}


def sparse_vector(weights: dict[str, float]) -> dict[int, float]:
    return {term_id(term): weight for term, weight in weights.items()}
