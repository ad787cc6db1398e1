"""The class's attempts, added up by week and item."""

from datetime import UTC, date, datetime, timedelta

import sqlalchemy as sa

from bookside.errors import InvalidInputError
from bookside.practice import option_key
from bookside.rpc import context
from bookside.v1.attempts_pb2 import CountAttemptsRequest, CountAttemptsResponse, ItemCounts
from bookside_logger import tables
from bookside_logger.tables import attempt_counts, wrong_choices


def week_of(time: datetime) -> date:
    day = time.astimezone(UTC).date() if time.tzinfo else time.date()
    return day - timedelta(days=day.weekday())


def _increase(
    connection: sa.Connection, table: sa.Table, key: dict[str, object], **amounts: int
) -> None:
    connection.execute(
        tables.insert(table, connection.dialect.name)
        .values(key | amounts | {"book": context.book.get()})
        .on_conflict_do_update(
            index_elements=list(table.primary_key),
            set_={name: table.c[name] + amount for name, amount in amounts.items()},
        )
    )


def add(
    connection: sa.Connection, item_id: str, at: datetime, *, attempts: int, right: bool
) -> None:
    key: dict[str, object] = {"week": week_of(at), "item_id": item_id}
    _increase(connection, attempt_counts, key, attempts=attempts, right_attempts=int(right))


def add_wrong_choice(connection: sa.Connection, item_id: str, at: datetime, option: str) -> None:
    key = {"week": week_of(at), "item_id": item_id, "option_key": option_key(option)}
    _increase(connection, wrong_choices, key, chosen=1)


def read(connection: sa.Connection, request: CountAttemptsRequest) -> CountAttemptsResponse:
    try:
        since = date.fromisoformat(request.since) if request.since else date(1970, 1, 1)
        until = date.fromisoformat(request.until) if request.until else date(9000, 1, 1)
    except ValueError:
        raise InvalidInputError("a week should be a date, as YYYY-MM-DD") from None

    def within(table: sa.Table) -> sa.ColumnElement[bool]:
        return tables.in_book(table) & table.c.week.between(since, until)

    counted, wrong = attempt_counts.c, wrong_choices.c
    sums = sa.func.sum(counted.attempts), sa.func.sum(counted.right_attempts)
    totals = sa.select(counted.item_id, *sums).where(within(attempt_counts))
    reply = CountAttemptsResponse()
    items = {
        item_id: reply.items.add(item_id=item_id, attempts=attempts, right=right)
        for item_id, attempts, right in connection.execute(totals.group_by(counted.item_id)).all()
    }
    # On Postgres, each statement may see an item that the one before it did not.
    unseen = ItemCounts()
    options = sa.select(wrong.item_id, wrong.option_key, sa.func.sum(wrong.chosen))
    options = options.where(within(wrong_choices)).group_by(wrong.item_id, wrong.option_key)
    for item_id, key, chosen in connection.execute(options).all():
        items.get(item_id, unseen).wrong_options[key] = chosen
    if request.by_week:
        weekly = sa.select(counted.week, counted.item_id, counted.attempts, counted.right_attempts)
        rows = connection.execute(weekly.where(within(attempt_counts))).all()
        places = {week: at for at, week in enumerate(sorted({row[0] for row in rows}))}
        reply.weeks.extend(map(str, places))
        for item in [*items.values(), unseen]:
            item.weekly_attempts[:] = item.weekly_right[:] = [0] * len(places)
        for week, item_id, attempts, right in rows:
            item, at = items.get(item_id, unseen), places[week]
            item.weekly_attempts[at], item.weekly_right[at] = attempts, right
    return reply
