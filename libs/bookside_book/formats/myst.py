"""MyST, the Markdown of Sphinx and Jupyter Book: its directives, roles, targets and comments."""

import re
import textwrap
from collections.abc import Iterator
from functools import cache

from pygments.lexers import get_all_lexers

from bookside_book.document.roles import role_of_name
from bookside_book.document.tree import Element, Node, closer, code_cell, label, names, opener
from bookside_book.formats.fences import Fences
from bookside_book.formats.markdown import parse_markdown
from bookside_book.formats.maths import with_dollar_maths
from bookside_book.formats.nodes import in_role, listing, table
from bookside_book.formats.registry import Warn

_NAME = r"\{([a-z][\w:-]*)\}"
_SIGNS = re.compile(rf"^[ \t]*(?:```+|~~~+|:::+){_NAME}|(?<![`$]){_NAME}`[^`\s]|^\(\S+\)=$", re.M)
_DIRECTIVE = re.compile(rf"{_NAME} *(.*)")
_ROLE = re.compile(rf"{_NAME}$")
_COLON_FENCE = re.compile(r"([ \t]*):{3,}(?: *(\{[a-z].*))?[ \t]*")
_UNSHOWN = re.compile(r"\(\S+\)= *|% .*|\+\+\+(?: .*)?")
_OPTIONS = re.compile(r"\A(?::[\w-]+:.*\n|---\n(?:.*\n)*?---\n)+")
_OPTION = re.compile(r"^:?([\w-]+): *(.*)", re.M)
_RST_DIRECTIVE = re.compile(r"^\.\. (?:([\w:-]+)::)?(.*)\n((?:(?:[ \t].*)?\n)*)", re.M)
_RST_ROLE = re.compile(r":([a-z][\w:-]*):(?=`)")
_TITLED = re.compile(r"(.+?)\s*<[^<>]+>", re.S)
_MAX_COLON_NESTING = 20

_SILENT = names(
    "toctree contents tableofcontents currentmodule module index only raw meta highlight"
    " bibliography include literalinclude"
)
_CODE = names("code code-block code-cell sourcecode mermaid doctest testcode")
_UNTITLED = names("admonition dropdown tab-item tab group-tab card grid-item-card topic sidebar")
_LAYOUT = names("tab-set tabs grid grid-item div container margin epigraph table toggle")
_VERSIONS = {
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "deprecated": "Deprecated since version",
}
_ADMONITIONS = names("note tip hint warning caution important attention danger error seealso")
_PROSE_ROLES = names("ref doc numref eq term abbr download guilabel menuselection any cite")
_ROLE_TAGS = {"sub": "sub", "subscript": "sub", "sup": "sup", "superscript": "sup"}


def looks_like_myst(text: str) -> bool:
    if not _SIGNS.search(text):
        return False
    fences, was_code = Fences(), False
    for line in text.split("\n"):
        is_code = fences.holds(line)
        if not (is_code and was_code) and _SIGNS.search(line):
            return True
        was_code = is_code
    return False


def parse_myst(text: str, warn: Warn) -> Element:
    tree = parse_markdown("\n".join(_as_commonmark(text)), is_kramdown=True)
    _rewrite(tree, warn)
    return tree


def _as_commonmark(text: str) -> Iterator[str]:
    """A colon fence becomes one of tildes, longer than any that it holds."""
    fences, depth = Fences(), 0
    for line in text.split("\n"):
        if fences.holds(line):
            yield line
        elif (found := _COLON_FENCE.fullmatch(line)) and (found[2] or depth):
            depth -= not found[2]
            yield found[1] + "~" * (4 + max(_MAX_COLON_NESTING - depth, 0)) + (found[2] or "")
            depth += bool(found[2])
        else:
            yield "" if not depth and _UNSHOWN.fullmatch(line) else line


def _rewrite(parent: Element, warn: Warn) -> None:
    nodes: list[Node] = []
    for node in parent.children:
        before = nodes[-1] if nodes else ""
        if isinstance(node, str):
            nodes.append(node)
        elif node.tag == "pre" and (found := _DIRECTIVE.match(node.attrs.get("info", ""))):
            nodes += _directive(found[1], found[2].strip(), node.text(), warn)
        elif (
            node.tag == "code" and isinstance(before, str) and (role := _ROLE.search(before[-40:]))
        ):
            nodes[-1:] = [before.removesuffix(role[0]), _role(role[1], node.text())]
        else:
            _rewrite(node, warn)
            nodes.append(node)
    parent.children = nodes


