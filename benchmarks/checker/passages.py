"""Finding again, in a book that is not committed, the passages that a model was shown."""

import re
import zlib
from collections import defaultdict
from functools import cache
from pathlib import Path

from bookside.v1.common_pb2 import Passage
from bookside_book import read_book
from bookside_embedder.profiles import ENGLISH_EMBEDDING
from bookside_embedder.tokens import token_counter

RUN_WORDS, FINGERPRINT_RUNS = 4, 8


def _runs(text: str) -> set[str]:
    words = re.findall(r"[^\W_]+", text.casefold())
    runs = (
        " ".join(words[at : at + RUN_WORDS]) for at in range(max(len(words) - RUN_WORDS, 0) + 1)
    )
    return {f"{zlib.crc32(run.encode()):08x}"[2:] for run in runs}


def fingerprint(text: str) -> str:
    """The lowest hashes of its runs of words, which most changes to its ends leave standing."""
    return " ".join(sorted(_runs(text))[:FINGERPRINT_RUNS])


@cache
def _pages(book: Path) -> dict[str, list]:
    pages = defaultdict(list)
    for passage in read_book(book, count_tokens=token_counter(ENGLISH_EMBEDDING)).passages:
        pages[passage.file_path].append(passage)
    return pages


def find(book: Path, file_path: str, wanted: str) -> Passage | None:
    """The passage with most of the fingerprint, and any neighbour that now holds a part of it."""
    page, hashes = _pages(book)[file_path], set(wanted.split())
    held = [hashes & _runs(passage.content) for passage in page]
    if not any(held):
        return None
    best = max(range(len(page)), key=lambda at: len(held[at]))
    parts = [
        at
        for at, own in enumerate(held)
        if at == best or (abs(at - best) == 1 and own - held[best])
    ]
    return Passage(
        id=page[best].id,
        url=page[best].url,
        title=page[best].title,
        section_title=page[best].section_title,
        trail=page[best].trail,
        content="\n\n".join(page[at].content for at in parts),
    )
