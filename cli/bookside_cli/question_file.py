"""An author's questions with what each should find, from JSON Lines or CSV."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bookside.errors import BooksideError
from bookside_book.formats.decoding import text_of
from bookside_book.model import PageError

MAX_BYTES = 10_000_000
# Each field, under the names that people give its column.
FIELDS = {
    "question": "question|questions",
    "page": "(expected )?(page|pages|file|files|url)",
    "text": "(expected )?(text|evidence)",
    "history": "history",
    "selected_text": "selected text",
}
# What is copied from a chat comes between these.
_FENCE = re.compile(r"\A\s*```\w*$|^```\s*\Z", re.M)
Row = tuple[int, dict[str, Any]]


@dataclass(frozen=True)
class Question:
    line: int
    question: str
    pages: tuple[str, ...]
    texts: tuple[str, ...]
    history: tuple[str, ...]
    selected_text: str


def _field(name: str) -> str | None:
    spelt = " ".join(re.split(r"[\W_]+", name.lower())).strip()
    return next((field for field, names in FIELDS.items() if re.fullmatch(names, spelt)), None)


def _json_rows(text: str) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise ValueError(f"line {number} is not a JSON object; write one object on each line")
        yield number, {field: value for name, value in row.items() if (field := _field(name))}


def _table(text: str, delimiter: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}; check its quotes") from None


def _is_header(cells: list[str]) -> bool:
    fields = set(map(_field, cells))
    return "question" in fields and bool(fields & {"page", "text"})


def _csv_rows(text: str) -> Iterator[Row]:
    for delimiter in ",;\t|":
        rows = _table(text, delimiter, strict=False)
        if found := next(((n, cells) for n, cells in rows if _is_header(cells)), None):
            break
    else:
        raise ValueError("no row names the columns; add one such as `question,page,text`")
    start, header = found
    fields = [_field(cell) for cell in header]
    if twice := [field for field in FIELDS if fields.count(field) > 1]:
        raise ValueError(f"line {start} has two columns for `{twice[0]}`; keep one")
    for number, cells in _table(text, delimiter, strict=True):
        if number <= start or _is_header(cells):
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            raise ValueError(
                f"line {number} has more cells than the header; quote any that holds {delimiter!r}"
            )
        row = {field: cell for field, cell in zip(fields, cells, strict=False) if field}
        yield number, dict.fromkeys(filter(None, fields), "") | row


def _strings(row: Mapping[str, Any], field: str, line: int) -> tuple[str, ...]:
    value = row.get(field)
    values = value if isinstance(value, list) else [] if value is None else [value]
    if not all(type(item) in (str, int, float) for item in values):
        raise ValueError(f"line {line}: `{field}` must be text or a list of texts")
    return tuple(filter(None, (str(item).strip() for item in values)))


def _question(line: int, row: Mapping[str, Any]) -> Question:
    asked, pages, texts, history, selected = (_strings(row, field, line) for field in FIELDS)
    if len(asked) != 1:
        raise ValueError(f"line {line} needs one `question`")
    return Question(line, asked[0], pages, texts, history, " ".join(selected))


def read_questions(path: Path) -> list[Question]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES // 10**6} MB; split it")
        text = _FENCE.sub("", text_of(path.read_bytes()).replace("\xa0", " "))
        is_json = text.lstrip().startswith("{") or path.suffix.lower().startswith(".json")
        rows = list(_json_rows(text) if is_json else _csv_rows(text))
        if not rows:
            raise ValueError("it holds no questions")
        if not any(row.keys() & {"page", "text"} for _, row in rows):
            raise ValueError('no line has `page` or `text`; write "page": null to expect a decline')
        return [_question(line, row) for line, row in rows]
    except OSError as error:
        raise BooksideError(f"cannot read {path}: {error.strerror}; check the path") from None
    except (PageError, ValueError) as error:
        raise BooksideError(f"{path}: {error}") from None
