"""The settings of a book that was indexed before settings were stored, found from its index.

They are made once, so that an upgrade publishes no file that was left out.
"""

import glob
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from bookside.v1.retriever_pb2 import FileRule, ReadingSettings
from bookside_book import BookError, read_book
from bookside_book.sites.choose import has_config
from bookside_book.sites.inventory import Exclusions, kind_of
from bookside_cli.book_options import BookFlags
from bookside_cli.indexing import Indexed
from bookside_cli.remembered import as_options, with_flags
from bookside_cli.terminal import warn


def stored_or_migrated(
    indexed: Indexed, root: Path | str, flags: BookFlags, data_dir: Path
) -> ReadingSettings:
    if indexed.settings.HasField("reading") or not indexed.files:
        return indexed.settings.reading
    reading = ReadingSettings()
    if isinstance(root, Path) and root.is_dir():
        if not indexed.all_files and not has_config(root):
            reading = _markdown_only(indexed, root, data_dir)
        with suppress(BookError):  # The reading that follows says so.
            given = with_flags(reading, flags, root)
            reading.rules.extend(
                FileRule(glob=g) for g in _left_out(indexed, root, given, data_dir)
            )
    if reading.rules:
        warn(
            f"the index had left out {', '.join(rule.glob for rule in reading.rules)}, so that is "
            "now stored as --exclude; publish a file or a folder of it with --include"
        )
    return reading


def _markdown_only(indexed: Indexed, root: Path, data_dir: Path) -> ReadingSettings:
    """Release 1.0 read a folder's Markdown alone, and did not show the folder's name."""
    paths = list(Exclusions([], data_dir).files_in(root))
    is_same_book = any((root / top / f).is_file() for top in ("", "docs") for f in indexed.files)
    markdown = [path for path in paths if kind_of(path) == "Markdown"]
    if not markdown or ("index.html" in paths and not is_same_book):
        return ReadingSettings()
    others = {_suffix(path) for path in paths if kind_of(path) not in ("", "Markdown")}
    unread = sorted(others - set(map(_suffix, indexed.files)))
    rules = [FileRule(glob=f"*{suffix}") for suffix in unread]
    return ReadingSettings(rules=rules, folder_title=indexed.title)


def _suffix(path: str) -> str:
    return PurePosixPath(path).suffix.lower()


def _left_out(
    indexed: Indexed, root: Path, reading: ReadingSettings, data_dir: Path
) -> Iterator[str]:
    """A page that is older than the index, and is not in it, was under an `--exclude`."""
    options = as_options(reading, reading)
    book = read_book(root, count_tokens=lambda t: len(t.split()), data_dir=data_dir, **options)
    kept = [name for path, name in book.summary.files.items() if path in indexed.files]
    if 2 * len(kept) < len(indexed.files):
        return  # It is another book, or its files have moved.
    in_use = {folder for name in kept for folder in PurePosixPath(name).parents}
    left_out: dict[str, None] = {}
    for path, name in book.summary.files.items():
        if path not in indexed.files and (root / name).stat().st_mtime < indexed.built_at:
            unused = [
                f"{folder}/" for folder in PurePosixPath(name).parents if folder not in in_use
            ]
            left_out[unused[-1] if unused else name] = None
    yield from (f"/{glob.escape(name)}" for name in left_out)
