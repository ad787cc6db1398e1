"""Marking, where it stands, a model's sentence that the book contradicts."""

import re
from typing import Any

from bookside_gateway.rendering import blocks
from bookside_gateway.rendering.tree import Node, text_of

# A table's row, rendered alone, keeps the bars between its cells.
_COUNTED = re.compile(r"[^\s|]")


def marked(block: Node, sentence: str, *, marks: int) -> Node | None:
    """None if the block lacks `sentence`, which is Markdown."""
    wanted = _counted(*blocks.render(sentence, marks=marks, typeset=True))
    if not wanted or (start := _counted(block).find(wanted)) < 0:
        return None
    return _Marker(range(start, start + len(wanted))).nodes([block])[0]


def _counted(*nodes: Node) -> str:
    return "".join(_COUNTED.findall(text_of(*nodes)))


class _Marker:
    def __init__(self, span: range) -> None:
        self._span = span
        self._seen = 0

    def nodes(self, nodes: list[Any]) -> list[Node]:
        done: list[Node] = []
        for node in nodes:
            if isinstance(node, str):
                done += self._text(node)
            elif isinstance(node, int):
                done.append(node)
            elif node[0] in ("math", "pre"):
                first, self._seen = self._seen, self._seen + len(_counted(node))
                overlaps = first < self._span.stop and self._span.start < self._seen
                holder = "div" if node[0] == "pre" else "span"
                done.append([holder, {"class": "conflict"}, node] if overlaps else node)
            else:
                done.append([*node[:2], *self.nodes(node[2:])])
        return done

    def _text(self, text: str) -> list[Node]:
        span, places = self._span, [match.start() for match in _COUNTED.finditer(text)]
        first, self._seen = self._seen, self._seen + len(places)
        if not (inside := places[max(span.start - first, 0) : max(span.stop - first, 0)]):
            return [text]
        # A sentence that runs on into code or emphasis keeps its spaces.
        start = 0 if span.start < first else inside[0]
        end = len(text) if span.stop > self._seen else inside[-1] + 1
        pieces: list[Node] = [
            text[:start],
            ["span", {"class": "conflict"}, text[start:end]],
            text[end:],
        ]
        return [piece for piece in pieces if piece]
