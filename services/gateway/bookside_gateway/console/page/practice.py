"""What the console's views of practice show, worked out from the bank and the counts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import Any

from pydantic import Field

from bookside.moved_pages import page_of
from bookside.v1 import practice_pb2 as pb
from bookside.v1.attempts_pb2 import CountAttemptsRequest, ItemCounts
from bookside.v1.common_pb2 import Citation
from bookside_gateway.console.items import Items, item_of
from bookside_gateway.schemas.fields import Body
from bookside_gateway.schemas.requests import MAX_CONTEXT

WEEKS, SECTIONS, MOST_MISSED, ITEMS_AT_ONCE = 8, 15, 10, 50
WEEK = timedelta(weeks=1)


class PracticeQuery(Body):
    until: date | None = Field(None, ge=date(2000, 1, 1), le=date(2999, 1, 1))
    weeks: int = Field(WEEKS, ge=1, le=WEEKS)
    page: str = Field("", max_length=MAX_CONTEXT)
    start: int = Field(0, ge=0)
    drafted: int | None = None


@dataclass
class Tally:
    attempts: int = 0
    wrong: int = 0

    def add(self, attempts: int, right: int) -> None:
        self.attempts += attempts
        self.wrong += attempts - right


@dataclass
class SectionRow:
    section: Citation
    total: Tally = field(default_factory=Tally)
    weeks: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))


def _monday(day: date) -> date:
    return day - timedelta(days=day.weekday())


def _by_section(
    tried: Sequence[tuple[pb.Item, ItemCounts]], weeks: Sequence[str]
) -> list[SectionRow]:
    """Those with the most wrong answers first."""
    rows: dict[str, SectionRow] = {}
    for item, counts in tried:
        if (row := rows.get(item.section.url)) is None:
            row = rows[item.section.url] = SectionRow(item.section)
        row.total.add(counts.attempts, counts.right)
        for week, *figures in zip(weeks, counts.weekly_attempts, counts.weekly_right, strict=True):
            row.weeks[week].add(*figures)
    return sorted(rows.values(), key=lambda row: -row.total.wrong)


async def overview(items: Items, query: PracticeQuery, pages: Sequence[Citation]) -> dict[str, Any]:
    """Of the book, or of one of its pages."""
    this_week = _monday(datetime.now(UTC).date())
    last = _monday(query.until or this_week)
    weeks = [last - n * WEEK for n in reversed(range(query.weeks))]
    span = CountAttemptsRequest(since=str(weeks[0]), until=str(last), by_week=True)
    listing, counted = await items.counted(span)
    counts = {each.item_id: each for each in counted.items}
    wanted = page_of(query.page)
    bank = [i for i in listing.items if not query.page or page_of(i.section.url) == wanted]
    tried = [(item, counts[item.id]) for item in bank if item.id in counts]
    missed = [pair for pair in tried if pair[1].right < pair[1].attempts]
    missed.sort(key=lambda pair: pair[1].right - pair[1].attempts)
    live = Counter(page_of(i.section.url) for i in bank if i.status == pb.ITEM_STATUS_LIVE)
    waiting = [i for i in bank if i.status in (pb.ITEM_STATUS_DRAFT, pb.ITEM_STATUS_ORPHANED)]
    others = [i for i in bank if i.status != pb.ITEM_STATUS_DRAFT] if query.page else []
    end = query.start + ITEMS_AT_ONCE

    def shown(some: Sequence[pb.Item]) -> list[Any]:
        return [item_of(item, counts.get(item.id)) for item in some]

    return {
        "query": query,
        "page": next((page for page in pages if query.page and page_of(page.url) == wanted), None),
        "weeks": weeks,
        "earlier": weeks[0] - WEEK,
        "later": min(last + query.weeks * WEEK, this_week) if last < this_week else None,
        "attempts": sum(each.attempts for _, each in tried),
        "right": sum(each.right for _, each in tried),
        "live": live.total(),
        "waiting_count": len(waiting),
        "waiting": shown(waiting[:ITEMS_AT_ONCE]),
        "sections": _by_section(tried, counted.weeks)[:SECTIONS],
        "missed": shown([item for item, _ in missed[:MOST_MISSED]] if not query.page else []),
        "items": shown(others[query.start : end]),
        "more": end if end < len(others) else None,
        "pages": [(page, live[page_of(page.url)]) for page in pages],
        "can_draft": listing.can_draft,
    }
