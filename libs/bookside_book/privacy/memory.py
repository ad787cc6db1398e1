"""Knowing a file again by its content, so that a new name does not publish it."""

import hashlib
import heapq
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from bookside_book.document.tree import Element
from bookside_book.model import KeptOut, Memory
from bookside_book.privacy.terms import tokens_of

MOVED = "it is, or began as, a file that was excluded or held back under another name"
IN_MOVED_FOLDER = "its folder was excluded under another name"
MOST_KEPT_OUT = 20_000
"""The latest are remembered. More would not fit in a message with the book's other settings."""
_HASHED_BYTES = 1 << 20
_SAMPLED_CHARACTERS = 200_000
_SAMPLE = 8
_FEWEST_SURVIVORS = 1 / 4
"""Of a sample of its phrases. An edit leaves more, and another text on the subject fewer."""


def _digest(data: bytes, size: int = 8) -> str:
    return hashlib.blake2b(data, digest_size=size).hexdigest()


def _listing(folder: Path) -> Iterator[bytes]:
    """The path and size of each file under it that may be read."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
        for file in (Path(parent, name) for name in names if name[0] != "."):
            yield b"%s %d" % (os.fsencode(file.relative_to(folder)), file.lstat().st_size)


def _of_content(file: Path) -> str:
    """Empty for a file or folder that has none."""
    with suppress(OSError):
        if file.is_dir() and (listing := sorted(_listing(file))):
            return _digest(b"\0".join(listing))
        if file.is_file() and (size := file.stat().st_size):
            with file.open("rb") as opened:
                return _digest(b"%d " % size + opened.read(_HASHED_BYTES))
    return ""


def _of_path(path: str) -> str:
    return _digest(os.fsencode(path))


class Recognizer:
    """For one reading. Paths are under `folder`, which is None if the book is no folder."""

    def __init__(self, memory: Memory, folder: Path | None) -> None:
        self._memory, self._folder, self._content = memory, folder, cache(_of_content)
        self._contents = {known.content for known in memory.kept_out}
        self._known = set(memory.kept_out)
        self._moved_to = {known.path for known in memory.kept_out if known.is_moved}
        self._moved: list[KeptOut] = []
        self._samples: dict[str, str] = {}

    def why_moved(self, path: str, file: Path) -> str:
        """Empty unless it, or what holds it, was kept out under another name."""
        if not (self._folder and self._known):
            return ""
        reason = ""
        for name, whole in {path: file, **self.holders([path])}.items():
            content, place = self._content(whole), _of_path(name)
            # Under its own name, the rules decide: its exclusion may have been undone.
            is_at_home = KeptOut(content, place) in self._known
            is_known = place in self._moved_to or (content in self._contents and not is_at_home)
            if content and is_known:
                self._moved.append(KeptOut(content, place, is_moved=True))
                reason = reason or (IN_MOVED_FOLDER if whole.is_dir() else MOVED)
        return reason

    def holders(self, paths: Iterable[str]) -> dict[str, Path]:
        """The folders and archives that hold those files, by path."""
        above = (str(holder) for path in paths for holder in PurePosixPath(path).parents[:-1])
        return {name: self._folder / name for name in above} if self._folder else {}

    def is_replaced(self, path: str, page: Element) -> bool:
        """Whether a file that an `--include` publishes has another text than it had then."""
        words = tokens_of(page.text()[:_SAMPLED_CHARACTERS])
        phrases = {_digest(" ".join(words[at : at + 3]).encode(), 4) for at in range(len(words))}
        before = self._memory.included.get(path, "").split()
        self._samples[path] = " ".join(heapq.nsmallest(_SAMPLE, phrases))
        return len(phrases.intersection(before)) < _FEWEST_SURVIVORS * len(before)

    def after(self, withheld: Mapping[str, Path], published: Mapping[str, Path]) -> Memory:
        """What the next reading is to know. A file that is gone may come back, so it stays."""
        moved = {known.path for known in self._moved}
        now = [KeptOut(self._content(file), _of_path(path)) for path, file in withheld.items()]
        now = [*self._moved, *(known for known in now if known.content and known.path not in moved)]
        return Memory(
            self._without(published, _latest([*self._memory.kept_out, *now])),
            {**self._memory.included, **{p: s for p, s in self._samples.items() if p in published}},
        )

    def _without(self, published: Mapping[str, Path], found: list[KeptOut]) -> tuple[KeptOut, ...]:
        """What readers have is no secret, though a copy of it be excluded."""
        folders = {name: at for name, at in self.holders(published).items() if at.is_dir()}
        shown = {**folders, **published}
        contents = set(map(self._content, shown.values())) if found else set()
        places = set(map(_of_path, shown))
        return tuple(
            known
            for known in found
            if known.content not in contents and not (known.is_moved and known.path in places)
        )


def _latest(found: Iterable[KeptOut]) -> list[KeptOut]:
    return [*dict.fromkeys(reversed([*found]))][:MOST_KEPT_OUT][::-1]
