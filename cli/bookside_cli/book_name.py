"""`--book`, which makes every call and request of a command about that book."""

import click

from bookside.books import book_named
from bookside.errors import InvalidInputError
from bookside.rpc import context


def _choose(command: click.Context, _: click.Parameter, name: str | None) -> None:
    try:
        # An empty one, as from an unset shell variable, must not replace the default book.
        book = "" if name is None else book_named(name or " ")
    except InvalidInputError as error:
        raise click.BadParameter(str(error)) from None
    command.with_resource(context.for_book(book))


book_name_option = click.option(
    "--book",
    "book_name",
    metavar="NAME",
    callback=_choose,
    expose_value=False,
    help="The book's name, in lower-case letters, digits and hyphens.  [default: the default book]",
)
