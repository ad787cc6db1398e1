"""Doing what each book's manifest calls for: reading a draft, publishing, and release dates.

Nothing is queued. The work is whatever the index lacks of what the manifest says, so work that a
crash cuts short is found again, by this gateway or another. The index changes in one step and names
the reading that it holds, and the files that readers get are that reading's.
"""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from posixpath import splitext
from typing import TYPE_CHECKING

import grpc

from bookside.errors import BooksideError
from bookside.rpc import context
from bookside.sync import describe_index, sync_requests
from bookside.v1.retriever_pb2 import BOOK_SOURCE_CONSOLE
from bookside.v1.retriever_pb2 import RetrieverServiceDescribeResponse as Indexed
from bookside_gateway.settings import GatewaySettings
from bookside_gateway.uploads.manifest import (
    MANIFESTS,
    Manifest,
    Selection,
    Shelf,
    Stage,
    Work,
)
from bookside_gateway.uploads.reading import Report, UploadReader, stored_book, stored_report
from bookside_gateway.uploads.storage import Storage, open_storage

if TYPE_CHECKING:
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

log = logging.getLogger(__name__)

# How soon work that another gateway left undone is noticed.
LOOK_SECONDS = 10
LEASE_SECONDS, RENEW_SECONDS = 30, 1
RETRY_SECONDS = 15
MAX_READINGS = 2
# An upload is stored just before its manifest names it.
STRAY_SECONDS = 3600
NOTHING = "No file has text for readers. Add a file, or include one that is held back."
DOWN = "The index cannot be changed now. Bookside keeps trying."


def is_from_command(indexed: Indexed) -> bool:
    is_replaced = indexed.passages > 0 and not indexed.upload_edition
    return is_replaced or indexed.settings.source != BOOK_SOURCE_CONSOLE


class Publisher:
    def __init__(
        self,
        storage: Storage,
        reader: UploadReader,
        retriever: "RetrieverServiceAsyncStub",
    ) -> None:
        self.storage, self.reader, self.retriever = storage, reader, retriever
        self.name = secrets.token_hex(8)
        self.room_to_read = asyncio.Semaphore(MAX_READINGS)
        self._versions: dict[str, str] = {}
        self._due: dict[str, float] = {}
        self._running: dict[str, asyncio.Task[None]] = {}
        self._woken = asyncio.Event()

    def wake(self, book: str, manifest: Manifest) -> None:
        if (at := manifest.due_at(time.time())) is not None:
            self._due[book] = min(at, self._due.get(book, at))
            self._woken.set()

    async def remove(self, book: str) -> None:
        """Deletes all that was uploaded to it."""
        self._due.pop(book, None)
        if task := self._running.get(book):
            task.cancel()
            await asyncio.wait([task])
        await Shelf(self.storage, book).remove()

    async def run(self) -> None:
        """Until it is cancelled."""
        look_at = 0.0
        try:
            while True:
                if time.time() >= look_at:
                    look_at = time.time() + LOOK_SECONDS
                    with suppress(BooksideError):
                        await self._look()
                self._woken.clear()
                waiting = {book: at for book, at in self._due.items() if book not in self._running}
                for book in [book for book, at in waiting.items() if at <= time.time()]:
                    del self._due[book], waiting[book]
                    self._running[book] = asyncio.create_task(self._attend(book))
                with suppress(TimeoutError):
                    async with asyncio.timeout(min([look_at, *waiting.values()]) - time.time()):
                        await self._woken.wait()
        finally:
            for task in self._running.values():
                task.cancel()
            await asyncio.gather(*self._running.values(), return_exceptions=True)

    async def _look(self) -> None:
        listed = await self.storage.listing(MANIFESTS)
        for key, stamp in listed.items():
            if key.endswith(".json") and self._versions.get(key) != stamp.version:
                book = key.removeprefix(f"{MANIFESTS}/").removesuffix(".json")
                try:
                    self.wake(book, await Shelf(self.storage, book).manifest())
                except ValueError:
                    log.error("the list of uploads in %s is damaged; restore it", key)
        self._versions = {key: stamp.version for key, stamp in listed.items()}

    async def _attend(self, book: str) -> None:
        shelf = Shelf(self.storage, book)
        context.book.set(book)
        try:
            manifest = await _Attempt(self, shelf).run()
            if manifest.work:  # It is another gateway's, which may yet die.
                manifest.retry_at = time.time() + RENEW_SECONDS
            self.wake(book, manifest)
        except Exception as error:
            is_known = isinstance(error, BooksideError)
            log.error("the uploads of %s must wait: %s", book, error, exc_info=not is_known)
            self._due[book] = time.time() + RETRY_SECONDS
        finally:
            del self._running[book]
            self._woken.set()


