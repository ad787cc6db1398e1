"""A text reduced to what can be compared: its stems, names, numbers and negations."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

import regex

from bookside.languages import Language, language
from bookside_answerer.grounding.lexicon import Lexicon, lexicon

# Digits with whatever may join them. The language says what they are worth. `3D` is a name.
DIGITS = regex.compile(
    r"((?:(?<![^\s(=])-)?(?<![\p{Cased}\d_]|[\p{Cased}\d]\.)\d++(?:[.,'٫٬]\d++| \d{3}(?!\d))*+"
    r"(?![dD]\b))"
)
CLAUSE_END = regex.compile(r"[,;:()](?!\d)")
INLINE_CODE = regex.compile(r"(`+)(.+?)\1")
DIVISION = "§"
"""The unit of the number in "chapter 2"."""
LIGHT_WEIGHT = 0.25


@dataclass(frozen=True)
class Claim:
    text: str
    terms: frozenset[str]
    """The stems of the words that carry meaning, and the numbers."""
    light: frozenset[str]
    """Those of `terms` that are common in any explanation."""
    names: frozenset[str]
    """Those that are written as a name is."""
    identifiers: frozenset[str]
    """The names that neither a paraphrase nor a translation changes: code, `C++`, `max_speed`."""
    numbers: frozenset[tuple[str, str]]
    """Each number with its unit, or with "" if none that is known follows it."""
    negated: frozenset[str]
    """The first term after each negation."""
    negative: bool
    """Whether it has a negation at all."""

    def weight(self, among: frozenset[str] | None = None) -> float:
        """Of its terms, or of those of them that are `among` these."""
        terms = self.terms if among is None else self.terms & among
        return len(terms) - (1 - LIGHT_WEIGHT) * len(terms & self.light)


def read(text: str, code: str = "en", *, as_evidence: bool = False) -> Claim:
    """Evidence is read generously: `max_speed` backs "speed" too, and "one" or "first" a 1."""
    speech, words = language(code), lexicon(code)
    plain = unicodedata.normalize("NFKC", text).replace("’", "'").replace("−", "-")
    plain = regex.sub(r"(?i)\bcannot\b|\b\w+n't\b", " not", plain).replace("%", " percent ")
    plain = regex.sub(r"(?<=\b[A-Z]{3})(?=\d\b)", " ", plain)  # ROS2 is ROS 2.
    in_code = {word for span in INLINE_CODE.finditer(plain) for word in speech.words(span[2])}
    terms, names, identifiers, negated = (set[str]() for _ in range(4))
    numbers: set[tuple[str, str]] = set()
    negative, first = False, True
    for clause in CLAUSE_END.split(words.not_denials.sub(" ", plain)):
        tokens, negating = list(_tokens(clause, speech, words)), False
        for at, token in enumerate(tokens):
            if isinstance(token, Decimal):
                found = _quantities(tokens, at, words)
                numbers.update(found if as_evidence else found[:1])
                terms.update(value for value, _ in (found if as_evidence else found[:1]))
            elif (low := token.casefold()) in words.negations:
                negative = negating = True
            elif low == words.one and as_evidence:
                numbers.add(("1", ""))
                terms.add("1")
            elif _has_meaning(token, speech, words):
                terms.add(term := words.term(token))
                if as_evidence:
                    terms.update(speech.word_stems(token)[1:])
                if token in in_code or regex.search(r"[\d_+#]|\p{Ll}\p{Lu}", token):
                    identifiers.add(term)
                if low not in words.units and speech.is_name(token, opens_sentence=first):
                    names.add(term)
                if term[0].isdigit() and regex.fullmatch(r"[\d.]+", term):
                    numbers.add((term, ""))  # A version, or an address.
                if negating and term not in words.light:
                    negated.add(term)
                    negating = False
            if as_evidence and (place := words.ordinals.get(str(token).casefold())):
                numbers.add((figure(place), ""))
                terms.add(figure(place))
            first = False
    return Claim(
        text,
        frozenset(terms),
        frozenset(terms & words.light),
        frozenset(names - words.light | identifiers),
        frozenset(identifiers),
        frozenset(numbers),
        frozenset(negated),
        negative,
    )


def figure(value: Decimal | float) -> str:
    """A number as claims hold it."""
    return f"{float(value):.15g}"


def _has_meaning(word: str, speech: Language, words: Lexicon) -> bool:
    low = word.casefold()
    if low in words.empty or low in words.multipliers or low in words.divisions:
        return False
    return bool(speech.word_stems(word))


def _tokens(text: str, speech: Language, words: Lexicon) -> Iterator[str | Decimal]:
    for at, part in enumerate(DIGITS.split(text)):
        if at % 2:
            yield from speech.numbers(part) or (part,)
            continue
        previous = ""
        for word in speech.words(part):
            low = word.casefold()
            if low in words.multipliers and previous in ("a", words.one):
                yield Decimal(1)
            yield Decimal(words.numbers[low]) if low in words.numbers else word
            previous = low


def _quantities(tokens: list[str | Decimal], at: int, words: Lexicon) -> list[tuple[str, str]]:
    """The number at that place with its unit; then, if a word multiplies it, the bare number."""
    before, after, later = (
        str(tokens[n]).casefold() if 0 <= n < len(tokens) else "" for n in (at - 1, at + 1, at + 2)
    )
    value = float(tokens[at])
    if after in words.multipliers:
        multiplied = figure(value * words.multipliers[after])
        return [(multiplied, words.units.get(later, "")), (figure(value), "")]
    return [(figure(value), DIVISION if before in words.divisions else words.units.get(after, ""))]
