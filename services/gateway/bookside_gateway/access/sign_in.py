"""Giving the access code once: the page that asks for it, and the route that takes it."""

from functools import cache
from importlib.resources import files
from string import Template

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import Field
from typing_extensions import TypedDict

from bookside.errors import NotFoundError
from bookside_gateway.access.code import AccessCode
from bookside_gateway.http import errors
from bookside_gateway.http.headers import hash_source
from bookside_gateway.http.readers import address_of
from bookside_gateway.schemas.fields import Body
from bookside_gateway.settings import MAX_CODE_LENGTH

COOKIE = "bookside_access"
# A semester and its exams.
COOKIE_SECONDS = 180 * 24 * 60 * 60


class SignIn(Body):
    code: str = Field(max_length=MAX_CODE_LENGTH)
    cookie_path: str | None = Field(
        None,
        pattern=r"^/[!-:<-~]{0,500}$",
        description="Also keep the token in a cookie for this path: the gateway's root, as the "
        "browser sees it.",
    )


class Access(TypedDict):
    """`token` stands for the code in `Authorization: Bearer`, until the code is changed."""

    token: str


def router(code: AccessCode | None) -> APIRouter:
    routes = APIRouter()

    @routes.post("/api/access", responses=errors.documented(404))
    async def sign_in(body: SignIn, request: Request, response: Response) -> Access:
        """Exchange a private book's access code for a token."""
        if code is None:
            raise NotFoundError("This book has no access code.")
        await code.check(body.code, address_of(request))
        token = code.new_token()
        if body.cookie_path:
            response.set_cookie(
                COOKIE,
                token,
                COOKIE_SECONDS,
                path=body.cookie_path,
                # The browser knows that it speaks HTTPS even where the proxy does not say so.
                secure=request.headers.get("origin", "").startswith("https:"),
                httponly=True,
                samesite="lax",
            )
        return {"token": token}

    return routes


def page(request: Request) -> Response:
    """Stands at the address that was asked for, and reloads it, so that an anchor is kept."""
    # Relative, since a proxy may serve the gateway under a path that it does not know.
    root = "../" * (request.scope["raw_path"].count(b"/") - 1) or "./"
    style, script = _read("sign_in.css"), _read("sign_in.js")
    policy = (
        f"default-src 'none'; style-src {hash_source(style)}; script-src {hash_source(script)}; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    )
    html = Template(_read("sign_in.html")).substitute(root=root, style=style, script=script)
    return HTMLResponse(html, 401, errors.CHALLENGE | {"Content-Security-Policy": policy})


@cache
def _read(name: str) -> str:
    return (files("bookside_gateway.access") / name).read_text("utf-8")
