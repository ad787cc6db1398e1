"""Reading uploads in a process of its own, within limits on time, memory and disk.

The command that starts the gateway gives the program, which reads as `bookside ingest` does. It is
given a folder with `job.json` and `book/`, prints its progress, and fills `reading/`.
"""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from pydantic import BaseModel

from bookside.v1.retriever_pb2 import SyncRequest
from bookside_gateway.settings import GatewaySettings
from bookside_gateway.uploads.manifest import Selection, Shelf

log = logging.getLogger(__name__)

MB = 1_000_000
# The files themselves, and what their archives unpack to.
DISK_QUOTAS = 4
OUT_OF_MEMORY = 3
"""The program's exit status."""
REPORT, BOOK = "report.json", "book.pb"
HELD = "held.pb"
"""The text of the files that are held back, by their paths. Only their teacher is shown it."""
SPLIT = "Take out or split the largest files."


class Job(BaseModel):
    reading_id: str
    selection: Selection
    excluded: list[str]
    memory_bytes: int


class FileReport(BaseModel):
    state: Literal["read", "part", "held", "skipped"]
    """A `part` is included by another file, or is the recording of a transcript."""
    reason: str = ""
    """Why it is held back or skipped; or, if it is read, why it would be held back."""
    needs_all_files: bool = False
    notes: list[str] = []
    file_path: str = ""
    url: str = ""
    title: str = ""
    words: int = 0


class Served(BaseModel):
    """What readers get at one address. With no `key`, the front page shows its text."""

    key: str = ""
    media_type: str = ""
    open_pages: list[int] | None = None
    """For a PDF with hidden solutions, the pages of which a picture may be shown."""


class Report(BaseModel):
    error: str = ""
    files: dict[str, FileReport] = {}
    notes: list[str] = []
    is_empty: bool = True
    served: dict[str, Served] = {}
    served_without_solutions: dict[str, Served] = {}


async def stored_report(shelf: Shelf, reading_id: str) -> Report | None:
    stored = await shelf.storage.read(shelf.key(f"readings/{reading_id}/{REPORT}"))
    return Report.model_validate_json(stored) if stored else None


async def stored_book(shelf: Shelf, reading_id: str, name: str = BOOK) -> SyncRequest:
    stored = await shelf.storage.read(shelf.key(f"readings/{reading_id}/{name}"))
    return SyncRequest.FromString(stored or b"")


class _Stopped(Exception):
    """The message is for the teacher."""


class UploadReader:
    def __init__(self, program: Sequence[str], settings: GatewaySettings) -> None:
        self._program, self._settings = program, settings

    async def read(
        self,
        shelf: Shelf,
        reading_id: str,
        selection: Selection,
        excluded: Sequence[str],
        progress: Callable[[int, int], None],
    ) -> Report:
        """Stores the reading. Its report is last, so a reading that has one is whole."""
        memory = self._settings.upload_memory_mb * MB
        job = Job(
            reading_id=reading_id, selection=selection, excluded=list(excluded), memory_bytes=memory
        )
        temporary = TemporaryDirectory(prefix="bookside-", ignore_cleanup_errors=True)
        try:
            folder = Path(temporary.name).resolve()
            for name in ("book", "reading", "tmp"):
                (folder / name).mkdir()
            (folder / "job.json").write_text(job.model_dump_json(), "utf-8")
            for path, upload in selection.files.items():
                (file := folder / "book" / path).parent.mkdir(parents=True, exist_ok=True)
                await shelf.storage.copy(shelf.key(f"files/{upload.id}"), file)
            try:
                await self._run(folder, progress)
                report = Report.model_validate_json((folder / REPORT).read_bytes())
            except _Stopped as cause:
                report = Report(error=str(cause))
            place = shelf.key(f"readings/{reading_id}")
            for file in [] if report.error else list((folder / "reading").iterdir()):
                with file.open("rb") as content:
                    await shelf.storage.put(f"{place}/{file.name}", content)
        finally:
            await asyncio.to_thread(temporary.cleanup)
        await shelf.storage.put(f"{place}/{REPORT}", BytesIO(report.model_dump_json().encode()))
        return report

    async def _run(self, folder: Path, progress: Callable[[int, int], None]) -> None:
        settings, pipe = self._settings, asyncio.subprocess.PIPE
        own = {"TMPDIR": str(folder / "tmp"), "OPENBLAS_NUM_THREADS": "1"}
        with (folder / "log").open("wb") as errors:
            # It ends when its input does, and so does not outlive a gateway that is killed.
            process = await asyncio.create_subprocess_exec(
                *self._program,
                str(folder),
                stdin=pipe,
                stdout=pipe,
                stderr=errors,
                env=os.environ | own,
                start_new_session=True,
            )

        async def follow() -> int:
            assert process.stdout
            async for line in process.stdout:
                with suppress(ValueError):
                    done, total = map(int, line.split())
                    progress(done, total)
            return await process.wait()

        following = asyncio.create_task(follow())
        room = DISK_QUOTAS * settings.upload_quota_mb
        try:
            async with asyncio.timeout(settings.upload_seconds):
                while not (await asyncio.wait([following], timeout=1))[0]:
                    if await asyncio.to_thread(_bytes_in, folder) > room * MB:
                        raise _Stopped(f"The files unpack to over {room:,g} MB. {SPLIT}")
        except TimeoutError:
            limit = f"{settings.upload_seconds:,} seconds"
            raise _Stopped(f"Reading the files takes over {limit}. {SPLIT}") from None
        finally:
            following.cancel()
            with suppress(ProcessLookupError, PermissionError):
                if sys.platform == "win32":
                    process.kill()
                else:
                    os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
        if status := following.result():
            limit = f"{settings.upload_memory_mb:,} MB of memory"
            if status == OUT_OF_MEMORY:
                raise _Stopped(f"Reading the files needs over {limit}. {SPLIT}")
            last = (folder / "log").read_text("utf-8", "replace")[-2000:]
            log.warning("reading uploads ended with status %d: %s", status, last)
            raise _Stopped(
                f"Reading the files failed: one is damaged, or they need over {limit}. "
                "The gateway's log has the cause."
            )


def _bytes_in(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += Path(parent, name).stat().st_size
    return total
