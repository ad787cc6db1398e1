"""Pictures of a served PDF's pages, in which a reader sees what its passages cannot hold."""

import asyncio
import re
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from cachetools import LRUCache
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from bookside_gateway.site.caching import HEADERS, etag_of, unless_cached

if TYPE_CHECKING:  # A gateway that serves no site does not load the readers of books.
    from bookside_book.document.tree import Element

MAX_DRAWING, MAX_WAITING = 2, 40
MAX_SECONDS = 20
MAX_MARK_CHARACTERS = 1000
CACHE_BYTES = 32_000_000

_PROGRAM = str(Path(__file__).with_name("draw_page.py"))


class Pdf(NamedTuple):
    """A file as it was at one time."""

    file: Path
    changed: int
    size: int


def _as_it_is(file: Path) -> Pdf | None:
    """None if it is gone, or has become a link to another since it was listed."""
    with suppress(OSError):
        if file.resolve() == file and file.is_file():
            return Pdf(file, file.stat().st_mtime_ns, file.stat().st_size)
    return None


class SolvedPdf(bytes):
    """The web page that is served in place of a PDF with hidden solutions."""

    pdf: Pdf | None
    open_pages: frozenset[int]

    @classmethod
    def of(cls, html: bytes, file: Path, tree: "Element") -> Self:
        solved = cls(html)
        solved.pdf, solved.open_pages = _as_it_is(file.resolve()), _pages_without_solutions(tree)
        return solved


def _pages_without_solutions(tree: "Element") -> frozenset[int]:
    """A solution's last lines or its figure may lie on any page up to that of the next text."""
    found: set[int] = set()
    closed: set[int] = set()
    page, in_solution = 1, False
    for element in tree.descendants():
        if element.attrs.get("page", "").isdecimal():
            before, page = page, int(element.attrs["page"])
            closed.update(range(before, page + 1) if in_solution else ())
            found.add(page)
            in_solution = False
        if element.attrs.get("role") == "solution":
            closed.add(page)
            in_solution = True
    return frozenset(found - closed)


def pdf_to_draw(item: Path | bytes, page: int) -> Pdf | None:
    """The file behind something that is served, if readers may see that page of it."""
    if isinstance(item, Path):
        return _as_it_is(item)
    if isinstance(item, SolvedPdf) and item.pdf and page in item.open_pages:
        # In a file that has changed since it was read, the solutions may have moved.
        return item.pdf if _as_it_is(item.pdf.file) == item.pdf else None
    return None


class Pictures:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(MAX_DRAWING, "page-picture")
        self._drawn = LRUCache[tuple[Pdf, int, str], bytes](CACHE_BYTES, len)
        self._waiting = 0

    async def get(self, pdf: Pdf, page: int, mark: str) -> bytes | None:
        """A PNG, or None if the file has no such page or it cannot be drawn within the limits."""
        key = pdf, page, mark[:MAX_MARK_CHARACTERS]
        if key in self._drawn:
            return self._drawn[key]
        if self._waiting >= MAX_WAITING:
            raise HTTPException(503, "Too many pages are being drawn.", {"Retry-After": "5"})
        self._waiting += 1
        try:
            picture = await asyncio.get_running_loop().run_in_executor(self._threads, _draw, *key)
        finally:
            self._waiting -= 1
        if picture:
            self._drawn[key] = picture
        return picture


async def picture_of(
    pdf_with: Callable[[int], Pdf | None], pictures: Pictures, request: Request
) -> Response:
    """`pdf_with` gives the file, if readers may see that page of it."""
    page, mark = request.query_params["page"], request.query_params.get("mark", "")
    if not re.fullmatch(r"[1-9][0-9]{0,5}", page):
        raise HTTPException(422, "page must be a number, from 1.")
    pdf = await asyncio.to_thread(pdf_with, int(page))
    picture = await pictures.get(pdf, int(page), mark) if pdf else None
    if not picture:
        raise HTTPException(404, "There is no picture of that page.")
    headers = HEADERS | {"ETag": etag_of(picture)}
    return unless_cached(Response(picture, 200, headers, "image/png"), request)


def _draw(pdf: Pdf, page: int, mark: str) -> bytes | None:
    with suppress(subprocess.SubprocessError):
        return subprocess.run(
            [sys.executable, "-P", _PROGRAM, str(pdf.file), str(page)],
            input=mark.encode(errors="replace"),
            capture_output=True,
            timeout=MAX_SECONDS,
            check=True,
        ).stdout
    return None
