"""A tutor's recorded replies, put through the real writer, and what the reader gets of them."""

import json
import re
from collections import defaultdict
from pathlib import Path

from benchmarks.checker import passages
from benchmarks.checker.reviews import Reviews
from bookside.languages import detect, letters
from bookside.v1.answerer_pb2 import Answer, AnswerRequest
from bookside.v1.common_pb2 import OUTCOME_ANSWERED, OUTCOME_DECLINED
from bookside_answerer.grounding.review import PROMPT
from bookside_answerer.grounding.segments import split
from bookside_answerer.written.messages import NOT_IN_BOOK
from bookside_answerer.written.writer import Writer

# `{{right||wrong}}` stands where an error is planted in a copy of the reply.
PLANTED = re.compile(r"\{\{(.*?)\|\|(.*?)\}\}")
MARK = re.compile(r" \[(\d+)\]")


async def _written(row: dict, text: str, name: str, root: Path, writer: Writer, reviews) -> Answer:
    book = root / "books" / row["id"].partition("-")[0]
    found = {number: passages.find(book, *place) for number, place in row["passages"].items()}
    if not all(found[number] for number in MARK.findall(text)):
        raise SystemExit(f"{book} lacks a passage that {name} cites")
    numbers = [number for number, passage in found.items() if passage]
    text = MARK.sub(lambda mark: f" [{numbers.index(mark[1]) + 1}]", text)
    asked = AnswerRequest(question={"query": row["question"]})
    asked.found.request.language = detect(row["question"], "en")
    for number in numbers:
        asked.found.sources.add(passage=found[number]).passage.id = number

    async def replay(reply, messages, tools, **_):
        is_review = messages[0]["content"] == PROMPT
        said = await reviews.reply(name, messages) if is_review else text
        for word in re.findall(r"\s*\S+", said):
            reply.text += word
            yield word
        reply.finish_reason = "stop"

    writer.chat.stream, writer.settings = (
        replay,
        writer.settings.model_copy(update={"review": bool(reviews)}),
    )
    writing = writer.begin(asked)
    async for _ in writing.stream():
        pass
    return writing.answer or Answer()


def _sentences(text: str) -> dict[str, bool]:
    """Whether each has a mark, by its letters."""
    return {
        letters(MARK.sub("", s.text)): bool(MARK.search(s.text)) for s in split(text) if not s.code
    }


async def measure(root: Path, half: str, writer: Writer, reviews: Reviews | None) -> dict:
    """For each measure, whether each case meets it, with the case's words."""
    results = defaultdict(list)
    lines = Path(__file__).with_name("replies.jsonl").read_text("utf-8").splitlines()
    for row in (row for row in map(json.loads, lines) if row["half"] == half):
        name, good, bad = row["id"], *(PLANTED.sub(side, row["reply"]) for side in (r"\1", r"\2"))
        answer = await _written(row, good, name, root, writer, reviews)
        if good == NOT_IN_BOOK:
            results["Declines that reach the reader"].append(
                (answer.outcome == OUTCOME_DECLINED, name)
            )
            continue
        is_whole = letters(MARK.sub("", answer.text)) == letters(MARK.sub("", good))
        reaches = is_whole and answer.outcome == OUTCOME_ANSWERED
        results["Good answers that reach the reader"].append((reaches, name))
        warned = " ".join(conflict.sentence for conflict in answer.conflicts)
        results["Good answers with no warning"].append((reaches and not warned, warned))
        written, shown = _sentences(good), _sentences(answer.text)
        results["Marked sentences that keep a mark"] += [
            (shown.get(key, False), f"{name} {key}") for key, marked in written.items() if marked
        ]
        if bad != good:
            planted = await _written(row, bad, f"{name}-planted", root, writer, reviews)
            (right,), (wrong,) = (
                a.keys() - b.keys()
                for a, b in [(written, _sentences(bad)), (_sentences(bad), written)]
            )
            is_caught = shown.get(right, False) and not _sentences(planted.text).get(wrong)
            results["Planted errors with no mark, whose true sentence has one"].append(
                (is_caught, f"{name} {wrong}")
            )
            is_warned = any(letters(c.sentence) == wrong for c in planted.conflicts)
            results["Planted errors with a warning"].append((is_warned, f"{name} {wrong}"))
    return results
