"""The author's routes. Each needs the admin token."""

import secrets
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from bookside_gateway.author_answers import AuthorAnswers
from bookside_gateway.console.answers import PreviewRequest
from bookside_gateway.console.api import api_routes
from bookside_gateway.console.records import Records
from bookside_gateway.recording.delivery import Delivery
from bookside_gateway.recording.settings import RecordingSettings

if TYPE_CHECKING:
    from bookside.v1.logger_pb2_grpc import LoggerServiceAsyncStub
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

CHALLENGE = {"WWW-Authenticate": "Bearer"}

Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def admin_routes(
    logger: "LoggerServiceAsyncStub",
    retriever: "RetrieverServiceAsyncStub",
    delivery: Delivery,
    settings: RecordingSettings,
    *,
    author_answers: AuthorAnswers,
    shares_origin: bool = False,
) -> APIRouter:
    """`shares_origin` says that the book's own pages, with their scripts, are served here too."""
    router = APIRouter()
    records = Records(logger, retriever, delivery, author_answers)
    token = (
        settings.admin_token.get_secret_value().strip().encode() if settings.admin_token else b""
    )

    async def require_token(credentials: Credentials) -> None:
        if not token:
            detail = "The admin routes are shut. Set BOOKSIDE_ADMIN_TOKEN on the gateway."
            raise HTTPException(401, detail, CHALLENGE)
        if not credentials or not secrets.compare_digest(credentials.credentials.encode(), token):
            raise HTTPException(401, "The admin token is missing or wrong.", CHALLENGE)

    locked = [Depends(require_token)]
    router.include_router(api_routes(records), dependencies=locked)

    @router.get("/admin", include_in_schema=False)
    async def admin_page(request: Request, credentials: Credentials) -> Response:
        from bookside_gateway.console.page import views  # loads Jinja

        pages = views.Views(records, shares_origin=shares_origin)
        if not credentials and "text/html" in request.headers.get("accept", ""):
            # A browser cannot send the header by itself. This page's script asks again with it.
            return HTMLResponse(pages.sign_in(), 401, views.HEADERS | CHALLENGE)
        await require_token(credentials)
        return HTMLResponse(await pages.render(request.query_params), headers=views.HEADERS)

    @router.get("/admin/", include_in_schema=False)
    async def admin_folder(request: Request) -> Response:
        # Relative, so that it holds behind a proxy that adds a prefix.
        return RedirectResponse(f"../admin?{request.url.query}".removesuffix("?"))

    @router.post("/admin/preview", include_in_schema=False, dependencies=locked)
    async def admin_preview(written: PreviewRequest) -> Response:
        from bookside_gateway.console.page import views

        pages = views.Views(records, shares_origin=shares_origin)
        return HTMLResponse(await pages.preview(written), headers=views.HEADERS)

    return router
