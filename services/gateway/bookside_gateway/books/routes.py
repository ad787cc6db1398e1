"""The operator's routes for all books, and the author's for their own."""

from fastapi import APIRouter, Request
from starlette.exceptions import HTTPException
from typing_extensions import TypedDict

from bookside_gateway.access.roles import Role, access_of, only_for
from bookside_gateway.books.registry import Registry
from bookside_gateway.books.schemas import BookChange, BookView, MadeBook, NewBook
from bookside_gateway.http.errors import documented


class BookList(TypedDict):
    books: list[BookView]


class AuthorToken(TypedDict):
    author_token: str


class IngestToken(TypedDict):
    ingest_token: str


def _for(role: Role, prefix: str) -> APIRouter:
    return APIRouter(prefix=prefix, dependencies=only_for(role), responses=documented(404))


def operator_routes(registry: Registry) -> APIRouter:
    routes = _for(Role.OPERATOR, "/api/admin/books")

    @routes.get("")
    async def list_books() -> BookList:
        """List the books by name, after the default book if that is indexed."""
        return {"books": await registry.views()}

    @routes.post("", status_code=201, responses=documented(409))
    async def create_book(new: NewBook) -> MadeBook:
        """Make an empty book. Given no code it has the gateway's, or else one is made up."""
        return await registry.create(new)

    @routes.patch("/{name}")
    async def change_book(name: str, change: BookChange) -> BookView:
        """Change a book's settings."""
        return await registry.change(name, change)

    @routes.delete("/{name}", status_code=204)
    async def delete_book(name: str) -> None:
        """Delete a book with its files, conversations, answers and practice."""
        await registry.delete(name)

    @routes.post("/{name}/author_token")
    async def new_author_token(name: str) -> AuthorToken:
        """Make a new token for a book's console. The old one stops working."""
        return {"author_token": await registry.new_token(name, "author_token")}

    return routes


def author_routes(registry: Registry) -> APIRouter:
    routes = _for(Role.AUTHOR, "/api/admin/book")

    @routes.get("")
    async def get_own_book(request: Request) -> BookView:
        """Read this book's settings."""
        return await registry.view(access_of(request).book)

    @routes.patch("")
    async def change_own_book(change: BookChange, request: Request) -> BookView:
        """Change this book's settings."""
        access = access_of(request)
        if "daily_token_budget" in change.model_fields_set and access.role is not Role.OPERATOR:
            raise HTTPException(403, "Only the operator sets a book's daily_token_budget.")
        return await registry.change(access.book, change)

    @routes.post("/ingest_token")
    async def new_ingest_token(request: Request) -> IngestToken:
        """Make a new token for `bookside ingest --url`. The old one stops working."""
        return {"ingest_token": await registry.new_token(access_of(request).book, "ingest_token")}

    return routes
