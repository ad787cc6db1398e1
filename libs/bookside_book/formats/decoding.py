"""A text file's bytes as text, however an editor or a spreadsheet saved them."""

import re

from charset_normalizer import from_bytes

from bookside_book.model import PageError

# Given every encoding to choose from, the library takes short French for Czech.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]


def text_of(data: bytes) -> str:
    """With plain newlines."""
    found = from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if found is None:
        raise PageError("it is not UTF-8, UTF-16 or Windows-1252 (save it as UTF-8)")
    return re.sub(r"\r{0,2}\n|\r", "\n", str(found))
