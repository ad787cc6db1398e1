"""The metrics, where they share the readers' port."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import SecretStr

from bookside_gateway.access.code import AccessCode
from bookside_gateway.access.middleware import require_code
from bookside_gateway.access.tokens import has_token
from bookside_gateway.http.readers import address_of
from bookside_gateway.limits.rates import RateLimits


def router(code: AccessCode | None, admin_token: SecretStr | None, rates: RateLimits) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    @routes.api_route("/metrics", methods=["GET", "HEAD"])
    async def metrics(request: Request) -> Response:
        if code:
            # Or the admin token could be guessed here faster than on its own routes.
            await rates.admit_request(address_of(request))
            if not has_token(request, admin_token):
                await require_code(request, code)
        return Response(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return routes
