"""BOOK, and the options with which `serve` and `ingest` say how to read it."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypedDict, TypeVar

import click

from bookside_cli.book_name import book_name_option

Command = TypeVar("Command", bound=Callable[..., None])


class BookFlags(TypedDict, total=False):
    """What the book remembers. None keeps what is stored."""

    site_url: str | None
    base_url: str | None
    page_url: str | None
    exclude: Sequence[str]
    include: Sequence[str]
    language: str | None
    all_files: bool | None


def _place(_: click.Context, __: click.Parameter, book: str | None) -> Path | str | None:
    """An address stays text, since a Path would fold its two slashes into one."""
    if book is None:
        return None
    return book.strip() if re.match(r"\s*https?://", book, re.I) else Path(book)


_OPTIONS = [
    book_name_option,
    click.option(
        "--data-dir",
        type=click.Path(path_type=Path),
        help="Where data is kept.  [default: .bookside]",
    ),
    click.option("--site-url", help="The site's origin, if its config does not give it."),
    click.option("--base-url", help="The site's base path, if its config does not give it."),
    click.option(
        "--page-url",
        metavar="PATTERN",
        help="Where a bare folder's pages are published, such as /2020/{path}/.",
    ),
    click.option(
        "--exclude",
        metavar="GLOB",
        multiple=True,
        help="Leave out these files or addresses, written as in .gitignore. Repeatable.",
    ),
    click.option(
        "--include",
        metavar="GLOB",
        multiple=True,
        help="Publish these files, though they are held back or were excluded. Repeatable.",
    ),
    click.option(
        "--language",
        metavar="CODE",
        help="The book's language, such as de, if its config or pages do not give it.",
    ),
    click.option(
        "--all-files/--no-all-files",
        default=None,
        help="Also read a built site's downloads, and files beside docs/.",
    ),
    click.option(
        "--replace",
        is_flag=True,
        help="Go on even if that loses over half of the pages, or a book that --url sent.",
    ),
]


def book_argument(*, required: bool) -> Callable[[Command], Command]:
    return click.argument("book", callback=_place, required=required)


def book_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
