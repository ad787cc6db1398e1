"""MathML and attribute lists, taken out of Markdown's text so that its parser leaves them whole."""

import re
from collections.abc import Iterator

from bookside_book.formats.fences import outside_code
from bookside_book.formats.kramdown import ATTRIBUTE_LIST

_MATH = r"(?:m:|mml:)?math"
MATHML = rf"<{_MATH}\b[^<>]*>(?=\s*<(?:m|semantics))(?:(?!<{_MATH}\b)[\s\S])*?</{_MATH}>"
_MATHML = re.compile(MATHML)
# Private-use characters, which Markdown takes for letters.
_MARK = re.compile("\U0010fffc([0-9]{1,9})\U0010fffd")
# Converters end a paragraph at each formula, though its emphasis or its sentence goes on.
_BROKEN_EMPHASIS = re.compile(rf"(?<!\*)(\*\*?) ?({_MARK.pattern})[ \t]*\n\s*\1(?!\*)")
_BROKEN_SENTENCE = re.compile(
    rf"{_MARK.pattern}[ \t]*\n[ \t]*\n(?:[ \t]*+(?=\*{{0,2}}\\?[,.;:?)\]’”']|[-/]\w|\*\*[\s=])"
    r"|(?P<space>[ \t]*+(?=(?![a-z][.)] |[ivx]+[.)] )\*{0,2}[a-z]|\((?!\w{1,3}\))|[=—])"
    r"| (?=[^\s!<*-])))"
)
# What they write for emphasis that holds nothing.
_EMPTY_EMPHASIS = re.compile(r"\*{2,}+(?! ?\d)")


class SetAside:
    """One page's pieces. A mark stands in the text for each."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._is_converted = False

    def marked(self, text: str, *, attribute_lists: bool) -> str:
        if not ("math" in text and _MATHML.search(text)) and not (attribute_lists and "{:" in text):
            return text
        self._is_converted = attribute_lists and "{: data-type=" in text

        def with_marks(part: str) -> str:
            part = _BROKEN_EMPHASIS.sub(r"\2", _MATHML.sub(self._mark, part))
            part = _BROKEN_SENTENCE.sub(self._mended, part)
            return ATTRIBUTE_LIST.sub(self._mark, part) if attribute_lists else part

        return outside_code(text, with_marks)

    def _mark(self, found: re.Match[str]) -> str:
        self._pieces.append(found[0])
        return f"\U0010fffc{len(self._pieces) - 1}\U0010fffd"

    def _piece(self, number: str) -> str:
        return "".join(self._pieces[int(number) : int(number) + 1])

    def _mended(self, found: re.Match[str]) -> str:
        if "block" in self._piece(found[1]).partition(">")[0]:
            return found[0]
        return f"\U0010fffc{found[1]}\U0010fffd" + " " * (found["space"] is not None)

    def restored(self, text: str) -> str:
        return _MARK.sub(lambda mark: self._piece(mark[1]), text) if self._pieces else text

    def split(self, text: str) -> Iterator[tuple[str, bool]]:
        """Runs of text and pieces in turn, and whether each is a piece."""
        for at, part in enumerate(_MARK.split(text) if self._pieces else [text]):
            if at % 2:
                yield self._piece(part), True
            elif part:
                yield _EMPTY_EMPHASIS.sub("", part) if self._is_converted else part, False
