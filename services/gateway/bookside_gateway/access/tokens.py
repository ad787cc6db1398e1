"""The tokens that open the admin and ingest routes."""

import secrets

from pydantic import SecretStr
from starlette.exceptions import HTTPException
from starlette.requests import Request

from bookside_gateway.http.errors import CHALLENGE
from bookside_gateway.http.readers import bearer_of


def require_token(request: Request, name: str, token: SecretStr | None) -> None:
    """`name` is that of the routes, as it stands in `BOOKSIDE_NAME_TOKEN`."""
    setting = f"BOOKSIDE_{name.upper()}_TOKEN"
    if not (wanted := token.get_secret_value().strip() if token else ""):
        detail = f"The {name} routes are shut. Set {setting} on the gateway."
        raise HTTPException(401, detail, CHALLENGE)
    if not secrets.compare_digest(bearer_of(request).encode(), wanted.encode()):
        raise HTTPException(
            401, f"The {name} token is missing or wrong. Check {setting}.", CHALLENGE
        )
