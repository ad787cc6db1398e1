"""Which items a learner gets next. What they missed comes first, and comes back as FSRS says."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import TYPE_CHECKING

from bookside.v1 import practice_pb2 as pb
from bookside_answerer.practice.bank import Entry
from bookside_answerer.practice.scope import Scope

if TYPE_CHECKING:
    from fsrs import Scheduler

# What was missed in an evening is due the next morning, and not only 24 hours on.
EARLY = timedelta(hours=14)
# Under the logger's memory of a learner, so that no item is forgotten before it is due.
LONGEST_INTERVAL_DAYS = 120


@dataclass(frozen=True)
class Memory:
    """Of one item, for one learner."""

    is_missed: bool
    last_seen: datetime
    due: datetime | None
    """None if they never missed it."""


@cache
def _scheduler() -> "Scheduler":
    from fsrs import Scheduler

    # No steps of minutes: a missed item is there at once, until it is got right.
    return Scheduler(
        learning_steps=(),
        relearning_steps=(),
        maximum_interval=LONGEST_INTERVAL_DAYS,
        enable_fuzzing=False,
    )


def _memory(attempts: Sequence[pb.PastAttempt]) -> Memory:
    from fsrs import Card, Rating

    card, last = Card(card_id=0), attempts[-1]
    was_missed = any(attempt.result != pb.RESULT_RIGHT for attempt in attempts)
    for attempt in attempts if was_missed else ():
        rating = Rating.Hard if attempt.hints else Rating.Good
        rating = rating if attempt.result == pb.RESULT_RIGHT else Rating.Again
        card, _ = _scheduler().review_card(card, rating, attempt.at.ToDatetime(UTC))
    due = card.due - EARLY if was_missed else None
    return Memory(last.result != pb.RESULT_RIGHT, last.at.ToDatetime(UTC), due)


def memories(history: Sequence[pb.PastAttempt]) -> dict[str, Memory]:
    """Worked out afresh from the attempts, so that no schedule is stored, or is moved twice."""
    by_item: dict[str, list[pb.PastAttempt]] = {}
    for attempt in history:
        if attempt.result:
            by_item.setdefault(attempt.item_id, []).append(attempt)
    return {item_id: _memory(attempts) for item_id, attempts in by_item.items()}


def choose(
    entries: Sequence[Entry],
    scope: Scope,
    known: dict[str, Memory],
    *,
    count: int,
    review: bool,
    now: datetime,
) -> list[pb.Item]:
    def is_wanted_back(entry: Entry) -> bool:
        memory = known.get(entry.item.id)
        return bool(memory and (memory.is_missed or (memory.due and memory.due <= now)))

    def order(entry: Entry) -> tuple[object, ...]:
        item, memory = entry.item, known.get(entry.item.id)
        return (
            not (memory and memory.is_missed),
            not is_wanted_back(entry),
            memory.last_seen.timestamp() if memory else 0,
            not scope.is_on_topic(entry),
            # With neither a key nor a solution, a reader has only the section to check by.
            not (item.options or item.answer),
            # A choice is quicker, and is marked for the reader, so it is twice as likely.
            random.expovariate(2 if item.options else 1),
        )

    live = (e for e in entries if e.item.status == pb.ITEM_STATUS_LIVE and scope.holds(e))
    chosen: dict[str, pb.Item] = {}
    for entry in sorted(filter(is_wanted_back, live) if review else live, key=order):
        # Two pages may define one term, and the first answer would give away the second.
        chosen.setdefault(entry.term or entry.item.id, entry.item)
    return list(chosen.values())[:count]
