"""A text file's bytes as text, however an editor or a spreadsheet saved them."""

import re
from contextlib import suppress

from charset_normalizer import from_bytes

from bookside_book.formats.registry import utf8
from bookside_book.model import PageError

# Given every encoding to choose from, the library takes short French for Czech.
_ENCODINGS = ["utf_16", "utf_16_le", "cp1252"]


def text_of(data: bytes) -> str:
    """With plain newlines."""
    return re.sub(r"\r{0,2}\n|\r", "\n", _decoded(data))


def _decoded(data: bytes) -> str:
    # The library takes some valid UTF-8, such as prose with no-break spaces, for Windows-1252.
    with suppress(PageError):
        return utf8(data)
    found = from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if found is None:
        raise PageError("it is not UTF-8, UTF-16 or Windows-1252 (save it as UTF-8)")
    return str(found)
