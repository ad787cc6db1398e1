"""Quarto and R Markdown: Pandoc's Markdown with code chunks. No code is run."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from itertools import pairwise
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from pyromark import Options

from bookside_book.document.inline import SENTENCE_END
from bookside_book.document.roles import role_of_name
from bookside_book.document.tree import HEADINGS, MAX_NESTING, Element, Node, code_cell, label
from bookside_book.formats.cross_references import in_words
from bookside_book.formats.decoding import text_of
from bookside_book.formats.fences import Fences
from bookside_book.formats.front_matter import split_front_matter
from bookside_book.formats.losses import FORMULA, warn_of_losses
from bookside_book.formats.markdown import COMMON, parse_markdown
from bookside_book.formats.maths import with_dollar_maths
from bookside_book.formats.nodes import give_anchors, in_role, joined_text, listing
from bookside_book.formats.pandoc_syntax import as_commonmark, with_script_tags, without_script_tags
from bookside_book.formats.registry import Document, Warn, storable
from bookside_book.model import PageError

if TYPE_CHECKING:
    from bookside_book.formats.latex import Fragments

_OPTIONS = COMMON | Options.ENABLE_HEADING_ATTRIBUTES | Options.ENABLE_DEFINITION_LIST
_DIV = re.compile(r"([ \t>]*):{3,}(.*)")
_DIV_INFO = "=div"
_OPTION_LINES = re.compile(r"\A(?:[ \t]*(?:#|//|--|%%)\|.*\n?)+")
_OPTION_LINE = re.compile(r"\| ?([\w.-]+): *(.*(?:\n.*?\|  +.*)*)")
_ARGUMENT = re.compile(r"""([\w.-]+) *= *("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^,\s})]+)""")
_CHUNK = re.compile(r"\{(\w+)[ ,]*([\w-]*)")
_CHUNK_DEFAULTS = re.compile(r"opts_chunk\$set\((.*)", re.S)
_SHORTCODE = re.compile(r"\{\{< *(\w+) *([^<>\n]*)>\}\}")
_ATTRIBUTES = r"\{(?:[.#]|[\w-]+=)[^{}]*\}"
_RAW = re.compile(r"\{=(\w+)\}")
_EMBEDDED = re.compile(r"<(?:iframe|svg|video|audio|object|embed)\b", re.I)
_EQUATION_LABEL = re.compile(r"\(\\#eq:[^()\s]+\)")
_PART = re.compile(r"\((?:PART|APPENDIX)\*?\) *")
# A caption's sentence that names a picture's maker or its licence.
_CREDIT = re.compile(
    r"(?:Photo(?:graph)?|Image|Picture|Illustration|Drawing|Map|Credit|Painted)s?"
    r"(?: credits?)?(?::| by| from| courtesy(?: of)?) \[?[^\sa-z]|©"
    r"|.*(?:\bCC[ -]BY\b|\bCC0\b|creativecommons\.org)"
)
_REWRITES = [
    (re.compile(rf"\[([^\[\]]*)\]{_ATTRIBUTES}"), r"\1"),
    (re.compile(rf"^{_ATTRIBUTES}"), ""),
    (re.compile(r"^(?:: )?(.*) \{#tbl-[^{}]*\}$"), r"\1"),
    (re.compile(r"\^\[([^\[\]]+)\]"), r" (\1)"),
    (re.compile(r"(?<![-|])---(?![-|])"), "—"),
    (re.compile(r"(?<= )--(?= )|(?<=\d)--(?=\d)"), "–"),
]


@dataclass
class _Page:
    defaults: dict[str, str]
    """The options of its chunks."""
    titles: Mapping[str, str]
    warn: Warn
    unread: list[str] = field(default_factory=list)
    """The format of each raw block that was left out."""

    @cached_property
    def latex(self) -> "Fragments":
        from bookside_book.formats.latex import Fragments

        return Fragments(self.warn)

    def raw(self, format: str, source: str) -> list[Node]:
        if format.startswith("html"):
            # As one block of HTML, within which nothing is Markdown.
            html = re.sub(r"\n(?=[ \t]*\n)", "&#10;", source)
            self.unread += [format] * bool(_EMBEDDED.search(source))
            return parse_markdown(f"<div>{html}</div>").children
        if format in ("tex", "latex", "beamer"):
            with suppress(PageError):
                return self.latex.read(_EQUATION_LABEL.sub("", source))
        self.unread.append(format)
        return []

    def warn_of_losses(self, tree: Element) -> None:
        notes = self.latex.notes() if "latex" in vars(self) else []
        if count := len(self.unread):
            formats = ", ".join(dict.fromkeys(self.unread))
            notes.append(f"{count:,} raw block{'s' * (count > 1)} ({formats}) cannot be read")
        # A picture with an address is not lost.
        drawn = Element("div", [e for e in tree.descendants() if _is_drawing(e)])
        drawn.children.append(FORMULA * tree.text().count(FORMULA))
        warn_of_losses(drawn, self.warn, notes=notes)


