"""A language's rules for words and sentences, and the tutor's own words in it."""

from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import pairwise

from bookside.languages.detection import detect
from bookside.languages.numbers import NumberFormat
from bookside.languages.phrases import say, translation
from bookside.languages.rules import number_signs, primary, rules_of
from bookside.languages.sentences import sentence_ends
from bookside.languages.terms import Analyzer, letters

__all__ = ["Language", "detect", "language", "letters", "primary", "say", "translation"]


class Language:
    """Get one from `language`, which keeps its stems for the next caller."""

    def __init__(self, code: str) -> None:
        self.code = code
        self._rules = rules_of(code)

    @cached_property
    def _analyzer(self) -> Analyzer:
        other = self._rules.ascii_as
        return Analyzer(self._rules, language(other)._analyzer if other else None)

    @cached_property
    def _number_format(self) -> NumberFormat:
        return NumberFormat(*number_signs(self.code, self._rules))

    def words(self, text: str) -> list[str]:
        """Words as written, stop words too. `ml.m5.large`, `C++` and `v2.10.0` are one each."""
        return self._analyzer.words(text)

    def stems(self, text: str) -> list[str]:
        """The terms by which texts are matched, in order and without stop words.

        `ROS 2` and `ROS2` give the same ones.
        """
        return self._analyzer.stems(text)

    def word_stems(self, word: str) -> tuple[str, ...]:
        """A word's stem, then those of its parts if it has any. A stop word has none."""
        return self._analyzer.word_stems(word)

    def is_name(self, word: str, *, opens_sentence: bool = False) -> bool:
        """Whether a word is written as only a name or an identifier is."""
        initial_counts = self._rules.capitals_mark_names and not opens_sentence
        capitals = word if initial_counts else word[1:]
        mixed = any(c.isdigit() or c in "_+#" for c in word) and any(map(str.isalpha, word))
        return mixed or any(map(str.isupper, capitals))

    def sentence_ends(self, text: str) -> list[int]:
        """The offset after each sentence and the white space that follows it."""
        return list(sentence_ends(text, self._rules))

    def sentences(self, text: str) -> list[str]:
        """Of plain text or a Markdown paragraph. No cut is in code, maths, a link or emphasis."""
        return [text[a:b].strip() for a, b in pairwise([0, *self.sentence_ends(text)])]

    def numbers(self, text: str) -> list[Decimal]:
        """The values of the numbers in digits. Versions and parts of names are not numbers."""
        return self._number_format.values(text)


def language(code: str) -> Language:
    """The language with this BCP 47 tag. An empty one is English."""
    return _language(code or "en")


_language = lru_cache(maxsize=32)(Language)
