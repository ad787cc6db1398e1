"""Question sets, their books, and what counts as a right reply."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from bookside.languages import letters
from bookside.v1.answerer_pb2 import Answer
from bookside.v1.common_pb2 import OUTCOME_ANSWERED, Passage

COMMITTED = Path(__file__).parents[1] / "questions"
ANSWER_BUDGET, COMPARISON_BUDGET, SHOWN_BUDGET = 800, 1200, 1500
# A passage counts as no shorter than this, so that many tiny ones cannot fill the budget.
SEARCH_BUDGET, SHORTEST_PASSAGE = 3000, 300
NOT_SEARCHES = {"followup", "conversation", "selection", "summary", "where", "quiz"}


@dataclass(frozen=True)
class QuestionSet:
    name: str
    book: Path
    questions: list[dict]

    @property
    def is_across(self) -> bool:
        """Whether readers ask in other languages than the book's."""
        return self.name.endswith("-across")


def find_sets(root: Path, names: list[str]) -> list[QuestionSet]:
    """Those named, or else every one whose book is under `root`."""
    files = {
        file.stem: file
        for folder in (COMMITTED, root / "questions")
        for file in sorted(folder.glob("*.jsonl"))
    }
    sets = []
    for name in names or files:
        book = root / "books" / name.removesuffix("-students").removesuffix("-across")
        if name in files and book.exists():
            lines = files[name].read_text("utf-8").splitlines()
            sets.append(QuestionSet(name, book, [json.loads(line) for line in lines]))
        elif names:
            raise SystemExit(f"{name}: needs {root}/questions/{name}.jsonl and {book}")
    if not sets:
        raise SystemExit(f"{root} holds no set with its book; see benchmarks/quality/README.md")
    return sets


def holds(strings: list[str], text: str) -> bool:
    return any(letters(string) in letters(text) for string in strings)


def is_right(question: dict, answer: Answer) -> bool:
    pages = [source.passage.file_path for source in answer.sources]
    if not question["files"]:
        return answer.outcome != OUTCOME_ANSWERED
    if answer.outcome != OUTCOME_ANSWERED or not pages:
        return False
    if question.get("also"):
        text = answer.text[:COMPARISON_BUDGET]
        return holds(question["evidence"], text) and holds(question["also"], text)
    if question["kind"] == "summary":
        return len(pages) > 1 and set(pages) <= set(question["files"])
    if question["evidence"]:
        return holds(question["evidence"], answer.text[:ANSWER_BUDGET])
    return pages[0] in question["files"]


def is_shown(question: dict, answer: Answer) -> bool:
    """Whether the reader sees the evidence, in the answer or among a decline's excerpts."""
    if not question["evidence"] or question["kind"] == "summary":
        return bool(question["files"]) and is_right(question, answer)
    excerpts = " ".join(suggestion.excerpt for suggestion in answer.suggestions)
    text = (answer.text if answer.outcome == OUTCOME_ANSWERED else excerpts)[:SHOWN_BUDGET]
    return all(holds(question[side], text) for side in ("evidence", "also") if question.get(side))


def is_search(question: dict) -> bool:
    """Whether the book answers it, and its words alone say what to look for."""
    return bool(question["files"]) and question["kind"] not in NOT_SEARCHES


def is_found(question: dict, results: Sequence[Passage]) -> bool:
    room = SEARCH_BUDGET
    for passage in results:
        text = passage.content[:room]
        if question["evidence"]:
            if holds(question["evidence"], text):
                return True
        elif passage.file_path in question["files"]:
            return True
        if (room := room - max(len(text), SHORTEST_PASSAGE)) <= 0:
            break
    return False


@dataclass(frozen=True)
class Marks:
    kind: str
    measures: dict[str, bool]
    """Those that apply to the question. README.md defines them."""


def mark(question: dict, answer: Answer, results: Sequence[Passage]) -> Marks:
    good = is_right(question, answer)
    measures = {"score": good}
    if answer.outcome == OUTCOME_ANSWERED:
        measures["precision"] = is_shown(question, answer)
    if question["files"]:
        measures |= {"right": good, "refused": answer.outcome != OUTCOME_ANSWERED}
        measures["shown"] = is_shown(question, answer)
    else:
        measures["declined"] = good
    if is_search(question):
        measures["page"] = bool(results) and results[0].file_path in question["files"]
        measures["found"] = is_found(question, results)
    return Marks(question["kind"], measures)


def percent(marks: list[Marks], measure: str) -> float | None:
    values = [own.measures[measure] for own in marks if measure in own.measures]
    return 100 * mean(values) if values else None


def mean_score(by_set: dict[str, list[Marks]]) -> float:
    return mean(percent(marks, "score") for marks in by_set.values())
