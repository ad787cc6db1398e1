"""The patterns in `words.toml`."""

import tomllib
from importlib.resources import files

_LANGUAGES = tomllib.loads((files(__package__) / "words.toml").read_text("utf-8")).values()


def words_for(meaning: str) -> str:
    """A pattern that matches it in any language."""
    return f"(?:{'|'.join(language[meaning] for language in _LANGUAGES if meaning in language)})"
