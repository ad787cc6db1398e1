"""A text reduced to what can be compared: its stems, names, numbers and negations."""

import re
import unicodedata
from dataclasses import dataclass
from importlib.resources import files

from bookside.languages import language

CJK = "\u3040-\u30ff\u3400-\u9fff"
NUMBER = r"(?:(?<![^\s(=])-)?(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)*(?![dD]\b)"
TOKEN = re.compile(rf"[{CJK}]|{NUMBER}|[^\W{CJK}]+|%")
INLINE_CODE = re.compile(r"(`+)(.+?)\1")
NEGATIONS = frozenset(["no", "not", "never", "none", "nothing", "neither", "nor", "without"])
# "One" is more often a pronoun than a count, so it can back a 1 but needs no backing.
_SMALL = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = (
    {word: n for n, word in enumerate(_SMALL.split(), 2)}
    | {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
    | {"zero": 0, "twice": 2, "sixteen": 16, "seventeen": 17, "eighteen": 18, "nineteen": 19}
)
MULTIPLIERS = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}


def _stem(word: str) -> str:
    return next(iter(language("en").word_stems(word)), word.casefold())


def _groups(heading: str) -> list[list[str]]:
    """The lines of words under a heading of claim_words.txt."""
    text = files(__package__).joinpath("claim_words.txt").read_text(encoding="utf-8")
    lines = text.partition(f"[{heading}]\n")[2].partition("\n[")[0].splitlines()
    return [line.split() for line in lines if line and not line.startswith("#")]


EMPTY = frozenset(word for group in _groups("empty") for word in group)
UNITS = {word: group[0] for group in _groups("units") for word in group}
ALIKE = {_stem(word): _stem(group[0]) for group in _groups("alike") for word in group}
LIGHT = frozenset(
    ALIKE.get(_stem(word), _stem(word)) for group in _groups("light") for word in group
)


@dataclass(frozen=True)
class Claim:
    terms: frozenset[str]
    """The stems of the words that carry meaning."""
    names: frozenset[str]
    """Those of `terms` that a paraphrase cannot replace: identifiers, acronyms, proper nouns."""
    numbers: frozenset[tuple[str, str]]
    """Each number with its unit, or with "" if none that is known follows it."""
    negated: frozenset[str]
    """The first term after each negation."""
    negative: bool
    """Whether it has a negation at all."""


def read(text: str, *, as_evidence: bool = False) -> Claim:
    text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("−", "-")
    text = re.sub(r"(?i)\bcannot\b|\b\w+n't\b", " not", text)
    text = re.sub(r"'(?:s|ll|re|ve|d|m)\b", "", text)
    text = re.sub(r"(?<=\b[A-Z]{3})(?=\d\b)", " ", text)  # ROS2 is ROS 2.
    code = {word for span in INLINE_CODE.finditer(text) for word in TOKEN.findall(span[2])}
    words = TOKEN.findall(text)
    lowered = [word.casefold() for word in words]
    terms, names, numbers, negated = set(), set(), set(), set()
    negating = False
    for at, (word, low) in enumerate(zip(words, lowered, strict=True)):
        if number := _number(lowered, at):
            numbers.add(number)
            terms.add(number[0])
        elif low == "one" and as_evidence:
            numbers.add(("1", ""))
            terms.add("1")
        elif low in NEGATIONS:
            negating = True
        elif low not in EMPTY and low not in MULTIPLIERS:
            term = UNITS.get(low) or ALIKE.get(_stem(word), _stem(word))
            terms.add(term)
            if word in code or (low not in UNITS and _looks_like_a_name(word, first=at == 0)):
                names.add(term)
            if negating and term not in LIGHT:
                negated.add(term)
                negating = False
    return Claim(
        frozenset(terms),
        frozenset(names),
        frozenset(numbers),
        frozenset(negated),
        negative=not NEGATIONS.isdisjoint(lowered),
    )


def _number(words: list[str], at: int) -> tuple[str, str] | None:
    word, after = words[at].replace(",", ""), words[at + 1 : at + 3]
    if re.fullmatch(r"-?\d+(\.\d+){2,}", word):
        return word, ""  # A version, or an address.
    if re.fullmatch(r"-?\d+(\.\d+)?", word):
        value = float(word)
    elif word in NUMBER_WORDS:
        value = NUMBER_WORDS[word]
    elif word in ("a", "one") and after and after[0] in MULTIPLIERS:
        value = 1
    else:
        return None
    if after and after[0] in MULTIPLIERS:
        value *= MULTIPLIERS[after.pop(0)]
    return f"{value:.15g}", UNITS.get(after[0], "") if after else ""


def _looks_like_a_name(word: str, *, first: bool) -> bool:
    capitals = word[1:] if first else word
    return "_" in word or any(c.isupper() for c in capitals) or any(c.isdigit() for c in word)
