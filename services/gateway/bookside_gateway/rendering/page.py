"""A page's passages, put together again for the front page's reading pane."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from bookside.passages import rejoined, shared_depth
from bookside.v1.common_pb2 import ROLE_SOLUTION, Passage
from bookside_gateway.rendering import blocks
from bookside_gateway.rendering.tree import Node, direction, text_of

# A longer page, such as a whole textbook in one PDF, is read in parts.
PART_PASSAGES = 120


def part_of(passages: Sequence[Passage], url: str, site_url: str) -> dict[str, Any]:
    """The part of a page that holds the section at `url`, where those beside it start, and the
    whole page's top headings."""
    parts: list[list[Passage]] = [[]]
    seen: set[str] = set()
    for passage in passages:
        if len(parts[-1]) >= PART_PASSAGES and passage.url not in seen:
            parts.append([])
        parts[-1].append(passage)
        seen.add(passage.url)
    at = next((n for n, part in enumerate(parts) if any(p.url == url for p in part)), 0)
    starts = [None, *({"url": p[0].url, "title": p[0].section_title} for p in parts), None]
    return {
        "title": passages[0].title,
        "blocks": sections(parts[at], site_url),
        "headings": _headings(passages),
        "previous": starts[at],
        "next": starts[at + 2],
    }


def _section_of(passage: Passage) -> tuple[str, list[str]]:
    return passage.url, list(passage.trail)


def _headings(passages: Sequence[Passage]) -> list[dict[str, Any]]:
    """`nth` tells apart the sections that share an address, as those on one page of a PDF do."""
    headings: list[dict[str, Any]] = []
    earlier: Counter[str] = Counter()
    above: list[str] = []
    for (url, trail), _ in groupby(passages, _section_of):
        if trail[1:2] not in ([], above):
            headings.append({"title": trail[1], "url": url, "nth": earlier[url], "children": []})
        above = trail[1:2]
        earlier[url] += 1
    return headings


def sections(passages: Sequence[Passage], site_url: str) -> list[Node]:
    """Each knows its address. A solution is folded, and the page gives it its label."""
    shown: list[Node] = []
    above = list(passages[0].trail[:1])
    for (url, trail), section in groupby(passages, _section_of):
        # A heading with no text of its own has no passage, and is known only from the trail.
        new = range(max(shared_depth(trail, above), 1), len(trail))
        body: list[Node] = [[f"h{min(level + 2, 6)}", {}, trail[level]] for level in new]
        above = trail
        for is_solution, run in groupby(section, lambda p: p.role == ROLE_SOLUTION):
            text = blocks.render_passage(rejoined(list(run)), site_url)
            body += [["details", {}, ["summary", {}], *text]] if is_solution else text
        shown.append(["section", {"data-url": url, "dir": direction(text_of(*body))}, *body])
    return shown
