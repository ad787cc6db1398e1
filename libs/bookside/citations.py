"""Links to the sections that passages come from."""

from collections.abc import Iterable

from bookside.v1.common_pb2 import Citation, Passage, Source

SUGGESTIONS = 3


def cite(passage: Passage) -> Citation:
    parts = dict.fromkeys(filter(None, [passage.title, passage.section_title]))
    return Citation(title=" › ".join(parts), url=passage.url, chapter_id=passage.chapter_id)


def nearest_sections(sources: Iterable[Source]) -> list[Citation]:
    """The first few different sections among ranked sources."""
    sections: dict[str, Passage] = {}
    for source in sources:
        sections.setdefault(source.passage.url, source.passage)
    return [cite(passage) for passage in list(sections.values())[:SUGGESTIONS]]
