"""A name, title or header as a row of terms, each with what `words.toml` says that it means."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

# Chinese and Japanese have no spaces, so each character is a token.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|\d+|[^\W\d_{_UNSPACED}]+")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_POSSESSIVE = re.compile(r"['’](?=s(?![a-z]))", re.I)
_NUMERAL = re.compile(r"\d+|[a-zа-я]|[ivx]{2,4}|st|nd|rd|th")


@dataclass(frozen=True)
class Term:
    tokens: tuple[str, ...]
    meanings: frozenset[str]
    """The lists that hold it, such as `exam.plain`, or else `number` or `subject`."""


def tokens_of(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", _CAMEL_CASE.sub(" ", _POSSESSIVE.sub("", text)))
    if not letters.isascii():
        letters = "".join(c for c in letters if unicodedata.category(c)[0] != "M")
    return _TOKEN.findall(letters.lower())


def _lists(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in table.items():
        if isinstance(value, str):
            yield prefix + name, value
        else:
            yield from _lists(value, f"{name}.")


@cache
def _meanings(file: str) -> Mapping[tuple[str, ...], frozenset[str]]:
    found: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for language in tomllib.loads((files(__package__) / file).read_text("utf-8")).values():
        for meaning, phrases in _lists(language):
            for phrase in phrases.split(","):
                found[tuple(tokens_of(phrase))].add(meaning)
    return {phrase: frozenset(meanings) for phrase, meanings in found.items()}


@cache
def _longest_phrases(file: str) -> Mapping[str, int]:
    """Their lengths, by their first tokens."""
    return {phrase[0]: len(phrase) for phrase in sorted(_meanings(file), key=len) if phrase}


def terms_of(text: str, *, words: str = "words.toml") -> list[Term]:
    """The longest phrase wins, so "mark scheme" is no list of marks."""
    tokens, known, terms, at = tokens_of(text), _meanings(words), [], 0
    while at < len(tokens):
        longest = _longest_phrases(words).get(tokens[at], 0)
        phrases = (tuple(tokens[at : at + size]) for size in range(longest, 0, -1))
        if phrase := next(filter(known.__contains__, phrases), None):
            terms.append(Term(phrase, known[phrase]))
        else:
            # A course's code, such as PHYS 101, counts as a number.
            digits = "".join(tokens[at + 1 : at + 2])
            is_code = len(tokens[at]) <= 4 and digits.isdigit() and len(digits) == 3
            meaning = "number" if is_code or _NUMERAL.fullmatch(tokens[at]) else "subject"
            terms.append(Term((tokens[at],), frozenset([meaning])))
        at += len(terms[-1].tokens)
    return terms


def means(text: str, meaning: str) -> bool:
    return any(meaning in term.meanings for term in terms_of(text))


def in_sentence(text: str) -> set[str]:
    """The lists of `sentence_words.toml` that hold any of its words."""
    return {m for term in terms_of(text, words="sentence_words.toml") for m in term.meanings}


def names_one_work(terms: Sequence[Term]) -> bool:
    """As "lab 3" does."""
    return any("work" in a.meanings and "number" in b.meanings for a, b in pairwise(terms))


def names_private(text: str) -> bool:
    """Whether one of its words may mean a kind of private file, as in `old-exams/`."""
    meanings = (meaning for term in terms_of(text) for meaning in term.meanings)
    return any(meaning.endswith((".sure", ".plain", ".alone", "handed_in")) for meaning in meanings)
