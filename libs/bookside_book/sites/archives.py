"""Zips and Common Cartridges, unpacked into temporary folders and read as folders are."""

import re
import shutil
import zipfile
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from bookside_book.formats.cartridge import MANIFEST, Item, course_in, file_name
from bookside_book.formats.registry import ARCHIVES, MB, storable
from bookside_book.formats.zips import MAX_MEMBERS, open_member
from bookside_book.model import PageError
from bookside_book.sites.inventory import kind_of
from bookside_book.sites.recordings import is_recording, recordings_of

MAX_UNPACKED_BYTES = 1000 * MB
MAX_DEPTH = 2
"""A zip in a zip is read, and no deeper one."""
MAX_FOLDERS = 30

_NOT_UNPACKED = re.compile(r"(?:^|/)(?:\.|__MACOSX/|node_modules/)")
_LEADS_OUT = re.compile(r"^/|^[A-Za-z]:|(?:^|/)\.\.(?:/|$)")
_INPUT_BY_LATEX = (".sty", ".cls")


@dataclass
class Unpacked:
    """Paths are those inside it. An archive in it has become a folder of the same name."""

    folder: Path
    is_whole: bool
    """Whether files that are no content are unpacked too, as a site needs them."""
    title: str = ""
    files: dict[str, Path] = field(default_factory=dict)
    left_packed: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    held: dict[Path, str] = field(default_factory=dict)
    course_pages: set[Path] = field(default_factory=set)
    order: dict[str, int] = field(default_factory=dict)
    """Of the names of a course's modules, which end in a slash, and of their items."""
    _members: int = 0
    _bytes: int = 0

    def add(self, packed: Path | IO[bytes], prefix: str = "", depth: int = 1) -> None:
        try:
            with zipfile.ZipFile(packed) as archive:
                self._add(archive, prefix, depth)
        except PageError:
            raise
        except OSError as error:
            raise PageError(f"it cannot be unpacked ({error.strerror or error})") from None
        # The libraries raise errors of every type on a damaged file.
        except Exception as error:
            raise PageError("it is damaged, or is no zip (export it again)") from error

    def _add(self, archive: zipfile.ZipFile, prefix: str, depth: int) -> None:
        self._members += len(archive.infolist())
        if self._members > MAX_MEMBERS:
            raise PageError(f"it holds more than {MAX_MEMBERS:,} files (split it)")
        items = [i for i in self._items(archive, prefix) if self._is_inside(prefix, i)]
        recordings = set(recordings_of([item.path for item in items]).values())
        wanted = []
        for item in items:
            is_asset = self.is_whole and not is_recording(item.path)
            is_part = item.path in recordings or item.path.endswith(_INPUT_BY_LATEX)
            if kind_of(item.path) or is_asset or is_part:
                wanted.append(item)
            else:
                self.left_packed.append(prefix + item.path)
        self._bytes += sum(_size(item.content) for item in wanted)
        if self._bytes > MAX_UNPACKED_BYTES:
            raise PageError(f"it unpacks to more than {MAX_UNPACKED_BYTES // MB:,} MB (split it)")
        for item in wanted:
            try:
                self._unpack(archive, item, prefix + item.path, depth)
            except PageError as error:
                self.skipped[prefix + item.path] = str(error)

    def _items(self, archive: zipfile.ZipFile, prefix: str) -> list[Item]:
        names = (name for name in archive.namelist() if name.count("/") < 2)
        manifests = sorted(
            (name for name in names if PurePosixPath(name).name == MANIFEST), key=len
        )
        if not manifests:
            members = (member for member in archive.infolist() if not member.is_dir())
            return [Item(_name(member), member, "") for member in members]
        course = course_in(archive, manifests[0])
        self.title = self.title if prefix else course.title
        self.skipped |= {prefix + path: reason for path, reason in course.skipped.items()}
        for item in course.items:
            for name in re.findall(r"[^/]+/?", item.path):
                self.order.setdefault(name, len(self.order))
        return course.items

    def _is_inside(self, prefix: str, item: Item) -> bool:
        is_link = not isinstance(item.content, bytes) and item.content.external_attr >> 28 == 0o12
        if is_link or _LEADS_OUT.search(item.path) or "\\" in item.path:
            self.skipped[prefix + item.path] = "it leads out of its archive"
        elif item.path.count("/") > MAX_FOLDERS:
            self.skipped[prefix + item.path] = f"it lies more than {MAX_FOLDERS} folders deep"
        else:
            return not _NOT_UNPACKED.search(item.path)
        return False

    def _unpack(self, archive: zipfile.ZipFile, item: Item, path: str, depth: int) -> None:
        file, is_archive = self.folder / path, kind_of(path) in ARCHIVES.values()
        if is_archive and depth >= MAX_DEPTH:
            raise PageError(f"it lies in {MAX_DEPTH} archives (unpack one of them)")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("xb") as written:
                if isinstance(item.content, bytes):
                    written.write(item.content)
                    self.course_pages.add(file)
                else:
                    with open_member(archive, item.content) as member:
                        shutil.copyfileobj(member, written)
        except FileExistsError:
            raise PageError("its archive has another file of that name") from None
        except OSError as error:
            raise PageError(f"it cannot be unpacked ({error.strerror})") from None
        except Exception as error:
            file.unlink()
            damaged = PageError("it is damaged in its archive (zip it again)")
            raise (error if isinstance(error, PageError) else damaged) from None
        if is_archive:
            inner = file.replace(self.folder.parent / f"{depth}.zip")
            self.add(inner, f"{path}/", depth + 1)
            inner.unlink()
        else:
            self.files[path] = file
        if item.held:
            self.held[file] = item.held


