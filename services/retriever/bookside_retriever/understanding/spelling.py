"""Correcting the typos of an English message with the words of the book and of the examples."""

import re
import string
from collections.abc import Iterator, Mapping

from bookside.languages import language
from bookside_retriever.ranking.bm25 import SPELLING
from bookside_retriever.understanding.english import is_english
from bookside_retriever.understanding.examples import frame_words

# A word, or two with a hyphen. Identifiers are left as they are.
_PLAIN_WORDS = re.compile(r"(?<![\w./-])[A-Za-z][a-z]*(?:-[a-z]+)?(?![\w/-]|['’.]\w)")
# Shorter words are one slip from too many others.
_WORD = re.compile(r"\b\w{4,20}\b")
# Bounds the work on a question that is all nonsense.
MAX_CORRECTIONS = 8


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
        in_book = all(stem in vocabulary for stem in language("en").word_stems(word))
        if in_book or word in frame_words() or next(tries, None) is None:
            return match[0]
        slips = (slip for slip in _slips(word) if slip[:1] == word[0])
        near = [slip for slip in slips if SPELLING + slip in vocabulary or slip in frame_words()]
        if not near or is_english(word):
            return match[0]
        return max(near, key=lambda slip: vocabulary.get(SPELLING + slip, 0))

    typed = question.lower() if question.isupper() else question
    return _PLAIN_WORDS.sub(lambda words: _WORD.sub(corrected, words[0]), typed)
