"""The console's routes for programs, under /api/admin."""

from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import APIRouter, Query, Response

from bookside_gateway.console.answers import (
    AuthorAnswer,
    AuthorAnswerList,
    NewAnswer,
    Preview,
    PreviewRequest,
)
from bookside_gateway.console.export import as_markdown
from bookside_gateway.console.queries import ReportQuery, TurnQuery
from bookside_gateway.console.records import Records
from bookside_gateway.console.report import Report, as_csv
from bookside_gateway.console.turns import Turns, WholeTurn, eval_row
from bookside_gateway.http.errors import documented
from bookside_gateway.schemas.fields import Text

UNKNOWN = documented(404)
CONFLICT = documented(404, 409)
Expected = Annotated[Text | None, Query(max_length=2000)]


def api_routes(records: Records) -> APIRouter:
    router = APIRouter(prefix="/api/admin", responses=documented(401))

    @router.get("/report", response_model=Report, responses=_also("text/csv"))
    async def report(query: Annotated[ReportQuery, Query()]) -> Response:
        """What readers asked in a period, and what the book lacks."""
        found = await records.report(query, await records.book())
        if query.format == "json":
            return Response(found.model_dump_json(), media_type="application/json")
        return _file(as_csv(found), f"bookside-{found.since}-{found.until}.csv", "text/csv")

    @router.get("/turns")
    async def list_turns(query: Annotated[TurnQuery, Query()]) -> Turns:
        """A page of turns. Those of deleted conversations are left out."""
        return await records.turns(query, await records.book())

    @router.get("/turns/{query_id}", responses=UNKNOWN)
    async def get_turn(query_id: UUID) -> WholeTurn:
        """A turn, and those before it in its conversation."""
        return await records.turn(query_id, await records.book())

    @router.get(
        "/turns/{query_id}/eval",
        response_class=Response,
        responses=UNKNOWN | _also("application/jsonl"),
    )
    async def export_turn(query_id: UUID, page: Expected = None, text: Expected = None) -> Response:
        """The turn as a row for `bookside eval`, expecting an answer to cite `page` and say `text`.

        With neither given, it expects the page that the turn cited, or a decline if it cited none.
        """
        turn = await records.turn(query_id, await records.book())
        if page is None and text is None and turn.sources:
            page = turn.sources[0].url.partition("#")[0]
        row = eval_row(turn, page=page or "", text=text or "")
        return _file(row, f"question-{query_id.hex[:8]}.jsonl", "application/jsonl")

    @router.post("/turns/{query_id}/not-this-question", responses=CONFLICT)
    async def exclude_question(query_id: UUID) -> AuthorAnswer:
        """Stop giving the turn's question the author's answer that it got, or would get now."""
        return await records.exclude(await records.turn(query_id, None))

    @router.get("/answers", response_model=AuthorAnswerList, responses=_also("text/markdown"))
    async def list_answers(format: Literal["json", "markdown"] = "json") -> Any:
        """The answers that the author wrote. As Markdown, they are a page for the book."""
        answers = await records.answers()
        if format == "json":
            return AuthorAnswerList(answers=answers)
        return _file(as_markdown(answers), "bookside-answers.md", "text/markdown")

    @router.post("/answers", status_code=201)
    async def add_answer(written: NewAnswer) -> AuthorAnswer:
        """Save an answer. It is given alone for its wordings, and with the book's for others."""
        return await records.save(written)

    @router.post("/answers/preview")
    async def preview_answer(written: PreviewRequest) -> Preview:
        """Which logged questions an answer would take. Nothing is saved."""
        return await records.preview(written)

    @router.get("/answers/{id}", responses=UNKNOWN)
    async def get_answer(id: UUID) -> AuthorAnswer:
        """One of the author's answers."""
        return await records.answer(id)

    @router.put("/answers/{id}", responses=CONFLICT)
    async def replace_answer(id: UUID, written: NewAnswer) -> AuthorAnswer:
        """Replace an answer."""
        return await records.save(written, id)

    @router.delete("/answers/{id}", status_code=204, responses=UNKNOWN)
    async def delete_answer(id: UUID) -> None:
        """Delete an answer, so that the book answers its question again."""
        await records.delete(id)

    return router


def _also(media_type: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {}}}}


def _file(content: str | bytes, name: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type=media_type, headers=headers)
