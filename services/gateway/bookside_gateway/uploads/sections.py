"""A file's passages, put together again for its teacher to check."""

from collections.abc import Sequence
from itertools import groupby

from pydantic import BaseModel, Field

from bookside.passages import rejoined
from bookside.v1.common_pb2 import ROLE_EXERCISE, ROLE_SOLUTION, Passage

_MARKED = {ROLE_EXERCISE: "exercise", ROLE_SOLUTION: "solution"}


class FileSection(BaseModel):
    headings: list[str] = Field(description="The file's title, then the headings down to here.")
    url: str
    role: str = Field(description="`exercise`, `solution`, or empty.")
    text: str = Field(description="Markdown.")


class FileText(BaseModel):
    sections: list[FileSection]


def sections_of(passages: Sequence[Passage]) -> list[FileSection]:
    runs = groupby(passages, lambda p: (list(p.trail), p.url, _MARKED.get(p.role, "")))
    return [
        FileSection(headings=trail, url=url, role=role, text=rejoined(list(run)))
        for (trail, url, role), run in runs
    ]
