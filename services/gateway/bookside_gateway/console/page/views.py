"""Each view of the console: what it fetches, and the template that shows it."""

import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, TypeVar
from urllib.parse import quote
from uuid import UUID

from fastapi.exceptions import RequestValidationError
from pydantic import Field, ValidationError
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException

from bookside import practice
from bookside.books import MAX_NAME
from bookside.rpc import context
from bookside.v1.retriever_pb2 import RetrieverServiceDescribeResponse as Book
from bookside.wordings import without_punctuation
from bookside_gateway.access.roles import Access, Role
from bookside_gateway.books.registry import Registry
from bookside_gateway.books.schemas import BookView
from bookside_gateway.console import answers
from bookside_gateway.console.items import Items, item_of
from bookside_gateway.console.page.charts import chart
from bookside_gateway.console.page.files import by_folder, one_file
from bookside_gateway.console.page.practice import PracticeQuery, overview
from bookside_gateway.console.page.templates import POLICY, excerpt, templates
from bookside_gateway.console.queries import Period, TurnQuery
from bookside_gateway.console.records import Records
from bookside_gateway.schemas.fields import Body
from bookside_gateway.uploads.files import Uploads

Model = TypeVar("Model", bound=Body)

# Gives the console an origin of its own, which holds over plain HTTP too. There a browser ignores
# the opener policy, and elsewhere it refuses a page that has both.
SANDBOX = (
    "sandbox allow-scripts allow-forms allow-modals allow-downloads allow-popups "
    "allow-popups-to-escape-sandbox"
)
OUTCOMES = ["answered", "declined", "failed", "abandoned"]
TABS = [
    ("files", "Files"),
    ("report", "Report"),
    ("turns", "Conversations"),
    ("answers", "Your answers"),
    ("practice", "Practice"),
    ("settings", "Settings"),
]
EXPECTED_WORDS = 8
# How long a search goes on before it shows what it has, and offers to look further back.
SEARCH_SECONDS = 2.0


class Place(Body):
    """Where in the console the author is. Readers' words are never in an address."""

    view: (
        Literal["report", "turns", "answers", "write", "practice", "item"]
        | Literal["files", "file", "settings", "books"]
        | None
    ) = None
    path: str = ""
    start: int = Field(0, ge=0)
    turn: UUID | None = None
    edit: UUID | None = None
    saved: UUID | None = None


