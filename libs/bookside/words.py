"""English text as the stems by which a question and a passage are matched."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

# Words that say how a question is asked, not what it is about.
FUNCTION_WORDS = frozenset(
    """
    a about actually after again all also am an and another any anything are as at be because been
    before being between both but by can cannot cant could d did didnt do does doesnt doing dont
    each either else ever exactly for from had has have having he hello her here hers hi him his
    how i if im in into is isnt it its itself ive just let ll m many may me might mine more most
    much must my myself no nor not of off ok okay on once one ones only onto or other our out over
    own please pls re really s shall she should so some something such t tell than thank thanks
    that thats the their them then there these they thing things this those through to too under
    until up upon us ve very via was we were what whats when where whether which while who whom
    whose why will with within without wont would yes yet you your
    """.split()  # noqa: SIM905
)
# Words of asking and wanting. They can be searched for, but are never a question's subject.
ASKING_WORDS = frozenset(
    """
    able ask available better bit clarify confused create define describe detail details
    difference different elaborate eli5 english example examples explain find get give go going
    good happen happens help here idea important kind know like look make matter matters mean
    meaning means meant need new paragraph part passage people plain point possible provide purpose
    rephrase say section see sentence set show simple simpler simplify simply sorry steps summarise
    summarize summary talk terms text try type types understand use used using want way words work
    works
    """.split()  # noqa: SIM905
)

_WORD = re.compile(r"[^\W_]+(?:[_.][^\W_]+)*")
# Ideographs and kana have no spaces between words, so each stands alone.
_PART = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]|\d+|[A-Z]+(?![a-z])"
    r"|[A-Z]?[^\W\d_A-Z\u3040-\u30ff\u3400-\u9fff]+"
)
_ACCENTS_AND_APOSTROPHES = re.compile(r"[\u0300-\u036f]|(?<=n)['’](?=t\b)")
_BRITISH_S = re.compile(r"(?<=\w{3}[iy])s(?=(?:e[sdr]?|ing|ations?)$)")
_ACRONYM_PLURAL = re.compile(r"(?<=[A-Z]{2})s$")
_WANTS_CODE = re.compile(
    r"\b(?:examples?|samples?|snippet|code|show|script|template|look like"
    r"|how (?:\w+ ){0,3}(?:write|create|implement|build|define|add|make))\b",
    re.I,
)
_STEMMER = Stemmer.Stemmer("english", 0)


def words(text: str) -> list[str]:
    """Words as written, less accents. `create_subscription` and `ml.m5.large` are one each."""
    return _WORD.findall(_ACCENTS_AND_APOSTROPHES.sub("", unicodedata.normalize("NFKD", text)))


def subject_words(text: str) -> list[str]:
    lowered = ((word, word.lower()) for word in words(text))
    return [word for word, low in lowered if low not in FUNCTION_WORDS and low not in ASKING_WORDS]


def wants_code(question: str) -> bool:
    """Whether the reader would rather be shown a listing than told."""
    return bool(_WANTS_CODE.search(question))


def _stem(word: str) -> str:
    stem: str = _STEMMER.stemWord(_BRITISH_S.sub("z", word))
    return stem


@lru_cache(maxsize=16_384)
def word_stems(word: str) -> tuple[str, ...]:
    """A plain word's stem; or an identifier run together, then the stems of its parts."""
    word = _ACRONYM_PLURAL.sub("", word)
    parts = [part.lower() for part in _PART.findall(word)]
    if len(parts) < 2:
        return () if word.lower() in FUNCTION_WORDS else (_stem(word.lower()),)
    meant = [part for part in parts if part not in FUNCTION_WORDS]
    return (_stem("".join(parts)), *map(_stem, meant))


def stems(text: str) -> list[str]:
    """The text's stems in order. `ROS 2` and `ROS2` give the same ones."""
    found: list[str] = []
    previous = ""
    for word in words(text):
        if word.isdigit() and len(word) <= 2 and previous.isupper() and previous.isalpha():
            found.append(previous.lower() + word)
        found.extend(word_stems(word))
        previous = word
    return found


def letters(text: str) -> str:
    """Letters and digits alone, to compare texts whose markup and spacing differ."""
    return re.sub(r"[\W_]+", "", text.casefold())
