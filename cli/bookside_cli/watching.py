"""`--watch`: indexing a book again after each edit."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import aclosing, suppress
from pathlib import Path

from watchfiles import Change, DefaultFilter, awatch

from bookside.errors import BooksideError, InvalidInputError
from bookside_book import BookError
from bookside_cli.terminal import warn

RETRY_SECONDS = 2


def _identity(folder: Path) -> tuple[int, int] | None:
    """A new folder may get the inode of one just deleted, so the time of change counts too."""
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns


async def _changes(
    folders: Callable[[], list[Path]], wanted: Callable[[Change, str], bool], *, deep: bool
) -> AsyncIterator[bool]:
    """Whether anything has changed, at least every few seconds.

    A watch follows one folder and not its name, and a build may delete the folder and make another.
    So it is set anew whenever a folder itself has changed.
    """

    def identities() -> dict[Path, tuple[int, int]]:
        return {folder: found for folder in folders() if (found := _identity(folder))}

    is_new = False
    while True:
        if not (watched := identities()):
            is_new = True
            await asyncio.sleep(RETRY_SECONDS / 4)
            continue
        batches = awatch(
            *watched,
            watch_filter=wanted,
            recursive=deep,
            rust_timeout=round(RETRY_SECONDS * 1000),
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        with suppress(FileNotFoundError):
            async with aclosing(batches):
                async for changes in batches:
                    if identities() != watched:
                        break
                    yield is_new or bool(changes)
                    is_new = False
        is_new = True


async def watch(
    root: Path,
    data_dir: Path,
    update: Callable[[], Awaitable[Sequence[str]]],
    *,
    at_once: bool,
    parts: Callable[[], Collection[Path]] = tuple,
) -> None:
    """Call `update` after each edit, until cancelled, and print the warnings that are new.

    `at_once` also catches an edit made while the book was first being indexed. `parts` gives
    the files that a book of one file now includes.
    """
    root, data_dir = root.resolve(), data_dir.resolve()
    by_name = DefaultFilter(ignore_dirs=[*DefaultFilter.ignore_dirs, ".docusaurus"])
    # An editor saves by replacing the file, so a book of one file is watched through its folder.
    is_file = root.is_file()

    def sources() -> list[Path]:
        return [root, *(part.resolve() for part in parts())]

    def folders() -> list[Path]:
        return [source.parent for source in sources()] if is_file else [root]

    def may_be_source(change: Change, path: str) -> bool:
        """Any file may be included in a page. Folders above the book's own do not count."""
        if is_file:
            return Path(path) in sources()
        is_data = Path(path).is_relative_to(data_dir) and not root.is_relative_to(data_dir)
        return not is_data and by_name(change, path.removeprefix(str(root)))

    said: set[str] | None = None
    unsent = at_once
    async for changes in _changes(folders, may_be_source, deep=not is_file):
        if not (changes or unsent):
            continue
        unsent = False
        try:
            warnings = await update()
            said = set(warnings) if said is None and not changes else said
        except (BookError, BooksideError) as error:
            is_said = "index is unchanged" in str(error)
            warnings = [str(error) if is_said else f"the index is unchanged: {error}"]
            # A service may come back by itself, but a book that was refused needs an edit.
            unsent = not isinstance(error, BookError | InvalidInputError)
        warn(*(warning for warning in warnings if warning not in (said or ())))
        said = set(warnings)
