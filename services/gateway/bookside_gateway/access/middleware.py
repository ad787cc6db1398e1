"""Middleware that guards every path but those of the routes named to it."""

from collections.abc import Sequence

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bookside_gateway.access import sign_in
from bookside_gateway.access.code import AccessCode, unauthorized
from bookside_gateway.access.codes import Codes
from bookside_gateway.books.per_book import book_settings
from bookside_gateway.http import errors
from bookside_gateway.http.readers import address_of, bearer_of, wants_page

MISSING = "This book needs its access code. Send it as `Authorization: Bearer CODE`."


async def require_code(request: Request, code: AccessCode) -> None:
    if not (given := bearer_of(request) or sign_in.cookie_of(request, code)):
        raise unauthorized(MISSING)
    await code.check(given, address_of(request))


class RequireCode:
    """`exempt` holds routes and not prefixes, since a served site can have any other path."""

    def __init__(self, app: ASGIApp, codes: Codes, *, exempt: Sequence[BaseRoute]) -> None:
        self.app = app
        self._codes = codes
        self._exempt = exempt

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        book = book_settings.get()
        # Matching routes is the slower test, and most requests need only the first.
        if self._codes.is_surely_open(book) or _is_among(scope, self._exempt):
            return await self.app(scope, receive, send)
        if not (code := self._codes.current()):
            try:
                await self._codes.check_not_lost(book)
            except HTTPException as error:
                return await errors.response_for(error)(scope, receive, send)
            return await self.app(scope, receive, send)
        request = Request(scope)
        try:
            await require_code(request, code)
        except HTTPException as error:
            refusal = sign_in.page(request) if wants_page(request) else errors.response_for(error)
            return await refusal(scope, receive, send)

        async def privately(message: Message) -> None:
            if message["type"] == "http.response.start":
                _keep_from_shared_caches(MutableHeaders(scope=message))
            await send(message)

        await self.app(scope, receive, privately)


def _is_among(scope: Scope, routes: Sequence[BaseRoute]) -> bool:
    return any(route.matches({**scope})[0] == Match.FULL for route in routes)


def _keep_from_shared_caches(headers: MutableHeaders) -> None:
    if (given := headers.get("cache-control")) and "no-store" not in given:
        headers["cache-control"] = "private, no-cache"
