"""Finding the phrases of `cues.toml` in a book's text."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from bookside.languages import Language, primary

MAX_TERM_STEMS = 5
_NEVER = re.compile("(?!)")
_EMPHASISED = re.compile(r"(?<![*\w])\*{1,2}(?!\s)([^*\n]{2,50})(?<!\s)\*")
_LABEL_END = re.compile(r":|\s[-–—|]\s")


@cache
def _patterns(code: str) -> dict[str, re.Pattern[str]]:
    table = tomllib.loads(files(__package__).joinpath("cues.toml").read_text("utf-8")).get(code, {})
    patterns = {}
    for name, listed in table.items():
        phrases = (re.escape(" ".join(phrase.split())) for phrase in listed.split(","))
        either = "|".join(phrases).replace("'", "['’]").replace(r"\ ", r"\s+")
        patterns[name] = re.compile(rf"\b(?:{either})\b", re.IGNORECASE)
    return patterns


def cue(name: str, language: Language) -> re.Pattern[str]:
    return _patterns(primary(language.code)).get(name, _NEVER)


def has(name: str, text: str, language: Language) -> bool:
    return bool(cue(name, language).search(text))


def points_back(sentence: str, language: Language) -> bool:
    return bool(cue("points_back", language).match(sentence.lstrip("*_(")))


def defined(text: str, language: Language) -> list[frozenset[str]]:
    """The stems of each term that the text opens by defining, gives as a name, or emphasises."""
    terms = _EMPHASISED.findall(text)
    start = text.lstrip("-*_` ")[:90]
    if joint := cue("defines", language).search(start) or _LABEL_END.search(start):
        terms.append(start[: joint.start()].rpartition(",")[2])
    for found in cue("names", language).finditer(text):
        terms.append(" ".join(re.split(r"[,.;:]", text[found.end() :])[0].split()[:3]))
    found_stems = (frozenset(language.stems(term)) for term in terms)
    return [stems for stems in found_stems if 0 < len(stems) <= MAX_TERM_STEMS]


def defines(text: str, stems: frozenset[str], language: Language) -> float:
    """From 0 to 1, how nearly a term that the text defines is the one with these stems."""
    return max(
        (len(term & stems) / len(term | stems) for term in defined(text, language)), default=0
    )
