"""The HTTP client of the commands that talk to a running gateway."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.client import HTTPException, HTTPResponse, IncompleteRead
from ssl import SSLEOFError
from typing import Any, Self
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

import click

from bookside.books import prefix_of
from bookside.errors import BooksideError
from bookside.rpc import context

# Longer than the gateway lets a turn run.
TIMEOUT_SECONDS = 150
CUT_OFF = (
    BrokenPipeError,
    ConnectionAbortedError,
    ConnectionResetError,
    IncompleteRead,
    SSLEOFError,
)

url_option = click.option(
    "--url", default="http://127.0.0.1:8000", show_default=True, help="The gateway's address."
)


class RefusedError(BooksideError):
    """The gateway replied with an error."""

    def __init__(self, message: str, status: int, retry_after: int | None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class _NoRedirects(HTTPRedirectHandler):
    """urllib would turn a POST into a GET, and hand the admin token to whichever host is named."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class Gateway:
    """Sends and receives JSON. Every failure is a `BooksideError`."""

    def __init__(self, url: str, *, token: str | None = None) -> None:
        url = url.strip()
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        try:
            parts = urlsplit(self.url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise BooksideError(f"--url {url} is not an address; write it as http://host:port")
        prefix = prefix_of(context.book.get())
        self.url = self.url.removesuffix(prefix) + prefix
        self._headers = {"Content-Type": "application/json", "User-Agent": "bookside"}
        if token:
            # As UTF-8, though urllib writes a header as Latin-1.
            self._headers["Authorization"] = f"Bearer {token}".encode().decode("latin-1")
        self._is_reader = False
        # A proxy from the environment cannot reach this machine's loopback.
        local = parts.hostname in ("localhost", "127.0.0.1", "::1")
        self._opener = build_opener(ProxyHandler({} if local else None), _NoRedirects)

    @classmethod
    def for_reader(cls, url: str) -> Self:
        """One that sends BOOKSIDE_ACCESS_CODE, if that is set."""
        from bookside_gateway.settings import GatewaySettings

        code = GatewaySettings.load().access_code
        gateway = cls(url, token=code.get_secret_value().strip() if code else None)
        gateway._is_reader = True
        return gateway

    def get(self, route: str, **query: Any) -> Any:
        given = {name: value for name, value in query.items() if value is not None}
        return self._parse(self.fetch(f"{route}?{urlencode(given)}" if given else route))

    def post(self, route: str, **body: Any) -> Any:
        return self._parse(self.fetch(route, body))

    def fetch(self, route: str, body: Mapping[str, Any] | None = None) -> bytes:
        """The reply as it came. With a `body` the request is a POST."""
        data = None if body is None else json.dumps(body).encode()
        with self._open(Request(self.url + route, data, self._headers)) as reply:
            return bytes(reply.read())

    def put(self, route: str, body: bytes) -> Iterator[Any]:
        """Each line of JSON in the reply, as it comes."""
        headers = self._headers | {"Content-Type": "application/gzip"}
        with self._open(Request(self.url + route, body, headers, method="PUT")) as reply:
            for line in reply:
                if not line.endswith(b"\n") and "ndjson" in reply.headers.get_content_type():
                    raise IncompleteRead(line)
                yield self._parse(line)

    @contextmanager
    def _open(self, request: Request) -> Iterator[HTTPResponse]:
        try:
            with self._opener.open(request, timeout=TIMEOUT_SECONDS) as reply:
                yield reply
        except HTTPError as error:
            raise self._refusal(error) from None
        except (OSError, HTTPException, ValueError) as error:
            raise BooksideError(self._failure(request, error)) from None

    def _failure(self, request: Request, error: Exception) -> str:
        cause = error.reason if isinstance(error, URLError) else error
        if isinstance(cause, TimeoutError):
            return f"{self.url} was silent for {TIMEOUT_SECONDS} s; check it, and try again"
        if not isinstance(cause, CUT_OFF):
            return (
                f"cannot reach {self.url} ({cause});"
                " start `bookside serve BOOK`, or pass the gateway's address as --url"
            )
        if request.get_method() == "PUT":
            return (
                f"the upload to {self.url} was cut off; ingest again, and if it recurs, "
                "raise a proxy's limits on a request's size and time"
            )
        return f"the connection to {self.url} was cut off; try again"

    def _parse(self, reply: bytes) -> Any:
        try:
            return json.loads(reply)
        except ValueError:
            raise BooksideError(f"{self.url} is not a Bookside gateway; check --url") from None

    def _refusal(self, error: HTTPError) -> RefusedError:
        try:
            message = str(json.load(error)["detail"])
        except (ValueError, LookupError, TypeError, OSError, HTTPException):
            message = error.reason
        if moved := error.headers.get("Location"):
            message = f"{error.url} redirects to {moved}; pass the gateway's own address as --url"
        elif error.code == 401 and self._is_reader:
            message = "this book is private; set BOOKSIDE_ACCESS_CODE to its access code"
        elif message == error.reason:
            message = f"{error.url} replied {error.code} {error.reason}; check --url"
        wait = error.headers.get("Retry-After", "")
        return RefusedError(message, error.code, int(wait) if wait.isdecimal() else None)
