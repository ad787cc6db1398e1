"""Books' names. Inside Bookside the default book's is empty, and to people it is `default`."""

import re

from bookside.errors import InvalidInputError, NotFoundError

DEFAULT = "default"
MAX_NAME = 40
NAME = re.compile(rf"[a-z0-9][a-z0-9-]{{0,{MAX_NAME - 1}}}")


def book_named(name: str) -> str:
    if name and not NAME.fullmatch(name):
        raise InvalidInputError(
            f"a book's name has 1 to {MAX_NAME} lower-case letters, digits and hyphens, and does "
            "not start with a hyphen, as in physics-101"
        )
    return "" if name == DEFAULT else name


def public_name(book: str) -> str:
    return book or DEFAULT


def prefix_of(book: str) -> str:
    """What stands before the paths of its routes."""
    return f"/b/{book}" if book else ""


def no_such_book(book: str) -> NotFoundError:
    return NotFoundError(f"There is no book named {public_name(book)}.")
