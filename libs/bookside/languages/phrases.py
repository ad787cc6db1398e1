"""The tutor's and the widget's own words, from one file a language in `translations/`."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from bookside.languages.rules import primary

_FOLDER = files(__package__) / "translations"


@dataclass(frozen=True)
class Translation:
    code: str
    direction: str
    """`ltr` or `rtl`, as for HTML's `dir`."""
    widget: Mapping[str, str]
    """By the keys of `data-text-KEY`."""
    tutor: Mapping[str, str]
    """By the English phrase."""


@cache
def translated() -> frozenset[str]:
    """The languages that the tutor speaks."""
    names = (file.name for file in _FOLDER.iterdir())
    return frozenset(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


@cache
def _read(code: str) -> Translation:
    return Translation(code, **tomllib.loads((_FOLDER / f"{code}.toml").read_text("utf-8")))


def translation(code: str) -> Translation:
    """The words for readers of that language; English if the tutor does not speak it."""
    return _read(primary(code) if primary(code) in translated() else "en")


def say(phrase: str, code: str, **fields: object) -> str:
    """One of the tutor's English phrases in that language, with its `{fields}` filled in."""
    return translation(code).tutor.get(phrase, phrase).format(**fields)
