"""The formats of a teacher's folder, by file suffix. Each is a module whose `read` takes bytes."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from bookside_book.document.tree import Element
from bookside_book.model import PageError

MB = 1_000_000

Warn = Callable[[str], None]

scan_progress: ContextVar[Callable[[int, int], None]] = ContextVar(
    "scan_progress", default=lambda done, total: None
)
"""Is told the pages done and due of a scan, which alone takes minutes to read."""

# A terminal's colours, control characters, and halves of a character, which no store accepts.
_UNSTORABLE = re.compile(
    r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\ud800-\udfff\ufeff\ufffe\uffff]"
)


class Include(Protocol):
    def __call__(
        self, names: Sequence[str], depth: int, *, quiet: bool = False
    ) -> tuple[str, bool]:
        """The text of the first of those files that exists, and whether it is one of solutions.

        There is no text if it is kept from readers. If `quiet`, it need not exist.
        """


@dataclass(frozen=True)
class Document:
    tree: Element
    title: str = ""
    """Empty if the file gives none but its first heading."""
    language: str = ""
    """As the file gives it, such as `de-DE`; empty if it does not."""
    front_matter: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Format:
    name: str
    module: str
    """Imported when a file first needs it, since most books need none."""
    max_bytes: int

    def read(self, file: Path, warn: Warn, **options: Include) -> Document:
        """The file's document, or a PageError that says why it is skipped."""
        try:
            if not file.is_file():
                raise PageError("there is no such file")
            self._check_size(file.stat().st_size)
            data = file.read_bytes()
        except OSError as error:
            raise PageError(f"it cannot be read ({error.strerror})") from None
        return self.parse(data, warn, **options)

    def parse(self, data: bytes, warn: Warn, **options: Include) -> Document:
        self._check_size(len(data))
        if data.startswith(b"version https://git-lfs"):
            raise PageError("it is a Git LFS pointer (run `git lfs pull`)")
        if not data:
            raise PageError("it is empty")
        read: Callable[..., Document]
        read = import_module(f"bookside_book.formats.{self.module}").read
        try:
            document: Document = read(data, warn, **options)
        except PageError:
            raise
        # The libraries raise errors of every type on a damaged file.
        except Exception as error:
            raise PageError(
                f"it is damaged, or is no {self.name} file (open it and save it again)"
            ) from error
        _make_storable(document.tree)
        title, language = (
            " ".join(storable(t).split()) for t in (document.title, document.language)
        )
        return replace(document, title=title, language=language)

    def _check_size(self, size: int) -> None:
        if size > self.max_bytes:
            raise PageError(f"it is larger than {self.max_bytes // MB} MB (split it)")


FORMATS = {
    ".ipynb": Format("notebook", "notebook", 50 * MB),
    ".qmd": Format("Quarto", "quarto", 2 * MB),
    ".rmd": Format("R Markdown", "quarto", 2 * MB),
    ".pdf": Format("PDF", "pdf", 200 * MB),
    ".docx": Format("Word", "docx", 200 * MB),
    ".pptx": Format("PowerPoint", "pptx", 200 * MB),
    ".txt": Format("text", "text", 2 * MB),
    ".tex": Format("LaTeX", "latex", 2 * MB),
    ".epub": Format("EPUB", "epub", 200 * MB),
    ".vtt": Format("transcript", "transcript", 5 * MB),
    ".srt": Format("transcript", "transcript", 5 * MB),
}
COURSE_PAGE = Format("course page", "cartridge", 20 * MB)
ARCHIVES = {".zip": "zip", ".imscc": "Common Cartridge"}
CONVERT = {
    suffix: cure
    for suffixes, cure in [
        (".doc .docm .odt .rtf .pages", "save it as .docx"),
        (".ppt .pptm .pps .ppsx .odp .key", "save it as .pptx"),
        (".rnw .typ .djvu", "give it as a PDF"),
        (".mbz", "in Moodle's backup settings, tick IMS Common Cartridge and give the .imscc"),
        (".rst .adoc .asciidoc .org", "build the site, and give the built folder"),
    ]
    for suffix in suffixes.split()
}
"""Files that look like content but are not read, and what to do about each."""


def utf8(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise PageError("it is not UTF-8 (save it as UTF-8)") from None
    # UTF-16 without a byte-order mark decodes, with a NUL beside every letter.
    if text.count("\0") * 3 > len(text):
        raise PageError("it is not UTF-8 (save it as UTF-8)")
    return text


def decode(data: bytes) -> str:
    """UTF-8 with plain newlines."""
    return storable(re.sub(r"\r{0,2}\n|[\r\f]", "\n", utf8(data)))


def storable(text: str) -> str:
    return _UNSTORABLE.sub("", text)


def _make_storable(element: Element) -> None:
    element.attrs = {name: storable(value) for name, value in element.attrs.items()}
    for at, child in enumerate(element.children):
        if isinstance(child, str):
            element.children[at] = storable(child)
        else:
            _make_storable(child)
