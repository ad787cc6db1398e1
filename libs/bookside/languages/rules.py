"""What a language's rules are, from `rules.toml` and from the libraries that know it."""

import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import regex


@dataclass(frozen=True)
class Rules:
    """`rules.toml` describes the fields."""

    like: str
    stop_words: str = ""
    more_stop_words: str = ""
    drop: str = ""
    respell: Sequence[Sequence[str]] = ()
    goes_on: str = ""
    decimal: str = ""
    group: str = ""
    ascii_as: str = ""
    capitals_mark_names: bool = True


@lru_cache(maxsize=64)
def primary(code: str) -> str:
    """A tag less its script and region: `pt` for `pt-BR` and for `pt_BR`."""
    return code.replace("_", "-").partition("-")[0].lower()


@cache
def _table() -> dict[str, dict[str, Any]]:
    return tomllib.loads(files(__package__).joinpath("rules.toml").read_text(encoding="utf-8"))


def rules_of(code: str) -> Rules:
    fields: dict[str, Any] = {"like": primary(code), **_table().get(primary(code), {})}
    return Rules(**fields)


def stop_word_test(rules: Rules) -> Callable[[str], bool]:
    """Whether a word in lower case is a stop word."""
    own = frozenset(f"{rules.stop_words} {rules.more_stop_words}".split())
    if rules.stop_words:
        return own.__contains__
    listed = _library_stop_words(rules.like)
    # A lone consonant is listed for its elided form, and is more often a name: C, R.
    return lambda word: word in own or (listed(word) and word not in ("c", "r"))


def _library_stop_words(code: str) -> Callable[[str], bool]:
    """Qdrant's lists are short. Those of stopwords-iso cover more languages, but hold nouns."""
    from qdrant_edge import Bm25, Bm25Config, TokenizerType

    try:
        bm25 = Bm25(Bm25Config(language=code, tokenizer=TokenizerType.Whitespace))
    except ValueError:
        import stopwordsiso

        return frozenset(stopwordsiso.stopwords(code)).__contains__
    return lambda word: not bm25.embed_query(word).indices


def number_signs(code: str, rules: Rules) -> tuple[str, str]:
    """The decimal sign, and the sign between groups of digits."""
    if rules.decimal:
        return rules.decimal, rules.group
    from icu4py.messageformat import MessageFormat

    sample = MessageFormat("{n,number}", f"{code}@numbers=latn").format({"n": 1234567.5})
    signs = regex.findall(r"\D", sample)
    return signs[-1], signs[0]
