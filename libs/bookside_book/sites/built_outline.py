"""A built site's outline, pieced together from the menus of its pages."""

import posixpath
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from bookside_book.formats.html.navigation import Link
from bookside_book.model import OutlineEntry
from bookside_book.sites.outline import by_folder, natural

_MENU_TITLES = ("navigation", "contents", "table of contents", "menu")


def outline_from_menus(
    paths: Sequence[str],
    starts: Sequence[str],
    menu_of: Callable[[str], list[Link]],
    next_of: dict[str, str],
) -> list[OutlineEntry]:
    """`starts` may hold the whole table of contents; the first is the home page.

    A menu often unfolds only the part that its own page is in, so pages are consulted until each
    of `paths` has its place. Those that no menu lists come last.
    """
    tree = _Tree()
    tree.merge([Link("", path) for path in starts[:1]], tree.top)
    menus = sorted(map(menu_of, starts), key=lambda menu: -len(list(_flat(menu))))
    tree.merge(_untitled(menus[0]) if menus else [], tree.top)
    consulted, unplaced = set(starts), deque(paths)
    while unplaced:
        if unplaced[0] in tree.placed or (unplaced[0] in consulted and not tree.fresh):
            unplaced.popleft()
        elif (path := tree.fresh.popleft() if tree.fresh else unplaced[0]) not in consulted:
            consulted.add(path)
            tree.add(menu_of(path), path)
    rest = [path for path in paths if path not in tree.placed]
    listed = _entries(tree.top, starts[0] if starts else "")
    # A title over the whole menu, such as "Navigation", is no part of the book.
    parts = [entry for entry in listed if entry.file_path not in starts[:1]]
    if (
        len(parts) == 1
        and not parts[0].file_path
        and parts[0].title.casefold().rstrip(":") in _MENU_TITLES
    ):
        listed = [e for entry in listed for e in (entry.children if entry is parts[0] else [entry])]
    if not parts and any(next_of.values()):
        return listed + [OutlineEntry("", file_path=path) for path in _chained(rest, next_of)]
    shared = posixpath.commonpath([posixpath.dirname(path) for path in rest] or [""])
    return listed + by_folder(rest, folder=shared and f"{shared}/")


class _Tree:
    def __init__(self) -> None:
        self.top: list[Link] = []
        self.placed: dict[str, Link] = {}
        self.fresh: deque[str] = deque()
        """Pages that have a place and have not been consulted."""

    def add(self, menu: list[Link], path: str) -> None:
        menu = _untitled(menu)
        links = list(_flat(menu))
        if all(link.path in self.placed for link in links if link.path):
            return
        titles = {link.title for link in self.top}
        is_sites = any(link.title in titles for link in menu if link.path != path)
        if is_sites or path not in self.placed:
            self.merge(menu, self.top)
        else:
            # A chapter's own table of contents.
            self.merge(menu, self.placed[path].children)

    def merge(self, menu: list[Link], siblings: list[Link]) -> None:
        """A new entry goes after the last one that the menu and the tree share."""
        at = len(siblings)
        for link in menu:
            known = self.placed.get(link.path)
            if not link.path:
                known = next((other for other in siblings if other.title == link.title), None)
            if not known:
                known = Link(link.title, link.path)
                siblings.insert(at, known)
                at += 1
                if link.path:
                    self.placed[link.path] = known
                    self.fresh.append(link.path)
            else:
                at = next((n + 1 for n, other in enumerate(siblings) if other is known), at)
            self.merge(link.children, known.children)


def _untitled(menu: list[Link]) -> list[Link]:
    """A label over a whole menu, such as the site's name, is not worth a level."""
    return menu[0].children if len(menu) == 1 and not menu[0].path else menu


def _flat(links: list[Link]) -> Iterator[Link]:
    for link in links:
        yield link
        yield from _flat(link.children)


def _entries(links: list[Link], home: str) -> list[OutlineEntry]:
    entries = []
    for link in links:
        children = _entries(link.children, home)
        if link.path == home and home:
            entries += [OutlineEntry("", file_path=home), *children]
        elif link.path or children:
            entries.append(OutlineEntry(link.title, "", link.path, "", tuple(children)))
    return entries


def _chained(paths: list[str], next_of: dict[str, str]) -> list[str]:
    """In the order of their "next" links."""
    waiting = dict.fromkeys(sorted(paths, key=natural))
    followers = {next_of.get(path) for path in paths}
    ordered = []
    for path in sorted(waiting, key=followers.__contains__):
        while path in waiting:
            del waiting[path]
            ordered.append(path)
            path = next_of.get(path, "")
    return ordered
