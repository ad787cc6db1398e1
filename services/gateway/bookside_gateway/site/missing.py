"""What a browser is shown at an address that has nothing."""

from html import escape

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.types import Receive, Scope, Send

from bookside.languages import translation
from bookside.languages.phrases import Translation, translated
from bookside.languages.rules import primary
from bookside_gateway.http.headers import hash_source
from bookside_gateway.http.readers import wants_page

STYLE = (
    ":root{color-scheme:light dark;font:1.1rem/1.5 system-ui;margin:20vh 1rem;text-align:center}"
)
POLICY = f"default-src 'none'; style-src {hash_source(STYLE)}; frame-ancestors 'self'"


def way_home(request: Request) -> str:
    """Relative, since a proxy may serve the gateway under a path that it does not know."""
    depth: int = request.scope["raw_path"].count(b"/")
    return "../" * (depth - 1) or "./"


def translation_for(request: Request) -> Translation:
    """In the first of the browser's languages, which it lists in order, that has a translation."""
    listed = request.headers.get("accept-language", "").split(",")
    codes = (primary(each.partition(";")[0].strip()) for each in listed)
    return translation(next((code for code in codes if code in translated()), "en"))


def missing_page(request: Request) -> Response:
    """A page with a way back. A program gets the usual error."""
    if not wants_page(request):
        raise HTTPException(404, "Not Found")
    words = translation_for(request)
    missing, contents = (escape(words.widget[key]) for key in ("absent", "contents"))
    html = (
        f'<!doctype html><html lang="{words.code}" dir="{words.direction}"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{missing}</title><style>{STYLE}</style>"
        f'<main><h1>{missing}</h1><p><a href="{way_home(request)}">{contents}</a></p></main></html>'
    )
    return HTMLResponse(html, 404, {"Content-Security-Policy": POLICY})


async def no_site(scope: Scope, receive: Receive, send: Send) -> None:
    await missing_page(Request(scope))(scope, receive, send)
