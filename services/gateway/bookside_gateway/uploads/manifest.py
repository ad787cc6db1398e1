"""All that is known of one book's uploads. It is one object, so each change to it is whole."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from bookside_gateway.uploads.storage import Storage

MANIFESTS = "manifests"
# Files arrive one after another, and are read once they have stopped coming.
QUIET_SECONDS = 1.0

Stage = Literal["waiting", "reading", "indexing"]


class Upload(BaseModel):
    id: str
    size: int
    sha256: str = ""


class Selection(BaseModel):
    """Files by their paths, and how they are to be read."""

    files: dict[str, Upload] = {}
    included: list[str] = []
    all_files: bool = False

    def sha256(self, path: str) -> str | None:
        return self.files[path].sha256 if path in self.files else None

    def reading_id(self, withheld: Sequence[str] = ()) -> str:
        """Names what reading them gives, without the `withheld` paths."""
        described = json.dumps([self.model_dump(), withheld], sort_keys=True)
        return hashlib.sha256(described.encode()).hexdigest()[:24]

    def has(self, path: str) -> bool:
        """Whether it names one of the files, a folder of them, or something in an archive."""
        return any(is_under(name, path) or is_under(path, name) for name in self.files)


class Work(BaseModel):
    """One gateway's lease on the book, and how far it has come."""

    owner: str
    until: float
    stage: Stage = "waiting"
    done: int = 0
    total: int = 0


class Manifest(BaseModel):
    draft: Selection = Selection()
    changed_at: float = 0
    reviewed: str = ""
    """The last reading of the draft, which the console shows."""
    pending: Selection | None = None
    """What is being published."""
    replace: bool = False
    published: Selection | None = None
    published_at: datetime | None = None
    withdrawn: list[str] = []
    releases: dict[str, datetime] = {}
    live: str = ""
    """The reading that the index is known to hold. Empty from the start of a sync to its end."""
    work: Work | None = None
    problem: str = ""
    lost_pages: list[str] = []
    """What the last publish would have lost, and so did not go ahead."""
    retry_at: float = 0

    def withheld(self, selection: Selection, now: float) -> list[str]:
        unreleased = (path for path, at in self.releases.items() if at.timestamp() > now)
        return sorted(filter(selection.has, {*self.withdrawn, *unreleased}))

    def is_outdated(self, now: float) -> bool:
        """Whether readers have other than the published files, less those withheld now."""
        book = self.published
        return book is not None and book.reading_id(self.withheld(book, now)) != self.live

    @property
    def to_review(self) -> str:
        return self.draft.reading_id() if self.draft.files else ""

    @property
    def is_unread(self) -> bool:
        return self.reviewed != self.to_review

    def due_at(self, now: float) -> float | None:
        """When there is next work to do."""
        times = [at.timestamp() for at in self.releases.values() if at.timestamp() > now]
        if self.pending or self.is_outdated(now):
            times.append(now)
        if self.is_unread:
            times.append(self.changed_at + QUIET_SECONDS)
        return max(min(times), self.retry_at) if times else None

    @property
    def selections(self) -> list[Selection]:
        return [each for each in (self.draft, self.pending, self.published) if each]

    @property
    def upload_ids(self) -> set[str]:
        return {upload.id for each in self.selections for upload in each.files.values()}

    def forget_missing(self) -> None:
        """A deleted file stays withdrawn for as long as it is among the published ones."""

        def is_known(path: str) -> bool:
            return any(each.has(path) for each in self.selections)

        self.draft.included = list(filter(self.draft.has, self.draft.included))
        self.withdrawn = list(filter(is_known, self.withdrawn))
        self.releases = {path: at for path, at in self.releases.items() if is_known(path)}


def is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(f"{folder}/")


def toggled(paths: Iterable[str], path: str, is_in: bool) -> list[str]:
    return sorted({*paths, path} if is_in else set(paths) - {path})


class Shelf:
    """One book's part of the storage."""

    def __init__(self, storage: Storage, book: str) -> None:
        self.storage, self.book = storage, book
        self.folder = f"books/{book}"
        self._manifest = f"{MANIFESTS}/{book}.json"

    def key(self, name: str) -> str:
        return f"{self.folder}/{name}"

    async def manifest(self) -> Manifest:
        return Manifest.model_validate_json(await self.storage.read(self._manifest) or "{}")

    async def change(self, edit: Callable[[Manifest], object]) -> Manifest:
        """Stores what `edit` makes of the manifest, then deletes the files that it has dropped."""
        manifest, dropped = Manifest(), set[str]()

        def changed(stored: bytes | None) -> bytes | None:
            nonlocal manifest, dropped
            manifest = Manifest.model_validate_json(stored or "{}")
            before, ids = manifest.model_dump_json(), manifest.upload_ids
            edit(manifest)
            dropped = ids - manifest.upload_ids
            return None if (after := manifest.model_dump_json()) == before else after.encode()

        await self.storage.change(self._manifest, changed)
        await self.storage.delete([self.key(f"files/{each}") for each in dropped])
        return manifest

    async def remove(self) -> None:
        manifests = await self.storage.listing(MANIFESTS)
        # With any that a crash left half written.
        await self.storage.delete([key for key in manifests if key.startswith(self._manifest)])
        await self.storage.delete(await self.storage.listing(self.folder))
