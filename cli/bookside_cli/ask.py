"""`bookside ask`: one question, from a terminal."""

import json
from typing import Any

import click

from bookside.errors import BooksideError
from bookside_cli.client import Gateway, url_option
from bookside_cli.terminal import printable


@click.command()
@click.argument("question", nargs=-1, required=True)
@url_option
@click.option("--json", "as_json", is_flag=True, help="Print the /api/query reply as JSON.")
def command(question: tuple[str, ...], url: str, as_json: bool) -> None:
    """Ask a running Bookside a QUESTION.

    \b
    Example:
      bookside ask "How far can lidar see?"
    """
    gateway = Gateway(url)
    reply = gateway.post("/api/query", question=" ".join(question))
    try:
        # JSON's escapes keep every character, and show none that a terminal would obey.
        click.echo(json.dumps(reply) if as_json else printable(_for_reading(reply)))
    except (LookupError, TypeError):
        raise BooksideError(f"{gateway.url} is not a Bookside gateway; check --url") from None


def _for_reading(reply: dict[str, Any]) -> str:
    links = []
    for mark, source in enumerate(reply["sources"], 1):
        names = dict.fromkeys(filter(None, [source["title"], source["section_title"]]))
        links.append(f"[{mark}] {' › '.join(names)}\n    {source['url']}")
    if reply["suggestions"]:
        links.append("The nearest sections:")
        links += [f"  - {near['title']}\n    {near['url']}" for near in reply["suggestions"]]
    return "\n\n".join(filter(None, [reply["answer"], "\n".join(links)]))
