"""Finding the phrases of `cues.toml` in a book's text."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from bookside.languages import Language, primary

_NEVER = re.compile("(?!)")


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


def points_back(sentence: str, language: Language) -> bool:
    return bool(cue("points_back", language).match(sentence.lstrip("*_(")))


def is_signpost(sentence: str, language: Language) -> bool:
    """Whether it says where the book goes, and nothing of its subject: "Next, we'll look at…"."""
    guide = cue("guide", language).search(sentence, 0, 60)
    tour = guide and cue("tour", language).search(sentence, guide.end())
    return bool(guide and tour and tour.start() - guide.end() < 25)


def defines(text: str, stems: frozenset[str], language: Language) -> bool:
    """Whether it opens with the subject and says what that is, or gives something that name."""
    start = text.lstrip("-*_` ")[:90]
    joint = cue("defines", language).search(start) or re.search(r":|\s[-–—|]\s", start)
    if joint:
        named = language.stems(start[: joint.start()])
        if (
            named
            and 2 * sum(stem in stems for stem in named) > len(named) - 1
            and stems & set(named)
        ):
            return True
    return any(
        stems.intersection(language.stems(text[found.end() : found.end() + 30])[:2])
        for found in cue("names", language).finditer(text)
    )
