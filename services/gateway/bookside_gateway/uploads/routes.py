"""The teacher's routes for a book's files."""

import asyncio

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

from bookside_gateway.http import errors
from bookside_gateway.schemas.fields import Body
from bookside_gateway.uploads.files import FileChange, Uploads
from bookside_gateway.uploads.overview import BookFiles
from bookside_gateway.uploads.sections import FileText, sections_of

UPLOAD_SECONDS = 3600
FILE = "/files/{path:path}"
CHANGE = errors.documented(404, 409)
BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


class Publish(Body):
    replace: bool = Field(False, description="Go on even if that loses over half of the pages.")


class ReadingChange(BaseModel):
    all_files: bool = Field(description="As the command's `--all-files`.")


def file_routes(uploads: Uploads) -> APIRouter:
    router = APIRouter(prefix="/api/admin", responses=errors.documented(401))

    @router.get("/files")
    async def list_files() -> BookFiles:
        """What was read of each file, what readers get, and how far a publish has come."""
        return await uploads.overview()

    @router.patch("/files", status_code=204, responses=errors.documented(409))
    async def change_reading(change: ReadingChange) -> None:
        """Change how the files are read, from the next publish."""
        await uploads.read_all_files(change.all_files)

    @router.put(
        FILE, status_code=204, responses=CHANGE, openapi_extra={"requestBody": {"content": BYTES}}
    )
    async def upload_file(path: str, request: Request) -> None:
        """Store the body as a file of the book. Readers do not get it until the next publish."""
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                length = int(request.headers.get("content-length", 0))
                await uploads.put(path, request.stream(), length)
        except ClientDisconnect:
            raise HTTPException(499, "The client left.") from None
        except TimeoutError:
            detail = f"The file did not arrive within {UPLOAD_SECONDS} seconds."
            raise errors.refusal("too_slow", 408, detail) from None

    @router.get(FILE, responses=errors.documented(404))
    async def read_file(path: str) -> FileText:
        """A file's text as the tutor has it."""
        return FileText(sections=sections_of(await uploads.passages(path)))

    @router.patch(FILE, status_code=204, responses=CHANGE)
    async def change_file(path: str, change: FileChange) -> None:
        """Include, withdraw or schedule a file, a folder, or a file in an archive."""
        await uploads.change(path, change)

    @router.delete(FILE, status_code=204, responses=CHANGE)
    async def delete_file(path: str) -> None:
        """Delete a file or a folder. Readers lose it at the next publish."""
        await uploads.delete(path)

    @router.post("/publish", status_code=202, responses=errors.documented(409))
    async def publish(wanted: Publish | None = None) -> BookFiles:
        """Start to publish the stored files, less those held back, withdrawn or not yet due."""
        await uploads.publish(replace=bool(wanted and wanted.replace))
        return await uploads.overview()

    return router
