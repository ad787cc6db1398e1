"""Limits on one connection that uvicorn lacks: slow or huge headers, and replies left unread."""

import asyncio
import json
from http import HTTPStatus

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from bookside_gateway import metrics
from bookside_gateway.http import errors
from bookside_gateway.http.body_limit import is_upload

MAX_HEADER_BYTES = 64 * 1024
# For a request to arrive whole. Longer than a body's own limit, which gives a proper 408.
REQUEST_SECONDS = 20.0
UNREAD_SECONDS = 20.0


class LimitedConnection(HttpToolsProtocol):
    _arriving: asyncio.TimerHandle | None = None
    _unread: asyncio.TimerHandle | None = None
    _header_bytes: int | None = 0
    """How much of the current request's headers has come; None while its body does."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_request()

    def connection_lost(self, exc: Exception | None) -> None:
        for timer in (self._arriving, self._unread):
            if timer:
                timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        # Only to stop uvicorn's idle timer. The parser is fed below.
        super().data_received(b"")
        self._expect_request()
        while data and not self.transport.is_closing():
            size = len(data)
            if self._header_bytes is not None:
                # Fed only up to the limit, to tell long headers from a long body after short ones.
                size = min(size, MAX_HEADER_BYTES - self._header_bytes)
                self._header_bytes += size
            try:
                self.parser.feed_data(data[:size])
                data = data[size:]
            except httptools.HttpParserUpgrade as upgrade:
                data = self._without_upgrade() + data[upgrade.args[0] :]
            except httptools.HttpParserError:
                self._refuse(400, "The request is not valid HTTP.")
            if self._header_bytes == MAX_HEADER_BYTES:
                metrics.REFUSALS.labels("too_large").inc()
                self._refuse(431, f"The headers are over {MAX_HEADER_BYTES:,} bytes.")

    def _without_upgrade(self) -> bytes:
        """The head of a request that offers to change protocol, to be read again as a plain one.

        Java's client offers HTTP/2 in this way by default, and the parser would skip its body.
        """
        method = self.parser.get_method()
        if method == b"CONNECT":
            self._refuse(405, "The gateway is not a proxy.")
        self.parser = httptools.HttpRequestParser(self)
        headers = b"".join(b"%s: %s\r\n" % pair for pair in self.headers if pair[0] != b"upgrade")
        return b"%s %s HTTP/1.1\r\n%s\r\n" % (method, self.url, headers)

    def on_message_begin(self) -> None:
        self._expect_request()
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._header_bytes = None
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        # An upload may take longer, for as long as it keeps coming and has not been refused.
        if self._arriving and is_upload(dict(self.scope)) and not self.cycle.response_complete:
            self._arriving.cancel()
            self._arriving = None
            self._expect_request()
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._header_bytes = 0
        if self._arriving:
            self._arriving.cancel()
            self._arriving = None
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def pause_writing(self) -> None:
        self._unread = self.loop.call_later(UNREAD_SECONDS, self._drop)
        super().pause_writing()

    def resume_writing(self) -> None:
        if self._unread:
            self._unread.cancel()
        super().resume_writing()

    def _expect_request(self) -> None:
        if not self._arriving:
            self._arriving = self.loop.call_later(REQUEST_SECONDS, self._drop)

    def _drop(self) -> None:
        # Browsers open spare connections and never use them, which is no refusal.
        if self.scope is not None:
            metrics.REFUSALS.labels("too_slow").inc()
        self.transport.abort()

    def _refuse(self, status: int, detail: str) -> None:
        if self.transport.is_closing():
            return
        body = json.dumps(errors.failure(status, detail))
        self.transport.write(
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\ncontent-type: application/json\r\n"
            f"connection: close\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode()
        )
        self.transport.close()
