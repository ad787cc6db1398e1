"""Reading back, through the HTTP API, all that was acknowledged in a soak."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from benchmarks.soak.book import Book


@dataclass
class Tally:
    """The lists describe each thing that went wrong."""

    acknowledged: int
    lost: list[str] = field(default_factory=list)
    duplicated: list[str] = field(default_factory=list)


def _logged_turns(book: Book) -> Iterator[dict]:
    cursor = ""
    while cursor is not None:
        page = book.as_teacher("GET", "admin/turns", params={"limit": 200, "cursor": cursor})
        yield from page["turns"]
        cursor = page["next"]


def _exchanges(book: Book, session_id: str) -> Counter[str]:
    """How often the session has each question with an answer after it."""
    session = book.read_back("GET", f"sessions/{session_id}", may_be_absent=True)
    messages = session.get("messages", [])
    return Counter(
        first["content"]
        for first, second in pairwise(messages)
        if (first["role"], second["role"]) == ("user", "assistant")
    )


def _turns(book: Book, logged: list[dict]) -> Tally:
    """Each must be once in the teacher's list, and once in its session."""
    acknowledged = [turn for turn in book.turns if turn.query_id]
    tally = Tally(len(acknowledged))
    sessions = {key: _exchanges(book, key) for key in {turn.session_id for turn in acknowledged}}
    # The stored question may be masked, so it is found by the turn's id.
    questions = {row["query_id"]: row["question"] for row in logged}
    stored = Counter(row["question"] for row in logged)
    sent = Counter(questions.get(turn.query_id, turn.question) for turn in book.turns)
    for turn in acknowledged:
        question = questions.get(turn.query_id)
        if question is None:
            tally.lost.append(f"{turn} is not in the teacher's list")
        elif not (copies := sessions[turn.session_id][question]):
            tally.lost.append(f"{turn} is not in its session")
        elif copies > 1:
            tally.duplicated.append(f"{turn} is in its session {copies} times")
        elif stored[question] > sent[question]:
            stored[question] -= 1
            tally.duplicated.append(f"{turn} is in the teacher's list more often than it was sent")
    return tally


def _votes(book: Book, logged: list[dict]) -> Tally:
    stored = {row["query_id"]: row["helpful"] for row in logged}
    voted = [turn for turn in book.turns if turn.helpful is not None]
    return Tally(len(voted), [str(t) for t in voted if stored.get(t.query_id) != t.helpful])


def _attempts(book: Book) -> Tally:
    """Each must be in its set's score, and once in the class's count for its item."""
    tally, in_sets = Tally(0), Counter[str]()
    for attempt in book.attempts:
        score = book.read_back("GET", f"practice/{attempt.practice_id}", may_be_absent=True)
        is_kept = score.get("asked") == 1
        if attempt.is_right is not None:
            tally.acknowledged += 1
            if not is_kept or score["right"] != attempt.is_right:
                tally.lost.append(f"{attempt} has the score {score}")
        in_sets[attempt.item_id] += is_kept or attempt.is_right is not None
    for item in book.as_teacher("GET", "admin/practice")["items"]:
        extra = item["attempts"] - in_sets[item["id"]]
        problem = f"item {item['id']} counts {item['attempts']} of {in_sets[item['id']]} attempts"
        (tally.duplicated if extra > 0 else tally.lost).extend([problem] * abs(extra))
    return tally


def _uploads(book: Book) -> Tally:
    """A version that is still found after it was replaced or removed counts as duplicated."""
    tally = Tally(len(book.uploads))
    for upload in book.uploads:
        is_found = book.finds(upload.marker)
        if not upload.was_found or (upload.is_current and not is_found):
            tally.lost.append(f"{upload} is not found")
        elif is_found and not upload.is_current:
            tally.duplicated.append(f"{upload} is still found")
    return tally


def check(book: Book) -> dict[str, Tally]:
    logged = list(_logged_turns(book))
    return {
        "turns": _turns(book, logged),
        "votes": _votes(book, logged),
        "attempts": _attempts(book),
        "uploads": _uploads(book),
        "first files": Tally(len(book.first_files), sorted(book.first_files - book.live_files())),
    }
