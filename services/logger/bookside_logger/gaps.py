"""What the book did not serve: declined questions by meaning, down-voted answers by section.

A vote against an answer is about the section that gave it. Its question may be only "Can you give
an example?", whose meaning would tie it to any gap at all.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import sqlalchemy as sa
from cachetools import TTLCache

from bookside.moved_pages import Pages
from bookside.rpc import context
from bookside.v1 import logger_pb2 as pb
from bookside.v1.common_pb2 import Citation
from bookside_logger import filters, listing
from bookside_logger.database import Database
from bookside_logger.filters import Condition, Period, WordingKey
from bookside_logger.report import commonest
from bookside_logger.tables import logs

# Of each of the two kinds.
MAX_GAPS = 50
EXAMPLES = 5
COMMENTS = 10
# Grouping takes time and memory by the square of this.
MAX_WORDINGS = 2000
# For this long, a gap's link lists the wordings that the last report counted.
REMEMBER_SECONDS = 600
REMEMBERED_BOOKS = 32


@dataclass(frozen=True)
class Unserved:
    """The declined turns of one wording, or its down-voted answers from one section."""

    wording: pb.Wording
    # With the wording's key it tells these turns from the rest.
    second_key: int
    downvoted: int
    section: Citation | None
    comments: list[str]
    near_miss: bool
    """Whether the latest of them was one."""

    @property
    def key(self) -> int:
        return self.wording.key ^ self.second_key


Group = list[Unserved]


class Gaps:
    def __init__(self, database: Database, similarity: float) -> None:
        self._database, self._similarity = database, similarity
        self._members: TTLCache[str, dict[tuple[Period, int], list[WordingKey]]]
        self._members = TTLCache(REMEMBERED_BOOKS, REMEMBER_SECONDS)

    async def find(self, period: Period, pages: Pages) -> list[pb.Gap]:
        """Largest first."""
        declined = [
            _gap(group, pb.TurnFilter(gap=group[0].key), declined=True)
            for group in await self._declined(period, pages)
        ]
        sections: dict[str, Group] = {}
        for each in await self._database.long_read(partial(_downvoted, period=period, pages=pages)):
            sections.setdefault(each.section.url if each.section else "", []).append(each)
        downvoted = [
            _gap(group, pb.TurnFilter(section={each.second_key for each in group}), declined=False)
            for group in sections.values()
        ]
        return _largest(_largest(declined)[:MAX_GAPS] + _largest(downvoted)[:MAX_GAPS])

    async def members(self, wanted: pb.TurnFilter) -> list[WordingKey]:
        """The wordings of the gap that a filter names; none if it is gone."""
        period = Period.parse(wanted.since, wanted.until)
        if (period, wanted.gap) not in self._members.get(context.book.get(), {}):
            await self._declined(period, Pages([]))
        return self._members.get(context.book.get(), {}).get((period, wanted.gap), [])

    async def _declined(self, period: Period, pages: Pages) -> list[Group]:
        found = await self._database.long_read(partial(_declined, period=period, pages=pages))
        groups = await asyncio.to_thread(by_meaning, found, self._similarity)
        remembered = self._members[context.book.get()] = {}
        for group in groups:
            members = [(each.wording.key, each.second_key) for each in group]
            remembered.update({(period, each.key): members for each in group})
        return groups


def by_meaning(declined: Sequence[Unserved], similarity: float) -> list[Group]:
    """Only vectors of one model are compared; a wording with none stands alone."""
    groups = [[each] for each in declined if not each.wording.vector]
    by_model: dict[tuple[str, int], Group] = {}
    for each in declined:
        if vector := each.wording.vector:
            by_model.setdefault((each.wording.embedding_model, len(vector)), []).append(each)
    for alike in by_model.values():
        from bookside_logger.clustering import cluster_packed  # loads numpy and networkx

        clusters = cluster_packed([each.wording.vector for each in alike], similarity)
        groups += [[alike[i] for i in members] for members in clusters]
    return groups


def _declined(connection: sa.Connection, period: Period, pages: Pages) -> Group:
    which = period.condition & filters.DECLINED
    return _unserved(connection, which, filters.STANDALONE_KEY, pages, cited=False)


def _downvoted(connection: sa.Connection, period: Period, pages: Pages) -> Group:
    which = period.condition & filters.ANSWERED & filters.DOWNVOTED
    section = filters.first_cited(connection.dialect.name)
    return _unserved(connection, which, section, pages, cited=True)


def _unserved(
    connection: sa.Connection,
    which: Condition,
    second_key: sa.ColumnElement[Any],
    pages: Pages,
    *,
    cited: bool,
) -> Group:
    which &= filters.ABOUT_A_SUBJECT
    commented = (
        sa.select(logs.c.question_key, second_key, logs.c.feedback_comment)
        .where(which, filters.COMMENTED, filters.DOWNVOTED)
        .order_by(logs.c.timestamp.desc())
        .limit(MAX_WORDINGS)
    )
    comments: dict[WordingKey, list[str]] = {}
    for key, second, comment in connection.execute(commented):
        comments.setdefault((key, second), []).append(comment)
    more = logs.c["near_miss", "nearest_section", "citations"]
    found = []
    for row in commonest(connection, which, MAX_WORDINGS, second_key, *more):
        section = next(iter(row.citations), None) if cited else row.nearest_section
        found.append(
            Unserved(
                wording=listing.wording(row, row.asked),
                second_key=row.second_key,
                downvoted=row.downvoted,
                section=pages.current(Citation(**section)) if section else None,
                comments=comments.get((row.question_key, row.second_key), []),
                near_miss=bool(row.near_miss),
            )
        )
    return found


def _gap(group: Group, turns: pb.TurnFilter, *, declined: bool) -> pb.Gap:
    asked: Counter[int] = Counter()
    nearest: Counter[str] = Counter()
    for each in group:
        asked[each.wording.key] += each.wording.count
        if each.section:
            nearest[each.section.url] += each.wording.count
    wordings = {each.wording.key: each.wording for each in reversed(group)}
    sections = {each.section.url: each.section for each in group if each.section}
    comments = dict.fromkeys(comment for each in group for comment in each.comments)
    gap = pb.Gap(
        count=asked.total(),
        declined=asked.total() if declined else 0,
        downvoted=sum(each.downvoted for each in group),
        nearest_section=sections[nearest.most_common(1)[0][0]] if nearest else None,
        comments=list(comments)[:COMMENTS],
        turns=turns,
        covered=2 * sum(each.wording.count for each in group if each.near_miss) >= asked.total(),
    )
    # Equal counts keep the group's order, which has the most typical first.
    for key, count in asked.most_common(EXAMPLES):
        gap.examples.append(wordings[key].question)
        gap.wordings.append(wordings[key])
        gap.wordings[-1].count = count
    return gap


def _largest(gaps: list[pb.Gap]) -> list[pb.Gap]:
    return sorted(gaps, key=lambda gap: -gap.count)
