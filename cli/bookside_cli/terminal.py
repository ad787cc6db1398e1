"""Text that is safe to show in a terminal."""

import re

import click

# Controls but for tab and newline, the marks that reorder text, and halves of a character.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` without the characters that a terminal would obey rather than show."""
    return _UNPRINTABLE.sub("", text)


def warn(*warnings: str) -> None:
    for warning in warnings:
        click.echo(f"Warning: {printable(warning)}", err=True)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