def _role(name: str, text: str) -> Node:
    if name == "math":
        return Element("math", [f"${text}$"])
    if name in _ROLE_TAGS or name == "dfn":
        return Element(
            _ROLE_TAGS.get(name, "em"), [text], {"data-type": "term"} if name == "dfn" else {}
        )
    if name in ("pep", "rfc"):
        return f"{name.upper()} {text}"
    if titled := _TITLED.fullmatch(text):
        text = re.sub(r" ?(?:%s|\{\w+\})", "", titled[1])
    elif name in ("ref", "doc", "numref", "eq"):
        return f"“{re.sub('[-_:]', ' ', text.rpartition('/')[2])}”"
    if name.partition(":")[0] in _PROSE_ROLES:
        return text
    return Element("code", [text.rpartition(".")[2] if text.startswith("~") else text.lstrip("!.")])


@cache
def _languages() -> frozenset[str]:
    return frozenset(name for _, aliases, *_ in get_all_lexers(plugins=False) for name in aliases)


def _directive(
    name: str, argument: str, body: str, warn: Warn, *, is_rst: bool = False
) -> list[Node]:
    head = _OPTIONS.match(body)
    options = dict(_OPTION.findall(head[0])) if head else {}
    body = body[head.end() :] if head else body

    def content(text: str = body) -> list[Node]:
        return (
            list(_rst(text, warn)) if is_rst else parse_myst(with_dollar_maths(text), warn).children
        )

    if name in ("include", "literalinclude") or name.startswith("auto"):
        warn("what its directives include or generate is not read; give the built site for that")
    if name in _SILENT or name.startswith("auto") or "remove-cell" in options.get("tags", ""):
        return []
    if name == "eval-rst":
        return list(_rst(body, warn))
    if name == "math":
        return [Element("p", [Element("math", [f"$${(argument + ' ' + body).strip()}$$"])])]
    if name in _CODE:
        roles = map(role_of_name, re.findall(r"[\w-]+", options.get("tags", "")))
        return in_role(max(roles, default=""), code_cell([listing(body, argument)], body))
    if name in ("figure", "image"):
        picture = Element("p", [Element("img", [options.get("alt", "")], {"src": argument})])
        return [picture, *in_role("caption", content())]
    if name == "list-table":
        rows = (_items(row) for row in _items(Element("div", content())))
        return [
            *[label(argument)] * bool(argument),
            table([c.children for c in row] for row in rows),
        ]
    if name == "glossary":
        entries = re.sub(r"^(\S.*)\n[ \t]+(?=[^:\s])", r"\1\n: ", body, flags=re.M)
        return [Element("div", parse_myst(entries, warn).children, {"data-type": "glossary"})]
    if name in _LAYOUT:
        return [*[label(argument)] * (name == "table" and bool(argument)), *content()]
    if name in _VERSIONS:
        version, _, rest = argument.partition(" ")
        return [label(f"{_VERSIONS[name]} {version}"), *content(f"{rest}\n{body}")]
    if name in _ADMONITIONS:
        title = "See also" if name == "seealso" else name.title()
        return [Element("aside", [label(title), *content(f"{argument}\n{body}")])]
    kind, _, edge = name.rpartition(":")[2].partition("-")
    if kind in ("exercise", "solution"):
        return _task(kind, edge, argument, options, content())
    if name not in _UNTITLED and (is_rst or name in _languages() or name in ("ojs", "dot")):
        return [listing(body, name if name in _languages() else "")]
    title = parse_myst(argument, warn).text() if argument else kind.title()
    attrs = {"class": f"{options.get('class', '')} {role_of_name(kind)}"}
    return [Element("aside", [label(title), *content()], attrs)]


def _task(
    kind: str, edge: str, argument: str, options: dict[str, str], body: list[Node]
) -> list[Node]:
    """A solution's argument is the label of its exercise."""
    if edge == "end":
        return [closer()]
    start = opener(f"div {kind}")
    start.attrs["data-tie"] = argument if kind == "solution" else options.get("label", "")
    title = ": ".join(filter(None, [kind.title(), argument * (kind == "exercise")]))
    return [start, label(title), *body, *[closer()] * (edge != "start")]


def _items(parent: Element) -> list[Element]:
    found = next((element for element in parent.descendants() if element.tag == "ul"), parent)
    return [item for item in found.children if isinstance(item, Element)]


def _rst(text: str, warn: Warn) -> Iterator[Node]:
    """Its directives. The prose between them is near enough to Markdown."""
    text, at = f"{text}\n", 0
    for found in [*_RST_DIRECTIVE.finditer(text), None]:
        prose = text[at : found.start() if found else None]
        yield from parse_myst(_RST_ROLE.sub(r"{\1}", prose), warn).children
        at = found.end() if found else at
        if found and found[1]:
            body = textwrap.dedent(found[3]).lstrip("\n")
            yield from _directive(found[1], found[2].strip(), body, warn, is_rst=True)
