"""`ingest --url`: sending a book to a running Bookside through its gateway."""

import gzip

from google.protobuf.json_format import ParseDict

from bookside.errors import BooksideError
from bookside.rpc import context
from bookside.sync import MAX_UPLOAD_BYTES
from bookside.v1.retriever_pb2 import SYNC_STAGE_DONE, BookEnd, SyncRequest, SyncResponse
from bookside_book import Book
from bookside_cli.client import Gateway, RefusedError
from bookside_cli.indexing import Indexed, checked, passages_of, show_step
from bookside_cli.progress import Progress
from bookside_gateway.settings import GatewaySettings

ROUTE = "/api/ingest"


def connect(url: str) -> tuple[Gateway, Indexed]:
    """Checks the address and the token, before any time is spent on reading."""
    if not (token := GatewaySettings.load().ingest_token):
        raise BooksideError("--url needs BOOKSIDE_INGEST_TOKEN; set it as it is on that gateway")
    gateway = Gateway(url, token=token.get_secret_value().strip())
    try:
        described = ParseDict(gateway.get(ROUTE), Indexed(), ignore_unknown_fields=True)
    except RefusedError as error:
        if error.status != 404 or not context.book.get():
            raise
        raise BooksideError(f"{error} Make it in the console first, or correct --book.") from None
    return gateway, checked(described, gateway.url)


def upload(book: Book, end: BookEnd, gateway: Gateway) -> SyncResponse:
    whole = SyncRequest(passages=passages_of(book), end=end).SerializeToString()
    if len(whole) > MAX_UPLOAD_BYTES:
        raise BooksideError(
            f"the book's passages are over {MAX_UPLOAD_BYTES // 10**6} MB, the limit of --url; "
            "ingest to the retriever with BOOKSIDE_RETRIEVER_ADDR"
        )
    step = SyncResponse()
    with Progress("passage", at_once=True) as bar:
        for line in gateway.put(ROUTE, gzip.compress(whole, 6)):
            if "error" in line:
                raise BooksideError(line["error"])
            step = ParseDict(line, SyncResponse(), ignore_unknown_fields=True)
            show_step(bar, step)
    if step.stage != SYNC_STAGE_DONE:
        raise BooksideError(
            f"{gateway.url} did not finish; ingest again, and the work done so far is reused"
        )
    return step
