"""What a teacher does with one book's files."""

import asyncio
import hashlib
import re
import secrets
import time
from collections.abc import AsyncIterator, Callable
from tempfile import TemporaryFile
from unicodedata import normalize
from weakref import WeakValueDictionary

from pydantic import AwareDatetime, BaseModel, Field
from starlette.exceptions import HTTPException

from bookside.books import public_name
from bookside.errors import InvalidInputError, NotFoundError, UnavailableError
from bookside.rpc import context
from bookside.sync import DESCRIBE_SECONDS
from bookside.v1.common_pb2 import Passage
from bookside.v1.retriever_pb2 import RetrieverServiceDescribeRequest
from bookside.v1.retriever_pb2 import RetrieverServiceDescribeResponse as Indexed
from bookside_gateway.http import errors
from bookside_gateway.uploads.manifest import Manifest, Shelf, Upload, is_under, toggled
from bookside_gateway.uploads.overview import BookFiles, overview
from bookside_gateway.uploads.publisher import Publisher, is_from_command
from bookside_gateway.uploads.reading import HELD, MB, Report, stored_book, stored_report

MAX_FILES = 2000
MAX_NAME_BYTES, MAX_PATH_BYTES, MAX_FOLDERS = 240, 800, 20
# Each takes up to the quota on disk while it arrives.
MAX_ARRIVING = 4
OFF = "Uploads are off. Whoever runs Bookside can set BOOKSIDE_UPLOAD_QUOTA_MB."
FROM_COMMAND = "This book comes from the command line, and takes no uploads."

_UNUSABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\\\ufffd\ud800-\udfff]|^[A-Za-z]:")


class FileChange(BaseModel):
    """Only the fields that are given change."""

    included: bool | None = Field(
        None, description="Publishes a file that is held back, from the next publish."
    )
    withdrawn: bool | None = Field(None, description="Takes it from readers, with no publish.")
    release_at: AwareDatetime | None = Field(
        None, description="Readers do not get it before then. Null lifts that."
    )


def checked_path(given: str) -> str:
    path = normalize("NFC", given)
    names = path.split("/")
    if _UNUSABLE.search(path) or not all(name.strip() for name in names):
        raise InvalidInputError("That is no path of a file. Write it as week1/notes.pdf.")
    if any(name.startswith(".") for name in names):
        raise InvalidInputError("A name that starts with a dot is not read. Rename it.")
    longest = max(len(name.encode()) for name in names)
    if longest > MAX_NAME_BYTES or len(path.encode()) > MAX_PATH_BYTES or len(names) > MAX_FOLDERS:
        raise InvalidInputError("The file's name or path is too long. Shorten it.")
    return path


