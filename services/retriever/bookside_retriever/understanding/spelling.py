"""Mending a question's typos with the book's own words."""

import re
import string
from collections.abc import Iterator, Mapping
from functools import cache

from spellchecker import SpellChecker

from bookside.words import word_stems
from bookside_retriever.ranking.bm25 import SPELLING

# Shorter words are one slip from too many others. Identifiers are left as they are.
_PLAIN_WORD = re.compile(r"(?<![\w./-])[A-Za-z][a-z]{3,19}(?![\w/-]|['’.]\w)")
# Bounds the work on a question that is all nonsense.
MAX_CORRECTIONS = 8


@cache
def _english() -> SpellChecker:
    return SpellChecker(distance=1)


def _slips(word: str) -> Iterator[str]:
    for n in range(len(word) + 1):
        head, tail = word[:n], word[n:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in string.ascii_lowercase:
            yield head + letter + tail
            yield head + letter + tail[1:]


def correct_spelling(question: str, vocabulary: Mapping[str, int]) -> str:
    """Replace each word that is neither the book's nor English by a word one slip away."""
    tries = iter(range(MAX_CORRECTIONS))

    def corrected(match: re.Match[str]) -> str:
        word = match[0].lower()
        if all(stem in vocabulary for stem in word_stems(word)) or next(tries, None) is None:
            return match[0]
        near = [s for s in _slips(word) if s[:1] == word[0] and SPELLING + s in vocabulary]
        if not near or word in _english():
            return match[0]
        return max(near, key=lambda slip: vocabulary[SPELLING + slip])

    return _PLAIN_WORD.sub(corrected, question.lower() if question.isupper() else question)
