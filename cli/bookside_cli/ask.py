"""`bookside ask`: one question, from a terminal."""

import json
import textwrap
from collections.abc import Iterator
from typing import Any

import click

from bookside.errors import BooksideError
from bookside_cli.book_name import book_name_option
from bookside_cli.client import Gateway, url_option
from bookside_cli.terminal import printable


@click.command()
@click.argument("question", nargs=-1, required=True)
@url_option
@book_name_option
@click.option("--json", "as_json", is_flag=True, help="Print the /api/query reply as JSON.")
@click.option("--session", metavar="ID", help="Go on with an earlier answer's conversation.")
def command(question: tuple[str, ...], url: str, as_json: bool, session: str | None) -> None:
    """Ask a running Bookside a QUESTION.

    \b
    Example:
      bookside ask "How far can lidar see?"
    """
    gateway = Gateway.for_reader(url)
    going_on = {"session_id": session} if session else {}
    reply = gateway.post("/api/query", question=" ".join(question), **going_on)
    try:
        # JSON's escapes keep every character, and show none that a terminal would obey.
        click.echo(json.dumps(reply) if as_json else printable(_for_reading(reply)))
    except (LookupError, TypeError):
        raise BooksideError(
            f"{gateway.url} is not a gateway of this Bookside's release; check --url"
        ) from None


def _for_reading(reply: dict[str, Any]) -> str:
    links = []
    for mark, source in enumerate(reply["sources"], 1):
        names = dict.fromkeys(filter(None, [source["title"], source["section_title"]]))
        links.append(f"[{mark}] {' › '.join(names)}\n    {source['url']}")
    if reply["suggestions"]:
        links.append("The nearest sections:")
    for near in reply["suggestions"]:
        links.append(f"  - {near['title']}\n    {near['url']}")
        if near["excerpt"]:
            links.append(textwrap.indent(near["excerpt"], "    > "))
    offers = [f"  - {message}" for message in reply["follow_ups"]]
    if offers:
        offers.insert(0, f"You could go on, with --session {reply['session_id']}:")
    parts = [
        _by_author(reply),
        reply["answer"],
        *_notes(reply),
        "\n".join(links),
        "\n".join(offers),
    ]
    return "\n\n".join(filter(None, parts))


def _by_author(reply: dict[str, Any]) -> str:
    """The author's answer to a similar question, unless it stands in the answer already."""
    written = reply["author_answer"]
    if not written or written["answer"] in reply["answer"]:
        return ""
    return f"The author's answer to “{written['question']}”:\n{written['answer']}"


def _notes(reply: dict[str, Any]) -> Iterator[str]:
    for sentence in reply["conflicts"]:
        yield f"Warning: the book contradicts this: {sentence}"
    if reply["missing"]:
        yield f"These quotations do not mention: {', '.join(reply['missing'])}."
    if reply["unsupported"] and reply["sources"]:
        yield "Sentences with no mark are the tutor's own, not the book's."
    elif reply["answered"] and reply["token_usage"]["total"] and not reply["sources"]:
        yield "This answer cites nothing from the book."
