"""What kramdown, Jekyll's Markdown, adds to CommonMark, rewritten for a CommonMark parser."""

import re
from collections.abc import Iterator
from itertools import pairwise

from bookside_book.document.tree import Node
from bookside_book.formats.fences import Fences

_ATTRIBUTE = re.compile(r"""([.#])([^\W\d][\w:-]*+)|([\w:-]++)=("[^"\n]*"|'[^'\n]*')|(toc)\b""")
_LIST = r"""\{:(?:[ \t]*+(?:[.#][^\W\d][\w:-]*+|[\w:-]++=(?:"[^"\n]*"|'[^'\n]*')|toc))*[ \t]*\}"""
_EXTENSION = r"\{::(?:(?:options|nomarkdown)\b[^{}\n]*)?\}|\{:/\w*\}"
ATTRIBUTE_LIST = re.compile(rf"(?<!\\)(?:{_LIST}|{_EXTENSION})")
"""Not `{:.2f}` or `{:a 1}`, which are a format and a map."""
_ON_ITS_OWN = re.compile(rf"([ \t>]*+)((?:{_LIST}|{_EXTENSION}|\^)[ \t]*)")
_COMMENT = re.compile(r"\{::comment\}|\{%-? *comment *-?%\}")
_COMMENT_END = re.compile(r"\{:/(?:comment)?\}|\{%-? *endcomment *-?%\}")
_BOXES = "div|section|article|aside|details|summary|figure|figcaption|blockquote|table|center"
_TAG_LINE = re.compile(rf"([ \t>]*+)(?!\|).*</?(?:{_BOXES})\b[^<>]*>[ \t]*")
_STARTS_WITH_TAG = re.compile(rf"[ \t>]*+</?(?:{_BOXES}|t[rdh]|thead|tbody|caption|iframe)\b")
_HOLDS_MARKDOWN = re.compile(
    rf"""([ \t>]*+)(<(?:{_BOXES}|p|li|dd|t[dh])\b[^<>]*\smarkdown=["']?(?:1|block|span)[^<>]*>)"""
)
_SPACED_ADDRESS = re.compile(r"""(?<=\]\()([^\s()<>"'`]++(?: [^\s()<>"'`]++)++)(?=\)| ["'])""")
DEFINITION = re.compile(r"^ {0,3}:[ \t]", re.M)
# The parser would take `:smile:` for a definition too.
_OTHER_COLON = re.compile(r"^( {0,3}):(?=\S)")
_SIGNS = re.compile(r"\{:|\smarkdown=|\{%-? *endcomment")
BEFORE, AFTER = "attributes-of-next ", "attributes-of-last "
"""Each opens a comment that stands for a block's attribute list."""


def attributes(written: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for sign, name, key, value, reference in _ATTRIBUTE.findall(written):
        if sign == "." or reference:
            found["class"] = f"{found.get('class', '')} {name or reference}".strip()
        else:
            found[key or "id"] = name or value[1:-1]
    return found


def apply(node: Node, attrs: dict[str, str]) -> None:
    """Gives an element the attributes of its list."""
    if isinstance(node, str):
        return
    node.attrs = attrs | node.attrs
    classes = attrs.get("class", "").split()
    if "toc" in classes and node.tag in ("ul", "ol"):
        node.children = []
    elif node.tag == "pre" and classes and not node.attrs.get("info"):
        node.attrs["info"] = classes[0].removeprefix("language-")


def as_commonmark(text: str) -> str:
    """In kramdown a block of HTML ends at its closing tag, and not at the next blank line."""
    if not (_SIGNS.search(text) or DEFINITION.search(text)):
        return text
    lines = []
    before = ""
    for (line, is_code), (after, _) in pairwise([*_without_comments(text), ("", False)]):
        if is_code:
            lines.append(line)
        elif found := _ON_ITS_OWN.fullmatch(line):
            side = AFTER if before.strip(" \t>") else BEFORE
            lines.append(f"{found[1]}<!--{side}{found[2].replace('-->', '')} -->")
        else:
            line = _SPACED_ADDRESS.sub(_encoded, _OTHER_COLON.sub(r"\1\\:", line))
            if found := _HOLDS_MARKDOWN.match(line):
                lines += [found[0], found[1].rstrip(), found[1] + line[found.end() :].lstrip()]
            else:
                lines.append(line)
            found = _TAG_LINE.fullmatch(line)
            if found and not (_STARTS_WITH_TAG.match(after) or after.startswith(("    ", "\t"))):
                lines.append(found[1].rstrip())
        before = line
    return "\n".join(lines)


def _encoded(address: re.Match[str]) -> str:
    is_file = re.search(r"\.\w{2,4}$", address[0])
    return address[0].replace(" ", "%20") if is_file else address[0]


def _without_comments(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is fenced code."""
    fences, in_comment = Fences(), False
    for line in text.split("\n"):
        if not in_comment and fences.holds(line):
            yield line, True
            continue
        kept, at = "", 0
        while found := (_COMMENT_END if in_comment else _COMMENT).search(line, at):
            if not in_comment and line.count("`", at, found.start()) % 2:
                break
            kept += "" if in_comment else line[at : found.start()]
            at, in_comment = found.end(), not in_comment
        yield kept + ("" if in_comment else line[at:]), False
