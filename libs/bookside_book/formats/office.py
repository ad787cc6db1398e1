"""What Word and PowerPoint files share: a zip of XML parts."""

import zipfile
from collections.abc import Iterable, Mapping
from io import BytesIO
from typing import Any

from lxml import etree

from bookside_book.formats.registry import MB
from bookside_book.model import PageError

MAX_PARTS = 10_000
# Word's XML takes about 40 times its size in memory while it is read.
MAX_XML_BYTES = 20 * MB
MAX_PICTURE_BYTES = 30 * MB
"""Pictures are only shown on served pages, so those past this sum are left out."""

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
MC = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"
MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"

OFF = ("0", "false", "off")

_OLE = b"\xd0\xcf\x11\xe0"


def unpack(data: bytes) -> dict[str, bytes]:
    """The file's parts by name. All but XML and pictures come back empty, and are not inflated."""
    if data.startswith(_OLE):
        raise PageError("it is locked with a password, or is in the old format (save a plain copy)")
    parts: dict[str, bytes] = {}
    with zipfile.ZipFile(BytesIO(data)) as archive:
        members = archive.infolist()
        if len(members) > MAX_PARTS:
            raise PageError(f"it has more than {MAX_PARTS:,} parts (split it)")
        if sum(m.file_size for m in members if _is_xml(m.filename)) > MAX_XML_BYTES:
            raise PageError(f"its text unpacks to more than {MAX_XML_BYTES // MB} MB (split it)")
        room = MAX_PICTURE_BYTES
        for member in members:
            # Office uses no other method, and zipfile inflates the others without a limit.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile
            is_picture = member.filename.lower().endswith((".png", ".jpg", ".jpeg", ".gif"))
            parts[member.filename] = b""
            if _is_xml(member.filename) or (is_picture and member.file_size <= room):
                room -= member.file_size * is_picture
                with archive.open(member) as part:
                    # Without a size, a part that lies about its own would be inflated whole.
                    parts[member.filename] = part.read(member.file_size)
    return parts


def _is_xml(name: str) -> bool:
    return name.lower().endswith((".xml", ".rels"))


def pack(parts: Mapping[str, bytes]) -> BytesIO:
    packed = BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return packed


def parse_xml(part: bytes) -> Any:
    return etree.fromstring(part, etree.XMLParser(resolve_entities=False))


def word_setting(holders: Iterable[Any], path: str) -> str:
    """Its value in the first of Word's elements that has it."""
    settings = (holder.find(path) for holder in holders)
    return next((str(found.get(f"{W}val", "")) for found in settings if found is not None), "")
