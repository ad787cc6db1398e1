"""How to read a book: what it remembers, with what this command's options change."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bookside.v1.retriever_pb2 import FileRule, ReadingSettings
from bookside_book.model import Rule
from bookside_book.sites.inventory import Exclusions
from bookside_cli.book_options import BookFlags

_VALUES = ("site_url", "base_url", "page_url", "language")


def with_flags(stored: ReadingSettings, flags: BookFlags, root: Path | str) -> ReadingSettings:
    reading = ReadingSettings()
    reading.CopyFrom(stored)
    for name in (*_VALUES, "all_files"):
        if (value := flags.get(name)) is not None:
            setattr(reading, name, value)
    new = list(_rules(flags, root))
    globs = {rule.glob for rule in new}
    del reading.rules[:]
    reading.rules.extend(rule for rule in stored.rules if rule.glob not in globs)
    reading.rules.extend(new)
    return reading


def _rules(flags: BookFlags, root: Path | str) -> Iterator[FileRule]:
    """In one command, an exclusion wins, except over an `--include` of a part of it."""
    excluded, included = (
        list(dict.fromkeys(_under(root, glob) for glob in globs if glob.strip()))
        for globs in (flags.get("exclude", ()), flags.get("include", ()))
    )
    exclusions = Exclusions([Rule(glob) for glob in excluded], None)
    included = [glob for glob in included if glob not in excluded]
    parts = [glob for glob in included if exclusions.match(glob.removeprefix("./"))]
    yield from (FileRule(glob=glob, include=True) for glob in included if glob not in parts)
    yield from (FileRule(glob=glob) for glob in excluded)
    yield from (FileRule(glob=glob, include=True) for glob in parts)


def _under(root: Path | str, glob: str) -> str:
    """A shell completes a path from where it is, as `course/exams/`, and not from BOOK."""
    if isinstance(root, Path):
        for prefix in (f"{root.absolute().as_posix()}/", f"{root.as_posix()}/"):
            rest = glob.removeprefix("./").removeprefix(prefix)
            if (
                rest
                and rest != glob.removeprefix("./")
                and not (root / prefix.lstrip("/")).exists()
            ):
                return f"/{rest}"
    return glob


def as_options(reading: ReadingSettings, stored: ReadingSettings) -> dict[str, Any]:
    """The arguments of `read_book`."""
    return {name: getattr(reading, name) or None for name in _VALUES} | {
        "rules": [Rule(r.glob, r.include, is_stored=r in stored.rules) for r in reading.rules],
        "all_files": reading.all_files,
        "folder_title": reading.folder_title if reading.HasField("folder_title") else None,
    }


def as_flags(reading: ReadingSettings) -> str:
    """As they would be typed."""
    flags = [(Rule(rule.glob, rule.include).flag, rule.glob) for rule in reading.rules]
    flags += [(f"--{name.replace('_', '-')}", getattr(reading, name)) for name in _VALUES]
    typed = [f"{flag} {shlex.quote(value)}" for flag, value in flags if value]
    return " ".join([*typed, *["--all-files"] * reading.all_files])
