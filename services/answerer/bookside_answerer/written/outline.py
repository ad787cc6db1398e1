"""The book's table of contents, as a model reads it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from bookside.v1.common_pb2 import OutlineEntry


def _walk(entries: Sequence[OutlineEntry], depth: int = 0) -> Iterator[tuple[int, OutlineEntry]]:
    for entry in entries:
        yield depth, entry
        yield from _walk(entry.children, depth + 1)


def listed(outline: Sequence[OutlineEntry], count: Callable[[str], int], room: int) -> str:
    """A nested list of at most `room` tokens. The deepest levels go first, then the end."""
    entries = list(_walk(outline))
    titles = Counter(entry.title for _, entry in entries)
    lines = []
    for depth, entry in entries:
        number = f"{entry.number} " if entry.number not in entry.title else ""
        path = f" ({entry.file_path})" if titles[entry.title] > 1 and entry.file_path else ""
        line = f"{'  ' * depth}- {number}{entry.title}{path}"
        lines.append((depth, line, count(line) + 1))
    while sum(size for *_, size in lines) > room and (deepest := max(lines)[0]):
        lines = [line for line in lines if line[0] < deepest]
    kept: list[str] = []
    for _, line, size in lines:
        if (room := room - size) < 0:
            return "\n".join([*kept, "- …"])
        kept.append(line)
    return "\n".join(kept)


def page_named(name: str, outline: Sequence[OutlineEntry]) -> str:
    """The file of the page with that title, or of a group's first page; else `name` as it is."""
    for _, entry in _walk(outline):
        if name.casefold() in (entry.title.casefold(), f"{entry.number} {entry.title}".casefold()):
            return next((page.file_path for _, page in _walk([entry]) if page.file_path), name)
    return name
