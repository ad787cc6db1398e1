"""A highlighted listing as the bytes that its author wrote."""

import re
from itertools import islice

from selectolax.lexbor import LexborNode

from bookside_book.document.tree import Element
from bookside_book.formats.html.dom import ancestors, attribute
from bookside_book.formats.registry import storable

_LANGUAGE = re.compile(r"(?:^| )(?:language-|lang-|highlight-|sourceCode |src-|hl-)([\w+#-]+)")
_ALIASES = {"python3": "python", "ipython3": "python", "default": "", "none": ""}
_OUTPUT = re.compile(r"(?:^|[ _-])(?:computer|nb)?output(?:$|[ _-])|jp-OutputArea")
# Line numbers, and the lines that mdBook hides.
_UNSHOWN = re.compile(r"(?:^| )(?:linenos?|lnt?|line-numbers?(?:-rows)?|gutter|boring)(?: |$)")
# How far above a `pre` highlighters put its language.
_WRAPPERS = 7


def listing(pre: LexborNode) -> Element:
    parts: list[str] = []
    _collect(pre, parts)
    code = storable("".join(parts)).strip("\n").rstrip(" ").rstrip("\n") + "\n"
    return Element("pre", [code], {"info": _info(pre)}, markdown=True)


def _collect(parent: LexborNode, parts: list[str]) -> None:
    for node in parent.iter(include_text=True):
        if node.is_text_node:
            parts.append(node.text_content or "")
        elif (tag := node.tag) == "br":
            parts.append("\n")
        elif node.is_element_node and tag not in ("button", "script", "style", "svg"):
            attrs = node.attributes
            if tag != "code" and _is_unshown(attrs):
                continue
            start = len(parts)
            _collect(node, parts)
            if tag == "div" and not (len(parts) > start and parts[-1].endswith("\n")):
                parts.append("\n")


def _is_unshown(attrs: dict[str, str | None]) -> bool:
    if attrs.get("aria-hidden") == "true" or "user-select:none" in (attrs.get("style") or ""):
        return True
    return bool(_UNSHOWN.search(attrs.get("class") or ""))


def _info(pre: LexborNode) -> str:
    nodes = [*pre.css("pre > code")[:1], pre, *islice(ancestors(pre), _WRAPPERS)]
    nodes = [node for node in nodes if node.tag in ("code", "pre", "div")]
    classes = [attribute(node, "class") for node in nodes]
    if any(map(_OUTPUT.search, classes)) or pre.css_first("pre > samp:only-child") is not None:
        return "output"
    for node, names in zip(nodes, classes, strict=True):
        found = _LANGUAGE.search(names)
        given = attribute(node, "data-language") or attribute(node, "data-lang")
        if language := given or (found[1] if found else ""):
            return _ALIASES.get(language, language)
    return ""


def is_line_numbers(cell: LexborNode) -> bool:
    return cell.css_first("pre") is not None and "".join(cell.text().split()).isdecimal()
