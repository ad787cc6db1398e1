"""Bringing a stored link up to date, after the book has moved to another address."""

from collections.abc import Iterable
from itertools import takewhile
from urllib.parse import unquote

from bookside.v1.common_pb2 import Citation


def page_of(url: str) -> str:
    """One spelling of the page that an address leads to."""
    return unquote(url.partition("#")[0]).rstrip("/")


class Pages:
    """The pages that the book has now."""

    def __init__(self, pages: Iterable[Citation]) -> None:
        self._chapters: dict[str, list[Citation]] = {}
        for page in pages:
            self._chapters.setdefault(page.chapter_id, []).append(page)

    def current(self, link: Citation) -> Citation:
        """The link at its page's present address; unchanged if that page is no longer there.

        A chapter id comes from the page's file, so it outlasts a move. Where pages share one, the
        title tells them apart, and then the end of the address.
        """
        pages, old = self._chapters.get(link.chapter_id, []), page_of(link.url)
        if any(page_of(page.url) == old for page in pages):
            return link

        def likeness(page: Citation) -> tuple[bool, int]:
            ends = zip(old.split("/")[::-1], page_of(page.url).split("/")[::-1], strict=False)
            shared = takewhile(lambda pair: pair[0] == pair[1], ends)
            return f"{link.title} › ".startswith(f"{page.title} › "), len(list(shared))

        best = max(pages, key=likeness, default=None)
        if best is None or not any(likeness(best)):
            return link
        url = best.url + "".join(link.url.partition("#")[1:])
        return Citation(title=link.title, url=url, chapter_id=link.chapter_id)
