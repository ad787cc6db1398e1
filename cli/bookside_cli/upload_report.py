"""Reading a teacher's uploads into passages, an account of each file, and what may be served."""

import glob
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from unicodedata import normalize

from bookside.errors import BooksideError
from bookside.sync import MAX_UPLOAD_BYTES
from bookside.v1 import common_pb2
from bookside.v1.retriever_pb2 import BookSettings, FileRule, ReadingSettings, SyncRequest
from bookside_book import Book, BookError
from bookside_book.formats.registry import scan_progress
from bookside_book.model import NoPagesError, Passage, PrivateFile, Skipped
from bookside_book.sites.files import confined_to
from bookside_book.sites.inventory import kind_of, media_type
from bookside_cli import indexing
from bookside_cli.reading import BookLoader
from bookside_gateway.site.page_pictures import SolvedPdf
from bookside_gateway.site.pages import Pages
from bookside_gateway.uploads.reading import (
    BOOK,
    HELD,
    REPORT,
    SPLIT,
    FileReport,
    Job,
    Report,
    Served,
)

# An index cannot be empty, so this is the book while every file is withdrawn or not yet due.
NOTICE = "# Nothing is published yet\n\nThe teacher has not released any of this course's files.\n"
# What a browser shows and does not run. SVG can hold a script.
_PASSIVE = re.compile(r"application/pdf|image/(?:png|jpeg|gif|webp|avif|bmp)|(?:audio|video)/.+")
# A teacher has no command line.
_ADVICE = re.compile(r" \([^()]* --[a-z][^()]*\)|;[^;]* --[a-z][^;]*")


def write_reading(folder: Path, progress: Callable[[int, int], None]) -> None:
    job = Job.model_validate_json((folder / "job.json").read_bytes())
    scan_progress.set(progress)
    confined_to.set(folder)
    try:
        report = _read(folder, job, progress)
    except (BookError, BooksideError) as error:
        report = Report(error=f"The files cannot be read: {_for_teacher(str(error), folder)}.")
    # As uploads' own paths are. Those in a zip from macOS are not.
    report.files = {normalize("NFC", path): file for path, file in report.files.items()}
    (folder / REPORT).write_text(report.model_dump_json(), "utf-8")


def _read(folder: Path, job: Job, progress: Callable[[int, int], None]) -> Report:
    chosen, pages = job.selection, Pages()
    rules = [FileRule(glob=_only(path), include=True) for path in chosen.included]
    rules += [FileRule(glob=_only(path)) for path in job.excluded]
    reading = ReadingSettings(rules=rules, all_files=chosen.all_files, folder_title="")
    stored = indexing.Indexed(settings=BookSettings(reading=reading))
    held: dict[str, list[Passage]] = {}
    try:
        loader = BookLoader(folder / "book", {}, stored, "unseen")
        book = loader.read(pages.add, on_held=held.__setitem__, quiet=True, progress=progress)
    except NoPagesError as nothing:
        report = Report(files=dict(_unread(nothing.private, nothing.skipped, folder)))
        (notice := folder / "notice" / "notice.md").parent.mkdir()
        notice.write_text(NOTICE, "utf-8")
        book = BookLoader(notice.parent, {}, indexing.Indexed(), "unseen").read(quiet=True)
    else:
        report, keys = _account(book, folder), _Keys(folder, job)
        report.served = dict(_served(book, pages, keys, hide_solutions=False))
        report.served_without_solutions = dict(_served(book, pages, keys, hide_solutions=True))
    end = indexing.end_of(book, BookSettings(), replace=False)
    whole = SyncRequest(passages=indexing.passages_of(book), end=end).SerializeToString()
    if len(whole) > MAX_UPLOAD_BYTES:
        return Report(error=f"The book's text is over {MAX_UPLOAD_BYTES // 10**6} MB. {SPLIT}")
    (folder / "reading" / BOOK).write_bytes(whole)
    (folder / "reading" / HELD).write_bytes(_held_text(held))
    return report


def _held_text(held: Mapping[str, Sequence[Passage]]) -> bytes:
    passages = (
        common_pb2.Passage(**asdict(replace(passage, file_path=normalize("NFC", path))))
        for path, own in held.items()
        for passage in own
    )
    return SyncRequest(passages=passages).SerializeToString()


def _only(path: str) -> str:
    """The pattern that matches that file or folder."""
    return "/" + re.sub(" $", "[ ]", glob.escape(path))


def _for_teacher(message: str, folder: Path) -> str:
    message = re.sub(r"install OCR with `.*`", "ask whoever runs Bookside to install OCR", message)
    message = re.sub(rf"{re.escape(str(folder / 'book'))}(?!/)", "the upload", message)
    return _ADVICE.sub("", message.replace(f"{folder / 'book'}/", ""))


def _unread(
    private: Sequence[PrivateFile], skips: Sequence[Skipped], folder: Path
) -> Iterator[tuple[str, FileReport]]:
    for skipped in skips:
        reason, is_optional = _for_teacher(skipped.reason, folder), "--all-files" in skipped.reason
        for path in skipped.files:
            yield path, FileReport(state="skipped", reason=reason, needs_all_files=is_optional)
    for file in private:
        if not file.is_included:
            yield file.path, FileReport(state="held", reason=file.reason)


def _account(book: Book, folder: Path) -> Report:
    summary, words = book.summary, Counter[str]()
    first = {p.file_path: p for p in reversed(book.passages) if not p.version}
    for passage in book.passages:
        words[passage.file_path] += len(passage.content.split()) * (not passage.version)
    files = {path: FileReport(state="part") for path in summary.parts}
    files.update(_unread(summary.private, summary.skipped, folder))
    for file_path, path in summary.files.items():
        title, url = first[file_path].title, first[file_path].url.partition("#")[0]
        files[path] = FileReport(
            state="read", file_path=file_path, title=title, url=url, words=words[file_path]
        )
    for file in summary.private:
        if file.is_included and file.path in files:
            files[file.path].reason = files[file.path].reason or file.reason
    notes = []
    for warning in (_for_teacher(each, folder) for each in book.warnings):
        path, _, note = warning.partition(": ")
        if path not in files:
            notes.append(warning)
        elif files[path].state != "skipped":
            files[path].notes.append(note)
    return Report(files=files, notes=notes, is_empty=False)


class _Keys:
    """Where each served file is stored. One from an archive is stored with the reading."""

    def __init__(self, folder: Path, job: Job) -> None:
        self._folder, self._reading = folder, job.reading_id
        uploads = job.selection.files.items()
        self._keys = {folder / "book" / path: f"files/{upload.id}" for path, upload in uploads}

    def of(self, file: Path) -> str:
        if file not in self._keys:
            name = str(len(self._keys))
            shutil.copyfile(file, self._folder / "reading" / name)
            self._keys[file] = f"readings/{self._reading}/{name}"
        return self._keys[file]


def _served(
    book: Book, pages: Pages, keys: _Keys, *, hide_solutions: bool
) -> Iterator[tuple[str, Served]]:
    """Of what a served folder gives out, only what cannot run is sent as it is."""
    for address, item in pages.listing(book, hide_solutions=hide_solutions).items():
        path = normalize("NFC", address)
        if isinstance(item, SolvedPdf) and item.pdf:
            key, shown = keys.of(item.pdf.file), sorted(item.open_pages)
            yield path, Served(key=key, media_type="application/pdf", open_pages=shown)
        elif isinstance(item, Path) and _PASSIVE.fullmatch(kind := media_type(item.name)):
            yield path, Served(key=keys.of(item), media_type=kind)
        elif address in book.served and kind_of(book.served[address].name):
            yield path, Served()
