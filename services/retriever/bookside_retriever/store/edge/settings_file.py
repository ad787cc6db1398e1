"""A book's settings as a file in the data folder."""

import json
from pathlib import Path

from bookside.books import DEFAULT, NAME, public_name
from bookside.errors import BooksideError
from bookside.v1.retriever_pb2 import BookSettings
from bookside_retriever.store.book_settings import from_fields, to_fields, unreadable
from bookside_retriever.store.edge.files import write_whole


def settings_file(data_dir: Path, book: str) -> Path:
    return data_dir / "books" / public_name(book) / "settings.json"


def named_books(data_dir: Path) -> list[str]:
    names = (file.parent.name for file in data_dir.glob("books/*/settings.json"))
    return [name for name in names if NAME.fullmatch(name) and name != DEFAULT]


def read_settings(data_dir: Path, book: str) -> BookSettings:
    file = settings_file(data_dir, book)
    try:
        return from_fields(json.loads(file.read_bytes()), str(file))
    except (FileNotFoundError, NotADirectoryError):
        return BookSettings()
    except (OSError, ValueError) as error:
        raise unreadable(str(file), getattr(error, "strerror", None) or str(error)) from None


def write_settings(data_dir: Path, book: str, settings: BookSettings) -> None:
    file = settings_file(data_dir, book)
    try:
        # Only its owner may read the access code.
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(file, json.dumps(to_fields(settings), indent=2) + "\n")
    except OSError as error:
        raise BooksideError(
            f"cannot write {file} ({error.strerror}); check its disk space and permissions"
        ) from None
