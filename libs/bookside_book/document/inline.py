"""Running text, as Markdown and as plain text side by side."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from bookside_book.document.tree import UNSEEN, Element, Node, names

_MARKS = {"strong": "**", "b": "**", "em": "*", "i": "*", "del": "~~", "s": "~~"}
_CODE = names("code kbd tt samp")
INLINE = frozenset(_MARKS) | _CODE | names("a img br sup sub math dfn span props noteref bracketed")

SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\b[DM]r)(?<!\bMrs)(?<!\bSt)(?<!\bFig)(?<!\bNo)"
    r"[.!?][\"'”’)\]]* (?![a-z])|[。！？]|[।॥۔؟] |\n"
)
# A picture's description must fit in a passage, or its pieces would be quoted as the book's prose.
_LONGEST_DESCRIPTION = 400
_SPACES = re.compile(r"\s{2,}|[^\S ]")
# A NUL stands for a line break while spaces are collapsed; pages hold none by now.
_LINE_BREAK = re.compile(r" ?\0[ \0]*")
_MAY_NEED_ESCAPE = re.compile(r"[\\`*_\[&~]")
# Only what a Markdown parser would otherwise take for markup.
_NEEDS_ESCAPE = re.compile(
    r"\\(?![\w ])|\\(?=_)|`|(?<! )\*|\*(?! )|(?<![^\W_])_(?=[^ ].{0,200}?_(?![^\W_]))"
    r"|\[(?=[^\[\]]*\][(:])|&(?=#?\w+;)|~(?=~)"
)
_OPENS_BLOCK = re.compile(
    r"^(?:\d{1,9}(?=[.)](?: |$))|(?=#{1,6}(?: |$)|>|[-+](?: |$)|[-=_]+ *$))", re.M
)
_BACKTICKS = re.compile(r"`+")
_UNSAFE_IN_TARGET = str.maketrans({c: f"%{ord(c):02X}" for c in " ()<>|\\\n"})
_SIMPLE_SCRIPT = re.compile(r"[-+−]?[\w.]+|[-+−]|\([^()]*\)")
# Raised for looks, as in "1st" and "Java™", or as the mark of a note.
_NOT_A_POWER = re.compile(r"st|nd|rd|th|er|re|e|TM|[^\w+−-]*|\[.*\]")
_SUBSCRIPT_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class Span(NamedTuple):
    markdown: str
    plain: str
    whole: bool = False
    """Cutting it would break its markup."""
    mark: str = ""
    """`bold` or `italic` if all of it is, or `term` if its markup declares it one."""


def is_inline(node: Node) -> bool:
    """An inline tag that is wrapped round whole blocks, as a link round a card is, is not."""
    if isinstance(node, str):
        return True
    if node.tag not in INLINE:
        return False
    return node.markdown or node.tag == "bracketed" or all(map(is_inline, node.children))


def text_span(text: str) -> Span:
    escaped = _NEEDS_ESCAPE.sub(r"\\\g<0>", text) if _MAY_NEED_ESCAPE.search(text) else text
    return Span(escaped.replace("\n", "  \n"), text)


def joined(spans: Iterable[Span]) -> Span:
    spans = list(spans)
    if len(spans) == 1:
        return spans[0]
    return Span("".join([s.markdown for s in spans]), "".join([s.plain for s in spans]), True)


def between(spans: Iterable[Span], start: int, end: int) -> list[Span]:
    """By offsets in their plain text. A span that is cut loses its markup."""
    found, at = [], 0
    for span in spans:
        first, last = max(start - at, 0), min(end - at, len(span.plain))
        if start <= at and at + len(span.plain) <= end:
            found.append(span)
        elif first < last:
            found.append(text_span(span.plain[first:last]))
        at += len(span.plain)
    return found or [Span("", "")]


def as_paragraph(markdown: str) -> str:
    """Keeps a line that starts like a heading, a quotation or a list item from becoming one."""
    return _OPENS_BLOCK.sub(r"\g<0>\\", markdown.strip())


def backticks_around(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in _BACKTICKS.findall(code))])


def spans_of(nodes: Iterable[Node]) -> list[Span]:
    """The nodes as one run of text, with single spaces and none at either end."""
    run = _Run()
    run.add(nodes, "")
    return run.finish()


class _Run:
    def __init__(self) -> None:
        self.spans: list[Span] = []
        self.pending: list[str] = []
        self.leading_space = self.trailing_space = False

    def add(self, nodes: Iterable[Node], marks: str) -> None:
        for node in nodes:
            if isinstance(node, str):
                self.pending.append(node)
            elif node.tag == "br":
                self.pending.append("\0")
            elif node.tag == "math":
                self.whole(Span(text := _SPACES.sub(" ", node.text()), text, True))
            elif node.tag in _CODE or node.tag == "pre":
                self.code(node.text().replace("\n", " "))
            elif node.tag in _MARKS and _MARKS[node.tag] not in marks.split():
                mark = _MARKS[node.tag]
                is_term = node.attrs.get("data-type") == "term"
                kind = "term" if is_term else {"**": "bold", "*": "italic"}.get(mark, "")
                self.wrap(node, mark, mark, f"{marks} {mark}", kind)
            elif node.tag == "a" and node.attrs.get("href", "").startswith(("http://", "https://")):
                self.wrap(node, "[", f"]({node.attrs['href'].translate(_UNSAFE_IN_TARGET)})", marks)
            elif node.tag in ("sup", "sub"):
                self.script(node, marks)
            elif node.tag == "img":
                self.picture(" ".join(node.text().split()), node.attrs.get("src", ""))
            elif node.tag == "bracketed":
                note = joined(spans_of(node.children))
                self.whole(Span(f" ({note.markdown})", f" ({note.plain})", True))
            elif node.tag in INLINE:
                self.add(node.children, marks)
            elif node.tag not in UNSEEN:
                self.add([" ", *node.children, " "], marks)

    def script(self, element: Element, marks: str) -> None:
        """`10^-6`, `1011_2` and `CO₂`: run together with its base, a script changes the value."""
        text = joined(spans_of(element.children)).plain
        before = "".join(self.pending[-3:]) or (self.spans[-1].plain if self.spans else "")
        is_sup = element.tag == "sup"
        is_ordinal = text.isalpha() and text != "TM"
        if _NOT_A_POWER.fullmatch(text) and (not is_ordinal or (is_sup and before[-1:].isdigit())):
            self.add(element.children, marks)
        elif not is_sup and text.isdecimal() and before[-1:].isalpha():
            self.pending.append(text.translate(_SUBSCRIPT_DIGITS))
        elif not before[-1:].strip() and not text.isdecimal():
            # Small print, with no base.
            self.add(element.children, marks)
        else:
            text = text if _SIMPLE_SCRIPT.fullmatch(text) else f"({text})"
            self.pending.append(("^" if is_sup else "_") + text)

    def picture(self, alt: str, address: str) -> None:
        address = "" if address.startswith("data:") else address.translate(_UNSAFE_IN_TARGET)
        if len(alt) > _LONGEST_DESCRIPTION:
            alt = alt[:_LONGEST_DESCRIPTION] + "…"
        if alt or address:
            escaped = re.sub(r"[\\`*\[\]]", r"\\\g<0>", alt)
            self.whole(Span(f"![{escaped}]({address})", alt, True))

    def code(self, text: str) -> None:
        if text.strip():
            ticks = backticks_around(text, 1)
            pad = " " if "`" in text else ""
            self.whole(Span(f"{ticks}{pad}{text}{pad}{ticks}", text, True))

    def wrap(self, element: Element, before: str, after: str, marks: str, kind: str = "") -> None:
        inner = _Run()
        inner.add(element.children, marks)
        span = joined(inner.finish())
        self.pending.append(" " * inner.leading_space)
        if before == "[" and span.markdown.count("[") != span.markdown.count("]"):
            before = after = ""
        if span.plain:
            self.whole(Span(before + span.markdown + after, span.plain, True, kind))
        elif span.markdown:
            self.whole(span)
        self.pending.append(" " * inner.trailing_space)

    def whole(self, span: Span) -> None:
        self.flush(last=False)
        self.spans.append(span)

    def flush(self, *, last: bool) -> None:
        text = _SPACES.sub(" ", "".join(self.pending))
        self.pending.clear()
        if not self.spans:
            self.leading_space = text.startswith((" ", "\0"))
            text = text.lstrip(" \0")
        if last:
            self.trailing_space = text.endswith((" ", "\0"))
            text = text.rstrip(" \0")
        if text:
            self.spans.append(text_span(_LINE_BREAK.sub("\n", text) if "\0" in text else text))

    def finish(self) -> list[Span]:
        self.flush(last=True)
        return self.spans
