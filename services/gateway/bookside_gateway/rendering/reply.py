"""A reply as the widget shows it."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

from bookside.languages import letters
from bookside_gateway.rendering import blocks, sources, unsupported
from bookside_gateway.rendering.tree import Node, text_of
from bookside_gateway.schemas.replies import QueryReply

# A block is a quotation if a source has this many of its first or last letters.
QUOTED_LETTERS = 16


def for_widget(
    reply: QueryReply, *, language: str, site_url: str, near: str = ""
) -> dict[str, Any]:
    """`language` is the book's, and `near` the Markdown of the section that a near miss quotes."""
    cited = reply["sources"]
    shown = blocks.render(reply["answer"], marks=len(cited), typeset=True)
    shown = unsupported.marked(shown, reply["unsupported"], marks=len(cited))
    links = sources.links(cited, reply["answer"])
    passages = " ".join(letters(text_of(*blocks.render(source["content"]))) for source in cited)
    for block in shown:
        if isinstance(block, list):
            _describe(block, passages, language)
            _drop_repeated_marks(block, links)
    shown += sources.figures(cited, site_url)
    for excerpt in filter(None, (each["excerpt"] for each in reply["suggestions"])):
        attributes = {"class": "near", "lang": language, "dir": direction(excerpt)}
        shown.append(["blockquote", attributes, *blocks.with_maths(excerpt, near)])
    return {
        "blocks": shown,
        "sources": [link or None for link in links],
        "suggestions": list(map(sources.nearest, reply["suggestions"])),
        "follow_ups": reply["follow_ups"],
        "query_id": reply["query_id"],
        "kind": "author" if reply["by_author"] else reply["request_type"],
    }


def direction(text: str) -> str:
    """That of most of its letters. A browser goes by the first, which may be a Latin term's."""
    kinds = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] / 2 else "ltr"


def _describe(block: list[Any], passages: str, language: str) -> None:
    tag, attributes, *children = block
    text = text_of(block)
    if tag == "pre":
        return
    if not text.strip():
        if tag == "p":
            attributes["class"] = "marks"
        return
    attributes["dir"] = direction(text)
    own = letters(text)
    match tag, children:
        case "p", [["strong", *_]]:
            attributes["class"] = "label"
        case _ if own and (own[:QUOTED_LETTERS] in passages or own[-QUOTED_LETTERS:] in passages):
            attributes["lang"] = language


def _drop_repeated_marks(element: list[Any], links: Sequence[dict[str, Any]]) -> None:
    """`[1][2]` for two passages of one section would read as "1 1"."""
    kept: list[Node] = []
    run: set[int] = set()
    for child in element[2:]:
        if isinstance(child, int):
            if (number := links[child - 1]["number"]) in run:
                continue
            run.add(number)
        elif child != " ":
            run.clear()
        if isinstance(child, list):
            _drop_repeated_marks(child, links)
        kept.append(child)
    element[2:] = kept
