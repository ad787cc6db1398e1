"""Finding where a piece of JavaScript in a page ends: at the first place where it parses."""

import re
from itertools import islice

from tree_sitter import Node

from bookside_book.formats.javascript import parse, parts_of
from bookside_book.model import PageError

_PLAIN_PROPS = r"""(?:\s*+[\w:-]++(?:\s*=\s*(?:"[^"]*+"|'[^']*+'))?)*+\s*+"""
_PLAIN_TAG = re.compile(rf"<[\w.-]*+{_PLAIN_PROPS}(?:(?P<end>/?\s*>)|(?:=\s*)?\{{)")
_TAG_END = re.compile(rf"\}}{_PLAIN_PROPS}/?\s*>")
_BRACE = re.compile(r"\}")
_BLANK_LINE = re.compile(r"\n[ \t]*(?=\n)|\Z")
_QUOTE = re.compile(r"""["'`]|/[/*]""")

_MAX_CHARS = 200_000
_MAX_ENDS = 2000
# Braces that balance almost always mark the end. A brace in a string spoils that, so a few other
# ends are tried too.
_BALANCED_TRIES, _OTHER_TRIES = 3, 20
# What a page may spend on text that does not parse: about half a second.
_MAX_WASTED_CHARS = 500_000
# Searching text is about this many times quicker than parsing it.
_SEARCH_SPEEDUP = 30


class Snippets:
    """Each method gives the syntax that starts at an offset of one page, and where it ends."""

    def __init__(self) -> None:
        self.wasted = 0

    def module(self, text: str, start: int) -> tuple[Node, int] | None:
        return self._first_valid(text, start, _BLANK_LINE)

    def expression(self, text: str, start: int) -> tuple[Node, int] | None:
        """The braces, as the only child of a fragment."""
        found = self._first_valid(text, start, _BRACE)
        return found and (_element(found[0]), found[1])

    def tag(self, text: str, start: int) -> tuple[Node, int] | None:
        """An opening tag, as an element with no children."""
        plain = _PLAIN_TAG.match(text, start, start + _MAX_CHARS)
        if plain and plain["end"]:
            program = self._parsed(_self_closed(plain[0]))
            return (_element(program), plain.end()) if program else None
        found = self._first_valid(text, start, _TAG_END) if plain else None
        return found and (_element(found[0]), found[1])

    def _first_valid(self, text: str, start: int, ends: re.Pattern[str]) -> tuple[Node, int] | None:
        def attempt(end: int) -> tuple[Node, int] | None:
            code = text[start:end]
            code = _self_closed(code) if ends is _TAG_END else code
            program = self._parsed(f"<>{code}</>" if ends is _BRACE else code)
            return (program, end) if program else None

        others: list[int] = []
        depth, before, tries = 0, start, 0
        for end in islice(ends.finditer(text, start, start + _MAX_CHARS), _MAX_ENDS):
            depth += text.count("{", before, end.end()) - text.count("}", before, end.end())
            before = end.end()
            if depth > 0:
                others.append(before)
                continue
            if found := attempt(before):
                return found
            tries += 1
            may_go_on = ends is _BLANK_LINE or _QUOTE.search(text, start, before)
            if tries == _BALANCED_TRIES or not may_go_on:
                break
        else:
            self._waste(min(len(text) - start, _MAX_CHARS) // _SEARCH_SPEEDUP + len(others))
        tried = (attempt(end) for end in others[:_OTHER_TRIES] if _QUOTE.search(text, start, end))
        return next(filter(None, tried), None)

    def _parsed(self, code: str) -> Node | None:
        if not (program := parse(code)).has_error:
            return program
        self._waste(len(code))
        return None

    def _waste(self, chars: int) -> None:
        self.wasted += chars
        if self.wasted > _MAX_WASTED_CHARS:
            raise PageError("it has too much JSX that does not parse (check its braces and tags)")


def _element(program: Node) -> Node:
    return parts_of(parts_of(program)[0])[0]


def _self_closed(tag: str) -> str:
    return tag[:-1].rstrip().removesuffix("/") + "/>"