def _is_drawing(element: Element) -> bool:
    return element.tag == "img" and not element.attrs


def read(data: bytes, warn: Warn) -> Document:
    front_matter, text = split_front_matter(storable(text_of(data).replace("\f", "\n")), warn)
    tree = parse_markdown(_with_fenced_divs(as_commonmark(text), warn), options=_OPTIONS)
    tree.children = list(_without_parts(tree.children))
    give_anchors(tree, _pandoc_anchor)
    titles = {e.attrs["id"]: e.text().strip() for e in tree.descendants() if e.tag in HEADINGS}
    page = _Page(chunk_defaults(front_matter), titles, warn)
    _rewrite(tree, page)
    # Raw blocks may have brought headings.
    give_anchors(tree, _pandoc_anchor)
    page.warn_of_losses(tree)
    title, language = (front_matter.get(name) for name in ("title", "lang"))
    return Document(
        tree,
        parse_markdown(title).text() if isinstance(title, str) else "",
        language if isinstance(language, str) else "",
        front_matter=front_matter,
    )


def chunk_defaults(front_matter: Mapping[str, Any]) -> dict[str, str]:
    execute = front_matter.get("execute")
    return {k: str(v) for k, v in execute.items()} if isinstance(execute, dict) else {}


def split_options(code: str) -> tuple[dict[str, str], str]:
    """The `#| name: value` lines that open a chunk, and its code without them."""
    if not (head := _OPTION_LINES.match(code)):
        return {}, code
    options = {
        name.replace(".", "-"): " ".join(re.sub(r"^[|>]-?|\n.*?\|", " ", value).split()).strip(
            "\"'"
        )
        for name, value in _OPTION_LINE.findall(head[0])
    }
    return options, code[head.end() :]


def is_off(options: Mapping[str, str], *names: str) -> bool:
    return any(options.get(name, "").lower() in ("false", "f", "no") for name in names)


def _with_fenced_divs(text: str, warn: Warn) -> str:
    """Turns each `:::` line into an empty code block, which the parser keeps in its place."""
    fences, lines = Fences(), []
    for line in text.split("\n"):
        if fences.holds(line):
            lines.append(line)
        elif div := _DIV.fullmatch(line):
            lines += [f"{div[1]}~~~{_DIV_INFO} {div[2].strip(' :')}", f"{div[1]}~~~"]
        else:
            for name, target in _SHORTCODE.findall(line):
                if name in ("include", "embed"):
                    warn(f"{target.strip()} is not included; give the built site to have it read")
            lines.append(_SHORTCODE.sub(lambda code: code[2] if code[1] == "kbd" else "", line))
    return "\n".join(lines)


def _without_parts(blocks: list[Node]) -> Iterator[Node]:
    """bookdown's `# (PART) Name` heads chapters in its menu, unless it has text of its own."""
    for block, following in pairwise([*blocks, Element("h1")]):
        if isinstance(block, Element) and block.tag == "h1" and _PART.match(block.text()):
            if isinstance(following, Element) and following.tag == "h1":
                continue
            block.children = [_PART.sub("", block.text(), count=1)]
        yield block


def _pandoc_anchor(text: str) -> str:
    words = re.sub(r"[^\w\s.-]", "", text.lower()).split()
    return re.sub(r"^[\W\d_]+", "", "-".join(words)) or "section"


def _rewrite(element: Element, page: _Page) -> None:
    divs: list[tuple[str, list[Node]]] = [("", [])]

    def close() -> None:
        attributes, content = divs.pop()
        divs[-1][1].extend(_div(attributes, content))

    children = joined_text(element.children)
    for at, (child, following) in enumerate(pairwise([*children, ""])):
        before = children[at - 1] if at else None
        if isinstance(child, str):
            text = _RAW.sub("", child, count=1) if _raw_format(before, child) else child
            opens_block = not at and element.tag in ("p", "li")
            divs[-1][1].append(in_words(_as_shown(text), page.titles, opens_block=opens_block))
        elif format := _raw_format(child, following):
            # Its tags are closed in another such span, so only its text can be kept.
            source = re.sub("<[^<>]*>", "", child.text()) if "html" in format else child.text()
            divs[-1][1].append(Element("div", page.raw(format, source)).text())
        elif child.tag in ("code", "math"):
            text = without_script_tags(child.text())
            child.children = [_EQUATION_LABEL.sub("", text) if child.tag == "math" else text]
            divs[-1][1].append(child)
        elif child.tag != "pre":
            _rewrite(child, page)
            divs[-1][1].extend(_captioned(child, before))
        elif not (info := child.attrs.get("info", "")).startswith(_DIV_INFO):
            divs[-1][1].extend(_chunk(child, page))
        elif attributes := info.removeprefix(_DIV_INFO).strip():
            if len(divs) > MAX_NESTING:
                raise PageError(f"it nests more than {MAX_NESTING} levels deep (flatten it)")
            divs.append((attributes, []))
        elif len(divs) > 1:
            close()
    while len(divs) > 1:
        close()
    element.children = divs[0][1]


