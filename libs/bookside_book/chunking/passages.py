"""A page's sections as passages, with their ids and addresses."""

import re
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from bookside_book.chunking.packing import pack
from bookside_book.document.blocks import Definition, paragraph
from bookside_book.document.sections import Section, trail_line
from bookside_book.document.tasks import Answer, Question
from bookside_book.model import Passage
from bookside_book.sites.site import PageFile, address

_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_DNS, "passage.bookside")


@dataclass
class PassageMaker:
    count_tokens: Callable[[str], int]
    max_tokens: int
    overlap: int
    in_chapter: Counter[str] = field(default_factory=Counter)
    tasks: dict[str, Question | Answer] = field(default_factory=dict)
    """The exercise or solution that each passage is part of, by the passage's id."""

    def passages(
        self, file: PageFile, url_path: str, sections: Sequence[Section]
    ) -> Iterator[Passage]:
        chapter_id, module_id = _chapter_and_module(PurePosixPath(file.path))
        seen: Counter[tuple[str, ...]] = Counter()
        position = 0
        for section in sections:
            line = trail_line(section.trail, self.count_tokens, self.max_tokens // 3)
            if not line.endswith(section.trail[-1]):
                for block in paragraph([section.trail[-1]]):
                    first = section.blocks[0]
                    block.role, block.page = section.role or first.role, first.page
                    block.task = first.task if block.role == first.role else None
                    section.blocks.insert(0, block)
            room = self.max_tokens - self.count_tokens(line)
            headings = section.trail[1:]
            defined: set[Definition] = set()
            for text in pack(
                section.blocks, count_tokens=self.count_tokens, room=room, overlap=self.overlap
            ):
                if not text.plain.strip():
                    continue
                key = "\n".join([file.version, file.path, *headings, str(seen[headings])])
                passage_id = str(uuid.uuid5(_NAMESPACE, key))
                if text.task:
                    self.tasks[passage_id] = text.task
                yield Passage(
                    id=passage_id,
                    chunk_id=f"{chapter_id}_{self.in_chapter[chapter_id]:03}",
                    title=section.trail[0],
                    section_title=section.trail[-1],
                    url=address(url_path, f"page={text.page}" if text.page else section.anchor),
                    chapter_id=chapter_id,
                    module_id=module_id,
                    file_path=file.path,
                    content=text.markdown,
                    trail=section.trail,
                    search_text=f"{line}\n{text.plain}",
                    position=position,
                    version=file.version,
                    starts_in_listing=text.starts_in_listing,
                    ends_in_listing=text.ends_in_listing,
                    role=text.role,
                    definitions=tuple(d for d in text.definitions if d not in defined),
                )
                defined.update(text.definitions)
                seen[headings] += 1
                self.in_chapter[chapter_id] += 1
                position += 1


def _chapter_and_module(path: PurePosixPath) -> tuple[str, str]:
    chapter = re.match(r"chapter-\d+", path.stem, re.I)
    folder = path.parts[0] if len(path.parts) > 1 else ""
    module = re.match(r"module-\d+", folder, re.I)
    chapter_id = str(path.with_name(chapter[0] if chapter else path.stem))
    return chapter_id, module[0] if module else folder
