"""Typefaces that draw another character than the one that is stored: "m" in Symbol is "μ"."""

import unicodedata

from mammoth.docx.dingbats import dingbats

_FACES = {face for face, _ in dingbats}
_ITALICS = {
    code: unicodedata.normalize("NFKC", chr(code))
    for code in (0x210E, *range(0x1D434, 0x1D468), *range(0x1D6E2, 0x1D71C))
}
_PRIVATE = 0xF000
"""Office often stores such a character at this offset, among those for private use."""


def as_drawn(text: str, face: str, *, only_private: bool = False) -> str:
    if face not in _FACES:
        return text

    def drawn(code: int) -> int:
        stored = code - _PRIVATE if code >= _PRIVATE or only_private else code
        return int(dingbats.get((face, stored), code))

    return "".join(chr(drawn(ord(character))) for character in text)


def without_italics(text: str) -> str:
    """Maths has letters of its own for italics, which no search for an ordinary one finds."""
    return text.translate(_ITALICS)
