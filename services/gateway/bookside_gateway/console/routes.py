"""The author's routes. Each needs the book's author token, or the admin token."""

import secrets
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from bookside_gateway.access.roles import Role, access_of, only_for, require
from bookside_gateway.books.registry import Registry
from bookside_gateway.console.answers import PreviewRequest
from bookside_gateway.console.api import api_routes
from bookside_gateway.console.items import Items
from bookside_gateway.console.practice_api import item_routes
from bookside_gateway.console.records import Records
from bookside_gateway.http.errors import CHALLENGE
from bookside_gateway.http.readers import bearer_of, wants_page
from bookside_gateway.uploads.files import Uploads
from bookside_gateway.uploads.routes import file_routes


def console_link(token: str, *, shares_origin: bool) -> str:
    """The path that opens the console, signed in.

    A served page can set its own address to `/admin`. A link that differed from that only after
    the `#` would load nothing in its tab, and hand it the token.
    """
    fresh = f"?fresh={secrets.token_urlsafe(8)}" if shares_origin else ""
    return f"/admin{fresh}#token={quote(token)}"


def admin_routes(
    records: Records, items: Items, uploads: Uploads, registry: Registry, *, shares_origin: bool
) -> APIRouter:
    """`shares_origin` says that the book's own pages, with their scripts, are served here too."""
    router, locked = APIRouter(), only_for(Role.AUTHOR)
    for routes in (api_routes(records), item_routes(items), file_routes(uploads)):
        router.include_router(routes, dependencies=locked)

    @router.get("/admin", include_in_schema=False)
    async def admin_page(request: Request) -> Response:
        from bookside_gateway.console.page import views  # loads Jinja

        pages = views.Views(records, items, uploads, registry, access_of(request), shares_origin)
        if not bearer_of(request) and wants_page(request):
            # A browser cannot send the header by itself. This page's script asks again with it.
            return HTMLResponse(pages.sign_in(), 401, pages.headers | CHALLENGE)
        require(request, Role.AUTHOR)
        return HTMLResponse(await pages.render(request.query_params), headers=pages.headers)

    @router.get("/admin/", include_in_schema=False)
    async def admin_folder(request: Request) -> Response:
        # Relative, so that it holds behind a proxy that adds a prefix.
        return RedirectResponse(f"../admin?{request.url.query}".removesuffix("?"))

    @router.post("/admin/preview", include_in_schema=False, dependencies=locked)
    async def admin_preview(written: PreviewRequest, request: Request) -> Response:
        from bookside_gateway.console.page import views

        pages = views.Views(records, items, uploads, registry, access_of(request), shares_origin)
        return HTMLResponse(await pages.preview(written), headers=pages.headers)

    return router
