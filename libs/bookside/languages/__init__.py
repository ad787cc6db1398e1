"""A language's rules for words and sentences, and the tutor's own words in it."""

from dataclasses import dataclass

from bookside import words as english


@dataclass(frozen=True)
class Language:
    code: str

    def words(self, text: str) -> list[str]:
        """Words as written, stop words too."""
        return english.words(text)

    def stems(self, text: str) -> list[str]:
        """The terms by which texts are matched, in order and without stop words."""
        return english.stems(text)


def language(code: str) -> Language:
    """The language with this BCP 47 tag. An empty one is English."""
    return Language(code or "en")


def say(phrase: str, code: str, **fields: object) -> str:
    """One of the tutor's English phrases in that language, with its `{fields}` filled in."""
    return phrase.format(**fields)
