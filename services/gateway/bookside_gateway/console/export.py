"""The author's answers as a page for the book, which reads the same as Markdown and as MDX."""

import re
from collections.abc import Iterator
from textwrap import indent
from typing import Any

import pyromark

from bookside_gateway.console.answers import AuthorAnswer
from bookside_gateway.rendering.blocks import OPTIONS

# MDX takes these for JSX or JavaScript. An escape, or a link's address in brackets, is sound.
_SYNTAX = re.compile(r"\\.|\]\(<[^<>\n]*>|<br\s*/?>|[<{}$]|^(?:import|export)(?= )", re.MULTILINE)
_AS_TEXT = {
    "<": "&lt;",
    "{": r"\{",
    "}": r"\}",
    "$": r"\$",
    "import": "&#105;mport",
    "export": "&#101;xport",
    "<br>": "<br />",
}


def as_markdown(answers: list[AuthorAnswer]) -> str:
    """Oldest answer first."""
    blocks = ["# Questions and answers"]
    for each in reversed(answers):
        # A question often began as a reader's, and must not become markup on the site.
        heading = re.sub(r"[\\`*_\[\]<>{}#&$~|]", r"\\\g<0>", " ".join(each.question.split()))
        blocks += [f"## {heading}", as_mdx(each.answer)]
        blocks += [f"[Read more](<{each.url}>)"] if each.url else []
    return "\n\n".join(blocks) + "\n"


def as_mdx(markdown: str) -> str:
    def escaped(prose: bytes) -> str:
        return _SYNTAX.sub(lambda found: _AS_TEXT.get(found[0], found[0]), prose.decode())

    source, pieces, done = markdown.encode(), [], 0
    for start, end, text in _literals(markdown):
        pieces += [escaped(source[done:start]), text]
        done = end
    return "".join([*pieces, escaped(source[done:])])


def _literals(markdown: str) -> Iterator[tuple[int, int, str]]:
    """Code, maths and bare links: the range of bytes that each takes, and what to write there."""
    source, code = markdown.encode(), ""
    event: Any
    for event, span in pyromark.events_with_range(markdown, options=OPTIONS):
        start, end = span["start"], span["end"]
        match event:
            case {"Code": _} | {"InlineMath": _} | {"DisplayMath": _}:
                yield start, end, source[start:end].decode()
            case {"Start": {"Link": {"link_type": "Autolink" | "Email" as kind, "dest_url": url}}}:
                label = re.sub(r"[\\`*_\[\]{}$]", r"\\\g<0>", url)
                yield start, end, f"[{label}](<{'mailto:' if kind == 'Email' else ''}{url}>)"
            case {"Start": {"CodeBlock": style}}:
                code = ""
                info = None if style == "Indented" else style["Fenced"]
            case {"Text": text}:
                code += text
            case {"End": "CodeBlock"}:
                line_start = source.rfind(b"\n", 0, start) + 1
                margin = source[line_start:start].decode().expandtabs(4)
                listing = _fenced(code, info or "", margin[:-4] if info is None else margin)
                yield line_start, end, listing + "\n" * source[:end].endswith(b"\n")


def _fenced(code: str, info: str, margin: str) -> str:
    """MDX has no indented code, and a fence left open would swallow the next answers.

    `margin` is what a list or a quotation puts before its first line.
    """
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    body = code.removesuffix("\n") + f"\n{fence}"
    return f"{margin}{fence}{info}\n" + indent(body, re.sub("[^>]", " ", margin), lambda _: True)
