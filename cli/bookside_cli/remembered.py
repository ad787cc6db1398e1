"""How to read a book: what it remembers, with what this command's options change."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bookside.v1.retriever_pb2 import FileRule, ReadingSettings
from bookside_book.formats.registry import ARCHIVES
from bookside_book.model import KeptOut, Memory, Rule
from bookside_book.privacy.terms import names_private
from bookside_book.sites.inventory import Exclusions
from bookside_cli.book_options import BookFlags

_VALUES = ("site_url", "base_url", "page_url", "language")


def with_flags(stored: ReadingSettings, flags: BookFlags, root: Path | str) -> ReadingSettings:
    reading = ReadingSettings()
    reading.CopyFrom(stored)
    for name in (*_VALUES, "all_files"):
        if (value := flags.get(name)) is not None:
            setattr(reading, name, value)
    excluded = {rule.glob for rule in stored.rules if not rule.include}
    new = [rule for given in _rules(flags, root) for rule in _as_stored(given, excluded)]
    globs = {rule.glob for rule in new}
    del reading.rules[:]
    reading.rules.extend(rule for rule in stored.rules if rule.glob not in globs)
    # Undoing `--exclude week3/` must not publish the marks in it. `exams/` says what it publishes.
    undone = {rule.glob for rule in new if rule.include and rule.glob in excluded}
    wider = Exclusions(_in_force(reading, stored), None)
    for rule in new:
        is_plain = (
            rule.glob in undone and _is_folder(rule.glob, root) and not names_private(rule.glob)
        )
        rule.undone = is_plain and not wider.match(rule.glob)
    reading.rules.extend(new)
    # An `--include` that is given again is for the text that is there now.
    given = Exclusions([Rule(rule.glob, include=True) for rule in new if rule.include], None)
    given.pages_prefix = "docs/"
    for path in [path for path in reading.included if given.includes(path)]:
        del reading.included[path]
    return reading


def _as_stored(rule: FileRule, excluded: set[str]) -> list[FileRule]:
    """`--include week3` undoes the exclusions `week3/` and `/week3/` too."""
    bare = rule.glob.removeprefix("./").strip("/")
    spellings = {f"{start}{bare}{end}" for start in ("/", "./") for end in ("", "/")}
    spellings |= {rule.glob, f"{bare}/"} if rule.glob == bare else {rule.glob}
    undone = sorted(spellings & excluded) if rule.include else []
    return [FileRule(glob=glob, include=True) for glob in undone] or [rule]


def _in_force(reading: ReadingSettings, stored: ReadingSettings) -> list[Rule]:
    return [
        Rule(r.glob, r.include, is_stored=r in stored.rules) for r in reading.rules if not r.undone
    ]


def _is_folder(glob: str, root: Path | str) -> bool:
    is_there = isinstance(root, Path) and (root / glob.lstrip("/")).is_dir()
    return is_there or glob.lower().endswith(("/", "/*", "/**", *ARCHIVES))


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
        "rules": _in_force(reading, stored),
        "all_files": reading.all_files,
        "memory": Memory(
            tuple(KeptOut(k.content, k.path, k.is_moved) for k in reading.kept_out),
            dict(reading.included),
        ),
        "folder_title": reading.folder_title if reading.HasField("folder_title") else None,
    }


def as_flags(reading: ReadingSettings) -> str:
    """As they would be typed."""
    flags = [(rule.flag, rule.glob) for rule in _in_force(reading, reading)]
    flags += [(f"--{name.replace('_', '-')}", getattr(reading, name)) for name in _VALUES]
    typed = [f"{flag} {shlex.quote(value)}" for flag, value in flags if value]
    return " ".join([*typed, *["--all-files"] * reading.all_files])
