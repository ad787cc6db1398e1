"""`--watch`: indexing a book again after each edit."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from watchfiles import Change, DefaultFilter, awatch

from bookside.errors import BooksideError, InvalidInputError
from bookside_book import BookError
from bookside_cli.terminal import warn

RETRY_SECONDS = 2


async def watch(
    root: Path, data_dir: Path, update: Callable[[], Awaitable[Sequence[str]]], *, at_once: bool
) -> None:
    """Call `update` after each edit, until cancelled, and print the warnings that are new.

    `at_once` also catches an edit made while the book was first being indexed.
    """
    root, data_dir = root.resolve(), data_dir.resolve()
    by_name = DefaultFilter(ignore_dirs=[*DefaultFilter.ignore_dirs, ".docusaurus"])
    # An editor saves by replacing the file, so a book of one file is watched through its folder.
    is_file = root.is_file()

    def may_be_source(change: Change, path: str) -> bool:
        """Any file may be included in a page. Folders above the book's own do not count."""
        if is_file:
            return Path(path) == root
        is_data = Path(path).is_relative_to(data_dir) and not root.is_relative_to(data_dir)
        return not is_data and by_name(change, path.removeprefix(str(root)))

    said: set[str] | None = None
    unsent = at_once
    async for changes in awatch(
        root.parent if is_file else root,
        watch_filter=may_be_source,
        recursive=not is_file,
        rust_timeout=RETRY_SECONDS * 1000,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    ):
        if not (changes or unsent):
            continue
        unsent = False
        try:
            warnings = await update()
            said = set(warnings) if said is None and not changes else said
        except (BookError, BooksideError) as error:
            warnings = [f"the index is unchanged: {error}"]
            # A service may come back by itself, but a book that was refused needs an edit.
            unsent = not isinstance(error, BookError | InvalidInputError)
        warn(*(warning for warning in warnings if warning not in (said or ())))
        said = set(warnings)
