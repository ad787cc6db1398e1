"""Fetching one address within limits, and keeping it for a conditional request the next time."""

import hashlib
import json
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import httpx

from bookside_book.formats.registry import MB
from bookside_book.model import BookError

AGENT = "Bookside"
MAX_TOTAL_BYTES = 1000 * MB
SILENCE_SECONDS = 20
REPLY_SECONDS = 120
RETRY_SECONDS = (0.5, 2.0)
_MAX_RETRY_AFTER = 30
# After this many addresses have failed, the site is taken to be down and is left in peace.
_MAX_FAILURES = 4


@dataclass(frozen=True)
class Reply:
    status: int
    location: str = ""
    robots: str = ""
    """Its X-Robots-Tag headers, one on each line."""
    etag: str = ""
    modified: str = ""


TOO_LARGE = Reply(413)


class Unreachable(BookError):
    """An address keeps failing, and no copy of it is kept."""


class _Failed(Exception):
    """The address may well work another time."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Fetcher:
    def __init__(self, client: httpx.Client, folder: Path) -> None:
        self._client, self._folder = client, folder
        self._lock = threading.Lock()
        self._bytes = 0
        self._used: set[str] = set()
        self.stale: dict[str, str] = {}
        """The addresses whose last copy stands in for them, each with the cause."""

    def file(self, url: str) -> Path:
        """Where the body of a reply with status 200 is."""
        return self._folder / hashlib.sha256(url.encode()).hexdigest()[:32]

    def get(self, url: str, *, most: int, media_types: tuple[str, ...] = ("",)) -> Reply:
        """Follows no redirect, and reads the body only if its type starts as one of these does."""
        self._used.add(self.file(url).name)
        kept, cause = self._kept(url), next(iter(self.stale.values()), "")
        for pause in (*RETRY_SECONDS, None) if len(self.stale) < _MAX_FAILURES else ():
            try:
                return self._request(url, kept, most, media_types)
            except _Failed as error:
                cause = str(error)
                if pause is not None:
                    time.sleep(max(pause, error.retry_after))
        if not kept:
            raise Unreachable(
                f"{url}: {cause}; nothing was indexed, so try again, or leave it out with --exclude"
            )
        self.stale[url] = cause
        return kept

    def _kept(self, url: str) -> Reply | None:
        with suppress(OSError, ValueError, TypeError):
            reply = Reply(**json.loads(self.file(url).with_suffix(".json").read_text()))
            return reply if reply.status != 200 or self.file(url).is_file() else None
        return None

    def _request(self, url: str, kept: Reply | None, most: int, types: tuple[str, ...]) -> Reply:
        was_read = kept is not None and kept.status == 200
        asked = {"If-None-Match": kept.etag, "If-Modified-Since": kept.modified} if kept else {}
        headers = {name: value for name, value in asked.items() if value and value.isascii()}
        try:
            with self._client.stream("GET", url, headers=headers if was_read else {}) as response:
                status, given = response.status_code, response.headers
                if status == 304 and kept:
                    return kept
                if status >= 500 or status in (408, 429) or (status in (401, 403) and was_read):
                    wait = given.get("retry-after", "")[:6]
                    seconds = min(int(wait), _MAX_RETRY_AFTER) if wait.isdecimal() else 0
                    raise _Failed(f"the server answered {status}", seconds)
                media_type = given.get("content-type", "").partition(";")[0].strip().lower()
                reply = Reply(
                    415 if status == 200 and not media_type.startswith(types) else status,
                    given.get("location", ""),
                    "\n".join(given.get_list("x-robots-tag")),
                    given.get("etag", ""),
                    given.get("last-modified", ""),
                )
                body = self._body(response, most) if reply.status == 200 else b""
        except httpx.HTTPError as error:
            raise _Failed(f"it could not be fetched ({error or type(error).__name__})") from None
        if body is None:
            reply, body = TOO_LARGE, b""
        elif "html" in media_type and (charset := response.charset_encoding):
            # The header outranks what the page says of itself, as a byte-order mark does.
            with suppress(LookupError, UnicodeError):
                body = body.decode(charset).removeprefix("\ufeff").encode("utf-8-sig")
        self._write(self.file(url), body)
        self._write(self.file(url).with_suffix(".json"), json.dumps(asdict(reply)).encode())
        return reply

    def _body(self, response: httpx.Response, most: int) -> bytes | None:
        body, deadline = bytearray(), time.monotonic() + REPLY_SECONDS
        for part in response.iter_bytes():
            body += part
            with self._lock:
                self._bytes += len(part)
            if self._bytes > MAX_TOTAL_BYTES:
                raise BookError(
                    f"the site is larger than {MAX_TOTAL_BYTES // MB:,} MB; give the address of a"
                    " part of it, or leave parts out with --exclude"
                )
            if len(body) > most:
                return None
            if time.monotonic() > deadline:
                raise _Failed(f"its reply took over {REPLY_SECONDS} s")
        return bytes(body)

    def _write(self, file: Path, data: bytes) -> None:
        """Whole or not at all, since a later run trusts what it finds."""
        partial = file.with_name(f"{file.name}.{threading.get_ident()}.part")
        try:
            partial.write_bytes(data)
            partial.replace(file)
        except OSError as error:
            raise BookError(f"{self._folder}: {error.strerror}; make room there") from None

    def forget_unused(self) -> None:
        for file in self._folder.iterdir():
            if file.name.partition(".")[0] not in self._used:
                file.unlink(missing_ok=True)
