"""Quarto and R Markdown: Pandoc's Markdown with code chunks. No code is run."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from pyromark import Options

from bookside_book.document.roles import role_of_name
from bookside_book.document.tree import HEADINGS, MAX_NESTING, Element, Node, code_cell, label
from bookside_book.formats.decoding import text_of
from bookside_book.formats.fences import Fences
from bookside_book.formats.front_matter import split_front_matter
from bookside_book.formats.markdown import COMMON, parse_markdown
from bookside_book.formats.maths import with_dollar_maths
from bookside_book.formats.nodes import give_anchors, in_role, joined_text, listing
from bookside_book.formats.registry import Document, Warn, storable
from bookside_book.model import PageError

_OPTIONS = COMMON | Options.ENABLE_HEADING_ATTRIBUTES | Options.ENABLE_DEFINITION_LIST
_DIV = re.compile(r"([ \t>]*):{3,}(.*)")
_DIV_INFO = "=div"
_OPTION_LINES = re.compile(r"\A(?:[ \t]*(?:#|//|--|%%)\|.*\n?)+")
_OPTION_LINE = re.compile(r"\| ?([\w.-]+): *(.*(?:\n.*?\|  +.*)*)")
_ARGUMENT = re.compile(r"""([\w.-]+) *= *("[^"]*"|'[^']*'|[^,\s})]+)""")
_CHUNK = re.compile(r"\{(\w+)[ ,]*([\w-]*)")
_CHUNK_DEFAULTS = re.compile(r"opts_chunk\$set\((.*)", re.S)
_SHORTCODE = re.compile(r"\{\{< *(\w+) *([^<>\n]*)>\}\}")
_ATTRIBUTES = r"\{(?:[.#]|[\w-]+=)[^{}]*\}"
_REFERENCE = re.compile(
    r"(?<!\w)@((?i:sec|fig|tbl|eq|lst))-([\w-]*\w)|\\?@ref\((?:\w+:)?([\w-]+)\)"
)
_REFERRED = {"fig": "the figure", "tbl": "the table", "eq": "the equation", "lst": "the listing"}
_REWRITES = [
    (re.compile(rf"\[([^\[\]]*)\]{_ATTRIBUTES}"), r"\1"),
    (re.compile(rf"^{_ATTRIBUTES}"), ""),
    (re.compile(r"^(?:: )?(.*) \{#tbl-[^{}]*\}$"), r"\1"),
    (re.compile(r"\^\[([^\[\]]+)\]"), r" (\1)"),
    (re.compile(r"\^([^\s^]+)\^"), r"^\1"),
    (re.compile(r"(?<![-|])---(?![-|])"), "—"),
    (re.compile(r"(?<= )--(?= )|(?<=\d)--(?=\d)"), "–"),
]


def read(data: bytes, warn: Warn) -> Document:
    front_matter, text = split_front_matter(storable(text_of(data).replace("\f", "\n")), warn)
    tree = parse_markdown(_with_fenced_divs(with_dollar_maths(text), warn), options=_OPTIONS)
    give_anchors(tree, _pandoc_anchor)
    titles = {e.attrs["id"]: e.text().strip() for e in tree.descendants() if e.tag in HEADINGS}
    _rewrite(tree, chunk_defaults(front_matter), titles)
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


def _pandoc_anchor(text: str) -> str:
    words = re.sub(r"[^\w\s.-]", "", text.lower()).split()
    return re.sub(r"^[\W\d_]+", "", "-".join(words)) or "section"


def _rewrite(element: Element, defaults: dict[str, str], titles: Mapping[str, str]) -> None:
    divs: list[tuple[str, list[Node]]] = [("", [])]

    def close() -> None:
        attributes, content = divs.pop()
        divs[-1][1].extend(_div(attributes, content))

    for child in joined_text(element.children):
        if isinstance(child, str):
            divs[-1][1].append(_as_shown(child, titles))
        elif child.tag != "pre":
            if child.tag not in ("code", "math"):
                _rewrite(child, defaults, titles)
            divs[-1][1].append(child)
        elif not (info := child.attrs.get("info", "")).startswith(_DIV_INFO):
            divs[-1][1].extend(_chunk(child, defaults))
        elif attributes := info.removeprefix(_DIV_INFO).strip():
            if len(divs) > MAX_NESTING:
                raise PageError(f"it nests more than {MAX_NESTING} levels deep (flatten it)")
            divs.append((attributes, []))
        elif len(divs) > 1:
            close()
    while len(divs) > 1:
        close()
    element.children = divs[0][1]


def _as_shown(text: str, titles: Mapping[str, str]) -> str:
    def referred(found: re.Match[str]) -> str:
        kind, name = (found[1] or "sec").lower(), found[2] or found[3]
        title = titles.get(f"sec-{name}") or titles.get(name) or name.replace("-", " ")
        return _REFERRED.get(kind) or f"“{title}”"

    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return _REFERENCE.sub(referred, text)


def _arguments(text: str) -> dict[str, str]:
    return {name.replace(".", "-"): value.strip("\"'") for name, value in _ARGUMENT.findall(text)}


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


def _chunk(block: Element, defaults: dict[str, str]) -> Iterator[Node]:
    info = block.attrs.get("info", "")
    if not (chunk := _CHUNK.match(info)):
        if not info.startswith("{="):
            yield block
        return
    written, code = split_options(block.text())
    options = defaults | _arguments(info) | written
    if call := _CHUNK_DEFAULTS.search(code):
        defaults |= {k: v for k, v in _arguments(call[1]).items() if k in ("echo", "include")}
    if is_off(options, "include"):
        return
    shown: list[Node] = [] if is_off(options, "echo") else [listing(code, chunk[1].lower())]
    if caption := options.get("fig-cap") or options.get("tbl-cap"):
        shown += in_role("caption", parse_markdown(caption).children)
    # learnr names the chunk that solves exercise `x` as `x-solution`.
    name = options.get("label", chunk[2]).rpartition("-")[2]
    yield from in_role("solution" if name == "solution" else "", code_cell(shown, code))
