"""A book in a soak, and what its users sent and had acknowledged."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from benchmarks.soak.server import Server

# Keeps within the 1,200 requests a minute that an address has by default.
READ_BACK_PAUSE_SECONDS = 0.055


@dataclass
class Turn:
    session_id: str
    question: str
    query_id: str | None = None
    """Set once the whole reply has come."""
    helpful: bool | None = None
    """Set once a vote is acknowledged."""


@dataclass
class Attempt:
    """At the only item of a set, so that the set's score tells whether it was kept."""

    practice_id: str
    item_id: str
    is_right: bool | None = None
    """Set once it is acknowledged."""


@dataclass
class Upload:
    path: str
    marker: str
    """A made-up word that only this version of the file has."""
    is_current: bool = True
    was_found: bool = False
    """By a search, as soon as it was published."""
    publishing: tuple[float, float] = (0, 0)


@dataclass
class Book:
    server: Server
    name: str
    access_code: str
    author_token: str
    questions: Iterator[str]
    pages: dict[str, str] = field(default_factory=dict)
    """The text of each Markdown file that readers first got."""
    first_files: set[str] = field(default_factory=set)
    turns: list[Turn] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    uploads: list[Upload] = field(default_factory=list)

    def as_student(self, route: str, **body: Any) -> dict | None:
        """Sent once. None if it fails."""
        return self.server.send("POST", f"/b/{self.name}/api/{route}", self.access_code, json=body)

    def as_teacher(self, method: str, route: str, **options: Any) -> dict:
        """Sent until it is answered."""
        path = f"/b/{self.name}/api/{route}"
        return self.server.send_until_answered(method, path, self.author_token, **options)

    def read_back(self, method: str, route: str, **options: Any) -> dict:
        """With the students' access code. Sent until it is answered."""
        time.sleep(READ_BACK_PAUSE_SECONDS)
        path = f"/b/{self.name}/api/{route}"
        return self.server.send_until_answered(method, path, self.access_code, **options)

    def live_files(self) -> set[str]:
        files = self.as_teacher("GET", "admin/files")["files"]
        return {file["path"] for file in files if file["is_live"]}

    def finds(self, marker: str) -> bool:
        found = self.read_back("POST", "search", json={"query": marker, "limit": 10})["results"]
        return any(marker in source["content"] for source in found)
