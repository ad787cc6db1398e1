"""Pandoc's and knitr's syntax that CommonMark lacks, rewritten before Markdown is parsed."""

import re
from collections.abc import Iterator
from itertools import groupby
from urllib.parse import quote

from bookside_book.formats.fences import Fences, outside_code
from bookside_book.formats.maths import with_dollar_maths

_CHUNK_LINE = re.compile(r"([ \t>]*`{3,}) *(\{\w.*\})[ \t]*")
_DISPLAY = re.compile(
    r"^([ \t]*)\\begin\{((?:equation|align|alignat|flalign|eqnarray|gather|multline)\*?)\}"
    r"(?:(?!\\begin\{\2\})[\s\S]){0,5000}?\\end\{\2\}[ \t]*$",
    re.M,
)
_GRID = re.compile(r"^([ \t]*)\+[-:=+]{3,}[ \t]*(?:\n\1[+|].*)+", re.M)
_CELL_EDGE = re.compile(r"(?<!\\)\|")
# Escapes, code, maths, addresses, tags and notes' marks come first, so as to be passed over.
_SCRIPT = re.compile(
    r"\\.|(?<!`)(`++)[^`]++\1|\$\$[^$]++\$\$|\$(?!\s)[^$\n]++(?<!\s)\$(?!\d)|\]\([^\s()]*+"
    r"|https?://\S++|<\w[^<>\n]*+>|\[\^|~~+"
    r"|(?P<mark>[~^])(?!\[)(?P<script>(?:\\.|(?!(?P=mark))[^\s\\`$|]){1,100}+)(?P=mark)"
)
_VALUE = r""""[^"]{0,2000}+"|'(?:\\.|[^'\\]){0,2000}+'|[^\s{}]++"""
_ATTRIBUTE = re.compile(rf"[.#][\w-]++|([\w-]++)=({_VALUE})")
_PICTURE = re.compile(
    r"(?<!`)(`++)[^`]++\1|!\[(?P<caption>[^\[\]]*+)\](?P<address>\([^()\n]*+\))"
    rf"\{{(?P<attributes>(?:\s*+(?:{_ATTRIBUTE.pattern}))++)\s*\}}"
)
# The space tells these tags from an author's own, should they turn out to lie in code.
_SCRIPT_TAGS = {"~": "sub ", "^": "sup "}


def as_commonmark(text: str) -> str:
    """A chunk's header is percent-encoded, since a fence's may hold no backtick or escape."""
    text = with_dollar_maths("\n".join(_with_headers_encoded(text)))
    return outside_code(outside_code(text, _rewritten), with_script_tags)


def with_script_tags(text: str) -> str:
    """`H~2~O` and `10^8^`."""

    def tagged(found: re.Match[str]) -> str:
        if not (tag := _SCRIPT_TAGS.get(found["mark"])):
            return found[0]
        return f"<{tag}>" + found["script"].replace("\\ ", " ") + f"</{tag}>"

    return _SCRIPT.sub(tagged, text)


def without_picture_attributes(text: str) -> str:
    """Of `![](a.png){alt="A pot" width=50%}`, only the description is kept."""

    def bare(found: re.Match[str]) -> str:
        if not found["address"]:
            return found[0]
        alt = dict(_ATTRIBUTE.findall(found["attributes"])).get("alt", "")
        alt = alt[1:-1] if alt.startswith(("'", '"')) else alt
        alt = re.sub(r"[\[\]]", r"\\\g<0>", " ".join(alt.split()))
        return f"![{found['caption'] or alt}]{found['address']}"

    if "){" not in text:
        return text
    return outside_code(text, lambda part: _PICTURE.sub(bare, part))


def without_script_tags(code: str) -> str:
    for mark, tag in _SCRIPT_TAGS.items():
        code = re.sub(f"</?{tag}>", mark, code)
    return code


def _with_headers_encoded(text: str) -> Iterator[str]:
    fences = Fences()
    for line in text.split("\n"):
        if not fences.is_open and (chunk := _CHUNK_LINE.fullmatch(line)):
            line = chunk[1] + quote(chunk[2], safe="{}", errors="replace")
        fences.holds(line)
        yield line


def _rewritten(text: str) -> str:
    return _GRID.sub(_pipe_table, _DISPLAY.sub(r"\1```{=tex}\n\g<0>\n\1```", text))


def _pipe_table(grid: re.Match[str]) -> str:
    """One whose cells span rows or columns stays as it is drawn."""
    margin, lines = grid[1], [line.strip() for line in grid[0].split("\n")]
    columns = lines[0].count("+") - 1
    rows = [
        [_CELL_EDGE.split(line)[1:-1] for line in row]
        for is_rule, row in groupby(lines, lambda line: not line.strip("+-=:"))
        if not is_rule
    ]
    if not rows or any(len(cells) != columns for row in rows for cells in row):
        return f"{margin}~~~\n{grid[0]}\n{margin}~~~"
    joined = [[" ".join(" ".join(cell).split()) for cell in zip(*row, strict=True)] for row in rows]
    joined.insert(1, ["---"] * columns)
    return "\n".join(f"{margin}| {' | '.join(cells)} |" for cells in joined)
