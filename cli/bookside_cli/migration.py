"""The settings of a book that was indexed before settings were stored, found from its index.

They are made once, so that an upgrade publishes no file that was left out.
"""

import glob
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from pathlib import Path, PurePosixPath

from bookside.v1.retriever_pb2 import FileRule, ReadingSettings
from bookside_book import Book, BookError, ShownPage, read_book
from bookside_book.formats.registry import ARCHIVES, utf8
from bookside_book.model import PageError
from bookside_book.sites.choose import has_config
from bookside_book.sites.inventory import Exclusions, kind_of
from bookside_cli.book_options import BookFlags
from bookside_cli.indexing import Indexed
from bookside_cli.remembered import as_options, with_flags

_NEW_FORMATS = ("LaTeX", "EPUB", "transcript", *ARCHIVES.values())
_ONLY_IN_UTF8 = ("Markdown", "text", "Quarto", "R Markdown")
_GAINS = {"data-chart", "data-output"}
_PASSED_OVER = re.compile(r"(?:^|/)_|_files/")


def stored_or_migrated(
    indexed: Indexed, root: Path | str, flags: BookFlags, data_dir: Path
) -> tuple[ReadingSettings, list[str]]:
    """The settings, and what the summary is to say of them."""
    if indexed.settings.HasField("reading") or not indexed.files:
        return indexed.settings.reading, []
    reading, gained = ReadingSettings(), list[str]()
    if isinstance(root, Path) and root.exists():
        if root.is_dir() and not indexed.all_files and not has_config(root):
            reading = _markdown_only(indexed, root, data_dir)
        with suppress(BookError):  # The reading that follows says so.
            reading, gained = _keep_out(indexed, root, reading, flags, data_dir)
    in_force = with_flags(reading, flags, root).rules
    notes = [
        f"    {rule.glob}: to publish it, add --include {shlex.quote(rule.glob)}"
        for rule in reading.rules
        if rule in in_force
    ]
    if notes:
        notes.insert(0, "  The index had left these out, so they are now stored as exclusions:")
    if gained:
        notes.append(f"  Readers now also get the tables or charts in: {', '.join(gained)}.")
    return reading, notes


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


def _keep_out(
    indexed: Indexed, root: Path, before: ReadingSettings, flags: BookFlags, data_dir: Path
) -> tuple[ReadingSettings, list[str]]:
    """The settings with the exclusions added, and the indexed files that gain tables or charts."""
    reading = deepcopy(before)
    while True:
        given = with_flags(reading, flags, root)
        book, marks = _read(root, given, data_dir)
        names = book.summary.files
        kept = [name for path, name in names.items() if path in indexed.files]
        new = [_on_disk(root, name) for path, name in names.items() if path not in indexed.files]
        known = {rule.glob for rule in reading.rules}
        # These go first, since each may hide another file, as LaTeX does the PDF made from it.
        unread = [name for name in new if kind_of(name) in _NEW_FORMATS]
        if root.is_file() or not (globs := [g for g in map(_glob, unread) if g not in known]):
            break
        reading.rules.extend(FileRule(glob=g) for g in dict.fromkeys(globs))
    if 2 * len(kept) < len(indexed.files):
        return before, []  # It is another book, or its files have moved.
    in_use = {folder for name in kept for folder in PurePosixPath(name).parents}
    for name in new if root.is_dir() else ():
        # A page that is older than the index, and is not in it, was under an `--exclude`.
        is_old = (root / name).stat().st_mtime < indexed.built_at
        is_unread = _was_unread(root, name, marks.get(root / name, set()))
        if name not in unread and (is_old or is_unread):
            unused = [f"{f}/" for f in PurePosixPath(name).parents if is_old and f not in in_use]
            if (rule := FileRule(glob=_glob(unused[-1] if unused else name))) not in reading.rules:
                reading.rules.append(rule)
    files = {name: root if root.is_file() else root / name for name in kept}
    return reading, [name for name, file in files.items() if marks.get(file, set()) & _GAINS]


def _read(
    root: Path, reading: ReadingSettings, data_dir: Path
) -> tuple[Book, dict[Path, set[str]]]:
    """The book, and the attributes by which each file's reader marked what it found."""
    marks: dict[Path, set[str]] = {}

    def note(page: ShownPage) -> None:
        if page.file:
            marks[page.file] = set(_attributes(page))

    options = as_options(reading, reading)
    options.update(data_dir=data_dir, on_page=note)
    return read_book(root, count_tokens=lambda text: len(text.split()), **options), marks


def _attributes(page: ShownPage) -> Iterator[str]:
    yield from page.tree.attrs
    for element in page.tree.descendants():
        if element.attrs and element.text().strip():
            yield from element.attrs


def _on_disk(root: Path, name: str) -> str:
    """The archive that holds it, or else itself."""
    return next((str(f) for f in PurePosixPath(name).parents if (root / f).is_file()), name)


def _glob(name: str) -> str:
    return f"/{glob.escape(name)}"


def _was_unread(root: Path, name: str, marks: set[str]) -> bool:
    """Whether release 1.1 would have skipped it, however new it is."""
    if kind_of(name) in _ONLY_IN_UTF8:
        try:
            utf8((root / name).read_bytes())
        except PageError:
            return True
    is_passed_over = _PASSED_OVER.search(name) and kind_of(name) != "HTML" and not has_config(root)
    return bool(is_passed_over or marks & {"data-ink", "data-scan"})
