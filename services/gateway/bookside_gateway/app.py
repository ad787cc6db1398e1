"""The HTTP application: the routes, and the middleware round them."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from fastapi import Depends, FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.routing import Route
from starlette.types import ASGIApp

from bookside.rpc.client import connect
from bookside.tracing import traced
from bookside.v1.answerer_pb2_grpc import AnswererServiceStub
from bookside.v1.retriever_pb2_grpc import RetrieverServiceStub
from bookside_gateway import api, failures, health, pages
from bookside_gateway.admission import Admission, Shedding
from bookside_gateway.allowances import RateLimits, TokenBudget
from bookside_gateway.book import Book
from bookside_gateway.counters import open_counters
from bookside_gateway.edge import Edge
from bookside_gateway.intake import Intake
from bookside_gateway.journal import open_journal
from bookside_gateway.mcp_endpoint import open_mcp
from bookside_gateway.origins import Origins
from bookside_gateway.readers import address_of
from bookside_gateway.settings import GatewaySettings
from bookside_gateway.turns import Tutor

API_ERRORS = failures.documented(403, 408, 413, 422, 429, 500, 503)


@asynccontextmanager
async def open_app(
    settings: GatewaySettings, *, draining: Callable[[], bool], with_metrics: bool
) -> AsyncIterator[ASGIApp]:
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        retriever = await enter(connect("retriever", settings))
        optional = {name: await enter(connect(name, settings)) for name in ("answerer", "logger")}
        valkey_url = settings.valkey_url.get_secret_value() if settings.valkey_url else None
        counters = await enter(open_counters(valkey_url))
        tutor = Tutor(
            book=Book(RetrieverServiceStub(retriever)),
            answerer=AnswererServiceStub(optional["answerer"]),
            journal=await enter(open_journal(settings)),
            admission=Admission(
                searches=settings.max_searches,
                waiting=settings.max_waiting,
                turns=settings.max_turns,
            ),
            rates=RateLimits(counters, settings),
            budget=TokenBudget(counters, settings.daily_token_budget),
            span=stack.enter_context(traced("gateway", settings)),
        )
        stack.push_async_callback(tutor.finish)

        app = _routes(tutor)
        app.include_router(health.router(tutor.book, optional, draining))
        app.router.routes.append(Route("/mcp", await enter(open_mcp(tutor)), methods=["POST"]))
        if with_metrics:
            app.add_route("/metrics", _metrics, include_in_schema=False)
        # Intake gives errors their replies inside Origins, so that a page may read them.
        app.add_middleware(Intake)
        shedding = Shedding(app, tutor.admission)
        yield Edge(Origins(shedding, listed=settings.allowed_origins, site_url=tutor.book.site_url))


def _routes(tutor: Tutor) -> FastAPI:
    app = FastAPI(
        title="Bookside",
        summary="Ask a book questions, and get answers that cite it.",
        version="1",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        # FastAPI's own spans would carry the path, and with it a session id.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    failures.handle_in(app)

    async def within_rate(request: Request) -> None:
        await tutor.rates.admit_request(address_of(request))

    app.include_router(api.router(tutor), responses=API_ERRORS)
    limited = [Depends(within_rate)]
    app.include_router(tutor.journal.router, responses=API_ERRORS, dependencies=limited)
    app.include_router(pages.router)
    return app


async def _metrics(_: Request) -> Response:
    return Response(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
