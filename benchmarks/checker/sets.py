"""The labelled sentences, and whether the checker gets one right."""

import json
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from benchmarks.harness.stack import SAMPLE_BOOK
from bookside.v1.common_pb2 import Passage, Source
from bookside_answerer.grounding.checker import Checker
from bookside_answerer.grounding.draft import Checked
from bookside_answerer.grounding.marks import Clause
from bookside_answerer.grounding.meaning import Meaning
from bookside_answerer.grounding.review import Review
from bookside_answerer.grounding.segments import Segment
from bookside_book import read_book

GOOD = ("quote", "paraphrase", "translation", "supported")
LANGUAGES = ("de", "es", "zh")


@dataclass(frozen=True)
class Case:
    part: str
    kind: str
    sentence: str
    shown: Mapping[int, Source]
    backer: int
    """The passage that the label is about."""
    mark: int
    language: str = "en"

    @property
    def name(self) -> str:
        return f"{zlib.crc32(self.sentence.encode()):08x}"

    async def is_judged_rightly(self, meaning: Meaning | None, reviews=None) -> bool:
        """A good sentence must keep its citation, and a bad one must lose it."""
        checker = Checker(self.shown, meaning, reader_language=self.language)
        verdict = await checker.sentence(self.sentence, [self.mark])
        if reviews:
            clause = Clause(self.sentence, (self.mark,))
            own = Checked(Segment(self.sentence, code=False), (clause,), verdict)
            review = Review([own], checker, "")
            (own,) = review.applied(await reviews.reply(self.name, review.messages())) or [own]
            verdict = own.verdict
        if self.kind in GOOD or (self.kind == "wrong" and verdict.backers):
            return list(verdict.backers) == [self.backer]
        return not verdict.against if self.kind == "harmless" else not verdict.backers


@cache
def _sections() -> dict[str, Source]:
    """The sample book's sections, each as one source, by `page#anchor`."""
    book = read_book(
        SAMPLE_BOOK,
        count_tokens=lambda text: len(text.split()),
        max_tokens=500,
        overlap=0,
        site_url=None,
        base_url=None,
    )
    found = {}
    for passage in book.passages:
        page, _, anchor = passage.url.rpartition("/")[2].partition("#")
        found[f"{page}#{anchor}"] = Source(passage=Passage(**asdict(passage)))
    return found


def own() -> Iterator[Case]:
    """The model is taken to have seen every section of the pages concerned."""
    for line in Path(__file__).with_name("sentences.txt").read_text("utf-8").splitlines():
        if line.startswith("@@"):
            part = line[3:]
        elif line.startswith("@"):
            section = line[2:]
        elif line and not line.startswith("#"):
            label, _, sentence = line.partition(" | ")
            kind, _, rest = label.partition(" ")
            marked = rest if kind == "wrong" else section
            pages = {name.partition("#")[0] for name in (section, marked)}
            names = [name for name in _sections() if name.partition("#")[0] in pages]
            shown = {number: _sections()[name] for number, name in enumerate(names)}
            places = names.index(section), names.index(marked)
            if kind in LANGUAGES:
                yield Case("translated", rest or "translation", sentence, shown, *places, kind)
            else:
                yield Case(part, kind, sentence, shown, *places)


def wice(file: Path) -> Iterator[Case]:
    """Each claim with the first of its oracle chunks as the passage."""
    seen = set()
    for row in map(json.loads, file.read_bytes().splitlines()):
        if row["meta"]["id"] not in seen:
            seen.add(row["meta"]["id"])
            shown = {1: Source(passage=Passage(content="\n\n".join(row["evidence"])))}
            yield Case(file.stem, row["label"], row["claim"], shown, 1, 1)
