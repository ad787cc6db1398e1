"""`bookside ingest --url`: replacing the book while it is served."""

import asyncio
import json
import zlib
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any

import grpc
from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from starlette.requests import ClientDisconnect

from bookside.rpc.status import raised_by_bookside
from bookside.sync import MAX_UPLOAD_BYTES, describe_index, sync_requests
from bookside.v1.retriever_pb2 import SyncRequest, SyncResponse
from bookside_gateway.access.roles import Role, access_of, require
from bookside_gateway.access.tokens import require_token
from bookside_gateway.http import errors
from bookside_gateway.settings import GatewaySettings

if TYPE_CHECKING:
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

UPLOAD_SECONDS = 600
# Proxies cut a reply that is silent for a minute, as one is while the index is optimized.
HEARTBEAT_SECONDS = 15
TOO_LARGE = f"The book's passages are over {MAX_UPLOAD_BYTES // 10**6} MB."
NO_BOOK = "The body is not a book. Send it with `bookside ingest --url`."


def router(retriever: "RetrieverServiceAsyncStub", settings: GatewaySettings) -> APIRouter:
    async def locked(request: Request) -> None:
        if access_of(request).book:
            require(request, Role.INGEST)
        else:
            require_token(request, "ingest", settings.ingest_token)

    # The command is the interface, so these stay out of the documented API.
    routes = APIRouter(dependencies=[Depends(locked)], include_in_schema=False)

    @routes.get("/api/ingest")
    async def indexed() -> Response:
        """What the command must know of the served book before it reads the new one."""
        return JSONResponse(
            MessageToDict(await errors.explained(describe_index(retriever), errors.RETRIEVER_DOWN))
        )

    @routes.put("/api/ingest")
    async def replace(request: Request) -> Response:
        """Takes one gzipped `SyncRequest`, and replies with a line of JSON for each step."""
        try:
            book = SyncRequest.FromString(await _inflated(request))
        except (zlib.error, DecodeError):
            raise HTTPException(422, NO_BOOK) from None
        if not 0 < book.end.passages == len(book.passages):
            raise HTTPException(422, NO_BOOK)
        book.end.uploaded = True
        book.end.settings.ClearField("source")
        lines = (f"{json.dumps(step)}\n" async for step in _steps(retriever, book))
        return StreamingResponse(lines, 200, {"X-Accel-Buffering": "no"}, "application/x-ndjson")

    return routes


async def _inflated(request: Request) -> bytes:
    if int(request.headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
        raise errors.refusal("too_large", 413, TOO_LARGE)
    body, received, gzip = bytearray(), 0, zlib.decompressobj(16 + zlib.MAX_WBITS)
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            async for chunk in request.stream():
                received += len(chunk)
                body += gzip.decompress(chunk, MAX_UPLOAD_BYTES + 1 - len(body))
                if max(received, len(body)) > MAX_UPLOAD_BYTES:
                    raise errors.refusal("too_large", 413, TOO_LARGE)
    except ClientDisconnect:
        raise HTTPException(499, "The client left.") from None
    except TimeoutError:
        detail = f"The book did not arrive within {UPLOAD_SECONDS} seconds."
        raise errors.refusal("too_slow", 408, detail) from None
    if not gzip.eof:
        raise HTTPException(422, NO_BOOK)
    return bytes(body)


async def _steps(
    retriever: "RetrieverServiceAsyncStub", book: SyncRequest
) -> AsyncIterator[dict[str, Any]]:
    """Each `SyncResponse`, repeated while the next is slow to come; or, at the end, an error."""
    call = retriever.Sync(sync_requests(book.passages, book.end))
    reading = asyncio.ensure_future(call.read())
    step: dict[str, Any] = {}
    try:
        while True:
            await asyncio.wait([reading], timeout=HEARTBEAT_SECONDS)
            if reading.done():
                if not isinstance(reply := reading.result(), SyncResponse):
                    return
                step, reading = MessageToDict(reply), asyncio.ensure_future(call.read())
            yield step
    except grpc.aio.AioRpcError as error:
        yield {
            "error": str(
                raised_by_bookside(error) or errors.explain_rpc(error, errors.RETRIEVER_DOWN).detail
            )
        }
    finally:
        reading.cancel()
        call.cancel()
