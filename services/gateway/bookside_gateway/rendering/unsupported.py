"""Marking the sentences of a written answer that no passage backs."""

import re
from collections.abc import Iterable
from typing import Any

from bookside_gateway.rendering import blocks
from bookside_gateway.rendering.tree import Node, text_of

# A table's row, rendered alone, keeps the bars between its cells.
_COUNTED = re.compile(r"[^\s|]")


def marked(nodes: list[Node], sentences: Iterable[str], *, marks: int) -> list[Node]:
    """`sentences` are Markdown, in the order in which the answer has them."""
    whole, spans, end = _counted(*nodes), [], 0
    for sentence in sentences:
        wanted = _counted(*blocks.render(sentence, marks=marks, typeset=True))
        if wanted and (start := whole.find(wanted, end)) >= 0:
            end = start + len(wanted)
            spans.append(range(start, end))
    return _Marker(spans).nodes(nodes) if spans else nodes


def _counted(*nodes: Node) -> str:
    return "".join(_COUNTED.findall(text_of(*nodes)))


class _Marker:
    def __init__(self, spans: list[range]) -> None:
        self._spans = spans
        self._seen = 0

    def nodes(self, nodes: list[Any]) -> list[Node]:
        done: list[Node] = []
        for node in nodes:
            if isinstance(node, str):
                done += self._text(node)
            elif isinstance(node, int):
                done.append(node)
            elif node[0] in ("math", "pre"):
                size = len(_counted(node))
                inside = any(self._seen in span for span in self._spans)
                self._seen += size
                holder = "div" if node[0] == "pre" else "span"
                done.append([holder, {"class": "unsupported"}, node] if inside else node)
            else:
                done.append([*node[:2], *self.nodes(node[2:])])
        return done

    def _text(self, text: str) -> list[Node]:
        places = [match.start() for match in _COUNTED.finditer(text)]
        first, self._seen = self._seen, self._seen + len(places)
        pieces: list[Node] = []
        cut = 0
        for span in self._spans:
            if inside := places[max(span.start - first, 0) : max(span.stop - first, 0)]:
                # A sentence that runs on into code or emphasis keeps its spaces.
                start = 0 if span.start < first else inside[0]
                end = len(text) if span.stop > self._seen else inside[-1] + 1
                pieces += [text[cut:start], ["span", {"class": "unsupported"}, text[start:end]]]
                cut = end
        return [piece for piece in [*pieces, text[cut:]] if piece]
