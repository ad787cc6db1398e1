"""Giving readers an uploaded book's PDFs, pictures and recordings, which its citations open.

Nothing that a browser would run is ever sent: the address of any other file leads to its text on
the front page. A path is only looked up in the published reading, never joined to a folder.
"""

from unicodedata import normalize
from urllib.parse import quote

from cachetools import TTLCache
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.types import Receive, Scope, Send

from bookside_gateway.site.caching import unless_cached
from bookside_gateway.site.missing import missing_page, way_home
from bookside_gateway.site.page_pictures import Pictures, pdf_to_draw, picture_of
from bookside_gateway.uploads.files import Uploads
from bookside_gateway.uploads.reading import Report, Served, stored_report

# A sandbox would keep a browser's own PDF viewer from starting.
HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "script-src 'none'; frame-ancestors 'none'",
}
KEPT_BOOKS, KEPT_SECONDS = 32, 300


class UploadedFiles:
    """An ASGI application for the paths that no route of Bookside's has."""

    def __init__(self, uploads: Uploads) -> None:
        self._uploads, self._pictures = uploads, Pictures()
        self._reports: TTLCache[str, Report] = TTLCache(KEPT_BOOKS, KEPT_SECONDS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        path = normalize("NFC", scope["path"])
        served = await self._served(path) if request.method in ("GET", "HEAD") else None
        try:
            response = await self._respond(served, path, request) if served else None
        except FileNotFoundError:  # A publish has just replaced it.
            response = None
        response = response or missing_page(request)
        await response(scope, receive, send)

    async def _served(self, path: str) -> Served | None:
        """The index is asked each time, so that what it has just dropped or hidden is not sent."""
        indexed = await self._uploads.indexed()
        if not (edition := indexed.upload_edition):
            return None
        shelf = self._uploads.shelf
        report = self._reports.get(shelf.key(edition)) or await stored_report(shelf, edition)
        if not report:
            return None
        self._reports[shelf.key(edition)] = report
        served = report.served_without_solutions if indexed.hides_solutions else report.served
        return served.get(path)

    async def _respond(self, served: Served, path: str, request: Request) -> Response:
        shelf = self._uploads.shelf
        if served.media_type == "application/pdf" and "page" in request.query_params:
            file, pages = await shelf.storage.file(shelf.key(served.key)), served.open_pages
            return await picture_of(
                lambda page: pdf_to_draw(file, page) if pages is None or page in pages else None,
                self._pictures,
                request,
            )
        if not served.key or served.open_pages is not None:
            return RedirectResponse(f"{way_home(request)}#{quote(path)}")
        file = await shelf.storage.file(shelf.key(served.key))
        headers = HEADERS | {"ETag": f'"{served.key}"'}
        return unless_cached(FileResponse(file, 200, headers, served.media_type), request)
