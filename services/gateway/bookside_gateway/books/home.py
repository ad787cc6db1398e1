"""With no default book, `/` lists the books that are open to all."""

from collections.abc import Mapping
from html import escape

from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from bookside.books import prefix_of
from bookside.rpc import context
from bookside.v1.retriever_pb2 import BookSettings
from bookside_gateway.access.codes import Codes
from bookside_gateway.books.registry import Registry
from bookside_gateway.http.headers import hash_source
from bookside_gateway.turn.guide import Guide

STYLE = (
    ":root{color-scheme:light dark}body{font:1.125rem/1.5 system-ui,sans-serif;max-width:40rem;"
    "margin:3rem auto;padding:0 1rem;overflow-wrap:anywhere}ul{list-style:none;padding:0}"
    "a{display:block;padding:.625rem 0}"
)
POLICY = (
    f"default-src 'none'; style-src {hash_source(STYLE)}; img-src data:; frame-ancestors 'none'"
)
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Books</title>
<link rel="icon" href="data:,">
<style>{style}</style>
<main>
<h1>Books</h1>
{books}
<p>For a book that has an access code, use the link that your teacher gave you.</p>
</main>
</html>
"""


class Home:
    """Middleware, since the list needs no access code and the default book's front page does."""

    def __init__(self, app: ASGIApp, registry: Registry, guide: Guide, codes: Codes) -> None:
        self.app = app
        self._registry, self._guide, self._codes = registry, guide, codes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_home = scope["path"] == "/" and scope["method"] in ("GET", "HEAD")
        listing = await self._listing() if is_home and not context.book.get() else None
        await (listing or self.app)(scope, receive, send)

    async def _listing(self) -> Response | None:
        if (await self._guide.last_known()).passages:
            return None
        try:
            books = await self._registry.all_settings()
        except HTTPException:
            return None
        if "" in books:
            return None
        shown = {name: books[name] for name in books if await self._is_listed(books[name])}
        html = PAGE.format(style=STYLE, books=_links(shown))
        return HTMLResponse(html, headers={"Content-Security-Policy": POLICY})

    async def _is_listed(self, book: BookSettings) -> bool:
        is_there = book.HasField("indexed_title") and not book.deleting
        return is_there and await self._codes.is_open(book)


def _links(books: Mapping[str, BookSettings]) -> str:
    titles = {name: book.title or book.indexed_title or name for name, book in books.items()}
    items = [
        f'<li><a href=".{prefix_of(name)}/" dir="auto">{escape(titles[name])}</a></li>'
        for name in sorted(titles, key=lambda name: (titles[name].casefold(), name))
    ]
    return f"<ul>{''.join(items)}</ul>" if items else "<p>No book here is open to all.</p>"
