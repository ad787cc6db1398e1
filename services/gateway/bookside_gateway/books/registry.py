"""The books as the retriever lists them, which is the one list that all gateways share."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Literal

from cachetools import LRUCache, TTLCache
from starlette.exceptions import HTTPException

from bookside.books import book_named, no_such_book
from bookside.errors import InvalidInputError
from bookside.rpc import context
from bookside.v1 import retriever_pb2 as pb
from bookside.v1.logger_pb2 import LoggerServiceDeleteBookRequest
from bookside_gateway.access.roles import token_hash
from bookside_gateway.books.per_book import MAX_BOOKS
from bookside_gateway.books.schemas import BookChange, BookView, MadeBook, NewBook, view_of
from bookside_gateway.http.errors import RETRIEVER_DOWN, explained
from bookside_gateway.settings import GatewaySettings
from bookside_gateway.turn.book import DESCRIBE_SECONDS, SEARCH_SECONDS

if TYPE_CHECKING:
    from bookside.v1.logger_pb2_grpc import LoggerServiceAsyncStub
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

# The longest that a change made through another gateway goes unseen.
FRESH_SECONDS = 1.0
DELETE_SECONDS = 120
# No two of these look alike on a board. Twelve of them hold 59 bits.
CODE_CHARACTERS = "abcdefghjkmnpqrstuvwxyz23456789"
UNFINISHED = "A service is down, so the book is shut but not all of it is deleted. Delete it again."
IN_ENVIRONMENT = {
    "access_code": "BOOKSIDE_ACCESS_CODE",
    "allowed_sites": "BOOKSIDE_ALLOWED_ORIGINS",
    "daily_token_budget": "BOOKSIDE_DAILY_TOKEN_BUDGET",
    "author_token": "BOOKSIDE_ADMIN_TOKEN",
    "ingest_token": "BOOKSIDE_INGEST_TOKEN",
}


def _made_up_code() -> str:
    return "-".join("".join(secrets.choice(CODE_CHARACTERS) for _ in range(4)) for _ in range(3))


def _made_up_token() -> str:
    return secrets.token_urlsafe(24)


def _in_environment(field: str) -> InvalidInputError:
    setting = IN_ENVIRONMENT[field]
    return InvalidInputError(f"The default book's {field} is the gateway's {setting}. Set that.")


class Registry:
    """A `name` is as people write it, so `default` is the default book."""

    def __init__(
        self,
        retriever: "RetrieverServiceAsyncStub",
        logger: "LoggerServiceAsyncStub",
        gateway: GatewaySettings,
    ) -> None:
        self._retriever, self._logger = retriever, logger
        self._code = gateway.access_code.get_secret_value() if gateway.access_code else None
        self._fresh: TTLCache[str, asyncio.Task[pb.BookSettings]]
        self._fresh = TTLCache(MAX_BOOKS, FRESH_SECONDS)
        self._last_known: LRUCache[str, pb.BookSettings] = LRUCache(MAX_BOOKS)
        self.on_delete: list[Callable[[str], Awaitable[None]]] = []
        """Each removes something else of the book that it is given, and may be called again."""

    async def settings(self, book: str) -> pb.BookSettings:
        """For a request to it. Requests that come together share one reading."""
        if (reading := self._fresh.get(book)) is None:
            reading = self._fresh[book] = asyncio.create_task(self._read_or_recall(book))
        try:
            settings = await asyncio.shield(reading)
        except HTTPException:
            self._fresh.pop(book, None)
            raise
        if settings.deleting:
            raise no_such_book(book)
        return settings

    async def _read_or_recall(self, book: str) -> pb.BookSettings:
        """In an outage the last reading holds. Only with none is a busy retriever waited for."""
        known = self._last_known.get(book)
        try:
            seconds = SEARCH_SECONDS if known is None else DESCRIBE_SECONDS
            known = self._last_known[book] = await self._read(book, seconds)
        except HTTPException as error:
            if error.status_code == 404:
                self._last_known.pop(book, None)
            if known is None or error.status_code == 404:
                raise
        return known

    async def _read(self, book: str, seconds: float = SEARCH_SECONDS) -> pb.BookSettings:
        with context.for_book(book):
            call = self._retriever.GetBook(pb.GetBookRequest(), timeout=seconds)
        return (await explained(call, RETRIEVER_DOWN)).settings

    async def _update(self, book: str, change: pb.BookSettings) -> None:
        request = pb.UpdateSettingsRequest(settings=change)
        with context.for_book(book):
            call = self._retriever.UpdateSettings(request, timeout=SEARCH_SECONDS)
        try:
            await explained(call, RETRIEVER_DOWN)
        finally:
            self._fresh.pop(book, None)
            self._last_known.pop(book, None)

    async def all_settings(self, seconds: float = SEARCH_SECONDS) -> Mapping[str, pb.BookSettings]:
        call = self._retriever.ListBooks(pb.ListBooksRequest(), timeout=seconds)
        return (await explained(call, RETRIEVER_DOWN)).books

    async def views(self) -> list[BookView]:
        books = await self.all_settings()
        return [view_of(book, books[book], self._code) for book in sorted(books)]

    async def view(self, name: str) -> BookView:
        book = book_named(name)
        return view_of(book, await self._read(book), self._code)

    async def create(self, new: NewBook) -> MadeBook:
        if not (book := book_named(new.name)):
            raise InvalidInputError("A new book needs a name, and one other than default.")
        settings, author, ingest = new.settings(), _made_up_token(), _made_up_token()
        settings.source = pb.BOOK_SOURCE_CONSOLE
        settings.author_token_hash, settings.ingest_token_hash = map(token_hash, (author, ingest))
        if not new.access_code and self._code:
            settings.ClearField("access_code")
            settings.needs_access_code = True
        else:
            settings.access_code = new.access_code or _made_up_code()
        with context.for_book(book):
            request = pb.CreateBookRequest(settings=settings)
            call = self._retriever.CreateBook(request, timeout=SEARCH_SECONDS)
        if not (await explained(call, RETRIEVER_DOWN)).created:
            raise HTTPException(409, f"There is already a book named {book}. Choose another name.")
        self._fresh.pop(book, None)
        return MadeBook(**dict(await self.view(book)), author_token=author, ingest_token=ingest)

    async def change(self, name: str, change: BookChange) -> BookView:
        if not (book := book_named(name)):
            for field in sorted(change.model_fields_set & IN_ENVIRONMENT.keys()):
                raise _in_environment(field)
        await self._update(book, change.settings())
        return await self.view(book)

    async def new_token(self, name: str, kind: Literal["author_token", "ingest_token"]) -> str:
        """The old one stops working."""
        if not (book := book_named(name)):
            raise _in_environment(kind)
        change, token = pb.BookSettings(), _made_up_token()
        setattr(change, f"{kind}_hash", token_hash(token))
        await self._update(book, change)
        return token

    async def delete(self, name: str) -> None:
        """Its name goes last, so that a deletion that is cut short can be seen and repeated."""
        if not (book := book_named(name)):
            raise InvalidInputError("The default book cannot be deleted here.")
        await self._update(book, pb.BookSettings(deleting=True))
        await asyncio.sleep(FRESH_SECONDS)  # By then no other gateway takes its questions.
        with context.for_book(book):
            for remove in self.on_delete:
                await remove(book)
            records = LoggerServiceDeleteBookRequest()
            await explained(self._logger.DeleteBook(records, timeout=DELETE_SECONDS), UNFINISHED)
            index = pb.RetrieverServiceDeleteBookRequest()
            await explained(self._retriever.DeleteBook(index, timeout=DELETE_SECONDS), UNFINISHED)
        self._fresh.pop(book, None)
