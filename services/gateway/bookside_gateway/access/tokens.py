"""The tokens that open the admin and ingest routes."""

import secrets

from pydantic import SecretStr
from starlette.exceptions import HTTPException
from starlette.requests import Request

from bookside_gateway.http.errors import CHALLENGE
from bookside_gateway.http.readers import bearer_of


def has_token(request: Request, token: SecretStr | None) -> bool:
    wanted = token.get_secret_value().strip() if token else ""
    return bool(wanted) and secrets.compare_digest(bearer_of(request).encode(), wanted.encode())


def require_token(request: Request, name: str, token: SecretStr | None) -> None:
    """`name` is that of the routes, as it stands in `BOOKSIDE_NAME_TOKEN`."""
    setting = f"BOOKSIDE_{name.upper()}_TOKEN"
    if not (token and token.get_secret_value().strip()):
        detail = f"The {name} routes are shut. Set {setting} on the gateway."
        raise HTTPException(401, detail, CHALLENGE)
    if not has_token(request, token):
        raise HTTPException(
            401, f"The {name} token is missing or wrong. Check {setting}.", CHALLENGE
        )
