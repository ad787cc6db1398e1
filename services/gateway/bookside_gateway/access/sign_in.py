"""Giving the access code once: the page that asks for it, and the routes that sign in and out."""

from functools import cache
from html import escape
from importlib.resources import files
from string import Template
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import Field
from typing_extensions import TypedDict

from bookside.books import prefix_of
from bookside.errors import NotFoundError
from bookside.rpc import context
from bookside_gateway.access.code import AccessCode
from bookside_gateway.access.codes import Codes
from bookside_gateway.http import errors
from bookside_gateway.http.headers import hash_source
from bookside_gateway.http.readers import address_of
from bookside_gateway.schemas.fields import Body
from bookside_gateway.settings import MAX_CODE_LENGTH
from bookside_gateway.site.missing import translation_for, way_home

COOKIE = "bookside_access"
# A semester and its exams.
COOKIE_SECONDS = 180 * 24 * 60 * 60
COOKIE_PATH = r"^/[!-:<-~]{0,500}$"


class SignIn(Body):
    code: str = Field(max_length=MAX_CODE_LENGTH)
    cookie_path: str | None = Field(
        None,
        pattern=COOKIE_PATH,
        description="Also keep the token in a cookie for this path: the gateway's root, as the "
        "browser sees it.",
    )


class Access(TypedDict):
    """`token` stands for the code in `Authorization: Bearer`, until the code is changed."""

    token: str


def _cookie_name(code: AccessCode) -> str:
    """One for each book, since a browser shares cookies between ports and with paths below."""
    return f"{COOKIE}_{code.cookie_suffix(prefix_of(context.book.get()))}"


def cookie_of(request: Request, code: AccessCode) -> str | None:
    return request.cookies.get(_cookie_name(code))


def router(codes: Codes) -> APIRouter:
    routes = APIRouter()

    @routes.post("/api/access", responses=errors.documented(404))
    async def sign_in(body: SignIn, request: Request, response: Response) -> Access:
        """Exchange a private book's access code for a token."""
        if (code := codes.current()) is None:
            raise NotFoundError("This book has no access code.")
        await code.check(body.code, address_of(request))
        token = code.token()
        if body.cookie_path:
            response.set_cookie(
                _cookie_name(code),
                token,
                COOKIE_SECONDS,
                path=body.cookie_path,
                # The browser knows that it speaks HTTPS even where the proxy does not say so.
                secure=request.headers.get("origin", "").startswith("https:"),
                httponly=True,
                samesite="lax",
            )
        return {"token": token}

    @routes.delete("/api/access", status_code=204, include_in_schema=False)
    async def sign_out(
        cookie_path: Annotated[str, Query(pattern=COOKIE_PATH)], response: Response
    ) -> None:
        if code := codes.current():
            response.delete_cookie(_cookie_name(code), cookie_path)

    return routes


def page(request: Request) -> Response:
    """Stands at the address that was asked for, and loads it again, so that an anchor is kept."""
    style, script = _read("sign_in.css"), _read("sign_in.js")
    policy = (
        f"default-src 'none'; style-src {hash_source(style)}; script-src {hash_source(script)}; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    )
    words = translation_for(request)
    fields = {name: escape(text) for name, text in words.widget.items()}
    # A book's name is in its address. Its title is for those who have the code.
    fields |= {"root": way_home(request), "name": context.book.get()}
    html = Template(_read("sign_in.html")).substitute(
        fields, lang=words.code, dir=words.direction, style=style, script=script
    )
    return HTMLResponse(html, 401, errors.CHALLENGE | {"Content-Security-Policy": policy})


@cache
def _read(name: str) -> str:
    return (files("bookside_gateway.access") / name).read_text("utf-8")
