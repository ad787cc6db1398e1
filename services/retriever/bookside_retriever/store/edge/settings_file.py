"""A book's settings as a file in the data folder."""

import json
from pathlib import Path

from bookside.errors import BooksideError
from bookside.v1.retriever_pb2 import BookSettings
from bookside_retriever.store.book_settings import DEFAULT_BOOK, from_fields, to_fields, unreadable
from bookside_retriever.store.edge.files import write_whole


def _file(data_dir: Path) -> Path:
    return data_dir / "books" / DEFAULT_BOOK / "settings.json"


def read_settings(data_dir: Path) -> BookSettings:
    file = _file(data_dir)
    try:
        return from_fields(json.loads(file.read_bytes()), str(file))
    except (FileNotFoundError, NotADirectoryError):
        return BookSettings()
    except (OSError, ValueError) as error:
        raise unreadable(str(file), getattr(error, "strerror", None) or str(error)) from None


def write_settings(data_dir: Path, settings: BookSettings) -> None:
    file = _file(data_dir)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, json.dumps(to_fields(settings), indent=2) + "\n")
    except OSError as error:
        raise BooksideError(
            f"cannot write {file} ({error.strerror}); check its disk space and permissions"
        ) from None
