"""What an ingest says at its end."""

from collections import Counter
from collections.abc import Iterable, Sequence

import click

from bookside.v1.common_pb2 import Citation
from bookside.v1.retriever_pb2 import SyncResponse
from bookside_book import Book
from bookside_cli.terminal import count, printable

NAMED_SKIPS = 3
# More, since this list is how an author notices a private file.
NAMED_NEW_FILES = 20
WEB_FORMATS = {"Markdown", "HTML"}


def print_summary(book: Book, before: Sequence[Citation]) -> None:
    """What the book was taken for, what is new and what was skipped, and an address to check.

    `before` has the pages that the index held.
    """
    summary, unit = book.summary, _unit(book)
    formats = ", ".join(f"{number:,} {name}" for name, number in summary.formats.items())
    shows_formats = len(summary.formats) > 1 or (unit == "file" and summary.pages > 1)
    pages = count(summary.pages, unit) + (f" ({formats})" if shows_formats else "")
    lines = [f"Read {summary.kind}: {pages}.", *(f"  {line}" for line in _news(book, before))]
    if summary.exercises or summary.solutions:
        found = f"{count(summary.exercises, 'exercise')} and {count(summary.solutions, 'solution')}"
        lines.append(f"  Found {found}.")
    for skipped in summary.skipped:
        lines.append(
            f"  Skipped {count(len(skipped.files), f'{skipped.kind} file')}"
            f" ({_some(skipped.files, NAMED_SKIPS)}): {skipped.reason}."
        )
    lines.append(f"  Sample address: {summary.sample_url}")
    _print(lines)


def print_new(book: Book, before: Sequence[Citation]) -> None:
    _print(_news(book, before))


def print_indexed(book: Book, last: SyncResponse | None) -> None:
    last = last or SyncResponse()
    pages = len({(passage.file_path, passage.version) for passage in book.passages})
    click.echo(
        f"Indexed {count(len(book.passages), 'passage')} from {count(pages, _unit(book))}: "
        f"{last.embedded:,} embedded, {last.removed:,} removed.",
        err=True,
    )


def _unit(book: Book) -> str:
    """Of three PDFs, "3 pages" would seem to count the printed ones."""
    return "page" if WEB_FORMATS.issuperset(book.summary.formats) else "file"


def _news(book: Book, before: Sequence[Citation]) -> list[str]:
    """A line that names the files which `before` lacks, unless this is the first ingest."""
    if not before:
        return []
    firsts = (passage for passage in book.passages if not (passage.position or passage.version))
    now = [(passage.url.partition("#")[0], passage) for passage in firsts]
    old_urls, urls = {page.url for page in before}, {url for url, _ in now}
    # A page that only has another address, as after --base-url, is not new.
    moved = Counter((page.chapter_id, page.title) for page in before if page.url not in urls)
    new = []
    for url, passage in now:
        if url not in old_urls:
            moved[passage.chapter_id, passage.title] -= 1
            if moved[passage.chapter_id, passage.title] < 0:
                new.append(passage.file_path)
    names = _some(new, NAMED_NEW_FILES)
    return [f"New to the index: {count(len(new), 'file')} ({names})."] if new else []


def _some(names: Sequence[str], limit: int) -> str:
    return ", ".join([*names[:limit], *["…"] * (len(names) > limit)])


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(printable(line).replace("\n", " "), err=True)
