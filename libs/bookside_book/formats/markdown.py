"""Markdown, and the HTML inside it, as a document tree."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from html.parser import HTMLParser
from typing import Any

import pyromark
from pyromark import Options
from pyromark.event import BrokenLink

from bookside_book.document.role_names import declared, declared_part, identified
from bookside_book.document.tree import (
    BREAKS,
    HEADINGS,
    MAX_NESTING,
    SHAPING,
    SOFT_BREAK,
    SPANS,
    UNSEEN,
    Element,
    Node,
    closer,
    label,
    opener,
)
from bookside_book.formats import kramdown
from bookside_book.formats.html.maths import parse_mathml
from bookside_book.formats.markup import apply_markup, kind_of, targets_in
from bookside_book.formats.set_aside import SetAside
from bookside_book.model import PageError

COMMON = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_MATH
    | Options.ENABLE_GFM
)


_BOXES = (BREAKS | {"span", "dfn"}) - {"hr"}
_KNOWN = SHAPING | BREAKS | SPANS | {"br", "img"}
# An opening tag ends an open element of the first kinds, looking no further up than the second.
_IMPLIED_ENDS = {
    "li": (("li",), ("ul", "ol")),
    "td": (("td", "th"), ("tr", "table")),
    "th": (("td", "th"), ("tr", "table")),
    "tr": (("tr",), ("table",)),
    "p": (("p",), ("li", "td", "th", "blockquote")),
    "a": (("a",), ()),
    "dt": (("dt", "dd"), ("dl",)),
    "dd": (("dt", "dd"), ("dl",)),
}
_TAGS = {
    "Paragraph": "p",
    "Item": "li",
    "Emphasis": "em",
    "Strong": "strong",
    "Strikethrough": "del",
    "TableHead": "tr",
    "TableRow": "tr",
    "TableCell": "td",
    "Table": "table",
    "DefinitionListTitle": "dt",
}
_ITEM_NUMBER = re.compile(rb"[ \t]*(\d{1,8})[.)]")
_CLOSING_TAG = re.compile(r"</([A-Za-z][\w.:-]*)\s*>")
_PLACEHOLDER = re.compile(r"<bookside-(\d+)>")
# Pandoc and bookdown pass these to LaTeX, and print nothing for them.
_INDEX_ENTRY = re.compile(r"[ ]?\\index\{(?:[^{}]|\{[^{}]*\})*\}")
_LOOK_ROUND = 80
_ID_COMMENT = re.compile(r"\s*(#\S+)\s*")


@dataclass(frozen=True)
class Embedded:
    """What stands behind a placeholder: a piece of JSX that the Markdown parser cannot read."""

    source: str
    nodes: Sequence[Node] = ()
    opens: str = ""
    closes: str = ""
    attrs: dict[str, str] = field(default_factory=dict)


def placeholder(index: int) -> str:
    return f"<bookside-{index}>"


def parse_markdown(
    text: str,
    *,
    options: Options = COMMON,
    embedded: Sequence[Embedded] = (),
    indented_code: bool = True,
    is_kramdown: bool = False,
) -> Element:
    if is_kramdown:
        text = kramdown.as_commonmark(text)
        if kramdown.DEFINITION.search(text):
            options |= Options.ENABLE_DEFINITION_LIST
    aside = SetAside()
    text = aside.marked(text, attribute_lists=is_kramdown)
    builder = _Builder(text, options, embedded, indented_code, aside)
    # kramdown writes every formula between two dollars, so a page that uses one is not kramdown.
    builder.has_inline_double_dollars = is_kramdown and "$$" in text and not _has_inline_maths(text)
    builder.read(text, 0)
    tree = builder.stack[0]
    apply_markup(tree, dict(targets_in(tree)))
    return tree


def _has_inline_maths(text: str) -> bool:
    events = pyromark.events(text, options=COMMON)
    return any(isinstance(event, dict) and "InlineMath" in event for event in events)


def _shares_its_line(source: bytes, start: int, end: int) -> bool:
    before = source[max(start - _LOOK_ROUND, 0) : start].rpartition(b"\n")[2]
    after = source[end : end + _LOOK_ROUND].partition(b"\n")[0]
    return bool(before.strip(b" \t>") or after.strip(b" \t\r.,;"))


class _Builder(HTMLParser):
    """Builds the tree from the Markdown parser's events and, within raw HTML, from its tags."""

    def __init__(
        self,
        text: str,
        options: Options,
        embedded: Sequence[Embedded],
        indented_code: bool,
        aside: SetAside,
    ) -> None:
        super().__init__()
        self.stack = [Element("div", markdown=True)]
        self.options, self.embedded, self.indented_code = options, embedded, indented_code
        self.page, self.aside = text, aside
        self.boxes: dict[str, list[Element | None]] = {}
        """By tag, what each open `div` or the like began: an element, an opener or nothing."""
        self.ending: list[Element] = []
        self.next_attrs: dict[str, str] = {}
        self.has_inline_double_dollars = False
        self.closed_tags = {name.lower() for name in _CLOSING_TAG.findall(text)}

    def read(self, text: str, depth: int) -> None:
        if depth > MAX_NESTING:
            raise _too_deep()
        links = self.defined_link if depth else None
        events = _with_text_joined(
            pyromark.events_with_range(text, options=self.options, broken_link_callback=links)
        )
        source = text.encode(errors="replace")
        for event, place in events:
            if isinstance(event, str):
                self.add(
                    SOFT_BREAK if event == "SoftBreak" else Element(_BARE[event], markdown=True)
                )
                continue
            ((kind, value),) = event.items()
            if kind == "Text":
                self.handle_data(_INDEX_ENTRY.sub("", value))
            elif kind == "End":
                while not self.stack.pop().markdown:
                    pass
                if self.ending:
                    self.end_box(self.ending.pop())
            elif (
                kind == "DisplayMath"
                and self.has_inline_double_dollars
                and value.strip()
                and _shares_its_line(source, place["start"], place["end"])
            ):
                self.leaf("InlineMath", value.strip())
            elif kind != "Start":
                self.leaf(kind, value)
            elif value == "HtmlBlock":
                self.html(_text_until_end(events))
                self.add(Element("hr"))
            elif isinstance(value, str):
                attrs = {"data-type": "meaning"} if value == "DefinitionListDefinition" else {}
                if value == "Item" and (number := _ITEM_NUMBER.match(source, place["start"])):
                    attrs = self.numbering(int(number[1]))
                self.push(Element(_TAGS.get(value, "div"), attrs=attrs, markdown=True))
            elif "CodeBlock" not in value:
                self.push(_element(*value.popitem()))
            elif value["CodeBlock"] == "Indented" and not self.indented_code:
                self.read(_text_until_end(events), depth + 1)
            else:
                info = "" if value["CodeBlock"] == "Indented" else value["CodeBlock"]["Fenced"]
                code = self.restored(_text_until_end(events))
                self.add(Element("pre", [code], {"info": info}, markdown=True))

    def numbering(self, written: int) -> dict[str, str]:
        """Markdown would count the answers to exercises 1, 3 and 5 as 1, 2 and 3."""
        last = next(iter(self.stack[-1].children[-1:]), "")
        before = int(last.attrs.get("value", 0)) if isinstance(last, Element) else -1
        return {"value": str(max(written, before + 1))}

    @cached_property
    def links(self) -> dict[str, str]:
        defined = pyromark.reference_definitions(self.page, options=self.options)
        return {name.casefold(): link["dest"] for name, link in defined.items()}

    def defined_link(self, link: BrokenLink) -> tuple[str, str] | None:
        """Indented text is parsed apart from the page, whose link definitions still hold."""
        target = self.links.get(link["reference"].casefold())
        return (target, "") if target else None

    def leaf(self, kind: str, value: Any) -> None:
        if kind == "Code":
            self.add(Element("code", [self.restored(value)]))
        elif kind in ("InlineHtml", "Html"):
            self.html(value)
        elif kind == "InlineMath":
            self.add(Element("math", [f"${self.restored(value)}$"]))
        elif kind == "DisplayMath":
            self.add(Element("math", [f"$${self.restored(value)}$$"]))
        elif kind == "FootnoteReference":
            self.add(Element("noteref", attrs={"name": value.casefold()}))
        elif kind == "TaskListMarker":
            self.add(Element("math", ["[x] " if value else "[ ] "]))

    def restored(self, code: str) -> str:
        code = self.aside.restored(code)
        if not self.embedded:
            return code
        return _PLACEHOLDER.sub(lambda tag: self.behind(tag).source, code)

    def behind(self, tag: re.Match[str]) -> Embedded:
        index = int(tag[1][:9])
        return self.embedded[index] if index < len(self.embedded) else Embedded(tag[0])

    def html(self, text: str) -> None:
        # The standard parser asserts on a marked section that it does not know.
        self.feed(text.replace("<![", "&lt;!["))
        self.close()
        self.reset()

    def add(self, node: Node) -> None:
        self.stack[-1].children.append(node)

    def push(self, element: Element) -> None:
        if len(self.stack) > MAX_NESTING:
            raise _too_deep()
        if element.markdown and self.next_attrs:
            element.attrs, self.next_attrs = self.next_attrs | element.attrs, {}
        self.add(element)
        self.stack.append(element)

    def end(self, tags: tuple[str, ...], within: tuple[str, ...] = ()) -> None:
        for at in range(len(self.stack) - 1, 0, -1):
            element = self.stack[at]
            if element.markdown or element.tag in within:
                return
            if element.tag in tags:
                del self.stack[at:]
                return

    def end_box(self, box: Element) -> None:
        """One whose closing tag stands within a paragraph ends with that paragraph."""
        at = next((at for at, element in enumerate(self.stack) if element is box), 0)
        if at and any(element.markdown for element in self.stack[at:]):
            self.ending.append(box)
        elif at:
            del self.stack[at:]

    def open(self, tag: str, attrs: dict[str, str]) -> None:
        if tag in _IMPLIED_ENDS:
            self.end(*_IMPLIED_ENDS[tag])
        if kind := kind_of(tag, attrs):
            attrs = attrs | {"data-type": kind}
        if tag in SHAPING:
            self.push(Element(tag, attrs=attrs))
        elif tag in ("br", "img"):
            self.add(Element(tag, [attrs.get("alt", "")], attrs))
        elif tag == "hr":
            self.add(Element("hr", attrs=attrs))
        elif tag in _BOXES:
            self.boxes.setdefault(tag, []).append(self.box(tag, attrs))

    def box(self, tag: str, attrs: dict[str, str]) -> Element | None:
        """Most boxes lie flat between an opener and a closer, since Markdown may cross them."""
        classes = attrs.get("class") or attrs.get("classname", "")
        is_closed = tag in self.closed_tags or tag == "dd"
        if is_closed and (kind_of(tag, attrs) or tag in ("caption", "figcaption")):
            self.push(element := Element(tag, attrs=attrs))
        elif tag in BREAKS or identified(f"{classes} {declared(attrs)}") == "solution":
            kind = tag if tag in ("details", "aside") else "div"
            names = f"{kind} {classes}" + " figure" * (tag == "figure")
            self.add(element := opener(names, declared(attrs) or declared_part(attrs)))
            element.attrs["data-id"] = attrs.get("id", "")
        else:
            return None
        return element

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        written = self.get_starttag_text() or ""
        if found := _PLACEHOLDER.fullmatch(written):
            embedded = self.behind(found)
            self.stack[-1].children.extend(embedded.nodes)
            self.open(embedded.opens, embedded.attrs)
            self.handle_endtag(embedded.closes)
        elif tag in self.closed_tags or written.endswith("/>") or _is_markup(tag, written):
            self.open(tag, {name: self.aside.restored(value or "") for name, value in attrs})
        else:
            self.add(written)

    def handle_endtag(self, tag: str) -> None:
        if tag in SHAPING:
            self.end((tag,))
        elif tag in _BOXES:
            began = self.boxes[tag].pop() if self.boxes.get(tag) else None
            if tag == "dl":
                self.end(("dt", "dd"))
            if began and began.tag != "hr":
                self.end_box(began)
            elif began or tag in BREAKS:
                self.add(closer())

    def set_cdata_mode(self, elem: str, **options: Any) -> None:
        # A `<script>` that is never closed would swallow the text after it.
        if elem in self.closed_tags:
            super().set_cdata_mode(elem, **options)

    def handle_data(self, data: str) -> None:
        for text, is_piece in self.aside.split(data):
            if not is_piece:
                self.add(text)
            elif text.startswith("<"):
                self.add(parse_mathml(text))
            else:
                last = self.stack[-1].children[-1:]
                is_span = last and isinstance(last[0], Element)
                kramdown.apply(last[0] if is_span else self.stack[-1], kramdown.attributes(text))

    def handle_comment(self, data: str) -> None:
        if data.startswith(kramdown.BEFORE):
            self.next_attrs = kramdown.attributes(self.aside.restored(data))
        elif data.startswith(kramdown.AFTER):
            near = self.stack[-1].children[:-6:-1]
            blocks = (n for n in near if isinstance(n, Element) and (n.tag != "hr" or n.markdown))
            kramdown.apply(next(blocks, ""), kramdown.attributes(self.aside.restored(data)))
        if self.stack[-1].tag in HEADINGS and (found := _ID_COMMENT.fullmatch(data)):
            self.stack[-1].attrs["comment"] = found[1][1:]


