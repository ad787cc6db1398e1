"""What a file's tags lead to. They are found in its bytes, so that the rest stays as it is."""

import re
from collections.abc import Callable, Iterator
from html import unescape
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import unquote, urlsplit

from bookside_book.sites.site import beside

_TAG = re.compile(rb"<([a-z][\w-]*)\s([^<>]*)>", re.I)
_ADDRESS = re.compile(
    rb"""(?:^|[\s-])(href|src|srcset|data|poster)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""", re.I
)
_MODULE = re.compile(rb"""\btype\s*=\s*["']?module""", re.I)
# With the text before it, which tells a link in a sentence from one in a menu.
_LINK = re.compile(
    rb"(?<=>)([^<>]*)<(?:link\s([^<>]*)>|a\s([^<>]*)>.{0,3000}?</a\s*>)", re.I | re.S
)


class Edited(bytes):
    """A file's own content, less some links."""

    file: Path

    @classmethod
    def of(cls, file: Path, content: bytes) -> Self:
        edited = cls(content)
        edited.file = file
        return edited


class Link(NamedTuple):
    tag: str
    """`module` for a script that is one."""
    path: str
    """Not percent-encoded."""


def links_in(content: bytes, path: str) -> Iterator[Link]:
    for tag, attributes in _TAG.findall(content):
        name = "module" if _MODULE.search(attributes) else tag.decode().lower()
        for target, _ in _targets(attributes, path):
            yield Link(name, target)


def without_links(content: bytes, path: str, is_gone: Callable[[str, str], bool]) -> bytes:
    """Drops each entry of a menu whose path and anchor are gone, since it bears their title."""

    def kept(link: re.Match[bytes]) -> bytes:
        before = unescape(link[1].decode(errors="replace")).strip()
        # "Next:" is no sentence.
        in_sentence = any(map(str.isalpha, before)) and not before.endswith((":", "："))
        targets = _targets(link[2] or link[3] or b"", path)
        if not in_sentence and any(is_gone(*target) for target in targets):
            return link[1]
        return link[0]

    return _LINK.sub(kept, content)


def _targets(attributes: bytes, path: str) -> Iterator[tuple[str, str]]:
    for name, *spellings in _ADDRESS.findall(attributes):
        value = unescape(b"".join(spellings).decode(errors="replace")).strip()
        for written in re.split(r"[\s,]+", value) if name.lower() == b"srcset" else [value]:
            try:
                parts = urlsplit(beside(path, written))
            except ValueError:
                continue
            yield unquote(parts.path), unquote(parts.fragment)
