"""Scanned pages, read by the `ocr` extra. What it finds is kept, since a page takes seconds."""

import hashlib
import json
import shlex
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from platformdirs import user_cache_path

from bookside_book.formats.pdf.characters import UNKNOWN
from bookside_book.formats.pdf.formulas import is_maths
from bookside_book.formats.pdf.lines import TEX, Box, Word
from bookside_book.formats.registry import scan_progress

MAX_PAGES = 1000
MAX_SECONDS_A_PAGE = 300
# Lines whose letters differ in size by less than this are taken to be in one type.
SAME_SIZE = 1.35
# In ems: the height of the box that OCR draws round a line, and the room at each of its ends.
BOX_HEIGHT, PADDING = 1.25, 0.3

_PROGRAM = Path(__file__).with_name("ocr.py")


def is_installed() -> bool:
    return find_spec("rapidocr") is not None


def cure(pages: int) -> str:
    """What to do about scanned pages that were not read."""
    if pages > MAX_PAGES:
        return f"split it, since OCR reads at most {MAX_PAGES:,} pages of a file"
    if is_installed():
        return "OCR finds none that it is sure of; add a text layer, as ocrmypdf does"
    return f"to read scans, install OCR with `{_install_command()}`"


def _install_command() -> str:
    """From where Bookside itself came, since the name on a package index may be another's."""
    origin: dict[str, Any] = {}
    with suppress(metadata.PackageNotFoundError):
        origin = json.loads(metadata.distribution("bookside").read_text("direct_url.json") or "{}")
    url = origin.get("url", ".")
    if vcs := origin.get("vcs_info"):
        wanted = f'"bookside[ocr] @ {vcs["vcs"]}+{url}@{vcs["commit_id"]}"'
    elif "archive_info" in origin:
        wanted = f'"bookside[ocr] @ {url}"'
    else:
        editable = "-e " * bool(origin.get("dir_info", {}).get("editable"))
        wanted = f'{editable}"{url2pathname(urlsplit(url).path)}[ocr]"'
    python = shlex.quote(sys.executable)
    # An environment that uv made has no pip.
    if find_spec("pip"):
        return f"{python} -m pip install {wanted}"
    return f"uv pip install --python {python} {wanted}"


def read(data: bytes, numbers: list[int]) -> Iterator[tuple[int, list[Word], Box]]:
    """The number, words and bounds of each of those pages on which text is found."""
    if not 0 < len(numbers) <= MAX_PAGES or not is_installed():
        return
    key = hashlib.sha256(_PROGRAM.read_bytes() + metadata.version("rapidocr").encode())
    key.update(data)
    folder = user_cache_path("bookside") / "ocr" / key.hexdigest()
    found = {}
    for number in numbers:
        with suppress(OSError, ValueError):
            found[number] = json.loads((folder / f"{number}.json").read_bytes())
    if due := [number for number in numbers if number not in found]:
        show = scan_progress.get()
        show(0, len(due))
        for done, (number, record) in enumerate(zip(due, _recognised(data, due), strict=False), 1):
            found[number] = json.loads(record)
            with suppress(OSError):  # A cache that cannot be written only costs time.
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                (folder / f"{number}.json").write_bytes(record)
            show(done, len(due))
    for number, page in found.items():
        if page["lines"]:
            yield number, list(_words(page["lines"])), page["box"]


def _recognised(data: bytes, numbers: list[int]) -> Iterator[bytes]:
    """A line of JSON for each page, until one fails or takes too long."""
    command = [sys.executable, "-P", str(_PROGRAM), *map(str, numbers)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as process:
        assert process.stdin and process.stdout
        try:
            with suppress(BrokenPipeError), closing(process.stdin):
                process.stdin.write(data)
            for _ in numbers:
                (timer := threading.Timer(MAX_SECONDS_A_PAGE, process.kill)).start()
                try:
                    record = process.stdout.readline()
                finally:
                    timer.cancel()
                if not record.endswith(b"\n"):
                    return
                yield record
        finally:
            process.kill()


def _words(lines: list[tuple[str, float, float, float, float]]) -> Iterator[Word]:
    """OCR's boxes waver, so lines that are nearly alike are given one size and one margin."""
    body = median(height for text, *_, height in lines for _ in text) / BOX_HEIGHT
    usual_pitch = median((right - left) / len(text) for text, left, right, *_ in lines)
    margins: dict[float, float] = {}
    margin = float("-inf")
    for left in sorted(line[1] for line in lines):
        margin = margins[left] = margin if left - margin < 0.7 * body else left
    for text, left, right, middle, height in lines:
        # A large initial makes a line's box taller, but its letters no wider.
        scale = min(height / BOX_HEIGHT / body, (right - left) / len(text) / usual_pitch)
        size = round(body * scale if scale > SAME_SIZE else body)
        x = margins[left] + PADDING * body
        pitch = max(right - PADDING * body - x, 1) / len(text)
        for part in text.split():
            word = Word(part, x, x + pitch * len(part), middle + size / 3, size, "", False, True)
            # OCR puts a formula's powers and fractions on one line.
            yield word._replace(text=UNKNOWN, face=TEX) if is_maths(word) else word
            x += pitch * (len(part) + 1)
