"""The author's report as the public sees it: its JSON shape, and the same as CSV."""

import csv
import datetime as dt
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Annotated, Any
from uuid import UUID

from pydantic import Field

from bookside.moved_pages import page_of
from bookside.v1 import logger_pb2 as pb
from bookside.v1.retriever_pb2 import RetrieverServiceDescribeResponse as Book
from bookside_gateway.console.links import Link, Part
from bookside_gateway.console.queries import query_string
from bookside_gateway.recording.masking import mask_session_ids

COUNTS = ("answered", "declined", "failed", "abandoned", "tokens", "helpful", "unhelpful")
COLUMNS = (
    *("table", "rank", "date", "text", "section", "url", "count"),
    *("questions", *COUNTS, "downvoted", "value"),
)
# A CSV may be printed to a terminal, which would obey these.
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


TurnsQuery = Annotated[
    str, Field(description="The query string with which `/api/admin/turns` lists its turns.")
]


class Counts(Part):
    questions: int = Field(description="Turns of every outcome but small talk.")
    answered: int
    declined: int
    failed: int
    abandoned: int
    tokens: int
    helpful: int = Field(description="Votes for an answer.")
    unhelpful: int = Field(description="Votes against.")


class Day(Counts):
    date: dt.date


class Totals(Counts):
    answered_share: float | None = Field(description="Of answered and declined questions.")
    helpful_share: float | None = Field(description="Of votes.")


class ResponseTimes(Part):
    mean: float
    median: float
    p95: float


class Wording(Part):
    question: str
    count: int
    query_id: UUID = Field(description="The latest turn that asked it.")
    author_answer_id: UUID | None = Field(description="The author's answer that now takes it.")
    turns: TurnsQuery


class Gap(Part):
    """Declined questions of like meaning or, if `declined` is 0, a section's down-voted answers."""

    count: int
    declined: int
    downvoted: int = Field(description="Declined questions can be voted down too.")
    examples: list[str] = Field(description="The commonest, then any that an answer misses.")
    wordings: list[Wording] = Field(description="More about each of `examples`.")
    answered: bool = Field(description="Whether the author's answers now take all its wordings.")
    covered: bool = Field(
        description="Whether the book has the subject: at least half were declined as near misses."
    )
    comments: list[str]
    nearest_section: Link | None
    turns: TurnsQuery


class Comment(Part):
    query_id: UUID
    asked_at: dt.datetime
    question: str
    helpful: bool
    comment: str


class PopularQuestion(Part):
    question: str
    count: int
    turns: TurnsQuery


class CitedSection(Link):
    count: int
    turns: TurnsQuery


class Report(Part):
    since: dt.date
    until: dt.date
    site_url: str | None = Field(description="The origin that each `url` belongs to, if known.")
    totals: Totals
    response_time_ms: ResponseTimes | None
    active_sessions: int = Field(description="With a question in the last 30 minutes.")
    gaps: list[Gap]
    comments: list[Comment] = Field(description="The latest 100, with votes for and against.")
    comment_count: int
    popular_questions: list[PopularQuestion]
    cited_sections: list[CitedSection]
    uncited_pages: list[Link] | None = Field(description="Null while the retriever is down.")
    days: list[Day]


def build(summary: pb.ReportResponse, book: Book | None, answered_by: Mapping[str, str]) -> Report:
    """`answered_by` leads from a wording's latest turn to the author's answer that takes it."""
    totals = _counts(summary.days)
    cited = set(map(page_of, summary.cited_pages))
    days = [Day(date=dt.date.fromisoformat(day.date), **_counts([day])) for day in summary.days]
    times = summary.response_time_ms
    turns = partial(query_string, since=days[0].date, until=days[-1].date)
    return Report(
        since=days[0].date,
        until=days[-1].date,
        site_url=(book and book.site_url) or None,
        totals=Totals(
            **totals,
            answered_share=_share(totals["answered"], totals["declined"]),
            helpful_share=_share(totals["helpful"], totals["unhelpful"]),
        ),
        response_time_ms=ResponseTimes(
            mean=round(times.mean, 1), median=times.median, p95=times.p95
        )
        if summary.HasField("response_time_ms")
        else None,
        active_sessions=summary.active_sessions,
        gaps=[_gap(gap, turns, answered_by) for gap in summary.gaps],
        comments=[
            Comment(
                query_id=UUID(each.query_id),
                asked_at=each.asked_at.ToDatetime(dt.UTC),
                question=each.question,
                helpful=each.helpful,
                comment=mask_session_ids(each.comment),
            )
            for each in summary.commented
        ],
        comment_count=summary.comments,
        popular_questions=[
            PopularQuestion(
                question=each.question,
                count=each.count,
                turns=turns(filter="questions", wording=each.key),
            )
            for each in summary.popular_questions
        ],
        cited_sections=[
            CitedSection(
                **dict(_as_counted(Link.model_validate(each.section))),
                count=each.count,
                turns=turns(cites=list(each.keys)),
            )
            for each in summary.cited_sections
        ],
        uncited_pages=[Link.model_validate(p) for p in book.pages if page_of(p.url) not in cited]
        if book
        else None,
        days=days,
    )