@dataclass(frozen=True)
class Views:
    records: Records
    items: Items
    uploads: Uploads
    registry: Registry
    access: Access
    shares_origin: bool

    @property
    def headers(self) -> dict[str, str]:
        if self.shares_origin:
            return {"Content-Security-Policy": f"{POLICY}; {SANDBOX}"}
        return {"Content-Security-Policy": POLICY, "Cross-Origin-Opener-Policy": "same-origin"}

    def sign_in(self) -> str:
        return self._render("layout", None)

    async def render(self, params: QueryParams) -> str:
        place, book = _parse(Place, params), await self.records.book()
        match place.view or ("report" if params.keys() - {"fresh"} else self._home(book)):
            case "books":
                if self.access.role is not Role.OPERATOR:
                    raise HTTPException(403, "Only the operator sees the list of books.")
                books = await self.registry.views()
                return self._render("books", None, books=books, max_name=MAX_NAME, tabs=[])
            case "files":
                listed, pages = await self.uploads.overview(), book.pages if book else ()
                folders = by_folder(listed.files)
                return self._render("files", book, listed=listed, folders=folders, pages=pages)
            case "file":
                shown = await one_file(self.uploads, place.path, place.start)
                return self._render("file", book, **shown)
            case "settings":
                own = await self.registry.view(self.access.book)
                links = ' data-links="front-page"' if book and _has_no_site(book, own) else ""
                tag = f'<script async src="{{root}}widget.js"{links}></script>'
                return self._render("settings", book, own=own, script_tag=tag)
            case "turns" if place.turn:
                return await self._turn(place.turn, book)
            case "turns":
                return await self._turns(_parse(TurnQuery, params), book)
            case "answers":
                written = await self.records.answers()
                return self._render("answers", book, answers=written, saved=place.saved)
            case "write":
                return await self._editor(place, _parse(TurnQuery, params), book)
            case "practice":
                query, pages = _parse(PracticeQuery, params), book.pages if book else ()
                return self._render("practice", book, **await overview(self.items, query, pages))
            case "item":
                return await self._item_editor(place, _parse(PracticeQuery, params), book)
        report = await self.records.report(_parse(Period, params), book)
        today = datetime.now(UTC).date()
        charts = {
            "questions": chart(report.days, OUTCOMES),
            "tokens": chart(report.days, ["tokens"]),
        }
        return self._render("report", book, report=report, today=today, **charts)

    def _home(self, book: Book | None) -> str:
        """With nothing to report on yet, the place to start."""
        if book is None or book.passages:
            return "report"
        return "files" if self.access.book else "books"

    async def preview(self, written: answers.PreviewRequest) -> str:
        book = await self.records.book()
        replies = await self.records.replies(written, book) if written.answer else []
        try:
            preview, problem = await self.records.preview(written), ""
        except HTTPException as error:
            preview, problem = None, error.detail
        return self._render("preview", book, preview=preview, problem=problem, replies=replies)

    async def _turns(self, query: TurnQuery, book: Book | None) -> str:
        deadline = time.monotonic() + SEARCH_SECONDS
        page = await self.records.turns(query, book)
        while page.searched_to and len(page.turns) < query.limit and time.monotonic() < deadline:
            found = page.turns
            rest = query.model_copy(update={"cursor": page.next, "limit": query.limit - len(found)})
            page = await self.records.turns(rest, book)
            page.turns[:0] = found
        return self._render("turns", book, query=query, page=page)

    async def _turn(self, query_id: UUID, book: Book | None) -> str:
        turn = await self.records.turn(query_id, book)
        match = await self.records.match_for(turn)
        given = next(
            (a for a in await self.records.answers() if a.id == turn.author_answer_id), None
        )
        # What a right answer should hold, as far as that is known.
        expected = {"page": "", "text": ""}
        if match and match.is_own_wording:
            words = excerpt(match.answer.answer).split()[:EXPECTED_WORDS]
            expected["text"] = " ".join(words).strip("…")
        elif turn.sources:
            expected["page"] = turn.sources[0].url.partition("#")[0]
        is_its_question = (
            match
            and match.is_own_wording
            and (without_punctuation(turn.question) == without_punctuation(match.answer.question))
        )
        shown = {"match": match, "given": given, "is_its_question": is_its_question}
        return self._render("turn", book, turn=turn, expected=expected, **shown)

    async def _editor(self, place: Place, gap: TurnQuery, book: Book | None) -> str:
        written = await self.records.answer(place.edit) if place.edit else None
        turn = await self.records.turn(place.turn, book) if place.turn else None
        related: dict[str, str] = {}
        if turn:
            in_gap = gap.gap is not None or gap.section
            for each in [turn, *((await self.records.turns(gap, book)).turns if in_gap else ())]:
                text = " ".join((each.standalone_question or each.question).split())
                related.setdefault(without_punctuation(text), text)
        question = written.question if written else next(iter(related.values()), "")
        for known in (question, *(written.other_wordings if written else ())):
            related.pop(without_punctuation(known), None)
        return self._render(
            "write",
            book,
            written=written,
            turn=turn,
            question=question,
            related=list(related.values())[: answers.MAX_WORDINGS],
            pages=book.pages if book else (),
            limits=answers,
        )

    async def _item_editor(self, place: Place, query: PracticeQuery, book: Book | None) -> str:
        item = item_of((await self.items.listing()).item(place.edit)) if place.edit else None
        pages = book.pages if book else ()
        return self._render("item", book, item=item, page=query.page, pages=pages, limits=practice)

    def _render(self, name: str, book: Book | None, **values: Any) -> str:
        site = book.site_url if book and re.match("https?://", book.site_url) else None

        def address(url: str) -> str | None:
            if not answers.ADDRESS.match(url):
                return None
            if not url.startswith("/") or (self.shares_origin and not context.book.get()):
                return url
            if not site and book and book.upload_edition:
                return f"./#{quote(url)}"
            return site and site + url

        is_named, is_operator = bool(self.access.book), self.access.role is Role.OPERATOR
        console = "../../admin" if is_named else "admin"
        return templates.get_template(f"{name}.html").render(
            {"tabs": TABS} | values,
            home=self._home(book),
            is_named=is_named,
            books_console=console if is_operator and name != "books" else "",
            book_title=book.title if book else "",
            address=address,
            signed_in=name != "layout",
            shares_origin=self.shares_origin,
        )


def _has_no_site(book: Book, own: BookView) -> bool:
    return own.source == "console" and not book.site_url


def _parse(model: type[Model], params: QueryParams) -> Model:
    lists = {name: params.getlist(name) for name in ("cites", "section")}
    try:
        return model.model_validate({**params, **lists})
    except ValidationError as error:
        faults = [fault | {"loc": ("query", *fault["loc"])} for fault in error.errors()]
        raise RequestValidationError(faults) from None