_BARE = {"HardBreak": "br", "Rule": "hr"}


def _is_markup(tag: str, written: str) -> bool:
    """Whether a tag that the page never closes is HTML, unlike `List<T>` or `<your-name>`."""
    if tag in ("br", "hr", "wbr", "p", "li", "tr", "td", "th", "dd", "dt"):
        return True
    return "=" in written and (tag in _KNOWN or tag in ("input", "link")) and tag not in UNSEEN


def _element(kind: str, value: Any) -> Element:
    element = Element(_TAGS.get(kind, "div"), markdown=True)
    if kind == "Heading":
        element.tag = value["level"].lower()
        if value["id"]:
            element.attrs["id"] = value["id"]
    elif kind == "List":
        element.tag, element.attrs["start"] = "ul" if value is None else "ol", str(value)
    elif kind == "Link":
        element.tag, element.attrs["href"] = "a", value["dest_url"]
    elif kind == "Image":
        element.tag, element.attrs["src"] = "img", value["dest_url"]
    elif kind == "FootnoteDefinition":
        element.tag, element.attrs["name"] = "note", value.casefold()
    elif kind == "BlockQuote" and value:
        element.children.append(label(value))
    elif kind == "BlockQuote":
        element.tag = "blockquote"
    return element


def _with_text_joined(events: Iterable[Any]) -> Iterator[Any]:
    """The parser ends a run of text at each escape and bracket."""
    texts: list[str] = []
    for event, place in events:
        if isinstance(event, dict) and "Text" in event:
            texts.append(event["Text"])
            continue
        if texts:
            yield {"Text": "".join(texts)}, place
            texts = []
        yield event, place


def _text_until_end(events: Iterator[Any]) -> str:
    parts: list[str] = []
    for event, _ in events:
        if "End" in event:
            break
        parts.extend(event.values())
    return "".join(parts)


def _too_deep() -> PageError:
    return PageError(f"it nests more than {MAX_NESTING} levels deep (flatten it)")
