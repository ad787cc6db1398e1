"""When two questions count as one wording, and the form in which its vector is kept."""

import re
import struct
import unicodedata
from collections.abc import Sequence

# Only punctuation that is a sentence's. In `a != b`, `1.5`, `n!` or `f(x)` it is what is asked.
_QUOTED_WORDS = re.compile(r"""(?<!\S)["'`“„«‘]\s?([^\W\d][\w -]*?)\s?["'`”“»’](?!\w)""")
_APOSTROPHE = re.compile(r"(?<=[^\W\d])['’](?=[^\W\d])")
_SEPARATOR = re.compile(
    r"(?<!\d),|,(?!\d)|[¿¡…，、。？！：；،؟।]"
    r"|(?<=\w\w)(?<!\d)[.:;?!]+(?!\S)|(?<=[^\W\d]{2})-(?=[^\W\d]{2})"
)


def normalise(question: str) -> str:
    """Equal for questions that differ only in case, spacing or closing punctuation.

    The query logs store a hash of this, so it cannot change.
    """
    return " ".join(question.casefold().split()).rstrip("?!.。？！ ")


def without_punctuation(question: str) -> str:
    """Equal for questions that differ only in case, spacing or a sentence's punctuation."""
    text = _QUOTED_WORDS.sub(r"\1", normalise(unicodedata.normalize("NFC", question)))
    return normalise(_SEPARATOR.sub(" ", _APOSTROPHE.sub("", text)))


def half_floats(vector: Sequence[float]) -> bytes:
    """As in `Wording.vector`. Empty if a number is too large."""
    try:
        return struct.pack(f"<{len(vector)}e", *vector)
    except OverflowError:
        return b""
