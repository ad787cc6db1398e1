"""A book remembers that it needs an access code, so that losing the setting cannot publish it."""

import asyncio
import logging
import math
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import grpc

from bookside.errors import BooksideError
from bookside.rpc import context
from bookside.rpc.client import connect
from bookside.v1.retriever_pb2 import (
    BookSettings,
    RetrieverServiceDescribeRequest,
    UpdateSettingsRequest,
)
from bookside.v1.retriever_pb2_grpc import RetrieverServiceStub
from bookside_gateway.http import errors
from bookside_gateway.settings import GatewaySettings
from bookside_gateway.turn.book import DESCRIBE_SECONDS, DOWN, SEARCH_SECONDS

if TYPE_CHECKING:
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

log = logging.getLogger(__name__)

# The longest that a need stored through another gateway goes unseen.
FRESH_SECONDS = 1.0
RETRY_SECONDS = 1.0
NO_CODE = (
    "this book had an access code, and none is set now; set BOOKSIDE_ACCESS_CODE, "
    "or BOOKSIDE_PUBLIC=true to let anyone read it"
)
SHUT = "This book is private, and the gateway has no access code. Its log says what to set."


class CodeNeed:
    """A gateway stores its own setting once. If it went on doing so, an old replica would undo
    what a new one had stored while they roll.
    """

    def __init__(self, retriever: "RetrieverServiceAsyncStub", settings: GatewaySettings) -> None:
        self._retriever = retriever
        self._has_code = settings.access_code is not None
        self._must_store = self._has_code or settings.public
        self._is_needed: bool | None = None
        self._read_at = -math.inf
        self._reading: asyncio.Task[None] | None = None
        self._warned_of = ""
        self.sign_in_key = secrets.token_hex(16)
        """Signs the tokens for the gateway's code. The first gateway's is stored for all."""

    @property
    def is_surely_public(self) -> bool:
        return self._is_needed is False and time.monotonic() - self._read_at <= FRESH_SECONDS

    async def start(self, seconds: float) -> None:
        """Raise if the book needs a code that is not set, but not if the retriever is down."""
        await self._read(seconds)
        if self._is_needed and not (self._has_code or self._must_store):
            raise BooksideError(NO_CODE)

    async def keep_trying(self) -> None:
        """Runs until it is cancelled, which also ends a reading that is under way."""
        try:
            while self._is_needed is None or self._must_store:
                await asyncio.sleep(RETRY_SECONDS)
                await self._refresh()
            await asyncio.Future()
        finally:
            if self._reading:
                self._reading.cancel()

    async def check(self) -> None:
        """Raise a 503 unless the book may be given out. In an outage the last reading holds."""
        if self._has_code:
            return
        if time.monotonic() - self._read_at > FRESH_SECONDS:
            await self._refresh()
        if self._is_needed is None:
            raise errors.unavailable(DOWN)
        if self._is_needed:
            raise errors.unavailable(SHUT)

    async def _refresh(self) -> None:
        """Requests that come together share one reading."""
        if self._reading is None or self._reading.done():
            self._reading = asyncio.create_task(self._read_and_log())
        await asyncio.shield(self._reading)

    async def _read_and_log(self) -> None:
        was_needed = self._is_needed
        # A busy retriever is waited for only while there is no reading to fall back on.
        await self._read(SEARCH_SECONDS if was_needed is None else DESCRIBE_SECONDS)
        if self._is_needed and not (was_needed or self._has_code or self._must_store):
            log.error("readers are refused: %s", NO_CODE)

    async def _read(self, seconds: float) -> None:
        """The default book remembers it for all that have no code of their own."""
        with context.for_book(""):
            await self._read_default(seconds)

    async def _read_default(self, seconds: float) -> None:
        asked_at = time.monotonic()
        try:
            request = RetrieverServiceDescribeRequest()
            book = await self._retriever.Describe(request, timeout=seconds)
        except grpc.aio.AioRpcError as error:
            if self._is_needed is None:
                self._warn_once("the retriever has yet to say if the book is private", error)
            return
        self.sign_in_key = book.sign_in_key or self.sign_in_key
        if self._must_store and book.needs_access_code != self._has_code:
            stored = BookSettings(needs_access_code=self._has_code, sign_in_key=self.sign_in_key)
            update = UpdateSettingsRequest(settings=stored)
            try:
                await self._retriever.UpdateSettings(update, timeout=seconds)
                book.needs_access_code = self._has_code
            except grpc.aio.AioRpcError as error:
                self._warn_once("the retriever has yet to store if the book is private", error)
        self._must_store &= book.needs_access_code != self._has_code
        self._is_needed, self._read_at = book.needs_access_code, asked_at

    def _warn_once(self, what: str, error: grpc.aio.AioRpcError) -> None:
        if what != self._warned_of:
            self._warned_of = what
            log.warning("%s (%s); the gateway keeps trying", what, error.code().name)


@asynccontextmanager
async def open_need(
    retriever: "RetrieverServiceAsyncStub", settings: GatewaySettings
) -> AsyncIterator[CodeNeed]:
    need = CodeNeed(retriever, settings)
    await need.start(DESCRIBE_SECONDS)
    trying = asyncio.create_task(need.keep_trying())
    try:
        yield need
    finally:
        trying.cancel()
        await asyncio.wait([trying])


async def settle_access(settings: GatewaySettings) -> None:
    """What a gateway does at its start, for a command to do before it indexes the book."""
    async with connect("retriever", settings) as channel:
        await CodeNeed(RetrieverServiceStub(channel), settings).start(SEARCH_SECONDS)
