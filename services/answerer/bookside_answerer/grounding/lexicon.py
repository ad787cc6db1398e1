"""A language's entry in `claim_words.toml`, ready to look words up in."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from bookside.languages import language, letters, primary

# "One" is more often a pronoun or an article than a count.
SPELLED = (0, *range(2, 21), *range(30, 100, 10))


@cache
def _entries() -> dict[str, dict[str, Any]]:
    text = files(__package__).joinpath("claim_words.toml").read_text(encoding="utf-8")
    return tomllib.loads(text)


def _groups(lines: str) -> dict[str, str]:
    return {word: line.split()[0] for line in lines.splitlines() for word in line.split()}


class Lexicon:
    def __init__(self, code: str) -> None:
        from icu4py.messageformat import MessageFormat

        entry = _entries().get(code, {})
        self.negations, self.empty, self.tutor, self.divisions = (
            frozenset(entry.get(name, "").split())
            for name in ("negations", "empty", "tutor", "divisions")
        )
        self.not_denials = re.compile(entry.get("not_denials", "(?!)"), re.IGNORECASE)
        self.units = _groups(_entries()["en"]["units"]) | _groups(entry.get("units", ""))
        self.multipliers: dict[str, float] = entry.get("multipliers", {})
        self.operators: dict[str, str] = entry.get("operators", {})
        self._language = language(code)
        self._alike = {
            self._stem(word): self._stem(first)
            for word, first in _groups(entry.get("alike", "")).items()
        }
        self.light = frozenset(map(self.term, entry.get("light", "").split()))
        spell = MessageFormat("{n,spellout}", code).format
        self.numbers = {letters(spell({"n": n})): n for n in SPELLED}
        spell_place = MessageFormat("{n,spellout,%spellout-ordinal}", code).format
        self.ordinals = {letters(spell_place({"n": n})): n for n in range(1, 21)}
        self.one = letters(spell({"n": 1}))

    def _stem(self, word: str) -> str:
        return next(iter(self._language.word_stems(word)), word.casefold())

    def term(self, word: str) -> str:
        stem = self._stem(word)
        return self.units.get(word.casefold()) or self._alike.get(stem, stem)


_lexicon = lru_cache(maxsize=32)(Lexicon)


def lexicon(code: str) -> Lexicon:
    return _lexicon(primary(code) or "en")
