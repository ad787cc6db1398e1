"""A book's table of contents: from folders, and completed with the pages that were read."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from bookside_book.document.tree import one_line
from bookside_book.model import OutlineEntry, Passage, Role

_BARE_NUMBER = re.compile(
    r"(\d{1,3}(?:\.\d{1,3})*|[A-Z](?:\.\d+)+|[A-Z](?=\.)|[IVX]+(?=\.))([.:)]?) "
)
_WORDED_NUMBER = re.compile(
    r"(?i:chapter|part|module|unit|lesson|lecture|week|section|appendix|lab|kapitel|teil|anhang"
    r"|chapitre|cap[ií]tulo|глава|अध्याय|第)"
    r"[ _-]?0*(\d{1,3}(?:\.\d+)*(?!\d)|(?<= )(?:[IVX]+|[A-Z])\b)"
)


def natural(name: str) -> list[Any]:
    """A sort key that puts `week2` before `week10`."""
    parts = re.split(r"(\d{1,18})", name.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]


def is_index(path: str) -> bool:
    return path.rpartition("/")[2].rpartition(".")[0].lower() in ("index", "readme")


def index_rank(path: str) -> float:
    """Three names make a file its folder's page, and the lowest rank wins."""
    file = PurePosixPath(path.lower())
    names = ["index", "readme", file.parent.name]
    return names.index(file.stem) if file.stem in names else math.inf


def by_position(
    entries: Sequence[OutlineEntry], positions: Mapping[str, float]
) -> list[OutlineEntry]:
    """Pages with a position, which is by `file_path`, come before their siblings."""

    def position(entry: OutlineEntry) -> float:
        is_first = is_index(entry.file_path) and not entry.children and entry is entries[0]
        return positions.get(entry.file_path, -math.inf if is_first else math.inf)

    return [
        replace(entry, children=tuple(by_position(entry.children, positions)))
        for entry in sorted(entries, key=position)
    ]


def by_folder(
    paths: Iterable[str],
    *,
    key: Callable[[str], Any] = natural,
    name: Callable[[str], str] = str,
    folder: str = "",
) -> list[OutlineEntry]:
    """Folders as groups, each with its index page as its own."""
    members: dict[str, list[str]] = {}
    for path in paths:
        first, slash, _ = path.removeprefix(folder).partition("/")
        members.setdefault(first + slash, []).append(path)
    entries = []
    for first in sorted(members, key=lambda first: (not is_index(first), key(first))):
        if not first.endswith("/"):
            entries.append(OutlineEntry("", file_path=members[first][0]))
            continue
        children = by_folder(members[first], key=key, name=name, folder=folder + first)
        own = children[0].file_path
        if is_index(own) and own.count("/") == (folder + first).count("/"):
            entries.append(replace(children[0], children=tuple(children[1:])))
        else:
            entries.append(OutlineEntry(name(first[:-1]), children=tuple(children)))
    return entries


def completed(
    entries: Sequence[OutlineEntry], pages: Mapping[str, OutlineEntry]
) -> tuple[OutlineEntry, ...]:
    """Fills in titles, addresses and numbers, and drops what leads to no page that was read."""
    kept = []
    for entry in entries:
        children = completed(entry.children, pages)
        if page := pages.get(entry.file_path):
            entry = replace(entry, title=entry.title or page.title, url=entry.url or page.url)
        elif children:
            entry = replace(entry, url="", file_path="")
        else:
            continue
        kept.append(replace(entry, title=one_line(entry.title), children=children))
    counted = sum(bool(_BARE_NUMBER.match(entry.title)) for entry in kept)
    return tuple(_numbered(entry, pages, in_series=counted > 1) for entry in kept)


def _numbered(
    entry: OutlineEntry, pages: Mapping[str, OutlineEntry], *, in_series: bool
) -> OutlineEntry:
    """ "4. Loops" gives up its number; "Module 4: Loops" keeps it, since the word says of what."""
    if entry.number:
        return entry
    page = pages.get(entry.file_path)
    for title in (entry.title, page.title if page and entry.url == page.url else ""):
        # Alone, "3 ways to fail" has no number.
        if (bare := _BARE_NUMBER.match(title)) and (bare[2] or "." in bare[1] or in_series):
            rest = entry.title.removeprefix(bare[0]).lstrip("-–— ")
            return replace(entry, title=rest or entry.title, number=bare[1].lstrip("0") or "0")
        if worded := _WORDED_NUMBER.match(title):
            return replace(entry, number=worded[1])
    return entry


def by_heading(passages: Iterable[Passage]) -> list[OutlineEntry]:
    """The chapters and sections of a book that is one file."""
    chapters: dict[str, tuple[Passage, dict[str, Passage]]] = {}
    for passage in passages:
        if len(passage.trail) > 1 and passage.role is not Role.SOLUTION:
            _, sections = chapters.setdefault(passage.trail[1], (passage, {}))
            if len(passage.trail) > 2:
                sections.setdefault(passage.trail[2], passage)

    def entry(title: str, first: Passage, sections: dict[str, Passage]) -> OutlineEntry:
        children = tuple(entry(name, passage, {}) for name, passage in sections.items())
        return OutlineEntry(title, first.url, first.file_path, "", children)

    return [entry(title, *parts) for title, parts in chapters.items()]
