"""What a teacher is told of a book's files."""

import time
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from bookside_gateway.uploads.manifest import Manifest, Selection, Stage, is_under
from bookside_gateway.uploads.reading import FileReport, Report


class BookFile(BaseModel):
    path: str
    size: int | None = Field(description="In bytes; null for a file in an archive.")
    archive: str | None = Field(description="The uploaded archive that holds it.")
    state: Literal["unread", "read", "part", "held", "skipped", "deleted"] = Field(
        description="A `part` is included by another file. A `deleted` file stays with readers "
        "until the next publish."
    )
    reason: str = Field(description="Why it is skipped, or is or would be held back.")
    notes: list[str] = Field(description="What of it could not be read.")
    title: str
    words: int
    needs_all_files: bool = Field(description="Whether `all_files` would have it read.")
    included: bool
    withdrawn: bool = Field(description="By itself, or with its folder or archive.")
    release_at: datetime | None = Field(description="The latest of its own and its folders'.")
    is_live: bool = Field(description="Whether readers get it now, in this or an earlier version.")
    is_changed: bool = Field(description="Whether it differs from what was last published.")


class Progress(BaseModel):
    stage: Stage
    done: int
    total: int = Field(description="Files when reading, and passages when indexing; 0 if unknown.")
    is_publishing: bool = Field(description="False if the files are only being looked through.")


class BookFiles(BaseModel):
    takes_uploads: bool = Field(description="False for a book that the command indexed.")
    source: str = Field("", description="What the command read, if that is known.")
    quota_bytes: int
    used_bytes: int = 0
    files: list[BookFile] = []
    all_files: bool = False
    withdrawn: list[str] = []
    releases: dict[str, datetime] = Field({}, description="Those that are yet to come.")
    notes: list[str] = []
    has_changes: bool = Field(False, description="Whether a publish would change anything.")
    published_at: datetime | None = None
    progress: Progress | None = Field(None, description="Null once all work is done.")
    problem: str = Field("", description="Why the files could not be read or published.")
    lost_pages: list[str] = Field(
        [], description="What the last publish would have lost. To go on, publish with `replace`."
    )


def overview(manifest: Manifest, review: Report, live: Report, *, quota_bytes: int) -> BookFiles:
    """`review` is the last reading of the draft, and `live` the one that readers have."""
    now, draft, published = time.time(), manifest.draft, manifest.published or Selection()
    releases = {path: at for path, at in manifest.releases.items() if at.timestamp() > now}
    read = {p: file for p, file in review.files.items() if p in draft.files or _holder(p, draft)}
    gone = [path for path in published.files if path not in draft.files]

    def row(path: str) -> BookFile:
        file = read.get(path) or FileReport(state="skipped")
        archive, upload = _holder(path, draft), draft.files.get(path)
        whole = archive or path
        included = path in draft.included
        return BookFile(
            path=path,
            size=upload.size if upload else None,
            archive=archive,
            state="deleted" if path in gone else file.state if path in read else "unread",
            **file.model_dump(include={"reason", "notes", "title", "words", "needs_all_files"}),
            included=included,
            withdrawn=any(is_under(path, each) for each in manifest.withdrawn),
            release_at=max((at for p, at in releases.items() if is_under(path, p)), default=None),
            is_live=path in live.files and live.files[path].state in ("read", "part"),
            is_changed=draft.sha256(whole) != published.sha256(whole)
            or included != (path in published.included),
        )

    opened = {_holder(path, draft) for path in read if path not in draft.files}
    paths = sorted({*draft.files, *read, *gone} - opened, key=str.casefold)
    is_publishing = bool(manifest.pending) or manifest.is_outdated(now)
    progress = None
    if is_publishing or manifest.is_unread:
        work = manifest.work.model_dump() if manifest.work else {}
        steps = {"stage": "waiting", "done": 0, "total": 0} | work
        progress = Progress.model_validate(steps | {"is_publishing": is_publishing})
    is_current = bool(draft.files) and not manifest.is_unread
    return BookFiles(
        takes_uploads=True,
        quota_bytes=quota_bytes,
        used_bytes=sum(upload.size for upload in draft.files.values()),
        files=list(map(row, paths)),
        all_files=draft.all_files,
        withdrawn=manifest.withdrawn,
        releases=releases,
        notes=review.notes if is_current else [],
        has_changes=draft != published,
        published_at=manifest.published_at,
        progress=progress,
        problem=manifest.problem or (review.error if is_current else ""),
        lost_pages=manifest.lost_pages,
    )


def _holder(path: str, selection: Selection) -> str | None:
    """The uploaded archive that a file is in."""
    folders = (path[:at] for at, character in enumerate(path) if character == "/")
    return next((folder for folder in folders if folder in selection.files), None)