def _size(content: zipfile.ZipInfo | bytes) -> int:
    return len(content) if isinstance(content, bytes) else content.file_size


def _name(member: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 and does not say so. Windows may write its own slashes."""
    name = member.filename
    if not member.flag_bits & 0x800:
        decoded = name.encode("cp437").decode(errors="replace")
        name = name if "\ufffd" in decoded else decoded
    return re.sub(r"^(?:\./)+|(?<=/)(?:\.?/)+", "", storable(name.replace("\\", "/")))


# A served PDF is sent from its unpacked file, so that lasts until the archive changes or we end.
_unpacked: dict[Path, tuple[tuple[int, int, bool], TemporaryDirectory[str], Unpacked]] = {}


def unpack(archive: Path, *, is_whole: bool = False) -> Unpacked:
    status, real = archive.stat(), archive.resolve()
    version = (status.st_ctime_ns, status.st_size, is_whole)
    if real not in _unpacked or _unpacked[real][0] != version:
        temporary = TemporaryDirectory(prefix="bookside-")
        unpacked = Unpacked(Path(temporary.name).resolve() / "files", is_whole)
        try:
            unpacked.folder.mkdir()
            unpacked.add(archive)
        except PageError:
            temporary.cleanup()
            raise
        unpacked.title = unpacked.title or file_name(archive.stem)
        if real in _unpacked:
            _unpacked[real][1].cleanup()
        _unpacked[real] = version, temporary, unpacked
    return _unpacked[real][2]


@dataclass
class Archives:
    """Those that one reading of a book has opened."""

    _opened: dict[Path, tuple[str, Unpacked]] = field(default_factory=dict)
    """By its folder, each with its path under BOOK, which is empty if it is BOOK."""

    def add(self, path: str, unpacked: Unpacked) -> None:
        self._opened[unpacked.folder] = path, unpacked

    def _holding(self, file: Path) -> tuple[str, Unpacked] | None:
        if not self._opened:
            return None
        return next((self._opened[f] for f in file.parents if f in self._opened), None)

    def name(self, file: Path) -> str:
        """Its path under BOOK, if it is in an archive that is under BOOK."""
        path, unpacked = self._holding(file) or ("", None)
        return f"{path}/{file.relative_to(unpacked.folder).as_posix()}" if path and unpacked else ""

    def folders(self, file: Path) -> tuple[Path, ...]:
        """All that a page in an archive may include from."""
        return (found[1].folder,) if (found := self._holding(file)) else ()

    def why_held(self, file: Path) -> str:
        held = found[1].held if (found := self._holding(file)) else {}
        return next((held[place] for place in (file, *file.parents) if place in held), "")

    @property
    def course_pages(self) -> set[Path]:
        return {page for _, unpacked in self._opened.values() for page in unpacked.course_pages}

    @property
    def order(self) -> dict[str, int]:
        return {n: at for _, unpacked in self._opened.values() for n, at in unpacked.order.items()}

    @property
    def paths(self) -> set[str]:
        return {path for path, _ in self._opened.values()}
