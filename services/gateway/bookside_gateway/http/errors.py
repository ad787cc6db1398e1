"""The one shape of an error, and the status that each kind of exception gets."""

import asyncio
import logging
from collections.abc import Awaitable, Mapping
from typing import Any, TypeVar

import grpc
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import TypeAdapter
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from typing_extensions import TypedDict

from bookside import errors
from bookside.rpc.status import raised_by_bookside
from bookside_gateway import metrics

log = logging.getLogger(__name__)

Reply = TypeVar("Reply")

RETRY_SECONDS = 2
BUSY = "The tutor is busy. Try again in a few seconds."
STOPPING = "The gateway is stopping. Try again shortly."
RETRIEVER_DOWN = "The retriever is down. Try again shortly."
LOGGER_DOWN = "The logger is down. Try again shortly."
UNCONFIRMED = "The logger is down, so the deletion is not confirmed. Try again."
CHALLENGE = {"WWW-Authenticate": "Bearer"}
STATUSES = {
    400: ("invalid_request", "The request is not valid HTTP."),
    401: ("unauthorized", "The access code, or the route's own token, is missing or wrong."),
    403: ("forbidden", "The request is not allowed, as when its origin is not listed."),
    404: ("not_found", "What the request names does not exist."),
    405: ("method_not_allowed", "The route does not take this method."),
    408: ("timeout", "The body did not arrive in time."),
    409: ("conflict", "The request does not fit the present state of what it names."),
    413: ("too_large", "The body is past the limit."),
    422: ("invalid_request", "The body is not JSON, or a field is wrong."),
    429: ("rate_limited", "Too many requests. `Retry-After` gives the seconds to wait."),
    431: ("too_large", "The headers are past the limit."),
    499: ("abandoned", "The client left."),
    500: ("internal_error", "A fault in Bookside."),
    503: ("unavailable", "A service is down or overloaded. `Retry-After` says when to try again."),
}


class Failure(TypedDict):
    """`error` is a fixed word for programs, and `detail` is a sentence for people."""

    error: str
    detail: str


class Refusal(HTTPException):
    """A limit turned the request away."""


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """OpenAPI entries for the errors that a route can give.

    They refer to the schema, since FastAPI would compile a `model` for each status of each route.
    """
    body = {"application/json": {"schema": {"$ref": "#/components/schemas/Failure"}}}
    return {status: {"content": body, "description": STATUSES[status][1]} for status in statuses}


def refusal(reason: str, status: int, detail: str, *, wait: int | None = None) -> HTTPException:
    """Count a request that a limit turns away, and make its error."""
    metrics.REFUSALS.labels(reason).inc()
    return Refusal(status, detail, None if wait is None else {"Retry-After": str(wait)})


def overloaded() -> HTTPException:
    return refusal("overload", 503, BUSY, wait=RETRY_SECONDS)


def unavailable(detail: str) -> HTTPException:
    return HTTPException(503, detail, {"Retry-After": str(RETRY_SECONDS)})


def explain(error: BaseException) -> HTTPException:
    """What to tell the client. What only the operator should read is logged instead."""
    match error:
        case HTTPException(status_code=400):
            # FastAPI's reply to a body that its JSON parser cannot even start or finish on.
            return HTTPException(422, "The body is not JSON in UTF-8, or is nested too deeply.")
        case HTTPException():
            return error
        case RequestValidationError():
            return HTTPException(422, " ".join(map(describe, error.errors()[:5])))
        case asyncio.CancelledError():
            # Only the end of a stop's grace cancels a whole request.
            return unavailable(STOPPING)
        case errors.InvalidInputError():
            return HTTPException(422, str(error))
        case errors.NotFoundError():
            return HTTPException(404, str(error))
        case errors.OverloadedError():
            return overloaded()
        case errors.BooksideError():
            return unavailable(str(error))
        case grpc.aio.AioRpcError() if error.code() != grpc.StatusCode.INTERNAL:
            return explain_rpc(error, "A service is unavailable. Try again shortly.")
    log.error("unexpected error", exc_info=error)
    return HTTPException(500, "Something went wrong. The gateway's log has the cause.")


def explain_rpc(error: grpc.aio.AioRpcError, when_down: str) -> HTTPException:
    match error.code():
        case grpc.StatusCode.INVALID_ARGUMENT:
            return HTTPException(422, error.details())
        case grpc.StatusCode.NOT_FOUND:
            return HTTPException(404, error.details())
        case grpc.StatusCode.RESOURCE_EXHAUSTED:
            return overloaded()
    if isinstance(raised := raised_by_bookside(error), errors.StorageError):
        return unavailable(f"The record cannot be used: {raised}.")
    # These details can hold the services' addresses.
    log.warning("%s (%s: %s)", when_down, error.code().name, error.details())
    return unavailable(when_down)


async def explained(call: Awaitable[Reply], when_down: str) -> Reply:
    """A service's reply. A fault of its own is left to become a 500."""
    try:
        return await call
    except grpc.aio.AioRpcError as error:
        if error.code() == grpc.StatusCode.INTERNAL:
            raise
        raise explain_rpc(error, when_down) from None


def describe(fault: Mapping[str, Any]) -> str:
    """One validation fault, without the input, which can be huge or unprintable."""
    if fault["type"] == "json_invalid":
        return f"The body is not valid JSON (at character {fault['loc'][-1]})."
    if len(fault["loc"]) < 2:
        return "The body should be a JSON object."
    if fault["type"] == "missing":
        return f"{fault['loc'][1]} is required and cannot be empty."
    return f"{fault['loc'][1]}: {fault['msg'].removeprefix('Value error, ')}."


def failure(status: int, detail: str) -> Failure:
    word, _ = STATUSES.get(status, ("error", ""))
    return {"error": word, "detail": str(detail)}


def response_for(error: BaseException) -> JSONResponse:
    cause = explain(error)
    return JSONResponse(failure(cause.status_code, cause.detail), cause.status_code, cause.headers)


def handle_in(app: FastAPI) -> None:
    """Replace FastAPI's own error replies. `ErrorReplies` catches every other exception."""

    async def handle(_: Request, error: Exception) -> JSONResponse:
        return response_for(error)

    app.add_exception_handler(HTTPException, handle)
    app.add_exception_handler(RequestValidationError, handle)

    def with_failure() -> dict[str, Any]:
        document = FastAPI.openapi(app)
        document["components"]["schemas"]["Failure"] = TypeAdapter(Failure).json_schema()
        return document

    app.openapi = with_failure  # type: ignore[method-assign]


class ErrorReplies:
    """Middleware that gives any exception its reply, unless one has begun."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = False

        async def noting_start(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            await self.app(scope, receive, noting_start)
        except (Exception, asyncio.CancelledError) as error:
            if started:
                raise
            await response_for(error)(scope, receive, send)
