"""The HTTP application: the routes, and the middleware round them."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, cast

from fastapi import Depends, FastAPI, Request
from starlette.routing import Match, Route
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from bookside.rpc import context
from bookside.rpc.client import connect
from bookside.tracing import traced
from bookside.v1.answerer_pb2_grpc import AnswererServiceStub
from bookside.v1.attempts_pb2_grpc import AttemptsServiceStub
from bookside.v1.logger_pb2_grpc import LoggerServiceStub
from bookside.v1.matcher_pb2_grpc import MatcherServiceStub
from bookside.v1.practice_pb2_grpc import PracticeServiceStub
from bookside.v1.retriever_pb2_grpc import RetrieverServiceStub
from bookside_gateway.access import sign_in
from bookside_gateway.access.codes import Codes
from bookside_gateway.access.middleware import RequireCode
from bookside_gateway.access.need import open_need
from bookside_gateway.access.token_guesses import TokenGuesses
from bookside_gateway.author_answers import AuthorAnswers
from bookside_gateway.books.home import Home
from bookside_gateway.books.per_book import PerBook
from bookside_gateway.books.registry import Registry
from bookside_gateway.books.routes import author_routes, operator_routes
from bookside_gateway.books.routing import FindBook
from bookside_gateway.console.items import Items
from bookside_gateway.console.records import Records
from bookside_gateway.console.routes import admin_routes
from bookside_gateway.http import errors
from bookside_gateway.http.body_limit import BodyLimit
from bookside_gateway.http.cors import Cors
from bookside_gateway.http.headers import ResponseHeaders
from bookside_gateway.http.hosts import RequireKnownHost
from bookside_gateway.http.readers import address_of
from bookside_gateway.limits.admission import Admission, Shedding
from bookside_gateway.limits.budget import TokenBudget
from bookside_gateway.limits.counters import open_counters
from bookside_gateway.limits.rates import RateLimits
from bookside_gateway.mcp.endpoint import open_mcp
from bookside_gateway.recording.recorder import open_recorder
from bookside_gateway.routes import ask, health, ingest, metrics, static
from bookside_gateway.routes.book import book_routes
from bookside_gateway.routes.practice import practice_routes
from bookside_gateway.routes.sessions import reader_routes
from bookside_gateway.settings import GatewaySettings
from bookside_gateway.site.missing import no_site
from bookside_gateway.turn.book import Book
from bookside_gateway.turn.guide import Guide
from bookside_gateway.turn.practice import Practice
from bookside_gateway.turn.tutor import Tutor
from bookside_gateway.uploads.files import Uploads
from bookside_gateway.uploads.publisher import open_publisher
from bookside_gateway.uploads.serving import UploadedFiles

API_ERRORS = errors.documented(401, 403, 408, 413, 422, 429, 500, 503)


@asynccontextmanager
async def open_app(
    settings: GatewaySettings,
    *,
    draining: Callable[[], bool],
    with_metrics: bool,
    is_local: bool,
    site: ASGIApp | None = None,
    upload_reader: Sequence[str] = (),
) -> AsyncIterator[ASGIApp]:
    """`site` serves the default book's own pages: `/`, and each path that no route has.

    `is_local` says that only this machine can connect. `upload_reader` is the program that
    reads teachers' files.
    """
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        retriever = await enter(connect("retriever", settings))
        need = await enter(open_need(RetrieverServiceStub(retriever), settings))
        optional = {name: await enter(connect(name, settings)) for name in ("answerer", "logger")}
        valkey_url = settings.valkey_url.get_secret_value() if settings.valkey_url else None
        counters = await enter(open_counters(valkey_url))
        logger = LoggerServiceStub(optional["logger"])
        book, recorder = Book(RetrieverServiceStub(retriever)), await enter(open_recorder(settings))
        matcher = MatcherServiceStub(retriever)
        written = PerBook(lambda: AuthorAnswers(logger, matcher, recorder.delivery))
        registry = Registry(RetrieverServiceStub(retriever), logger, settings)
        budget = TokenBudget(counters, recorder, settings.token_limit)
        practice = Practice(
            PracticeServiceStub(optional["answerer"]),
            AttemptsServiceStub(optional["logger"]),
            budget,
        )
        tutor = Tutor(
            book=book,
            answerer=AnswererServiceStub(optional["answerer"]),
            recorder=recorder,
            author_answers=written,
            admission=Admission(
                searches=settings.max_searches,
                waiting=settings.max_waiting,
                turns=settings.max_turns,
            ),
            rates=RateLimits(counters, settings),
            budget=budget,
            practice=practice,
            span=stack.enter_context(traced("gateway", settings)),
        )
        stack.push_async_callback(tutor.finish)

        codes = Codes(settings, need, tutor.rates)

        async def within_rate(request: Request) -> None:
            await tutor.rates.admit_request(address_of(request))

        delivery, limited = recorder.delivery, [Depends(within_rate)]
        guide, app = Guide(book, tutor.answerer), _new_app()
        without_code = [*app.routes]

        # Routes are tried in order, so a reader's come first.
        app.include_router(ask.router(tutor, guide), responses=API_ERRORS)
        app.include_router(book_routes(tutor, guide), responses=API_ERRORS)
        app.include_router(practice_routes(tutor, guide), responses=API_ERRORS)
        app.include_router(
            reader_routes(logger, delivery), responses=API_ERRORS, dependencies=limited
        )
        app.router.routes.append(Route("/mcp", await enter(open_mcp(tutor)), methods=["POST"]))
        with_code = len(app.routes)

        # These check a token of their own, or give out nothing of the book.
        app.include_router(sign_in.router(codes), responses=API_ERRORS)
        app.include_router(
            health.router(book, registry, need, retriever, optional, delivery, draining=draining)
        )
        app.add_route("/widget.js", static.widget, include_in_schema=False)
        records = Records(
            logger, RetrieverServiceStub(retriever), tutor.answerer, delivery, written
        )
        publisher = await enter(
            open_publisher(settings, upload_reader, RetrieverServiceStub(retriever))
        )
        registry.on_delete.append(publisher.remove)
        uploads = Uploads(publisher, settings.upload_quota_mb)
        admin = admin_routes(
            records, Items(practice, book), uploads, registry, shares_origin=site is not None
        )
        guesses = TokenGuesses(tutor.rates, settings)
        with_token = [Depends(guesses.admit)]
        for routes in (admin, operator_routes(registry), author_routes(registry)):
            app.include_router(routes, responses=API_ERRORS, dependencies=with_token)
        updates = ingest.router(RetrieverServiceStub(retriever), settings)
        app.include_router(updates, dependencies=with_token)
        if with_metrics:
            app.include_router(metrics.router(codes.gateways, settings.admin_token, guesses))
        without_code += app.routes[with_code:]

        if site:
            app.router.routes.append(_SiteRoot("/", site, methods=["GET", "HEAD"]))
        app.router.default = _for_default_book(site or no_site, otherwise=UploadedFiles(uploads))
        app.include_router(static.router(guide, codes))

        # From the inside out. Cors is outside all that refuses, so that a page can read why.
        app.add_middleware(BodyLimit)
        app.add_middleware(errors.ErrorReplies)
        wrapped: ASGIApp = Shedding(app, tutor.admission)
        wrapped = RequireCode(wrapped, codes, exempt=without_code)
        if not site:
            wrapped = Home(wrapped, registry, guide, codes)
        wrapped = Cors(
            wrapped,
            listed=settings.allowed_origins,
            site_url=book.site_url,
            sandboxed_console=site is not None,
        )
        wrapped = FindBook(wrapped, registry, settings, has_site=site is not None)
        if proxies := list(settings.trusted_proxies):
            wrapped = cast(ASGIApp, ProxyHeadersMiddleware(cast(Any, wrapped), proxies))
        if is_local or settings.allowed_hosts:
            wrapped = RequireKnownHost(wrapped, names=settings.allowed_hosts, proxies=proxies)
        yield ResponseHeaders(wrapped)


class _SiteRoot(Route):
    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        return (Match.NONE, {}) if context.book.get() else super().matches(scope)


def _for_default_book(site: ASGIApp, *, otherwise: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        await (otherwise if context.book.get() else site)(scope, receive, send)

    return serve


def _new_app() -> FastAPI:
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
    errors.handle_in(app)
    return app
