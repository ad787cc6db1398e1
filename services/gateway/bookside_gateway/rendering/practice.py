"""Practice as the widget shows it: the API's replies, with blocks in place of their Markdown."""

from typing import Any

from bookside.v1.common_pb2 import Citation
from bookside_gateway.rendering import blocks, sources
from bookside_gateway.rendering.tree import Node, text_of
from bookside_gateway.schemas.practice import Marked, PracticeSet, Score, Section
from bookside_gateway.schemas.requests import MAX_SELECTION


def _links(sections: list[Section]) -> list[sources.Link]:
    return [sources.section(Citation(**section)) for section in sections]


def set_shown(practice: PracticeSet, site_url: str) -> dict[str, Any]:
    """An item's `text` is what "Ask about this" takes to the chat."""
    items = [
        {
            "id": item["id"],
            "prompt": blocks.render_passage(item["prompt"], site_url),
            "options": [blocks.render_passage(option, site_url) for option in item["options"]],
            "text": _as_text(item["prompt"], item["options"]),
        }
        for item in practice["items"]
    ]
    return {**practice, "items": items}


def _as_text(prompt: str, options: list[str]) -> str:
    lines = [text_of(block) for text in (prompt, *options) for block in blocks.render(text)]
    return "\n".join(lines)[:MAX_SELECTION]


def marked_shown(marked: Marked, site_url: str) -> dict[str, Any]:
    def shown(text: str | None) -> list[Node] | None:
        return blocks.render_passage(text, site_url) if text else None

    return {
        **marked,
        "answer": shown(marked["answer"]),
        "hint": shown(marked["hint"]),
        "feedback": blocks.render(marked["feedback"] or "", typeset=True) or None,
        "sources": _links(marked["sources"]),
    }


def score_shown(score: Score) -> dict[str, Any]:
    return {**score, "reread": _links(score["reread"])}
