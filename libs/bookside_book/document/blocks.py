"""The tree as a flat run of paragraphs, code, tables and headings, and those as Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase, ascii_uppercase
from typing import Literal

from bookside_book.document.inline import (
    INLINE,
    Span,
    as_paragraph,
    backticks_around,
    is_inline,
    joined,
    spans_of,
    text_span,
)
from bookside_book.document.tasks import Answer, Question
from bookside_book.document.tree import HEADINGS, UNSEEN, Element, Mark, Node

_LANGUAGE = re.compile(r"[{ .]*([\w+#-]+)(?![\w=])")
_CODE_TITLE = re.compile(r"""\btitle=(["'])(.+?)\1""")
# `** Name **` opening a paragraph is not bold to CommonMark, but it is to its author.
_LOOSE_BOLD = re.compile(r"\*\* ?([^*\s](?:[^*\n]{0,100}[^*\s])?) ?\*\*")
_LEADS_TO_OUTPUT = re.compile(r"\b(?:outputs?|prints?)\b[^.:]{0,40}:$|^(?:\w+ )?output$", re.I)
_MAX_COLSPAN = 20
# These keep merged cells from multiplying a page's size.
_MAX_ROWSPAN, _MAX_SPANNED_COLUMNS, _MAX_REPEATED_CHARS = 200, 30, 500
_LETTERS = {"a": ascii_lowercase, "A": ascii_uppercase}
_ROLES = ("exercise", "solution", "caption")


@dataclass(frozen=True)
class Definition:
    """As `bookside.v1.Definition`."""

    term: str
    text: str
    is_entry: bool = False


@dataclass(eq=False)
class Container:
    """One list item or quotation. Blocks that lie in the same one share the object."""

    marker: str
    has_task: bool = False
    """Whether an exercise's text stands in it."""

    @property
    def number(self) -> str:
        return self.marker[:-2] if self.marker[0].isdigit() else ""

    @property
    def indent(self) -> str:
        return self.marker if self.marker == "> " else " " * len(self.marker)


@dataclass(slots=True, eq=False)
class Block:
    kind: Literal["paragraph", "code", "table"]
    spans: list[Span]
    """A paragraph's runs of text, a table's rows, or code in one piece."""
    containers: tuple[Container, ...] = ()
    head: Span = Span("", "")  # noqa: RUF009
    """What every part of the block starts with: the fence, or the header row."""
    foot: str = ""
    cells: Sequence[Sequence[Span]] = ()
    """A table's cells, the header's first."""
    role: str = ""
    """The name of a `Role` in lower case, such as `exercise`, unless it is running text or code."""
    page: str = ""
    """The number of its page in a PDF."""
    marks: tuple[Mark, ...] = ()
    task: Question | Answer | None = None
    is_term: bool = False
    """It is a definition list's term."""
    is_link: bool = False
    """That term is a link, as in a list of further reading."""
    meaning: Element | None = None
    """The part of a definition list that holds it."""
    is_entry: bool = False
    """It is a term, then its meaning."""
    definitions: Sequence[tuple[Definition, str]] = ()
    """Each with the plain text that it starts with."""

    @property
    def text(self) -> str:
        return self.head.plain + "".join([span.plain for span in self.spans])

    @property
    def is_label(self) -> bool:
        """Whether it is all bold or italic, but for a colon."""
        rest = "".join(span.plain for span in self.spans[1:3])
        return bool(self.spans[0].mark) and rest in ("", ":", "：") and self.kind == "paragraph"

    @property
    def list_item(self) -> Container | None:
        """The outermost that holds it."""
        return next((c for c in self.containers if c.marker != "> "), None)

    @property
    def is_numbered(self) -> bool:
        return bool(self.list_item and self.list_item.number)

    def markdown(self, body: str) -> str:
        if self.kind == "paragraph":
            return as_paragraph(body)
        return self.head.markdown + body.removesuffix("\n") + self.foot


@dataclass(slots=True, eq=False)
class Heading:
    level: int
    text: str
    """Empty for the end of a section that no other heading follows."""
    anchor: str
    role: str = ""
    page: str = ""
    marks: tuple[Mark, ...] = ()
    task: Question | Answer | None = None


Item = Block | Heading


def blocks_of(
    nodes: Iterable[Node], containers: tuple[Container, ...] = ()
) -> Iterator[Block | Heading]:
    run: list[Node] = []
    for node in _opened(nodes):
        if isinstance(node, str) or is_inline(node):
            run.append(node)
        elif node.tag not in UNSEEN:
            if run:
                yield from paragraph(run, containers)
                run = []
            role, page = node.attrs.get("role", ""), node.attrs.get("page", "")
            for item in _block(node, containers):
                # A caption within a solution is part of it.
                if role == "solution" or (role in _ROLES and not item.role):
                    item.role = role
                item.page, item.marks = item.page or page, item.marks or node.marks
                if isinstance(item, Block) and node.attrs.get("data-type") == "meaning":
                    item.meaning = item.meaning or node
                elif isinstance(item, Block) and node.tag == "dt":
                    item.is_term = True
                    item.is_link = any("href" in e.attrs for e in node.descendants())
                yield item
    if run:
        yield from paragraph(run, containers)


def _opened(nodes: Iterable[Node]) -> Iterator[Node]:
    """Drops an inline tag that is wrapped round whole blocks, as a link round a card is."""
    for node in nodes:
        if isinstance(node, Element) and node.tag in INLINE and not is_inline(node):
            yield from _opened(node.children)
        else:
            yield node


def with_output_marked(items: Iterable[Block | Heading]) -> Iterator[Block | Heading]:
    """Plain code that follows "Output:" or "This prints:" is what a program printed."""
    before = ""
    for item in items:
        if isinstance(item, Block) and item.kind == "code" and _LEADS_TO_OUTPUT.search(before):
            fence = item.foot.strip()
            if item.head.markdown.removeprefix(fence).strip() in ("", "text", "txt", "none"):
                item.head = Span(f"{fence}output\n", "")
        is_prose = isinstance(item, Block) and item.kind == "paragraph"
        before = joined(item.spans).plain[-80:] if isinstance(item, Block) and is_prose else ""
        yield item


def paragraph(nodes: Iterable[Node], containers: tuple[Container, ...] = ()) -> list[Block]:
    spans = spans_of(nodes)
    if spans and not spans[0].whole and (loose := _LOOSE_BOLD.match(spans[0].plain)):
        rest = spans[0].plain[loose.end() :]
        bold = Span(f"**{text_span(loose[1]).markdown}**", loose[1], True, "bold")
        spans[:1] = [bold, text_span(rest)] if rest else [bold]
    return [Block("paragraph", spans, containers)] if spans else []


def _block(element: Element, containers: tuple[Container, ...]) -> Iterator[Block | Heading]:
    tag = element.tag
    if tag in HEADINGS and not containers:
        if text := " ".join(joined(spans_of(element.children)).plain.split()):
            yield Heading(int(tag[1]), text, element.attrs.get("id", ""))
    elif element.attrs.get("data-ends-level", "").isdecimal() and not containers:
        yield Heading(int(element.attrs["data-ends-level"][:1]), "", "")
    elif tag in HEADINGS or tag in ("summary", "dt"):
        yield from paragraph([Element("strong", element.children)], containers)
    elif tag in ("figcaption", "caption"):
        yield from blocks_of([Element("div", element.children, {"role": "caption"})], containers)
    elif tag == "pre":
        yield from _code(element, containers)
    elif tag in ("ul", "ol"):
        yield from _list(element, containers)
    elif tag == "blockquote":
        yield from blocks_of(element.children, (*containers, Container("> ")))
    elif tag == "table":
        yield from _table(element, containers)
    else:
        yield from blocks_of(element.children, containers)


def _code(element: Element, containers: tuple[Container, ...]) -> Iterator[Block]:
    info, code = element.attrs.get("info", ""), _code_text(element)
    if not element.markdown:
        code = code.lstrip("\n").rstrip() + "\n"
    if title := _CODE_TITLE.search(info):
        yield from paragraph([Element("strong", [title[2]])], containers)
    if code.strip():
        language = found[1] if (found := _LANGUAGE.match(info)) else ""
        fence = backticks_around(code, 3)
        head = Span(f"{fence}{language}\n", "")
        yield Block("code", [Span(code, code)], containers, head, f"\n{fence}")


def _code_text(node: Node) -> str:
    if isinstance(node, str):
        return node
    return "".join(map(_code_text, node.children)) + "\n" * (node.tag in ("br", "p"))


def _members(element: Element, tags: tuple[str, ...], strays: list[Node]) -> Iterator[Element]:
    """A list's items or a row's cells, through the paragraphs that Markdown may wrap them in."""
    for child in element.children:
        if isinstance(child, Element) and child.tag in tags:
            yield child
        elif isinstance(child, Element) and child.tag in ("p", "div"):
            yield from _members(child, tags, strays)
            strays.append(" ")
        else:
            strays.append(child)


def _list(element: Element, containers: tuple[Container, ...]) -> Iterator[Block | Heading]:
    start = element.attrs.get("start", "")
    first = int(start) if start.isdecimal() and len(start) < 9 else 1
    strays: list[Node] = []
    number, letters = first - 1, _LETTERS.get(element.attrs.get("type", ""), "")
    for item in _members(element, ("li",), strays):
        yield from blocks_of(strays, containers)
        strays.clear()
        value = item.attrs.get("value", "")[:8]
        number = int(value) if value.isdecimal() else number + 1
        is_lettered = element.tag == "ol" and 0 < number <= len(letters)
        marker = f"{number}. " if element.tag == "ol" and not is_lettered else "- "
        blocks = list(blocks_of(item.children, inside := (*containers, Container(marker))))
        if is_lettered and blocks and isinstance(block := blocks[0], Block):
            # Markdown has no lettered list, and the text refers to the letters.
            if block.kind != "paragraph":
                blocks.insert(
                    0, block := replace(block, kind="paragraph", spans=[], head=Span("", ""))
                )
            block.spans, block.containers = (
                [text_span(f"({letters[number - 1]}) "), *block.spans],
                inside,
            )
        yield from blocks
    yield from blocks_of(strays, containers)


def _table(element: Element, containers: tuple[Container, ...]) -> Iterator[Block | Heading]:
    strays: list[Node] = []
    above: dict[int, list[Span]] = {}
    rows = [_cells(row, strays, above) for row in _members(element, ("tr",), strays)]
    yield from blocks_of(strays, containers)
    rows = rows[:1] + [row for row in rows[1:] if any(cell.plain for cell in row)]
    if len(rows) == 1:
        rows.insert(0, [])
    if any(cell.plain for row in rows for cell in row):
        width = max(map(len, rows))
        rows[0] += [Span("", "")] * (width - len(rows[0]))
        header, *body = map(_row, rows)
        head = Span(header.markdown + "|" + " --- |" * width + "\n", header.plain)
        yield Block("table", body, containers, head, cells=rows)


def _cells(row: Element, strays: list[Node], above: dict[int, list[Span]]) -> list[Span]:
    """`above` holds, by column, the cells that reach down from earlier rows: each is repeated."""
    cells: list[Span] = []

    def fill() -> None:
        while above.get(len(cells)):
            cells.append(above[len(cells)].pop())

    for cell in _members(row, ("td", "th"), strays):
        fill()
        markdown, plain, *_ = joined(spans_of(cell.children))
        text = Span(markdown.replace("  \n", " "), plain.replace("\n", " "), markdown != plain)
        for part in [text] + [Span("", "")] * (_extent(cell, "colspan", _MAX_COLSPAN) - 1):
            if len(cells) < _MAX_SPANNED_COLUMNS:
                again = part if len(part.markdown) <= _MAX_REPEATED_CHARS else Span("", "")
                above[len(cells)] = [again] * (_extent(cell, "rowspan", _MAX_ROWSPAN) - 1)
            cells.append(part)
    for column in range(len(cells), max((at + 1 for at in above if above[at]), default=0)):
        cells.append(above[column].pop() if above.get(column) else Span("", ""))
    return cells


def _extent(cell: Element, name: str, most: int) -> int:
    given = cell.attrs.get(name, "")[:3]
    return min(int(given), most) if given.isdecimal() else 1


def _row(cells: Sequence[Span]) -> Span:
    markdown = " | ".join(cell.markdown.replace("|", "\\|") for cell in cells)
    return Span(f"| {markdown} |\n", "; ".join(cell.plain for cell in cells if cell.plain) + "\n")


def to_markdown(parts: Iterable[tuple[Block, str]], begun: Iterable[Container] = ()) -> str:
    """Joins blocks, or parts of them. List items that an earlier passage began are unwrapped."""
    unwrapped = {container for container in begun if container.marker != "> "}
    lines: list[str] = []
    before: tuple[Container, ...] = ()
    for block, body in parts:
        inside = tuple(c for c in block.containers if c not in unwrapped)
        shared = "".join(c.indent for c in inside if c in before)
        opened = [c.marker for c in inside if c not in before]
        # An item may follow another without a blank line, but only `-` and `1.` may start a list.
        sibling = any(c not in inside for c in before)
        is_item = opened and opened[0] != "> " and (sibling or opened[0] in ("- ", "1. "))
        if lines and not (is_item and before and before[-1].marker != "> "):
            lines.append(shared.rstrip())
        text = block.markdown(body)
        if inside:
            indent = "".join(c.indent for c in inside)
            first, *rest = text.split("\n")
            lines.append(shared + "".join(opened) + first)
            lines.extend(indent + line if line else indent.rstrip() for line in rest)
        else:
            lines.append(text)
        before = inside
    return "\n".join(lines)
