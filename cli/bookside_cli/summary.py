"""What an ingest says at its end."""

import click

from bookside.v1.retriever_pb2 import SyncResponse
from bookside_book import Book
from bookside_cli.terminal import count, printable

NAMED_FILES = 3


def print_summary(book: Book) -> None:
    """What the book was taken for, what was read and skipped, and an address to check."""
    summary = book.summary
    formats = ", ".join(f"{number:,} {name}" for name, number in summary.formats.items())
    pages = count(summary.pages, "page") + (f" ({formats})" if len(summary.formats) > 1 else "")
    lines = [f"Read {summary.kind}: {pages}."]
    if summary.exercises or summary.solutions:
        found = f"{count(summary.exercises, 'exercise')} and {count(summary.solutions, 'solution')}"
        lines.append(f"  Found {found}.")
    for skipped in summary.skipped:
        names = [*skipped.files[:NAMED_FILES], *["…"] * (len(skipped.files) > NAMED_FILES)]
        lines.append(
            f"  Skipped {count(len(skipped.files), f'{skipped.kind} file')}"
            f" ({', '.join(names)}): {skipped.reason}."
        )
    lines.append(f"  Sample address: {summary.sample_url}")
    click.echo("\n".join(printable(line).replace("\n", " ") for line in lines), err=True)


def print_indexed(book: Book, last: SyncResponse | None) -> None:
    last = last or SyncResponse()
    pages = len({(passage.file_path, passage.version) for passage in book.passages})
    click.echo(
        f"Indexed {count(len(book.passages), 'passage')} from {count(pages, 'page')}: "
        f"{last.embedded:,} embedded, {last.removed:,} removed.",
        err=True,
    )
