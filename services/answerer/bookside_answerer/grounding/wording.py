"""What can be compared exactly in a text: its stems, names, numbers and negations."""

import tomllib
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from importlib.resources import files

import regex

from bookside.languages import language, letters, primary

# Digits with whatever may join them. The language says what they are worth. `3D` is a name.
DIGITS = regex.compile(
    r"((?:(?<![^\s(=])-)?(?<![\p{Cased}\d_^]|[\p{Cased}\d]\.)\d++(?:[.,'٫٬]\d++| \d{3}(?!\d))*+"
    r"(?![dD]\b))"
)
INLINE_CODE = regex.compile(r"(`+)(.+?)\1")
# A book and a model seldom spell a formula alike.
NOTATION = [
    (r"\\(?:text|math\w\w|bar|vec)\{([^{}]*)\}", r"\1"),
    (r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"\1/\2 "),
    (r"\\(?:left|right)\b|\\(?=[A-Za-z ,;])|\*\*|[$`{}]", ""),
    ("²", "^2"),
    ("³", "^3"),
    ("−", "-"),
    ("’", "'"),
    # A range of years, as 1914-18, ends in 1918. With a hyphen, 2018-10 may be a month.
    (r"\b(1\d|20)(\d\d)(?:–|-(?=1[3-9]|[2-9]))(\d\d)\b(?![-–.,]\d)", r"\1\2–\1\3"),
]


@dataclass(frozen=True)
class Wording:
    source: str
    text: str
    """With no markup of code or maths."""
    stems: frozenset[str]
    names: frozenset[str]
    """The stems of the words that are written as a name is."""
    identifiers: frozenset[str]
    """The stems of the words in code, which no paraphrase or translation changes."""
    numbers: frozenset[tuple[str, str]]
    """Each number with its unit, or with "" if none that is known follows it."""
    denied: frozenset[str]
    """The first stem after each negation."""


class _Words:
    def __init__(self, code: str) -> None:
        from icu4py.messageformat import MessageFormat

        entries = tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))
        own = entries.get(code, {})
        self.negations = frozenset(own.get("negations", "").split())
        self.filler = frozenset(own.get("filler", "").split())
        pairs = (pair.split("/") for pair in own.get("abbreviations", "").split())
        self.unabbreviated = {short: long for long, short in pairs}
        units = f"{entries['en']['units']} {own.get('units', '')}".split()
        self.units = {name: unit.partition("/")[0] for unit in units for name in unit.split("/")}
        self.cardinals, self.ordinals = (
            {
                letters(MessageFormat(f"{{n,spellout{style}}}", code).format({"n": n})): Decimal(n)
                for n in (*range(21), *range(30, 100, 10))
            }
            for style in ("", ",%spellout-ordinal")
        )


_words = lru_cache(maxsize=32)(_Words)


def read(text: str, code: str, *, as_evidence: bool = False) -> Wording:
    """Evidence is read generously: `max_speed` backs "speed" too, and "first" a 1."""
    speech, words = language(code), _words(primary(code) or "en")
    in_code = {word for span in INLINE_CODE.finditer(text) for word in speech.words(span[2])}
    source = text
    for pattern, replacement in NOTATION:
        text = regex.sub(pattern, replacement, text)
    plain = unicodedata.normalize("NFKC", text).replace("%", " percent ")
    plain = regex.sub(r"(?i)\bcannot\b|\b\w+n't\b", " not", plain).replace(" or not", "")
    plain = regex.sub(r"(?<=\b[A-Z]{3})(?=\d\b)", " ", plain)  # ROS2 is ROS 2.
    tokens = list(_tokens(plain, code))
    lowered = [str(token).casefold() for token in tokens]
    stems, names, numbers = set[str](), set[str](), set[tuple[str, str]]()
    denied, is_denying = set[str](), False
    for at, (token, low, after) in enumerate(
        zip(tokens, lowered, [*lowered[1:], ""], strict=False)
    ):
        unit = words.units.get(after, "")
        spelled = words.cardinals.get(low)
        if as_evidence:
            spelled = words.ordinals.get(low, spelled)
        elif spelled is not None and spelled <= (1 if unit else 2):
            spelled = None  # In "one way" or "the two differ", it is no quantity.
        if (value := token if isinstance(token, Decimal) else spelled) is not None:
            numbers.add((f"{float(value):.15g}", unit))
            stems.add(f"{float(value):.15g}")
        is_denying |= low in words.negations
        if isinstance(token, Decimal) or low in words.negations or low in words.filler:
            continue
        whole = words.unabbreviated.get(low, token)
        own = [words.units[low]] if low in words.units else speech.word_stems(whole)
        stems.update(own if as_evidence else own[:1])
        if is_denying and own:
            denied.add(own[0])
            is_denying = False
        is_name = speech.is_name(token, opens_sentence=not at)
        if low not in words.units and (is_name or token[0].isdigit()):
            names.update(own[:1])
    identifiers = stems & {stem for word in in_code for stem in speech.word_stems(word)[:1]}
    terms = frozenset(stems), frozenset(names), frozenset(identifiers)
    return Wording(source, text, *terms, frozenset(numbers), frozenset(denied))


def _tokens(text: str, code: str) -> Iterator[str | Decimal]:
    speech = language(code)
    for at, part in enumerate(DIGITS.split(text)):
        if at % 2:
            yield from speech.numbers(part) or (part,)
        else:
            yield from speech.words(part)


def has_numbers(claim: Wording, evidence: Sequence[Wording]) -> bool:
    """Whether each of its numbers is known, and not only with another unit."""
    known = {number for other in evidence for number in other.numbers}
    values = {value for value, _ in known}
    return all(
        (value, unit) in known or (value, "") in known or (not unit and value in values)
        for value, unit in claim.numbers
    )
