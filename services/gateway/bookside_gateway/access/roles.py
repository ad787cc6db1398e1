"""Who sent a request, and for which book: the one value that the routes go by."""

import hashlib
import secrets
from dataclasses import dataclass
from enum import Enum, auto

from fastapi import Depends, params
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.requests import Request

from bookside.v1.retriever_pb2 import BookSettings
from bookside_gateway.access.tokens import has_token
from bookside_gateway.http.errors import CHALLENGE
from bookside_gateway.http.readers import bearer_of
from bookside_gateway.settings import GatewaySettings

NOT_ADMIN = (
    "The admin token is missing or wrong. Check BOOKSIDE_ADMIN_TOKEN: while it is unset on the "
    "gateway, the admin routes are shut."
)
NOT_AUTHOR = "This book's author token is missing or wrong. Its operator can make a new one."
NOT_INGEST = "This book's ingest token is missing or wrong. Its console can make a new one."


class Role(Enum):
    READER = auto()
    """Anyone else. The access code is checked apart, on the routes that need it."""
    INGEST = auto()
    AUTHOR = auto()
    OPERATOR = auto()


@dataclass(frozen=True)
class Access:
    book: str
    """Empty for the default book."""
    role: Role


def token_hash(token: str) -> str:
    """Tokens are long and random, so a quick hash is enough."""
    return hashlib.sha256(token.encode()).hexdigest()


def identify(
    request: Request, book: str, settings: BookSettings, gateway: GatewaySettings
) -> Access:
    given = token_hash(bearer_of(request))
    if has_token(request, gateway.admin_token):
        role = Role.OPERATOR
    elif secrets.compare_digest(given.encode(), settings.author_token_hash.encode()):
        role = Role.AUTHOR
    elif secrets.compare_digest(given.encode(), settings.ingest_token_hash.encode()):
        role = Role.INGEST
    else:
        role = Role.READER
    return Access(book, role)


def access_of(request: Request) -> Access:
    access: Access = request.scope["access"]
    return access


def require(request: Request, role: Role) -> None:
    """Raise a 401 unless the request has that role in its book, or is the operator's."""
    access = access_of(request)
    if access.role not in (role, Role.OPERATOR):
        own = {Role.AUTHOR: NOT_AUTHOR, Role.INGEST: NOT_INGEST} if access.book else {}
        raise HTTPException(401, own.get(role, NOT_ADMIN), CHALLENGE)


def only_for(role: Role) -> list[params.Depends]:
    """The dependencies of routes that `require` that role."""

    async def locked(request: Request) -> None:
        require(request, role)

    # HTTPBearer checks nothing here: it names the scheme in the OpenAPI document.
    return [Depends(HTTPBearer(auto_error=False)), Depends(locked)]
