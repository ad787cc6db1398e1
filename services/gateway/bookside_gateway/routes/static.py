"""The widget's scripts and words, and the book's front page at `/`."""

import gzip
import hashlib
import json
import re
from functools import cache, lru_cache
from html import escape
from importlib.resources import files
from string import Template

from fastapi import APIRouter, HTTPException, Request, Response

from bookside.languages import translation
from bookside_gateway.access.codes import Codes
from bookside_gateway.http.cors import origin_of
from bookside_gateway.turn.guide import Guide

STATIC = files("bookside_gateway") / "static"
SCRIPT = "text/javascript"
PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "media-src 'self'; "
    "img-src 'self' data: {site}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
WIDGET_HEADERS = {
    # The address never changes, so an upgrade reaches readers only once their copy is stale.
    "Cache-Control": "public, max-age=3600",
    "Access-Control-Allow-Origin": "*",
    "Cross-Origin-Resource-Policy": "cross-origin",
}


async def widget(request: Request) -> Response:
    """The script; with `?part=`, one that it loads later; with `?words=`, a translation.

    They share one path, so that a proxy or a security policy that admits the first admits all.
    """
    query = request.query_params
    if "words" in query:
        wanted = (translation(code).code for code in query["words"].split(",")[:4])
        code = next((code for code in wanted if code != "en"), "en")
        return _send(
            request, _words(code, query.get("only", "")), "application/json", WIDGET_HEADERS
        )
    name = f"widget-{query['part']}.js" if "part" in query else "widget.js"
    if name not in _names():
        raise HTTPException(404, "The widget has no such part.")
    return _send(request, _read(name), SCRIPT, WIDGET_HEADERS)


def router(guide: Guide, codes: Codes) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    @routes.api_route("/", methods=["GET", "HEAD"])
    # A served site has `/` to itself.
    @routes.api_route("/front-page", methods=["GET", "HEAD"])
    async def page(request: Request) -> Response:
        book = await guide.last_known()
        site = origin_of(book.site_url)
        # A host that a config file names could hold a semicolon, and with it a directive.
        site = site if re.fullmatch(r"[\w.:/\[\]-]+", site) else ""
        fields = {
            "title": book.title or "Bookside",
            "language": book.language or "en",
            "site": site,
            "access": "private" if codes.current() else "public",
        }
        html = Template(_read("page.html").decode()).substitute(
            {name: escape(value) for name, value in fields.items()}
        )
        policy = {"Content-Security-Policy": PAGE_POLICY.format(site=site)}
        return _send(request, html.encode(), "text/html", policy)

    @routes.get("/page/page.js")
    async def page_script(request: Request) -> Response:
        return _send(request, _read("page.js"), SCRIPT, {})

    @routes.get("/page/page.css")
    async def page_style(request: Request) -> Response:
        return _send(request, _read("page.css"), "text/css", {})

    return routes


@cache
def _names() -> frozenset[str]:
    return frozenset(file.name for file in STATIC.iterdir())


@cache
def _read(name: str) -> bytes:
    return (STATIC / name).read_bytes()


def _words(code: str, only: str) -> bytes:
    """Empty for English, which the scripts hold."""
    words, keys = translation(code), only.split(",")
    chosen = {key: text for key, text in words.widget.items() if not only or key in keys}
    given = {**chosen, "lang": code, "dir": words.direction} if code != "en" else {}
    return json.dumps(given, ensure_ascii=False, separators=(",", ":")).encode()


@lru_cache(maxsize=64)
def _packed(plain: bytes) -> tuple[bytes, str]:
    return gzip.compress(plain, mtime=0), f'"{hashlib.sha256(plain).hexdigest()[:16]}"'


def _send(request: Request, plain: bytes, media_type: str, extra: dict[str, str]) -> Response:
    compressed, tag = _packed(plain)
    headers = {
        "ETag": f"W/{tag}",  # Weak, because both encodings share it.
        "Cache-Control": "no-cache",
        "Vary": "Accept-Encoding",
    } | extra
    if tag in request.headers.get("If-None-Match", ""):
        return Response(status_code=304, headers=headers)
    if re.search(r"gzip(?!\s*;\s*q=0(\.0*)?\s*(,|$))", request.headers.get("Accept-Encoding", "")):
        return Response(compressed, 200, headers | {"Content-Encoding": "gzip"}, media_type)
    return Response(plain, 200, headers, media_type)