class Uploads:
    """Those of the book that the current request is about."""

    def __init__(self, publisher: Publisher, quota_mb: float) -> None:
        self._publisher, self._quota = publisher, int(quota_mb * MB)
        self._retriever = publisher.retriever
        self._arriving = WeakValueDictionary[str, asyncio.Semaphore]()

    @property
    def shelf(self) -> Shelf:
        return Shelf(self._publisher.storage, public_name(context.book.get()))

    async def indexed(self) -> Indexed:
        request = RetrieverServiceDescribeRequest(for_author=True)
        call = self._retriever.Describe(request, timeout=DESCRIBE_SECONDS)
        return await errors.explained(call, errors.RETRIEVER_DOWN)

    async def overview(self) -> BookFiles:
        # In this order, so that a publish that is said to have ended is in the index.
        manifest, indexed = await self.shelf.manifest(), await self.indexed()
        if is_from_command(indexed):
            source = indexed.settings.read_from
            return BookFiles(takes_uploads=False, source=source, quota_bytes=self._quota)
        review, live = [await self._report(r) for r in (manifest.reviewed, indexed.upload_edition)]
        return await asyncio.to_thread(overview, manifest, review, live, quota_bytes=self._quota)

    async def _report(self, reading_id: str) -> Report:
        return (await stored_report(self.shelf, reading_id) if reading_id else None) or Report()

    async def passages(self, path: str) -> list[Passage]:
        """Its text as the tutor has it, or will once it is included and published."""
        reviewed = (await self.shelf.manifest()).reviewed
        file = (await self._report(reviewed)).files.get(path := normalize("NFC", path))
        if file and file.state == "held":
            held = await stored_book(self.shelf, reviewed, HELD)
            return [p for p in held.passages if p.file_path == path]
        if not (file and file.file_path):
            raise NotFoundError("No text has been read from that file.")
        book = await stored_book(self.shelf, reviewed)
        return [p for p in book.passages if p.file_path == file.file_path and not p.version]

    async def put(self, path: str, body: AsyncIterator[bytes], length: int) -> None:
        """Nothing is stored until all of the body has come. `length` is 0 if it is not known."""
        path = checked_path(path)
        if not self._quota:
            raise HTTPException(403, OFF)
        book_id = await self._check_takes_uploads()
        room = self._room_for(path, length, await self.shelf.manifest())
        upload, digest = Upload(id=secrets.token_hex(16), size=0), hashlib.sha256()
        key = self.shelf.key(f"files/{upload.id}")
        async with self._arriving.setdefault(self.shelf.book, asyncio.Semaphore(MAX_ARRIVING)):
            try:
                with TemporaryFile() as arrived:
                    async for chunk in body:
                        upload.size += len(chunk)
                        if upload.size > room:
                            raise self._over_quota(room)
                        arrived.write(chunk)
                        digest.update(chunk)
                    upload.sha256 = digest.hexdigest()
                    arrived.seek(0)
                    await self.shelf.storage.put(key, arrived)
            except TimeoutError:
                raise
            except OSError as error:
                raise UnavailableError(f"The file cannot be stored ({error.strerror}).") from None

        def add(manifest: Manifest) -> None:
            self._room_for(path, upload.size, manifest)
            manifest.draft.files[path] = upload

        try:
            if await self._check_takes_uploads() != book_id:
                raise NotFoundError("The book was deleted while the file arrived.")
            await self._change(add)
        except (HTTPException, InvalidInputError, NotFoundError):
            await self.shelf.storage.delete([key])
            raise

    def _room_for(self, path: str, size: int, manifest: Manifest) -> int:
        others = {name: file for name, file in manifest.draft.files.items() if name != path}
        own = path.casefold()
        for name in others:
            if is_under(name.casefold(), own) or is_under(own, name.casefold()):
                raise InvalidInputError(f"Its name clashes with {name}. Rename or delete one.")
        if len(others) >= MAX_FILES:
            detail = f"A book may have {MAX_FILES:,} files. Put some in a zip."
            raise errors.refusal("too_large", 413, detail)
        room = self._quota - sum(file.size for file in others.values())
        if size > room:
            raise self._over_quota(room)
        return room

    def _over_quota(self, room: int) -> HTTPException:
        detail = (
            f"The book's files may take {self._quota / MB:,g} MB, and {max(room, 0) / MB:,.1f} MB "
            "are left. Delete a file, or make this one smaller."
        )
        return errors.refusal("too_large", 413, detail)

    async def delete(self, path: str) -> None:
        """A file, or all that a folder holds."""
        path = checked_path(path)
        await self._check_takes_uploads()

        def drop(manifest: Manifest) -> None:
            files = manifest.draft.files
            manifest.draft.files = {
                name: f for name, f in files.items() if not is_under(name, path)
            }
            if len(files) == len(manifest.draft.files):
                raise NotFoundError("No such file was uploaded.")
            manifest.forget_missing()

        await self._change(drop)

    async def change(self, path: str, change: FileChange) -> None:
        """A file, one in an archive, or a folder."""
        path = checked_path(path)
        await self._check_takes_uploads()
        stored = await self.shelf.manifest()
        known = {*(await self._report(stored.reviewed)).files, *stored.withdrawn, *stored.releases}
        known.update(*(selection.files for selection in stored.selections))
        if not any(is_under(name, path) for name in known):
            raise NotFoundError("No such file was uploaded.")

        def edit(manifest: Manifest) -> None:
            if change.included is not None:
                manifest.draft.included = toggled(manifest.draft.included, path, change.included)
            if change.withdrawn is not None:
                manifest.withdrawn = toggled(manifest.withdrawn, path, change.withdrawn)
            if change.release_at:
                manifest.releases[path] = change.release_at
            elif "release_at" in change.model_fields_set:
                manifest.releases.pop(path, None)

        await self._change(edit)

    async def read_all_files(self, is_wanted: bool) -> None:
        await self._check_takes_uploads()
        await self._change(lambda manifest: setattr(manifest.draft, "all_files", is_wanted))

    async def publish(self, *, replace: bool) -> None:
        await self._check_takes_uploads()

        def start(manifest: Manifest) -> None:
            if not (manifest.draft.files or manifest.published):
                raise InvalidInputError("There is nothing to publish. Upload a file first.")
            if manifest.pending not in (None, manifest.draft):
                raise HTTPException(409, "A publish is under way. Publish again once it has ended.")
            manifest.pending, manifest.replace = manifest.draft.model_copy(deep=True), replace

        await self._change(start)

    async def _check_takes_uploads(self) -> str:
        """Returns the book's id."""
        if is_from_command(indexed := await self.indexed()):
            raise HTTPException(409, FROM_COMMAND)
        if indexed.settings.deleting:
            raise NotFoundError("The book is being deleted.")
        return indexed.settings.id

    async def _change(self, edit: Callable[[Manifest], object]) -> None:
        def anew(manifest: Manifest) -> None:
            edit(manifest)
            manifest.changed_at, manifest.retry_at = time.time(), 0
            manifest.problem, manifest.lost_pages = "", []

        self._publisher.wake(self.shelf.book, await self.shelf.change(anew))
