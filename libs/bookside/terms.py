"""The terms that a text holds, and its share of a question's terms."""

from collections.abc import Iterable, Set
from functools import lru_cache

import regex

from bookside.languages import Language
from bookside.v1.common_pb2 import Passage
from bookside.v1.search_pb2 import Term

LITERAL = "`"
"""Starts the term of a word or symbol that the book writes as code, stop word or not: `while`."""
# In a longer piece of code, such a word is only syntax.
MAX_CODE_TOKENS = 2
_PUNCTUATION = frozenset("-–—&/:+")
_TOKEN = regex.compile(r"\w+|[^\w\s`\"'“”‘’(),]+")
_BETWEEN_WORDS = regex.compile(r"[-_]|(?<=\p{L})0*(?=\d)")
_CODE = regex.compile(r"(?<!`)`([^`\n]{1,24})`")


def _literals(text: str, language: Language) -> list[str]:
    return [
        token for token in _TOKEN.findall(text) if not (token.isdigit() or language.stems(token))
    ]


@lru_cache(maxsize=512)
def heading_terms(heading: str, language: Language) -> tuple[str, ...]:
    """A stop word counts if it is all that the heading has, or is cased as grammar would not be."""
    stems = language.stems(heading)
    literals = [
        token
        for token in _literals(heading, language)
        if not (stems or (heading.endswith("?") and heading[0].isalpha()))
        or (len(token) > 1 and token.isupper() and not heading.isupper())
        or (token.islower() and heading.startswith(f"{token} "))
        or (not token.isalpha() and token not in _PUNCTUATION and f" {token} " in f" {heading} ")
    ]
    return (*stems, *(LITERAL + token.lower() for token in literals))


def code_literals(markdown: str, language: Language) -> list[str]:
    spans = [
        code for code in _CODE.findall(markdown) if len(_TOKEN.findall(code)) <= MAX_CODE_TOKENS
    ]
    literals = [
        token
        for code in spans
        for token in ([code] if code.isalpha() else _literals(code, language))
    ]
    return [LITERAL + token.lower() for token in literals]


def text_terms(markdown: str, language: Language) -> frozenset[str]:
    return frozenset(language.stems(markdown) + code_literals(markdown, language))


def folder_names(passage: Passage) -> str:
    """Its file's folders as words, which count among its headings: `lab 2` for `lab2/README.md`."""
    folders = passage.file_path.rpartition("/")[0].removeprefix("docs").replace("/", " > ")
    return " ".join(_BETWEEN_WORDS.sub(" ", folders).split()).strip("> ")


def passage_terms(passage: Passage, language: Language) -> frozenset[str]:
    text = f"{folder_names(passage)}\n{passage.search_text}"
    return _passage_terms(text, passage.content, passage.section_title, language)


@lru_cache(maxsize=512)
def _passage_terms(text: str, markdown: str, heading: str, language: Language) -> frozenset[str]:
    literals = code_literals(text, language) + code_literals(markdown, language)
    return frozenset([*language.stems(text), *literals, *heading_terms(heading, language)])


def share(terms: Iterable[Term], held: Set[str]) -> float:
    """The share of the terms that is held, each counting by its idf and its weight."""
    part = whole = 0.0
    for term in terms:
        whole += (weight := term.rarity * term.weight)
        if term.stem in held:
            part += weight
    return part / (whole or 1)