def _as_counted(link: Link) -> Link:
    """Citations are counted by address, which in a PDF is a page with several sections."""
    if not (page := link.url.partition("#page=")[2]):
        return link
    return link.model_copy(update={"title": f"{link.title.rsplit(' › ', 1)[0]} › page {page}"})


def _gap(gap: pb.Gap, turns: Callable[..., str], answered_by: Mapping[str, str]) -> Gap:
    turns = partial(
        turns, gap=gap.turns.gap if gap.declined else None, section=gap.turns.section[:]
    )
    wordings = [
        Wording.model_validate(
            {
                "question": each.question,
                "count": each.count,
                "query_id": each.query_id,
                "author_answer_id": answered_by.get(each.query_id),
                "turns": turns(wording=each.key),
            }
        )
        for each in gap.wordings
    ]
    return Gap(
        count=gap.count,
        declined=gap.declined,
        downvoted=gap.downvoted,
        examples=list(gap.examples),
        wordings=wordings,
        answered=all(each.author_answer_id for each in wordings),
        covered=gap.covered,
        comments=list(map(mask_session_ids, gap.comments)),
        nearest_section=Link.model_validate(gap.nearest_section)
        if gap.HasField("nearest_section")
        else None,
        turns=turns(),
    )


def as_csv(report: Report) -> bytes:
    """Every part in one sheet, told apart by the `table` column."""
    sheet = io.StringIO()
    writer = csv.DictWriter(sheet, COLUMNS)
    writer.writeheader()
    writer.writerows({name: _inert(cell) for name, cell in row.items()} for row in _rows(report))
    # Without the byte-order mark, Excel garbles accents.
    return sheet.getvalue().encode("utf-8-sig")


def _rows(report: Report) -> Iterator[dict[str, Any]]:
    def linked(link: Link | None) -> dict[str, str]:
        return {"section": link.title, "url": (report.site_url or "") + link.url} if link else {}

    times = {f"{name}_response_time_ms": value for name, value in report.response_time_ms or ()}
    period = {"since": report.since, "until": report.until}
    for name, value in (period | dict(report.totals) | times).items():
        yield {"table": "summary", "text": name, "value": value}
    for rank, gap in enumerate(report.gaps, 1):
        numbers = gap.model_dump(include={"count", "declined", "downvoted"})
        first = {"table": "gap", "rank": rank, "text": gap.examples[0]}
        first["value"] = "answered" if gap.answered else "covered" if gap.covered else None
        yield first | numbers | linked(gap.nearest_section)
        yield from ({"table": "gap_example", "rank": rank, "text": t} for t in gap.examples[1:])
        yield from ({"table": "gap_comment", "rank": rank, "text": t} for t in gap.comments)
    for rank, said in enumerate(report.comments, 1):
        row = {"table": "comment", "rank": rank, "date": said.asked_at.date()}
        yield row | {"text": said.comment, "helpful" if said.helpful else "unhelpful": 1}
        yield row | {"table": "comment_question", "text": said.question}
    for rank, each in enumerate(report.popular_questions, 1):
        yield {
            "table": "popular_question",
            "rank": rank,
            "text": each.question,
            "count": each.count,
        }
    for rank, section in enumerate(report.cited_sections, 1):
        yield {"table": "cited_section", "rank": rank, "count": section.count, **linked(section)}
    yield from ({"table": "uncited_page", **linked(page)} for page in report.uncited_pages or ())
    yield from ({"table": "day", **dict(day)} for day in report.days)


def _inert(cell: Any) -> Any:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe leads it."""
    if not isinstance(cell, str):
        return cell
    # One line, and no bare formula after a `;`, at which Excel splits in many locales.
    parts = " ".join(_CONTROLS.sub("", cell).split()).split(";")
    return ";".join(
        f"'{part}" if part.lstrip(' "').startswith(tuple("=+-@＝＋－＠")) else part
        for part in parts
    )


def _counts(days: Sequence[pb.DayCounts]) -> dict[str, int]:
    sums = {name: sum(getattr(day, name) for day in days) for name in COUNTS}
    return sums | {"questions": sum(sums[outcome] for outcome in COUNTS[:4])}


def _share(part: int, rest: int) -> float | None:
    return round(part / (part + rest), 4) if part + rest else None
