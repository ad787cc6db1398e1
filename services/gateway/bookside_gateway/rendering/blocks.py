"""Markdown as a tree. A full CommonMark parser would not fit in the widget."""

import re
from typing import Any

import pyromark

from bookside_gateway.rendering import code, maths
from bookside_gateway.rendering.tree import Node, elements, text_of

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
# A browser takes `//a` and `/\a` for another host.
_SITE_PATH = re.compile(r"/(?![/\\])\S+")
_AMOUNT = re.compile(rb"[-+]?\.?[0-9]")
_TEX = re.compile(r"[\\^_{]")


def render(
    markdown: str, *, marks: int = 0, typeset: bool = False, site_links: bool = False
) -> list[Node]:
    """The top-level blocks of `markdown`, in which `[1]` to `[marks]` are citation marks.

    With `typeset`, maths is MathML and code has colours. With `site_links`, a link to a path on
    the book's site is kept. A picture is only its description.
    """
    blocks = _parse(markdown, marks=marks, typeset=typeset, site_links=site_links)
    return _coloured(blocks) if typeset else blocks


def render_passage(markdown: str, site_url: str) -> list[Node]:
    """The book's own text, typeset, and with those of its pictures that its site serves."""
    return _coloured(_parse(markdown, marks=0, typeset=True, site_url=site_url))


def web_link(address: str) -> list[Any] | None:
    """An empty link to another site; None for anything but a web address."""
    is_web = re.match(r"https?://", address, re.IGNORECASE)
    return ["a", {"href": address, "target": "_blank", "rel": "noreferrer"}] if is_web else None


def _parse(
    markdown: str,
    *,
    marks: int,
    typeset: bool,
    site_url: str | None = None,
    site_links: bool = False,
) -> list[Node]:
    blocks: list[Any] = []
    parents = [blocks]
    in_head = False
    event: Any
    for event in pyromark.events(_with_prices_escaped(markdown), options=OPTIONS, merge_text=False):
        parent = parents[-1]
        match _split(event):
            case "Start", element:
                name, detail = _split(element)
                in_head = in_head or name == "TableHead"
                node = ["th", {}] if in_head and name == "TableCell" else _element(name, detail)
                if name == "CodeBlock" and typeset:
                    node = _listing(detail)
                elif name == "Image" and site_url is not None:
                    node = _picture(detail["dest_url"], site_url)
                elif name == "Link" and site_links and _SITE_PATH.fullmatch(detail["dest_url"]):
                    node = ["a", {"href": detail["dest_url"]}]
                if node and len(parents) < MAX_DEPTH:
                    parent.append(node)
                    parent = node
                parents.append(parent)
            case "End", element:
                in_head = in_head and element != "TableHead"
                if parents.pop() is not parents[-1]:
                    parent[2:] = _joined(parent[2:])
                    if parent[0] == "img":
                        parent[1]["alt"], parent[2:] = text_of(parent), []
            case "Text", "]" if number := _mark(parent[max(2, len(parent) - 3) :], marks):
                parent[-2:] = [number]
            case "InlineHtml", text if re.fullmatch(r"<br\s*/?>", text):
                parent.append(["br", {}])
            case "Text" | "Html" | "InlineHtml", text:
                parent.append(text)
            case "Code", text:
                parent.append(["code", {}, text])
            case "InlineMath" | "DisplayMath" as kind, text if typeset:
                parent.append(maths.typeset(text, display=kind == "DisplayMath"))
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


def _with_prices_escaped(markdown: str) -> str:
    """The parser takes all between two dollar signs for maths, unless a space touches one."""
    if markdown.count("$") < 2:
        return markdown
    source, pieces, done = markdown.encode(), [], 0
    event: Any
    for event, place in pyromark.events_with_range(markdown, options=OPTIONS):
        kind, text = _split(event)
        if kind != "InlineMath" or _TEX.search(text):
            continue
        first, last = place["start"], place["end"] - 1
        are_amounts = _AMOUNT.match(source, first + 1) and _AMOUNT.match(source, last + 1)
        # No formula ends by opening a bracket, as the text does in "Price ($) and cost ($)".
        if are_amounts or text.endswith((" (", " [")):
            pieces += [source[done:first], source[first:last]]
            done = last
    return b"\\".join([*pieces, source[done:]]).decode()


class StreamedBlocks:
    """An answer that is still streaming. Its code gets colours only when it is done.

    Nothing is shown of the first piece until a second comes. A reply that no model writes is one
    piece, the Markdown of parts that are about to be shown in their own form.
    """

    def __init__(self) -> None:
        self._text = ""
        self._blocks: list[Node] = []

    def add(self, text: str) -> dict[str, Any] | None:
        """What `text` changes: the widget keeps its first `keep` blocks and appends `blocks`."""
        is_first = not self._text
        self._text += text
        if is_first:
            return None
        before = self._blocks
        self._blocks = _parse(self._text, marks=ANY_MARK, typeset=True)
        keep = 0
        for old, new in zip(before, self._blocks, strict=False):
            if old != new:
                break
            keep += 1
        return {"keep": keep, "blocks": self._blocks[keep:]}

    def clear(self) -> dict[str, Any]:
        self._text, self._blocks = "", []
        return {"keep": 0, "blocks": []}


def _split(variant: Any) -> tuple[str, Any]:
    """The parser gives either a bare name or `{name: detail}`."""
    return (variant, None) if isinstance(variant, str) else next(iter(variant.items()))


def _element(name: str, detail: Any) -> list[Any] | None:
    """None keeps the children alone: an image's description, the label of a link with no host."""
    if name == "List":
        return ["ul", {}] if detail is None else ["ol", {"start": str(detail)}]
    if name == "Link":
        return web_link(detail["dest_url"])
    return [TAGS[name], {}] if name in TAGS else None


def _listing(detail: Any) -> list[Any]:
    language = re.split(r"[\s,{]", _split(detail)[1] or "")[0].lower()
    return ["pre", {"data-language": language} if language else {}]


def _coloured(blocks: list[Node]) -> list[Node]:
    for listing in elements(blocks, "pre"):
        listing[2:] = code.highlighted(text_of(listing), listing[1].get("data-language", ""))
    return blocks


def _picture(address: str, site_url: str) -> list[Any] | None:
    """None for another site's picture, which would tell that site who reads."""
    path = address.removeprefix(site_url.rstrip("/"))
    return ["img", {"data-src": path}] if _SITE_PATH.fullmatch(path) else None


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
