"""What an ingest says at its end."""

import glob
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from posixpath import basename, dirname

import click

from bookside.v1.retriever_pb2 import SyncResponse
from bookside_book import Book
from bookside_cli.reading import BookLoader
from bookside_cli.remembered import as_flags
from bookside_cli.terminal import count, printable

NAMED_SKIPS = 3
NAMED_NEW_PAGES = 20
# More files than this that are held back for one reason are listed together.
MAX_HELD_LINES = 5
WEB_FORMATS = {"Markdown", "HTML"}


def print_summary(book: Book, reader: BookLoader) -> None:
    """What the book was taken for, what readers get and do not, and an address to check."""
    reading, before = reader.settings.reading, reader.indexed.files
    summary, unit = book.summary, _unit(book)
    formats = ", ".join(f"{number:,} {name}" for name, number in summary.formats.items())
    shows_formats = len(summary.formats) > 1 or (unit == "file" and summary.pages > 1)
    pages = count(summary.pages, unit) + (f" ({formats})" if shows_formats else "")
    lines = [f"Read {summary.kind}: {pages}.", *_news(book, before), *_held_back(book, ())]
    if summary.parts:
        parts = f"{count(len(summary.parts), 'file')} ({_some(summary.parts, NAMED_SKIPS)})"
        lines.append(f"  Readers get with them: {parts}.")
    if summary.exercises or summary.solutions:
        found = f"{count(summary.exercises, 'exercise')} and {count(summary.solutions, 'solution')}"
        hidden = ", hidden from readers" * (reader.hides_solutions and summary.solutions > 0)
        lines.append(f"  Found {found}{hidden}.")
    for skipped in summary.skipped:
        lines.append(
            f"  Skipped {count(len(skipped.files), f'{skipped.kind} file')}"
            f" ({_some(skipped.files, NAMED_SKIPS)}): {skipped.reason}."
        )
    lines += reader.upgrade_notes
    if flags := as_flags(reading):
        lines.append(f"  The book remembers: {flags}")
    lines.append(f"  Sample address: {summary.sample_url}")
    _print(lines)


def print_changes(book: Book, before: Collection[str], held_before: Collection[str]) -> None:
    _print([*_news(book, before), *_held_back(book, held_before)])


def print_indexed(book: Book, last: SyncResponse | None) -> None:
    last = last or SyncResponse()
    pages = len({(passage.file_path, passage.version) for passage in book.passages})
    click.echo(
        f"Indexed {count(len(book.passages), 'passage')} from {count(pages, _unit(book))}: "
        f"{last.embedded:,} embedded, {last.removed:,} removed.",
        err=True,
    )


def held_files(book: Book) -> list[str]:
    return [file.path for file in book.summary.private if not file.is_included]


def _unit(book: Book) -> str:
    """Of three PDFs, "3 pages" would seem to count the printed ones."""
    return "page" if WEB_FORMATS.issuperset(book.summary.formats) else "file"


def _news(book: Book, before: Collection[str]) -> Iterator[str]:
    """A folder's new files are all named, since that is how an author notices a private one."""
    summary = book.summary
    new = [name for path, name in summary.files.items() if path not in before]
    if not before and summary.is_folder:
        yield "  Readers get:"
        yield from _by_folder(new, "    ")
    elif before and new:
        names_shown = _some(new, len(new) if summary.is_folder else NAMED_NEW_PAGES)
        yield f"  New to the index: {count(len(new), 'file')} ({names_shown})."
    for file in summary.private:
        if file.is_included and file.path in new:
            yield f"  Published by --include, though {file.reason}: {file.path}"


def _held_back(book: Book, known: Collection[str]) -> Iterator[str]:
    held = [file for file in book.summary.private if not (file.is_included or file.path in known)]
    if held:
        yield f"  Held back from readers, {count(len(held), 'file')}:"
    by_reason: dict[str, list[str]] = {}
    for file in held:
        by_reason.setdefault(file.reason, []).append(file.path)
    namesakes = Counter(basename(file.path) for file in book.summary.private)
    for file in held:
        # A bare name would also match its namesakes in other folders.
        is_plain = namesakes[file.path] < 2 and file.path[0] not in "!#-"
        pattern = shlex.quote(glob.escape(file.path if is_plain else f"./{file.path}"))
        if len(alike := by_reason[file.reason]) <= MAX_HELD_LINES:
            yield f"    {file.path}: {file.reason}. To publish it, add --include {pattern}"
        elif file.path == alike[0]:
            yield f"    {count(len(alike), 'file')}, each because {file.reason}:"
            yield from _by_folder(alike, "      ")
            yield f"      To publish one, add its path, as in --include {pattern}"


def _by_folder(paths: Iterable[str], indent: str) -> Iterator[str]:
    for folder, names in groupby(sorted(paths, key=dirname), dirname):
        yield f"{indent}{f'{folder}/: ' if folder else ''}{', '.join(map(basename, names))}"


def _some(names: Sequence[str], limit: int) -> str:
    return ", ".join([*names[:limit], *["…"] * (len(names) > limit)])


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(printable(line).replace("\n", " "), err=True)