class _LeaseLost(Exception):
    pass


class _Attempt:
    """One piece of work on one book, under its lease."""

    def __init__(self, publisher: Publisher, shelf: Shelf) -> None:
        self._publisher, self._shelf = publisher, shelf
        self._retriever = publisher.retriever
        self._work = Work(owner=publisher.name, until=0)
        self._has_synced = False
        self._reviewing: Selection | None = None

    async def run(self) -> Manifest:
        manifest = await self._shelf.change(self._take_lease)
        if not self._holds(manifest):
            return manifest
        working = asyncio.create_task(self._explained(manifest))
        try:
            while not (await asyncio.wait([working], timeout=RENEW_SECONDS))[0]:
                if self._must_give_way(await self._change(lambda _: None)):
                    break
            else:
                await working
        except _LeaseLost:
            pass
        finally:
            working.cancel()
            await asyncio.wait([working])
            manifest = await self._shelf.change(self._give_up_lease)
        if manifest == Manifest():  # The book was deleted through another gateway meanwhile.
            await self._shelf.remove()
        return manifest

    def _must_give_way(self, manifest: Manifest) -> bool:
        """A withdrawal does not wait for a draft to be read, nor a new draft for an old one."""
        if self._reviewing is None:
            return False
        is_wanted = self._reviewing in (manifest.draft, manifest.pending)
        return not is_wanted or manifest.is_outdated(time.time())

    def _holds(self, manifest: Manifest) -> bool:
        return manifest.work is not None and manifest.work.owner == self._work.owner

    def _take_lease(self, manifest: Manifest) -> None:
        now, other = time.time(), manifest.work
        if other and other.until > now and self._shelf.storage.is_shared:
            return
        due = manifest.due_at(now)
        self._work.until = now + LEASE_SECONDS
        manifest.work = self._work if due is not None and due <= now else None

    def _give_up_lease(self, manifest: Manifest) -> None:
        if self._holds(manifest):
            manifest.work = None
        elif self._has_synced and manifest.published:
            manifest.live = ""  # This sync may have ended after the new holder's.

    async def _change(self, edit: Callable[[Manifest], object]) -> Manifest:
        def while_held(manifest: Manifest) -> None:
            if not self._holds(manifest):
                raise _LeaseLost
            manifest.work = self._work.model_copy(update={"until": time.time() + LEASE_SECONDS})
            edit(manifest)

        return await self._shelf.change(while_held)

    async def _set(self, **fields: object) -> None:
        await self._change(lambda manifest: vars(manifest).update(fields))

    def _show(self, stage: Stage, done: int = 0, total: int = 0) -> None:
        self._work.stage, self._work.done, self._work.total = stage, done, total

    async def _explained(self, manifest: Manifest) -> None:
        try:
            await self._next_step(manifest)
            return await self._sweep()
        except grpc.aio.AioRpcError as error:
            log.warning("publishing must wait (%s: %s)", error.code().name, error.details())
            problem = DOWN
        except BooksideError as error:
            problem = str(error)
        except FileNotFoundError:
            if (await self._shelf.manifest()).upload_ids != manifest.upload_ids:
                return  # The teacher has just replaced or deleted it.
            problem = "A file is missing from the storage. Upload the files again."
            await self._set(pending=None)
        except OSError as error:
            problem = f"The files cannot be unpacked to be read ({error.strerror})."
        await self._set(problem=problem, retry_at=time.time() + RETRY_SECONDS)

    async def _next_step(self, manifest: Manifest) -> None:
        if manifest.pending or manifest.is_outdated(time.time()):
            indexed = await describe_index(self._retriever)
            if is_from_command(indexed):
                await self._set(pending=None, published=None, published_at=None, live="")
            else:
                await self._publish(manifest, indexed)
        elif manifest.is_unread:
            if manifest.draft.files:
                self._reviewing = manifest.draft
                await self._reading(manifest.draft)
            await self._set(reviewed=manifest.to_review)
            if manifest.retry_at:
                await self._set(problem="", retry_at=0)

    async def _reading(
        self, selection: Selection, withheld: Sequence[str] = (), others: Sequence[str] = ()
    ) -> Report:
        reading_id = selection.reading_id(withheld)
        if (report := await stored_report(self._shelf, reading_id)) and not report.error:
            return report
        self._show("waiting")
        async with self._publisher.room_to_read:
            self._show("reading")
            return await self._publisher.reader.read(
                self._shelf,
                reading_id,
                selection,
                [*withheld, *others],
                lambda done, total: self._show("reading", done, total),
            )

    async def _publish(self, manifest: Manifest, indexed: Indexed) -> None:
        """Publishes what is pending, or else withholds from what is published all that is due."""
        is_new, selection = bool(manifest.pending), manifest.pending or manifest.published
        assert selection
        report = whole = await self._reading(selection)
        if selection == manifest.draft:
            await self._set(reviewed=manifest.to_review)
        withheld = (await self._shelf.manifest()).withheld(selection, time.time())
        if withheld and not whole.error:
            report = await self._reading(selection, withheld, _stand_ins(whole, withheld))
        if is_new and (report.error or (whole.is_empty and not manifest.published)):
            return await self._set(pending=None, problem=report.error or NOTHING, retry_at=0)
        if report.error:
            raise BooksideError(report.error)

        reading_id = selection.reading_id(withheld)
        book = await stored_book(self._shelf, reading_id)
        kept = {name for path, file in whole.files.items() for name in (path, file.file_path)}
        before = await stored_report(self._shelf, indexed.upload_edition or "none")
        book.end.uploaded, book.end.upload_edition = True, reading_id
        book.end.settings.source = BOOK_SOURCE_CONSOLE
        book.end.replace = manifest.replace or not is_new or bool(before and before.is_empty)
        book.end.withheld.extend(kept & set(indexed.files))
        await self._set(live="")
        self._has_synced = True
        self._show("indexing")
        call = self._retriever.Sync(sync_requests(book.passages, book.end))
        try:
            async for step in call:
                self._show("indexing", step.embedded, step.to_embed)
        except grpc.aio.AioRpcError as error:
            if not (is_new and error.code() is grpc.StatusCode.INVALID_ARGUMENT):
                raise
            lost = [] if book.end.replace else sorted(set(indexed.files) - kept)
            problem, live = "" if lost else error.details(), indexed.upload_edition
            return await self._set(pending=None, lost_pages=lost, problem=problem, live=live)
        finally:
            call.cancel()

        def finish(manifest: Manifest) -> None:
            manifest.live = reading_id
            if manifest.retry_at:
                manifest.problem, manifest.retry_at = "", 0
            if is_new:
                manifest.pending, manifest.published = None, selection
                manifest.published_at = datetime.now(UTC)
                manifest.forget_missing()

        await self._change(finish)

    async def _sweep(self) -> None:
        """Deletes old readings, and what a crash left behind."""
        shelf, now = self._shelf, time.time()
        listed = await shelf.storage.listing(shelf.folder)
        manifest = await self._change(lambda _: None)
        if not manifest.live and (manifest.pending or manifest.published):
            return  # It is not known which reading the index holds.
        readings = {
            manifest.live,
            manifest.reviewed,
            *(s.reading_id() for s in manifest.selections),
        }
        ids = manifest.upload_ids

        def is_needed(key: str) -> bool:
            kind, name = key.removeprefix(f"{shelf.folder}/").split("/")[:2]
            if kind == "readings":
                return name in readings
            return name in ids or listed[key].modified > now - STRAY_SECONDS

        await shelf.storage.delete([key for key in listed if not is_needed(key)])


def _stand_ins(whole: Report, withheld: Sequence[str]) -> list[str]:
    """A PDF that is skipped for its LaTeX would be read once that is withheld."""
    stems = {splitext(path)[0] for path in withheld}
    skipped = (path for path, file in whole.files.items() if file.state == "skipped")
    return [path for path in skipped if splitext(path)[0] in stems]


@asynccontextmanager
async def open_publisher(
    settings: GatewaySettings,
    program: Sequence[str],
    retriever: "RetrieverServiceAsyncStub",
) -> AsyncIterator[Publisher]:
    async with open_storage(settings) as storage:
        publisher = Publisher(storage, UploadReader(program, settings), retriever)
        running = asyncio.create_task(publisher.run())
        try:
            yield publisher
        finally:
            running.cancel()
            await asyncio.wait([running])
