"""A book's settings as they are stored, which is by its name and apart from its index."""

from typing import Any

from google.protobuf.json_format import MessageToDict, ParseDict, ParseError

from bookside.errors import BooksideError, InvalidInputError
from bookside.v1.retriever_pb2 import BookSettings

# The note is part of every request to the language model.
MAX_NOTE_CHARACTERS = 2000


def updated(stored: BookSettings, change: BookSettings) -> BookSettings:
    """Each field that `change` has replaces the stored one whole."""
    if len(change.model_note) > MAX_NOTE_CHARACTERS:
        raise InvalidInputError(
            f"the note for the model may have {MAX_NOTE_CHARACTERS:,} characters; shorten it"
        )
    fields = (*stored.ListFields(), *change.ListFields())
    return BookSettings(**{field.name: value for field, value in fields})


def to_fields(settings: BookSettings) -> dict[str, Any]:
    return MessageToDict(settings, preserving_proto_field_name=True)


def from_fields(fields: Any, place: str) -> BookSettings:
    """An unknown field is refused, since it may be what keeps something from readers."""
    try:
        if not isinstance(fields, dict):
            raise ParseError("they are no JSON object")
        return ParseDict(fields, BookSettings())
    except ParseError as error:
        raise unreadable(place, str(error).partition("\n")[0]) from None


def unreadable(place: str, cause: str) -> BooksideError:
    return BooksideError(
        f"the book's settings in {place} cannot be read ({cause}); restore them, upgrade Bookside "
        "if a newer one wrote them, or delete them and give every --exclude and setting again"
    )
