"""Middleware that takes `/b/NAME` off a path, and makes that the book of all that follows."""

import re

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from bookside.books import NAME, book_named
from bookside.rpc import context
from bookside_gateway.access.roles import identify
from bookside_gateway.books.per_book import NO_SETTINGS, book_settings
from bookside_gateway.books.registry import Registry
from bookside_gateway.http import errors
from bookside_gateway.http.headers import tidied
from bookside_gateway.http.readers import wants_page
from bookside_gateway.settings import GatewaySettings
from bookside_gateway.site.missing import missing_page, way_home

PREFIX = re.compile(rf"/b/({NAME.pattern})(?=/|$)".encode(), re.I)


class FindBook:
    def __init__(
        self, app: ASGIApp, registry: Registry, gateway: GatewaySettings, *, has_site: bool
    ) -> None:
        """A served site keeps those of its paths under `/b/` that name no book."""
        self.app = app
        self._registry, self._gateway, self._has_site = registry, gateway, has_site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        prefix = PREFIX.match(scope["raw_path"])
        book, settings = book_named(prefix[1].decode().lower()) if prefix else "", NO_SETTINGS
        try:
            if book:
                settings = await self._registry.settings(book)
        except Exception as error:
            is_unknown = errors.explain(error).status_code == 404
            if not (self._has_site and is_unknown):
                if is_unknown and wants_page(request := Request(scope)):
                    return await missing_page(request)(scope, receive, send)
                return await errors.response_for(error)(scope, receive, send)
            prefix, book = None, ""
        if prefix and not prefix[0].islower():
            rest = scope["raw_path"][prefix.end() :] + b"?" + scope["query_string"]
            path = (prefix[0].lower() + rest).decode("latin-1").removesuffix("?")
            return await RedirectResponse(way_home(Request(scope)) + path[1:])(scope, receive, send)
        if prefix and scope["raw_path"] == prefix[0]:
            # Relative, so that it holds behind a proxy that adds a prefix.
            folder = f"{prefix[1].decode()}/?{scope['query_string'].decode('latin-1')}"
            return await RedirectResponse(folder.removesuffix("?"))(scope, receive, send)
        if prefix:
            scope["raw_path"] = scope["raw_path"][prefix.end() :]
            scope["path"] = tidied(scope["path"][prefix.end() :])
            if scope["path"] == "/metrics":  # A proxy that shuts that path knows of no other.
                return await errors.response_for(HTTPException(404))(scope, receive, send)
        # Each request has a context of its own.
        context.book.set(book)
        book_settings.set(settings)
        scope["access"] = identify(Request(scope), book, settings, self._gateway)
        await self.app(scope, receive, send)
