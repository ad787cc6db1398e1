"""Reading a zip's members without inflating more than it says that they hold."""

import posixpath
import zipfile
from typing import IO, Any
from urllib.parse import unquote

from lxml import etree

from bookside_book.formats.registry import MB
from bookside_book.model import PageError

MAX_MEMBERS = 10_000


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    """Always read it by a size: zipfile then stops at the size that the member declares."""
    if member.flag_bits & 1:
        raise PageError("it is locked with a password (save a copy without one)")
    # zipfile inflates the other methods without a limit.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise PageError("it is packed by an unusual method (zip it again, with Deflate)")
    return archive.open(member)


class Package:
    """A zip whose parts name one another, as an EPUB's and a Common Cartridge's do."""

    def __init__(self, archive: zipfile.ZipFile, max_text_bytes: int) -> None:
        if len(archive.infolist()) > MAX_MEMBERS:
            raise PageError(f"it has more than {MAX_MEMBERS:,} parts (split it)")
        self._archive, self._max_text_bytes, self._bytes_read = archive, max_text_bytes, 0
        self._members = {member.filename.casefold(): member for member in archive.infolist()}

    def member(self, path: str) -> zipfile.ZipInfo | None:
        """A part is often named in another letter case than it is stored in."""
        return self._members.get(path.casefold())

    def read(self, member: zipfile.ZipInfo) -> bytes:
        with open_member(self._archive, member) as opened:
            return opened.read(member.file_size)

    def text(self, path: str) -> bytes:
        """Empty if there is no such part."""
        if not (member := self.member(path)):
            return b""
        self._bytes_read += member.file_size
        if self._bytes_read > self._max_text_bytes:
            most = self._max_text_bytes // MB
            raise PageError(f"its text unpacks to more than {most} MB (split it)")
        return self.read(member)

    def xml(self, path: str) -> Any:
        """An empty element if there is no such part."""
        parser = etree.XMLParser(resolve_entities=False)
        return etree.fromstring(self.text(path).lstrip() or b"<none/>", parser)


def resolved(part: str, link: str) -> str:
    """The part to which a link in another part leads."""
    path = unquote(link.partition("#")[0])
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), path)) if path else part
