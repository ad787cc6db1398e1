"""Serving a book's pages. A path is only ever looked up in the list, never joined to a folder."""

import asyncio
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from unicodedata import normalize
from urllib.parse import quote, unquote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.types import Receive, Scope, Send

from bookside_book.sites.inventory import media_type
from bookside_gateway.site import rendering
from bookside_gateway.site.caching import HEADERS, etag_of, unless_cached
from bookside_gateway.site.links import Edited
from bookside_gateway.site.missing import missing_page
from bookside_gateway.site.page_pictures import Pictures, SolvedPdf, pdf_to_draw, picture_of

WIDGET_TAG = b'<script defer src="/widget.js"></script>'

_HTML = (".html", ".htm")
_BODY_END = re.compile(rb"</body\s*>", re.I)


class Site:
    """An ASGI application for the paths that no route of Bookside's has."""

    def __init__(self) -> None:
        self._listed: dict[str, Path | bytes] = {}
        self._base = "/"
        self._pictures = Pictures()

    def publish(self, listed: Mapping[str, Path | bytes], base: str) -> None:
        """Serves these and nothing else: by path, a file as it is, or a page that was rendered."""
        self._listed = {
            normalize("NFC", path): item.resolve() if isinstance(item, Path) else item
            for path, item in listed.items()
        }
        self._base = base

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        # The raw path, since the gateway takes the last slash off any path under /api/.
        path = normalize("NFC", unquote(scope["raw_path"].decode("latin-1")))
        item = self._listed.get(path)
        is_pdf = isinstance(item, SolvedPdf) or (
            isinstance(item, Path) and item.suffix.lower() == ".pdf"
        )
        if item and is_pdf and "page" in request.query_params and request.method in ("GET", "HEAD"):
            response = await picture_of(partial(pdf_to_draw, item), self._pictures, request)
        else:
            response = await asyncio.to_thread(self._respond, path, request)
        await response(scope, receive, send)

    def _respond(self, path: str, request: Request) -> Response:
        if request.method not in ("GET", "HEAD"):
            raise HTTPException(404, "Not Found")
        # A service worker would see every request of its origin, and so the admin token.
        if "service-worker" in request.headers:
            raise HTTPException(403, "A served site cannot install a service worker.")
        listed = self._listed
        names = [f"{path}index.html", f"{path[:-1]}.html"] if path[-1] == "/" else [f"{path}.html"]
        for name in (path, *names):
            if name in listed and (response := _send(listed[name], request)):
                return response
        if path == "/" != self._base:
            return _redirect(self._base, request)
        if f"{path}/index.html" in listed or f"{path}/" in listed:
            return _redirect(f"{path}/", request)
        lost = listed.get(f"{self._base}404.html")
        if lost and "text/html" in request.headers.get("accept", ""):
            return _send(lost, request, 404) or Response(status_code=404)
        return missing_page(request)


def _redirect(path: str, request: Request) -> Response:
    query = request.url.query
    return RedirectResponse(quote(path) + (f"?{query}" if query else ""))


def _send(item: Path | bytes, request: Request, status: int = 200) -> Response | None:
    """None if the file is gone, or has become a link to another since it was listed."""
    if isinstance(item, Edited):
        if item.file.suffix.lower() in _HTML:
            return _page(item, request, status, {})
        headers = HEADERS | {"ETag": etag_of(item)}
        return unless_cached(Response(item, status, headers, media_type(item.file.name)), request)
    if isinstance(item, bytes):
        return _page(item, request, status, {"Content-Security-Policy": rendering.POLICY})
    try:
        if item.resolve() != item or not item.is_file():
            return None
        if item.suffix.lower() in _HTML:
            return _page(item.read_bytes(), request, status, {})
        response = FileResponse(
            item, status, HEADERS, media_type(item.name), stat_result=item.stat()
        )
    except OSError:
        return None
    return unless_cached(response, request)


def _page(html: bytes, request: Request, status: int, headers: dict[str, str]) -> Response:
    at = max((end.start() for end in _BODY_END.finditer(html)), default=len(html))
    html = html[:at] + WIDGET_TAG + html[at:]
    # A page that names its encoding keeps it.
    charset = "" if b"charset" in html[:1024].lower() else "; charset=utf-8"
    headers = HEADERS | headers | {"Content-Type": f"text/html{charset}", "ETag": etag_of(html)}
    return unless_cached(Response(html, status, headers), request)
