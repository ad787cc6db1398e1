"""What the widget needs of each source: its number, the text to highlight, and its figures."""

from collections.abc import Sequence
from typing import Any

from bookside.languages import letters
from bookside_gateway.rendering import blocks
from bookside_gateway.rendering.tree import Node, elements, text_of
from bookside_gateway.schemas.replies import Source, Suggestion

MAX_FIGURES = 2
# An answer with more sources than this ranges over a page, and no one figure belongs to it.
MAX_SOURCES_WITH_FIGURES = 3


def links(sources: Sequence[Source], answer: str) -> list[dict[str, Any]]:
    """One for each source. Those of one section share a number, and keep their own text."""
    numbers: dict[tuple[str, str], int] = {}
    return [
        {
            "number": numbers.setdefault(_section(s), len(numbers) + 1),
            "url": s["url"],
            "title": s["section_title"] or s["title"],
            "page": s["title"] if s["section_title"] not in ("", s["title"]) else "",
            "text": _cited_row(s, answer) or s["supporting_text"],
            # A browser's own text fragment cannot run from one cell to the next.
            "fragment": s["supporting_text"],
        }
        for s in sources
    ]


def nearest(suggestion: Suggestion) -> dict[str, Any]:
    page, _, title = suggestion["title"].rpartition(" › ")
    return {"url": suggestion["url"], "title": title, "page": page, "text": suggestion["excerpt"]}


def figures(sources: Sequence[Source], site_url: str) -> list[Node]:
    """The pictures in the cited passages. The widget gives each its address on the site."""
    if len(sources) > MAX_SOURCES_WITH_FIGURES:
        return []
    found = {
        picture[1]["data-src"]: picture
        for source in sources
        if "![" in source["content"]
        for picture in elements(blocks.render_passage(source["content"], site_url), "img")
    }
    return [
        ["figure", {}, picture, ["figcaption", {"aria-hidden": "true"}, picture[1]["alt"]]]
        for picture in list(found.values())[:MAX_FIGURES]
    ]


def _section(source: Source) -> tuple[str, str]:
    """A PDF's section can run over several pages."""
    return source["url"].partition("#page=")[0], source["section_title"]


def _cited_row(source: Source, answer: str) -> str:
    """If a table's cell backs the answer, its row; for a header, the row most like the answer."""
    cell = letters(source["supporting_text"])
    if not cell or "|" not in source["content"]:
        return ""
    said = letters(answer)
    for table in elements(blocks.render(source["content"]), "table"):
        header, *rows = ([text_of(each) for each in row[2:]] for row in elements([table], "tr"))
        holding = [row for row in rows if cell in map(letters, row)]
        if rows and (holding or cell in map(letters, header)):
            best = max(
                holding or rows, key=lambda row: sum(len(c) for c in row if letters(c) in said)
            )
            return " ".join(best)
    return ""
