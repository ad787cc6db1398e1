"""Markdown as a tree that the widget turns into elements.

A full CommonMark parser would not fit in the widget, and a tree, unlike HTML, is never parsed by
the browser: text stays text, and only the tags named here can appear.
"""

import re
from typing import Any, TypeAlias

import pyromark

# Text, the number of a citation mark, or `[tag, attributes, *children]`.
Node: TypeAlias = str | int | list[Any]

# Maths is recognised only so that its `_` and `*` are not read as emphasis.
OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_MATH
TAGS = {
    "Paragraph": "p",
    "HtmlBlock": "p",
    "Heading": "h3",  # Every level: an answer sits under the panel's own h2.
    "BlockQuote": "blockquote",
    "CodeBlock": "pre",
    "Item": "li",
    "Emphasis": "em",
    "Strong": "strong",
    "Table": "table",
    "TableHead": "tr",
    "TableRow": "tr",
    "TableCell": "td",
}
# Deeper nesting is flattened, so that a line of 10,000 `>` cannot overflow a JSON encoder.
MAX_DEPTH = 24
# While an answer streams its sources are unknown, so any short number may be a mark.
ANY_MARK = 99


def render(markdown: str, *, marks: int = 0) -> list[Node]:
    """The top-level blocks of `markdown`, in which `[1]` to `[marks]` are citation marks."""
    blocks: list[Any] = []
    parents = [blocks]
    in_head = False
    event: Any
    for event in pyromark.events(markdown, options=OPTIONS, merge_text=False):
        parent = parents[-1]
        match _split(event):
            case "Start", element:
                name, detail = _split(element)
                in_head = in_head or name == "TableHead"
                node = ["th", {}] if in_head and name == "TableCell" else _element(name, detail)
                if node and len(parents) < MAX_DEPTH:
                    parent.append(node)
                    parent = node
                parents.append(parent)
            case "End", element:
                in_head = in_head and element != "TableHead"
                if parents.pop() is not parents[-1]:
                    parent[2:] = _joined(parent[2:])
            case "Text", "]" if number := _mark(parent[max(2, len(parent) - 3) :], marks):
                parent[-2:] = [number]
            case "InlineHtml", text if re.fullmatch(r"<br\s*/?>", text):
                parent.append(["br", {}])
            case "Text" | "Html" | "InlineHtml", text:
                parent.append(text)
            case "Code", text:
                parent.append(["code", {}, text])
            case "InlineMath", text:
                parent.append(f"${text}$")
            case "DisplayMath", text:
                parent.append(f"$${text}$$")
            case "SoftBreak", _:
                parent.append("\n")
            case "HardBreak", _:
                parent.append(["br", {}])
            case "Rule", _:
                parent.append(["hr", {}])
    return blocks


class StreamedBlocks:
    """An answer that is still streaming."""

    def __init__(self) -> None:
        self._text = ""
        self._blocks: list[Node] = []

    def add(self, text: str) -> dict[str, Any]:
        """What `text` changes: the widget keeps its first `keep` blocks and appends `blocks`."""
        self._text += text
        before, self._blocks = self._blocks, render(self._text, marks=ANY_MARK)
        keep = 0
        for old, new in zip(before, self._blocks, strict=False):
            if old != new:
                break
            keep += 1
        return {"keep": keep, "blocks": self._blocks[keep:]}


def _split(variant: Any) -> tuple[str, Any]:
    """The parser gives either a bare name or `{name: detail}`."""
    return (variant, None) if isinstance(variant, str) else next(iter(variant.items()))


def _element(name: str, detail: Any) -> list[Any] | None:
    """None keeps the children alone: an image's description, the label of a link with no host."""
    if name == "List":
        return ["ul", {}] if detail is None else ["ol", {"start": str(detail)}]
    if name == "Link" and re.match(r"https?://", detail["dest_url"], re.IGNORECASE):
        return ["a", {"href": detail["dest_url"], "target": "_blank", "rel": "noreferrer"}]
    return [TAGS[name], {}] if name in TAGS else None


def _mark(pieces: list[Node], marks: int) -> int | None:
    """The mark that a `]` after `pieces` closes. An unescaped `[` is always a piece of its own."""
    match pieces:
        case [*before, "[", str(digits)] if re.fullmatch(r"[1-9][0-9]?", digits):
            indexes = any(isinstance(p, str) and re.search(r"[A-Za-z0-9_\]]\Z", p) for p in before)
            if not indexes and int(digits) <= marks:
                return int(digits)
    return None


def _joined(children: list[Node]) -> list[Node]:
    joined: list[Node] = []
    for child in children:
        if isinstance(child, str) and joined and isinstance(joined[-1], str):
            joined[-1] += child
        else:
            joined.append(child)
    return joined
