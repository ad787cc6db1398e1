"""The metrics, where they share the readers' port."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import SecretStr
from starlette.exceptions import HTTPException

from bookside_gateway.access.code import AccessCode
from bookside_gateway.access.middleware import require_code
from bookside_gateway.access.token_guesses import TokenGuesses
from bookside_gateway.access.tokens import has_token


def router(
    code: AccessCode | None, admin_token: SecretStr | None, guesses: TokenGuesses
) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    @routes.api_route("/metrics", methods=["GET", "HEAD"])
    async def metrics(request: Request) -> Response:
        if code and has_token(request, admin_token):
            await guesses.admit(request)
        elif code:
            try:
                await require_code(request, code)
            except HTTPException:
                await guesses.admit(request)  # It may have been a guess at the admin token.
                raise
        return Response(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return routes
