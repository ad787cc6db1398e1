"""Bookside's errors as gRPC statuses, and back."""

import logging
from dataclasses import dataclass

import grpc

from bookside import errors

log = logging.getLogger(__name__)

# gRPC itself uses some of the same codes, so a trailer says that the error is Bookside's.
TYPE_HEADER = "bookside-error"
CODES = {
    errors.InvalidInputError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.NotFoundError: grpc.StatusCode.NOT_FOUND,
    errors.StorageError: grpc.StatusCode.UNAVAILABLE,
    errors.UnavailableError: grpc.StatusCode.UNAVAILABLE,
    errors.OverloadedError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.BooksideError: grpc.StatusCode.FAILED_PRECONDITION,
}
# Details travel in a header, at up to three bytes a byte. Past 8 KiB gRPC changes the status.
MAX_DETAILS_BYTES = 2000


@dataclass(frozen=True)
class Status:
    code: grpc.StatusCode
    details: str
    trailers: tuple[tuple[str, str], ...]


def status_of(error: Exception) -> Status:
    """What to tell the caller. An error from a further service is passed on as it came."""
    if isinstance(error, grpc.aio.AioRpcError):
        raised = raised_by_bookside(error)
        return _status(error.code(), error.details() or "", type(raised) if raised else None)
    for kind, code in CODES.items():
        if isinstance(error, kind):
            return _status(code, str(error), kind)
    log.error("unexpected error", exc_info=error)
    details = "unexpected error; see the service's log"
    return _status(grpc.StatusCode.INTERNAL, details, errors.BooksideError)


def raised_by_bookside(error: grpc.aio.AioRpcError) -> errors.BooksideError | None:
    """The error that a service raised, with its type; None if gRPC itself failed the call."""
    name = dict(tuple(error.trailing_metadata() or ())).get(TYPE_HEADER)
    return next((kind(error.details() or "") for kind in CODES if kind.__name__ == name), None)


def _status(code: grpc.StatusCode, details: str, kind: type[Exception] | None) -> Status:
    cut = details.encode(errors="replace")[:MAX_DETAILS_BYTES].decode(errors="ignore")
    return Status(code, cut, ((TYPE_HEADER, kind.__name__),) if kind else ())
