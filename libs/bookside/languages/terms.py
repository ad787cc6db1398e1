"""Text as words, and as the stems by which a question and a passage are matched."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache

import regex
import Stemmer

from bookside.languages.rules import Rules, stop_word_test

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_HAS_UNSPACED = regex.compile(f"[{_UNSPACED}]")
_UNSPACED_RUN = regex.compile(f"([{_UNSPACED}]+)")
# Where a dictionary may cut one name in two ways, or particles are written onto the word.
_SYLLABLES = regex.compile(r"[\p{Han}\p{Hangul}]+")
_WORD_OF = r"[A-Za-z](?:\+\+|#)(?![A-Za-z])|{first}{rest}*(?:[_.]{rest}+)*"
_WORD = regex.compile(_WORD_OF.format(first=r"[\p{L}\p{N}]", rest=r"[\p{L}\p{M}\p{N}]"))
_ASCII_WORD = re.compile(_WORD_OF.format(first="[A-Za-z0-9]", rest="[A-Za-z0-9]"))
_ASCII = re.compile("[\x00-\x7f]+")
_IN_WORDS = regex.compile(r"[\p{L}\p{M}\p{N}\p{Cf}_.+#']")
_PART = regex.compile(
    r"\d++(?:\.\d++)++(?!\p{L})|\d+|\p{Lu}[\p{Lu}\p{M}]*(?![\p{Ll}\p{M}])|\p{Lu}?[^\d_.\p{Lu}]+"
)
_VERSION = re.compile(r"[vV]?(\d+(?:\.\d+)+)")
_ACRONYM_PLURAL = re.compile(r"(?<=[A-Z]{2})s$")
# Soft hyphens, joiners, variation selectors, and the optional vowels of Hebrew and Arabic.
_UNWRITTEN = re.compile(
    "[\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7"
    "\u0640\u064b-\u0652\u0670]"
)
# Accents and the nukta, which people leave out as they type. Vowel signs are not among them.
_ACCENTS = re.compile("[\u0300-\u036f\u093c]")
_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_ASCII_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalnum())


def letters(text: str) -> str:
    """Letters and digits alone, to compare texts whose markup and spacing differ."""
    if text.isascii():  # Several times as quick.
        return text.lower().encode().translate(None, _ASCII_NOT_LETTERS).decode()
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFC", _UNWRITTEN.sub("", text.casefold())))


def _has_words_beyond_ascii(text: str) -> bool:
    """Most English passages have only dashes, arrows and the like, and can go the quick way."""
    rest = unicodedata.normalize("NFKD", _ASCII.sub("", text))
    return bool(_IN_WORDS.search(rest))


def _by_dictionary(text: str) -> Iterator[str]:
    from icu4py.breakers import WordBreaker

    for at, run in enumerate(_UNSPACED_RUN.split(text)):
        for piece in WordBreaker(run, "") if at % 2 else (run,):
            yield from _WORD.findall(piece)


def _lower(word: str) -> str:
    if word.isascii():
        return word.lower()
    return "".join(str(unicodedata.decimal(c, c)) for c in word.replace("İ", "i").lower())


class Analyzer:
    def __init__(self, rules: Rules, for_ascii: "Analyzer | None") -> None:
        self._for_ascii = for_ascii
        self._drop = regex.compile(rules.drop) if rules.drop else None
        self._respell = [(regex.compile(old), new) for old, new in rules.respell]
        self.is_stop_word = stop_word_test(rules)
        self._snowball: Callable[[str], str] | None
        try:
            self._snowball = Stemmer.Stemmer(rules.like, 0).stemWord
        except (KeyError, UnicodeEncodeError):  # A page may give anything as its language.
            self._snowball = None
        self.word_stems = lru_cache(maxsize=16_384)(self._word_stems)

    def words(self, text: str) -> list[str]:
        if text.isascii() or not _has_words_beyond_ascii(text):
            return _ASCII_WORD.findall(self._dropped(text) if "'" in text or "’" in text else text)
        text = self._dropped(unicodedata.normalize("NFKD", _UNWRITTEN.sub("", text)))
        # Thai's and Lao's vowel AM has no way back from NFKD, and the dictionary needs it.
        text = unicodedata.normalize("NFC", text).replace("ํา", "ำ").replace("ໍາ", "ຳ")
        return list(_by_dictionary(text)) if _HAS_UNSPACED.search(text) else _WORD.findall(text)

    def stems(self, text: str) -> list[str]:
        found: list[str] = []
        previous = ""
        word_stems = self.word_stems
        for word in self.words(text):
            if len(word) <= 2 and word.isdigit() and previous.isupper() and previous.isalpha():
                found.append(previous.lower() + word)
            found += word_stems(word)
            previous = word
        return found

    def _dropped(self, text: str) -> str:
        return self._drop.sub("", text) if self._drop else text

    def _word_stems(self, word: str) -> tuple[str, ...]:
        if self._for_ascii and word.isascii():
            return self._for_ascii.word_stems(word)
        if version := _VERSION.fullmatch(word):
            return (_lower(version[1]),)
        if word.endswith(("+", "#")):
            return (word.lower(),)
        word = _ACRONYM_PLURAL.sub("", word)
        parts = [_lower(part) for part in _PART.findall(word)]
        if len(parts) > 1:
            meant = [part for part in parts if not self.is_stop_word(part)]
            return (self._stem("".join(parts)), *(s for part in meant for s in self._forms(part)))
        return () if self.is_stop_word(word := _lower(word)) else self._forms(word)

    def _forms(self, word: str) -> tuple[str, ...]:
        if len(word) > 2 and _SYLLABLES.fullmatch(word):
            return (word, *(word[at : at + 2] for at in range(len(word) - 1)))
        return (self._stem(word),)

    def _stem(self, word: str) -> str:
        for old, new in self._respell:
            word = old.sub(new, word)
        if not self._snowball:
            return word
        stem = self._snowball(word) or word
        bare = _ACCENTS.sub("", unicodedata.normalize("NFD", stem)).replace("ı", "i")
        return unicodedata.normalize("NFC", bare)
