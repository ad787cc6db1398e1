"""The widget's script, and the page at `/` on which to try the book."""

import gzip
import hashlib
import re
from functools import cache
from importlib.resources import files

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse

from bookside_gateway.rendering import blocks

router = APIRouter(include_in_schema=False)

SCRIPT = "text/javascript"
PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
WIDGET_HEADERS = {
    # The address never changes, so an upgrade reaches readers only once their copy is stale.
    "Cache-Control": "public, max-age=3600",
    "Access-Control-Allow-Origin": "*",
    "Cross-Origin-Resource-Policy": "cross-origin",
}
# Several times the largest passage.
MAX_PASSAGE_BYTES = 32_000


@router.api_route("/", methods=["GET", "HEAD"])
async def page(request: Request) -> Response:
    return _send(request, "page.html", "text/html", {"Content-Security-Policy": PAGE_POLICY})


@router.api_route("/widget.js", methods=["GET", "HEAD"])
async def widget(request: Request) -> Response:
    return _send(request, "widget.js", SCRIPT, WIDGET_HEADERS)


@router.get("/page/page.js")
async def page_script(request: Request) -> Response:
    return _send(request, "page.js", SCRIPT, {})


@router.get("/page/page.css")
async def page_style(request: Request) -> Response:
    return _send(request, "page.css", "text/css", {})


@router.post("/page/blocks")
async def passage_blocks(request: Request) -> Response:
    """A passage's Markdown as blocks, for the page to show in place."""
    markdown = await request.body()
    if len(markdown) > MAX_PASSAGE_BYTES:
        raise HTTPException(413, f"A passage is at most {MAX_PASSAGE_BYTES:,} bytes.")
    return JSONResponse(blocks.render(markdown.decode(errors="replace")))


@cache
def _load(name: str) -> tuple[bytes, bytes, str]:
    plain = (files("bookside_gateway") / "static" / name).read_bytes()
    return plain, gzip.compress(plain, mtime=0), f'"{hashlib.sha256(plain).hexdigest()[:16]}"'


def _send(request: Request, name: str, media_type: str, extra: dict[str, str]) -> Response:
    plain, compressed, tag = _load(name)
    headers = {
        "ETag": f"W/{tag}",  # Weak, because both encodings share it.
        "Cache-Control": "no-cache",
        "Vary": "Accept-Encoding",
        "X-Content-Type-Options": "nosniff",
    } | extra
    if tag in request.headers.get("If-None-Match", ""):
        return Response(status_code=304, headers=headers)
    if re.search(r"gzip(?!\s*;\s*q=0(\.0*)?\s*(,|$))", request.headers.get("Accept-Encoding", "")):
        return Response(compressed, 200, headers | {"Content-Encoding": "gzip"}, media_type)
    return Response(plain, 200, headers, media_type)
