"""What the widget needs of each source: its number, the text to highlight, and its figures."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from bookside.v1.common_pb2 import Citation, Source
from bookside_gateway.rendering import blocks
from bookside_gateway.rendering.tree import Node, elements

MAX_FIGURES = 2
# An answer with more sources than this ranges over a page, and no one figure belongs to it.
MAX_SOURCES_WITH_FIGURES = 3


class Link(TypedDict):
    """A place in the book, as `Source` in the widget's reply.ts."""

    url: str
    title: str
    page: str
    text: str
    number: NotRequired[int]


def numbered(sources: Sequence[Source]) -> list[Link]:
    """One for each source. Those of one section share a number, and keep their own text."""
    numbers: dict[tuple[str, str], int] = {}
    links: list[Link] = []
    for source in sources:
        passage = source.passage
        title = passage.section_title or passage.title
        # A PDF's section can run over several pages.
        key = passage.url.partition("#page=")[0], title
        links.append(
            {
                "number": numbers.setdefault(key, len(numbers) + 1),
                "url": passage.url,
                "title": title,
                "page": passage.title if passage.title != title else "",
                "text": source.supporting_text,
            }
        )
    return links


def section(citation: Citation) -> Link:
    page, _, title = citation.title.rpartition(" › ")
    return {"url": citation.url, "title": title, "page": page, "text": citation.excerpt}


def figures(sources: Sequence[Source], site_url: str) -> list[Node]:
    """The pictures in the cited passages. The widget gives each its address on the site."""
    if len(sources) > MAX_SOURCES_WITH_FIGURES:
        return []
    found = {
        picture[1]["data-src"]: picture
        for source in sources
        if "![" in source.passage.content
        for picture in elements(blocks.render_passage(source.passage.content, site_url), "img")
    }
    return [
        ["figure", {}, picture, ["figcaption", {"aria-hidden": "true"}, picture[1]["alt"]]]
        for picture in list(found.values())[:MAX_FIGURES]
    ]
