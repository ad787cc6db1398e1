"""What the console's pages of files show."""

from itertools import groupby
from posixpath import dirname
from typing import Any

from bookside.errors import NotFoundError
from bookside_book.sites.outline import natural
from bookside_gateway.uploads.files import Uploads
from bookside_gateway.uploads.manifest import is_under
from bookside_gateway.uploads.overview import BookFile
from bookside_gateway.uploads.sections import sections_of

PASSAGES_SHOWN = 150


def by_folder(files: list[BookFile]) -> list[tuple[str, list[BookFile]]]:
    ordered = sorted(files, key=lambda file: (natural(dirname(file.path)), natural(file.path)))
    return [(name, list(own)) for name, own in groupby(ordered, lambda file: dirname(file.path))]


async def one_file(uploads: Uploads, path: str, start: int) -> dict[str, Any]:
    """Or one folder. `start` counts passages."""
    listed = await uploads.overview()
    if not (inside := [file for file in listed.files if is_under(file.path, path)]):
        raise NotFoundError("The book has no such file.")
    file = next((file for file in inside if file.path == path), None)
    passages = await uploads.passages(path) if file and file.state in ("read", "held") else []
    end = start + PASSAGES_SHOWN
    return {
        "listed": listed,
        "path": path,
        "file": file,
        "inside": inside,
        "can_delete": any(
            is_under(each.archive or each.path, path) and each.state != "deleted" for each in inside
        ),
        "sections": sections_of(passages[start:end]),
        "more": end if end < len(passages) else 0,
    }
