"""The syntax that MkDocs's common extensions add, rewritten as plain Markdown."""

import os
import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from bookside_book.document.role_names import is_role_box
from bookside_book.document.tree import Element
from bookside_book.formats.fences import Fences, box_edge
from bookside_book.sites.files import SourceFile

_INDENTED_BLOCK = re.compile(
    r"""( *)(?:(?:!!!|\?\?\?\+?) *(?P<kind>[\w-]+)[\w -]*+|===[!+]* +(?=["']))"""
    r"""(?:["'](?P<title>.*)["'])? *"""
)
_SLASHED_BLOCK = re.compile(r"( *)/{3,}(?: *(?P<kind>[\w-]+) *(?:\| *(?P<title>.*))?)? *")
_TIGHT_HEADING = re.compile(r"^(#{1,6})(?=[^#\s])")
_MARKDOWN_IN_HTML = re.compile(r" *<\w+ [^<>]*\bmarkdown\b[^<>]*> *")
_UNSHOWN = re.compile(r"\[TOC\] *|::: +[\w.]+ *|\*\[[^\]]+\]:.*")
_SNIPPET = re.compile(r"""([ \t>]*+)(;*)-+8<-+(?:[ \t]+(["'])(.+)\3)?[ \t]*""")
_SECTION_MARK = re.compile(r"-8<-+[ \t]+\[[ \t]*(start|end)[ \t]*:[ \t]*([\w-]+)[ \t]*\]")
_LINE_RANGE = re.compile(r"(-?\d{0,9})(?::(-?\d{0,9}))?")
_ATTRIBUTES = re.compile(r"""\{:? *(?:(?:[.#][\w-]+|[\w-]+=(?:"[^"]*"|'[^']*'|[^\s}]+)) *)+\}""")
_ICON = re.compile(r":(?:material|fontawesome|octicons|simple)-[\w-]+:")


def as_commonmark(text: str, *, tight_headings: bool) -> str:
    """Admonitions and tabs become a bold label, followed by their body without its indent."""
    fences = Fences()
    lines: list[str] = []
    bodies: list[tuple[int, str]] = []
    """The indent of each open body, and what ends it."""
    slashed: list[str] = []
    for written in text.split("\n"):
        content = written.lstrip(" \t")
        margin = written[: len(written) - len(content)]
        while bodies and content and len(margin.expandtabs(4)) < bodies[-1][0]:
            lines.append(bodies.pop()[1])
        line = re.sub(rf"^(?: {{4}}|\t){{0,{len(bodies)}}}", "", written) if bodies else written
        if fences.holds(line):
            lines.append(line)
        elif found := _INDENTED_BLOCK.fullmatch(line) or _SLASHED_BLOCK.fullmatch(line):
            kind = "" if found["kind"] in ("tab", "details", "caption") else found["kind"] or ""
            name = ": ".join(filter(None, [kind.capitalize(), (found["title"] or "").strip()]))
            is_box = is_role_box(kind, name)
            lines.append(box_edge(found[1], kind) if is_box else "")
            lines += [f"{found[1]}**{name}**" if name and kind != "html" else "", ""]
            ending = box_edge(found[1], None) if is_box else ""
            if found.re is _INDENTED_BLOCK:
                bodies.append((len(margin.expandtabs(4)) + 4, ending))
            elif found["kind"]:
                slashed.append(ending)
            elif slashed:
                lines.append(slashed.pop())
        elif _MARKDOWN_IN_HTML.fullmatch(line):
            lines += [line, ""]
        elif not _UNSHOWN.fullmatch(line):
            lines.append(_TIGHT_HEADING.sub(r"\1 ", line) if tight_headings else line)
    return "\n".join(lines)


def drop_decoration(element: Element, *, attributes: bool) -> None:
    """Removes icons' names and, with attr_list, `{ .class }` from the text outside code."""
    for at, child in enumerate(element.children):
        if isinstance(child, str):
            element.children[at] = _ICON.sub(
                "", _ATTRIBUTES.sub("", child) if attributes else child
            )
        elif child.tag not in ("pre", "code", "math"):
            drop_decoration(child, attributes=attributes)


def with_snippets(text: str, source: SourceFile, bases: Sequence[Path], depth: int = 0) -> str:
    """Expands `--8<--`, inside code too, as pymdownx.snippets does."""

    def expanded() -> Iterator[str]:
        in_block = False
        for line in text.split("\n"):
            found = _SNIPPET.fullmatch(line)
            if found and found[2]:
                yield line.replace(";", "", 1)
            elif found and not found[4]:
                in_block = not in_block
            elif found or (in_block and line.strip()):
                name = found[4] if found else line.strip()
                margin = found[1] if found else line[: len(line) - len(line.lstrip())]
                if not name.startswith(";"):
                    snippet = with_snippets(
                        _snippet(name, source, bases, depth), source, bases, depth + 1
                    )
                    yield textwrap.indent(snippet, margin)
            elif not _SECTION_MARK.search(line):
                yield line

    return "\n".join(expanded()) if "8<" in text else text


def _snippet(name: str, source: SourceFile, bases: Sequence[Path], depth: int) -> str:
    if name.startswith(("http://", "https://")):
        source.warn(f"{name} is not included: Bookside fetches nothing")
        return ""
    path, _, part = name.partition(":")
    # A base may be a file, which then stands for itself.
    places = [base if base.name == path else base / path for base in bases]
    file = next(filter(os.path.isfile, places), places[0])
    lines = source.include(file, depth).removesuffix("\n").split("\n")
    ranges = [_LINE_RANGE.fullmatch(piece) for piece in part.split(",")]
    if all(ranges):
        return "\n".join(line for found in ranges if found for line in lines[_slice(found)])
    marks = {
        found[1]: at
        for at, line in enumerate(lines)
        if (found := _SECTION_MARK.search(line)) and found[2] == part
    }
    if "start" not in marks:
        source.warn(f"{path} is not included: it has no section {part!r}")
        return ""
    return "\n".join(lines[marks["start"] + 1 : marks.get("end")])


def _slice(lines: re.Match[str]) -> slice:
    first, last = (int(number) if number and number != "-" else 0 for number in lines.groups())
    return slice(first - (first > 0), (last + (last < 0)) or None)
