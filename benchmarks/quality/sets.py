"""Question sets, their books, and what counts as a right reply."""

import json
from dataclasses import dataclass
from pathlib import Path

from bookside.languages import letters
from bookside.v1.answerer_pb2 import Answer
from bookside.v1.common_pb2 import OUTCOME_ANSWERED

COMMITTED = Path(__file__).parents[1] / "questions"
ANSWER_BUDGET, COMPARISON_BUDGET = 800, 1200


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
