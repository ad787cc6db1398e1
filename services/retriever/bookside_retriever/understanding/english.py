"""How common a word is in everyday English, by the spelling checker's counts of film subtitles."""

import math
from array import array
from bisect import bisect_left
from functools import cache

import numpy as np
from spellchecker import SpellChecker

RARE = 2.5
"""On the Zipf scale: the logarithm of a word's uses in a thousand million words."""


@cache
def _counts() -> tuple["array[int]", "array[int]", int]:
    """The words' hashes in order, their counts, and the total. The dictionary would take 25 MB."""
    words = SpellChecker(distance=1).word_frequency
    hashes = np.fromiter(map(hash, words.dictionary), np.int64)
    counts, order = np.fromiter(words.dictionary.values(), np.int64), hashes.argsort()
    # One key is found sooner in Python's arrays than in NumPy's.
    keys, values = (array("q", column[order].tobytes()) for column in (hashes, counts))
    return keys, values, words.total_words


def _count(word: str) -> int:
    hashes, counts, _ = _counts()
    at = bisect_left(hashes, key := hash(word))
    return counts[at] if at < len(hashes) and hashes[at] == key else 0


def is_english(word: str) -> bool:
    return _count(word) > 0


def zipf(word: str) -> float:
    word = word.lower().replace("’", "'")
    # As people type them: "theres", "wouldnt".
    spellings = (word, f"{word[:-1]}'{word[-1:]}", f"{word[:-2]}'{word[-2:]}")
    return max(RARE, math.log10(1e9 * max(1, *map(_count, spellings)) / _counts()[2]))
