"""Files as text: finding pages, decoding them, and what they include."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from bookside_book.formats.decoding import text_of
from bookside_book.model import BookError, PageError

MAX_PAGE_BYTES = 2_000_000
MAX_INCLUDE_DEPTH = 10
MAX_INCLUDES = 1000

OUTSIDE = "it lies outside the site's folder"

confined_to: ContextVar[Path | None] = ContextVar("confined_to", default=None)
"""For files that are not trusted: a resolved folder outside which not even a config can lead."""

_CONTROL = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def _is_out_of_bounds(path: Path) -> bool:
    bounds = confined_to.get()
    return bounds is not None and not Path(os.path.realpath(path)).is_relative_to(bounds)


def find_files(
    folder: Path, suffixes: tuple[str, ...], *, skip: Path | None = None, strict: bool = True
) -> Iterator[Path]:
    """The pages under a folder in a fixed order, without hidden files and installed packages."""
    if _is_out_of_bounds(folder):
        raise BookError("a config names a folder outside the book; correct it")
    for parent, folders, names in os.walk(
        folder, onerror=_unreadable if strict else None, followlinks=True
    ):
        here = Path(parent)
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and name != "node_modules"
            and not _loops(here / name)
            and not (skip and (here / name).resolve() == skip)
        )
        for name in sorted(names):
            if name.lower().endswith(suffixes) and not name.startswith("."):
                yield here / name


def _unreadable(error: OSError) -> None:
    """Going on without the folder would drop its pages from the index unnoticed."""
    if isinstance(error, PermissionError):
        raise BookError(f"{error.filename}: it cannot be read; check its permissions")


def _loops(folder: Path) -> bool:
    return folder.is_symlink() and any(
        parent.resolve().is_relative_to(folder.resolve()) for parent in folder.parents
    )


def real_file(file: Path, folders: tuple[Path, ...]) -> Path:
    real = Path(os.path.realpath(file))
    if _is_out_of_bounds(real) or not any(real.is_relative_to(folder) for folder in folders):
        raise PageError(OUTSIDE)
    return real


def read_bytes(file: Path, folders: tuple[Path, ...], most: int) -> bytes:
    """At most one byte over the limit, by which the caller can tell that there are more."""
    real = real_file(file, folders)
    try:
        if not real.is_file():
            raise PageError("there is no such file")
        with real.open("rb") as opened:
            return opened.read(min(most, real.stat().st_size) + 1)
    except OSError as error:
        raise PageError(f"it cannot be read ({error.strerror})") from None


def read_text(file: Path) -> str:
    """A text file with plain newlines, or a PageError that says what is wrong with it."""
    if _is_out_of_bounds(file):
        raise PageError(OUTSIDE)
    try:
        if not file.is_file():
            raise PageError("there is no such file")
        if file.stat().st_size > MAX_PAGE_BYTES:
            raise PageError(f"it is larger than {MAX_PAGE_BYTES // 10**6} MB (split it)")
        return text_of(file.read_bytes())
    except OSError as error:
        raise PageError(f"it cannot be read ({error.strerror})") from None


def read_config(file: Path) -> str:
    try:
        return read_text(file)
    except PageError as error:
        raise BookError(f"{file}: {error}") from None


@dataclass
class SourceFile:
    """One page being read: its file, where it may include from, and where its warnings go."""

    file: Path
    folders: tuple[Path, ...]
    """Resolved folders outside which nothing is read."""
    warn: Callable[[str], None]
    why_withheld: Callable[[Path, str], str] = lambda file, text: ""
    """Why a file with that text is kept from readers, and so out of this page too."""
    is_solution: Callable[[Path, str], bool] = lambda file, text: False
    included: dict[Path, str] = field(default_factory=dict, init=False)
    _bytes_read: int = field(default=0, init=False)
    _includes: int = field(default=0, init=False)

    def read(self, file: Path) -> str:
        text, stray = _CONTROL.subn(" ", read_text(real_file(file, self.folders)))
        if stray:
            self.warn(f"{stray} stray control bytes are read as spaces")
        self._bytes_read += len(text)
        return text

    def include(self, file: Path, depth: int) -> str:
        """An included file's text, or nothing and a warning."""
        self._includes += 1
        if depth >= MAX_INCLUDE_DEPTH:
            raise PageError(
                f"its includes nest more than {MAX_INCLUDE_DEPTH} deep (is one a loop?)"
            )
        if self._includes > MAX_INCLUDES:
            raise PageError(f"it has more than {MAX_INCLUDES} includes (split it)")
        # Snippets often take a few lines from each of many long files.
        if self._bytes_read > 5 * MAX_PAGE_BYTES:
            raise PageError(f"it includes more than {5 * MAX_PAGE_BYTES // 10**6} MB (split it)")
        try:
            text = self.read(file)
            if reason := self.why_withheld(file, text):
                raise PageError(reason)
        except PageError as error:
            self.warn(f"{os.path.relpath(file, self.file.parent)} is not included: {error}")
            return ""
        self.included[file] = text
        return text

    def input(self, names: Sequence[str], depth: int, *, quiet: bool = False) -> tuple[str, bool]:
        """As `Include`. TeX looks beside the document; its packages beside the last file too."""
        folders = [self.file.parent, *(file.parent for file in list(self.included)[-1:])]
        files = [Path(os.path.normpath(folder / name)) for folder in folders for name in names]
        found = next((f for f in files if not _is_out_of_bounds(f) and os.path.isfile(f)), None)  # noqa: PTH113
        if quiet and not found:
            return "", False
        file = found or files[0]
        inside = os.path.relpath(os.path.realpath(file), self.folders[0])
        if re.search(r"(?:^|[/\\])\.(?!\.[/\\])", inside):
            self.warn(f"{names[0]} is not included: it is a hidden file")
            return "", False
        text = self.include(file, depth)
        return text, bool(text) and self.is_solution(file, text)
