"""For syntax that is rewritten before Markdown is parsed: where code is, and where boxes are."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby

OPENING = r"(?P<margin>(?:[ \t>]|(?:[-*+]|\d{1,9}[.)])[ \t])*+)(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)"
_OPENING = re.compile(OPENING)


def closing(fence: str, margin: str, *, any_indent: bool) -> re.Pattern[str]:
    """Matches the line that closes a fence. In CommonMark one indented four more is code."""
    indent = "*" if any_indent else f"{{0,{len(margin) + 3}}}"
    quoted = ">" if ">" in margin else ""
    return re.compile(rf"^[ \t{quoted}]{indent}{fence}{fence[0]}*[ \t]*$", re.M)


def box_edge(margin: str, kind: str | None) -> str:
    """Lines of Markdown that start a box of that kind, or with None end one."""
    edge = 'data-closes=""' if kind is None else f'data-opens="aside {kind}"'
    return f"{margin}\n{margin}<hr {edge} />\n{margin}"


class Fences:
    """Fed a page's lines in order, says which belong to fenced code."""

    def __init__(self) -> None:
        self._closing: re.Pattern[str] | None = None

    @property
    def is_open(self) -> bool:
        return self._closing is not None

    def holds(self, line: str) -> bool:
        if self._closing:
            if self._closing.match(line):
                self._closing = None
            return True
        if found := _OPENING.match(line):
            self._closing = closing(found["fence"], found["margin"], any_indent=False)
        return bool(found)


def parts_of(text: str) -> Iterator[tuple[bool, str]]:
    """Each run of lines, after whether it is fenced code."""
    runs = groupby(text.split("\n"), Fences().holds)
    return ((is_code, "\n".join(lines)) for is_code, lines in runs)


def outside_code(text: str, rewrite: Callable[[str], str]) -> str:
    """The text with all but its fenced code rewritten."""
    return "\n".join(part if is_code else rewrite(part) for is_code, part in parts_of(text))
