"""How common a word is in everyday English, by the spelling checker's counts of film subtitles."""

import math
from functools import cache

from spellchecker import SpellChecker

RARE = 2.5
"""On the Zipf scale: the logarithm of a word's uses in a thousand million words."""


@cache
def _counts() -> tuple[dict[str, int], int]:
    words = SpellChecker(distance=1).word_frequency
    return words.dictionary, words.total_words


def is_english(word: str) -> bool:
    return word in _counts()[0]


def zipf(word: str) -> float:
    counts, total = _counts()
    word = word.lower().replace("’", "'")
    # As people type them: "theres", "wouldnt".
    spellings = (word, f"{word[:-1]}'{word[-1:]}", f"{word[:-2]}'{word[-2:]}")
    return max(RARE, math.log10(1e9 * max(counts.get(s, 1) for s in spellings) / total))
