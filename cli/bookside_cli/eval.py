"""`bookside eval`: score a running Bookside on the author's own questions."""

import re
import time
import unicodedata
import uuid
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import click

from bookside.errors import BooksideError
from bookside_cli.book_name import book_name_option
from bookside_cli.client import Gateway, RefusedError, url_option
from bookside_cli.question_file import Question, read_questions
from bookside_cli.terminal import printable

SHOWN_CHARACTERS = 200
MOST_WAITS, LONGEST_WAIT = 5, 120


def _ask(gateway: Gateway, **body: str) -> Any:
    for _ in range(MOST_WAITS):
        try:
            return gateway.post("/api/query", **body)
        except RefusedError as refusal:
            wait = refusal.retry_after or 1
            if refusal.status != HTTPStatus.TOO_MANY_REQUESTS or wait > LONGEST_WAIT:
                raise
            click.echo(f"Waiting {wait} s; BOOKSIDE_RATE_LIMIT=off lifts the limit.", err=True)
            time.sleep(wait)
    return gateway.post("/api/query", **body)


def _reply(gateway: Gateway, case: Question) -> Any:
    session = str(uuid.uuid4())
    for earlier in case.history:
        _ask(gateway, question=earlier, session_id=session)
    return _ask(
        gateway, question=case.question, selected_text=case.selected_text, session_id=session
    )


def _bare(name: str) -> str:
    path = unicodedata.normalize("NFC", unquote(name)).replace("\\", "/").casefold()
    return re.sub(r"\.(mdx?|html)$", "", path.removeprefix("./").strip("/"))


def _is_page(name: str, source: dict[str, Any]) -> bool:
    """Whether `name` is the source's file, chapter id or address, with any anchor that it has."""
    page, _, anchor = name.partition("#")
    url = urlsplit(source["url"])
    wanted = _bare(re.sub(r"^https?://[^/]*", "", page))
    names = {_bare(source["file_path"]), _bare(source["chapter_id"]), _bare(url.path)}
    names |= {f"{folder}/{_bare(source['file_path'])}" for folder in ("docs", "src")}
    return wanted in names and _bare(anchor) in ("", _bare(url.fragment))


def _says(answer: str, text: str) -> bool:
    """Whether the answer holds the text, whatever their case, spacing and markup."""
    symbols = re.escape("".join(sorted(set(text) & set("+#<>=%$€£"))))
    kept = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]" + (f"|[{symbols}]" if symbols else ""))

    def spelt(words: str) -> str:
        """A token for each letter, symbol and whole number, so that 9 is not found in 19."""
        return f" {' '.join(kept.findall(unicodedata.normalize('NFC', words).casefold()))} "

    unmarked = re.sub(r"(?<=\s)\[\d+\]|(?<=\])\(http\S+\)", "", answer)
    return text in unmarked if spelt(text).isspace() else spelt(text) in spelt(unmarked)


def fault(case: Question, reply: dict[str, Any]) -> str | None:
    """What is wrong with the reply, if anything."""
    if not (case.pages or case.texts):
        return "answered, but the book should be silent" if reply["answered"] else None
    if not reply["answered"]:
        return "declined"
    if case.pages and not any(_is_page(p, s) for p in case.pages for s in reply["sources"]):
        return f"does not cite {' or '.join(case.pages)}"
    if case.texts and not any(_says(reply["answer"], text) for text in case.texts):
        return f"does not say {' or '.join(map(repr, case.texts))}"
    return None


@click.command()
@click.argument("questions", type=click.Path(path_type=Path))
@url_option
@book_name_option
@click.option(
    "--min-score",
    type=click.FloatRange(0, 100),
    default=0,
    help="Exit with 1 if fewer than this percentage are right.",
)
def command(questions: Path, url: str, min_score: float) -> None:
    """Score a running Bookside on your own QUESTIONS, and show the misses.

    QUESTIONS is a JSON Lines or CSV file with `question`, and the `page` that the answer should
    cite, the `text` that it should hold, or both. With neither, a decline is expected.

    \b
    Example:
      bookside eval examples/book/questions.jsonl --min-score 80
    """
    if 0 < min_score < 1:
        raise BooksideError(
            f"--min-score is a percentage; write {min_score * 100:g} for that share"
        )
    cases, gateway, right = read_questions(questions), Gateway.for_reader(url), 0
    for case in cases:
        try:
            reply = _reply(gateway, case)
        except RefusedError as refusal:
            raise BooksideError(f"{questions}: line {case.line}: {refusal}") from None
        if (wrong := fault(case, reply)) is None:
            right += 1
            continue
        lines = [f"line {case.line}: {case.question}", f"  miss: {wrong}"]
        if reply["answered"]:
            lines.append(f"  said: {' '.join(reply['answer'].split())[:SHOWN_CHARACTERS]}")
            lines.append(f"  from: {', '.join(source['url'] for source in reply['sources'])}")
        click.echo(printable("\n".join(lines)))
    score = 100 * right / len(cases)
    click.echo(f"Score {score:.1f}: {right} of {len(cases)} right or rightly declined.")
    if score < min_score:
        raise BooksideError(f"the score is below --min-score {min_score:g}; see the misses above")
