"""Limits on one connection that uvicorn lacks: slow or huge headers, and replies left unread."""

import asyncio
import json

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from bookside_gateway import failures, metrics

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
        self._expect_request()
        if self._header_bytes is not None and len(data) > MAX_HEADER_BYTES - self._header_bytes:
            # Fed in two parts, to tell long headers from a long body behind short ones.
            room = MAX_HEADER_BYTES - self._header_bytes
            self._header_bytes = MAX_HEADER_BYTES
            super().data_received(data[:room])
            if self.transport.is_closing():
                return
            if self._header_bytes == MAX_HEADER_BYTES:
                self._refuse_headers()
                return
            data = data[room:]
        if self._header_bytes is not None:
            self._header_bytes += len(data)
        super().data_received(data)

    def on_message_begin(self) -> None:
        self._expect_request()
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._header_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._header_bytes = 0
        if self._arriving:
            self._arriving.cancel()
            self._arriving = None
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

    def _refuse_headers(self) -> None:
        detail = f"The headers are over {MAX_HEADER_BYTES:,} bytes."
        body = json.dumps(failures.body_of(failures.refusal("too_large", 431, detail))).encode()
        self.transport.write(
            b"HTTP/1.1 431 Request Header Fields Too Large\r\ncontent-type: application/json\r\n"
            b"connection: close\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body)
        )
        self.transport.close()
