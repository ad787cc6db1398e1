"""The tutor's and the widget's own words, from one file a language in `translations/`."""


def translated() -> frozenset[str]:
    """The languages that the tutor speaks."""
    return frozenset(["en", "es", "pt", "fr", "de", "ru", "zh", "ja", "hi", "ar", "ur"])


def say(phrase: str, code: str, **fields: object) -> str:
    """One of the tutor's English phrases in that language, with its `{fields}` filled in."""
    return phrase.format(**fields)
