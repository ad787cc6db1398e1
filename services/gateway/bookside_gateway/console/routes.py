"""The author's routes. Each needs the admin token."""

import logging
import secrets
from datetime import UTC, date, datetime, timedelta
from typing import TYPE_CHECKING, Annotated, Any, Literal

import grpc
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import Field

from bookside.errors import InvalidInputError
from bookside.v1.logger_pb2 import ReportRequest
from bookside.v1.retriever_pb2 import RetrieverServiceDescribeRequest
from bookside_gateway.author_answers import AuthorAnswers
from bookside_gateway.console.report import Report, as_csv, build
from bookside_gateway.http import errors
from bookside_gateway.recording.delivery import Delivery
from bookside_gateway.recording.settings import RecordingSettings
from bookside_gateway.schemas.fields import Body

if TYPE_CHECKING:
    from bookside.v1.logger_pb2_grpc import LoggerServiceAsyncStub
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

log = logging.getLogger(__name__)

REPORT_SECONDS = 120.0
DESCRIBE_SECONDS = 5.0
PRIVATE = {"Cache-Control": "no-store"}
CHALLENGE = {"WWW-Authenticate": "Bearer"}

Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


class Period(Body):
    days: int = Field(30, ge=1, le=3660, description="The period's length, if `since` is absent.")
    since: date | None = Field(None, description="Its first day, in UTC.")
    until: date | None = Field(None, description="Its last day; today if absent.")

    def request(self) -> ReportRequest:
        until = self.until or datetime.now(UTC).date()
        if until.year < 1970:
            raise InvalidInputError("until should be in 1970 or later")
        since = self.since or until - timedelta(self.days - 1)
        return ReportRequest(since=str(since), until=str(until))


class ReportQuery(Period):
    format: Literal["json", "csv"] = "json"


def admin_routes(
    logger: "LoggerServiceAsyncStub",
    retriever: "RetrieverServiceAsyncStub",
    delivery: Delivery,
    settings: RecordingSettings,
    *,
    shares_origin: bool = False,
    author_answers: AuthorAnswers | None = None,
) -> APIRouter:
    router = APIRouter()
    token = (
        settings.admin_token.get_secret_value().strip().encode() if settings.admin_token else b""
    )

    async def require_token(credentials: Credentials) -> None:
        if not token:
            detail = "The admin routes are shut. Set BOOKSIDE_ADMIN_TOKEN on the gateway."
            raise HTTPException(401, detail, CHALLENGE)
        if not credentials or not secrets.compare_digest(credentials.credentials.encode(), token):
            raise HTTPException(401, "The admin token is missing or wrong.", CHALLENGE)

    async def gather(period: Period) -> Report:
        await delivery.catch_up()
        try:
            summary = await logger.Report(period.request(), timeout=REPORT_SECONDS)
        except grpc.aio.AioRpcError as error:
            raise errors.explain_rpc(error, "The logger is down. Try again shortly.") from None
        try:
            pages = RetrieverServiceDescribeRequest(with_pages=True)
            book = await retriever.Describe(pages, timeout=DESCRIBE_SECONDS)
        except grpc.aio.AioRpcError as error:
            log.warning("the report lacks the book's pages (%s)", error.code().name)
            book = None
        return build(summary, book)

    responses: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}

    @router.get(
        "/api/admin/report",
        dependencies=[Depends(require_token)],
        response_model=Report,
        responses=responses | errors.documented(401),
    )
    async def report(query: Annotated[ReportQuery, Query()]) -> Response:
        """What readers asked in a period, and what the book lacks."""
        found = await gather(query)
        if query.format == "json":
            return Response(found.model_dump_json(), media_type="application/json", headers=PRIVATE)
        attachment = f'attachment; filename="bookside-{found.since}-{found.until}.csv"'
        headers = PRIVATE | {"Content-Disposition": attachment}
        return Response(as_csv(found), media_type="text/csv", headers=headers)

    @router.get("/admin", include_in_schema=False)
    async def admin_page(
        request: Request, credentials: Credentials, period: Annotated[Period, Query()]
    ) -> Response:
        from bookside_gateway.console import page  # loads Jinja

        headers = PRIVATE | {"Content-Security-Policy": page.POLICY}
        if not credentials and "text/html" in request.headers.get("accept", ""):
            # A browser cannot send the header by itself. This page's script asks again with it.
            return Response(page.sign_in(), 401, headers | CHALLENGE, "text/html")
        await require_token(credentials)
        return Response(page.render(await gather(period)), 200, headers, "text/html")

    return router