def _raw_format(node: Node | None, following: Node) -> str:
    """That of inline code that is followed by such as `{=html}`."""
    is_code = isinstance(node, Element) and node.tag == "code"
    return (
        raw[1] if is_code and isinstance(following, str) and (raw := _RAW.match(following)) else ""
    )


def _captioned(block: Element, before: Node | None) -> list[Node]:
    """A paragraph that starts with a colon, under a table, is its caption."""
    if isinstance(before, Element) and before.tag == "table" and block.tag == "p":
        first = next(iter(block.children), "")
        if isinstance(first, str) and first.startswith(": "):
            block.children[0] = first[2:]
            return in_role("caption", [block])
    return [block]


def _as_shown(text: str) -> str:
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text


def _arguments(text: str) -> dict[str, str]:
    return {
        name.replace(".", "-"): re.sub(r"""\\([\\"'])""", r"\1", value[1:-1])
        if value[0] in "\"'"
        else value
        for name, value in _ARGUMENT.findall(text)
    }


def _caption(text: str, page: _Page) -> list[Node]:
    """A credit describes the picture, and so is never quoted as what the book teaches."""
    parts = []
    for start, end in pairwise([0, *(end.end() for end in SENTENCE_END.finditer(text)), len(text)]):
        if _CREDIT.match(sentence := text[start:end]):
            sentence = f'<img alt="{escape(parse_markdown(sentence).text())}"> '
        parts.append(sentence)
    # The span keeps a caption that starts with a tag, or like a list, a paragraph.
    caption = parse_markdown("<span></span>" + with_script_tags(with_dollar_maths("".join(parts))))
    _rewrite(caption, page)
    return in_role("caption", caption.children)


def _div(attributes: str, content: list[Node]) -> list[Node]:
    given = _arguments(attributes)
    bare = _ARGUMENT.sub("", attributes)
    names = re.findall(r"[\w-]+", bare)
    applies = "html" in given.get("when-format", "html") and not (
        "html" in given.get("unless-format", "") or "when-profile" in given or "when-meta" in given
    )
    classes = set(re.findall(r"(?<![#\w-])[\w-]+", bare))
    if {"hidden", "notes", "content-hidden" if applies else "content-visible"} & classes:
        return []
    title = given.get("title", "")
    first = content[0] if content else None
    is_callout = any(name.startswith("callout") for name in names)
    if is_callout and isinstance(first, Element) and first.tag in HEADINGS:
        title, content = first.text(), content[1:]
    # Quarto knows an exercise and a solution by how their ids start.
    names += [{"exr": "exercise", "sol": "solution"}.get(name.split("-")[0], "") for name in names]
    role = next(filter(None, map(role_of_name, [*names, title])), "")
    return in_role(role, [label(title), *content] if title else content)


def _chunk(block: Element, page: _Page) -> Iterator[Node]:
    info, defaults = unquote(block.attrs.get("info", "")), page.defaults
    if raw := _RAW.match(info):
        yield from page.raw(raw[1], block.text())
        return
    if not (chunk := _CHUNK.match(info)):
        yield block if info else replace(block, children=[without_script_tags(block.text())])
        return
    written, code = split_options(block.text())
    options = defaults | _arguments(info) | written
    if call := _CHUNK_DEFAULTS.search(code):
        defaults |= {k: v for k, v in _arguments(call[1]).items() if k in ("echo", "include")}
    if is_off(options, "include"):
        return
    shown: list[Node] = [] if is_off(options, "echo") else [listing(code, chunk[1].lower())]
    if caption := options.get("fig-cap") or options.get("tbl-cap"):
        shown += _caption(caption, page)
    # learnr names the chunk that solves exercise `x` as `x-solution`.
    name = options.get("label", chunk[2]).rpartition("-")[2]
    yield from in_role("solution" if name == "solution" else "", code_cell(shown, code))
