"""MDX: imports, JSX and expressions are parsed as JavaScript, and the rest as Markdown."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from tree_sitter import Node as Syntax

from bookside_book import fences, javascript
from bookside_book.components import Shown, html_tag, name_as_label
from bookside_book.javascript import Expression, Jsx, Scope, Value, parts_of, text_of
from bookside_book.model import PageError
from bookside_book.tree import Element, Embedded, parse_markdown, placeholder

_NEXT = re.compile(
    rf"^{fences.OPENING}(?P<info>[^\n]*)"
    r"|(?P<module>^(?:import|export)\s)"
    r"|(?P<skip>\\.|\]\(<|(?<!`)(?P<ticks>`++)(?:[^\n]|\n(?![ \t]*(?:\n|```))){1,2000}?"
    r"(?<!`)(?P=ticks)(?!`)|\$\$[^$]{1,5000}\$\$|\$(?=\S)[^$\n`<]{1,300}(?<=\S)\$)"
    r"|(?P<comment><!--)"
    r"|</(?P<close>[A-Za-z][\w.:-]*|)\s*>"
    r"|<(?P<open>[A-Za-z][\w.-]*+(?=[\s/>])|(?=>))"
    r"|(?P<brace>\{)",
    re.M,
)
_PLAIN_PROPS = r"""(?:\s*+[\w:-]++(?:\s*=\s*(?:"[^"]*+"|'[^']*+'))?)*+\s*+"""
_PLAIN_TAG = re.compile(rf"<[\w.-]*+{_PLAIN_PROPS}(?:(?P<end>/?\s*>)|(?:=\s*)?\{{)")
_TAG_END = re.compile(rf"\}}{_PLAIN_PROPS}/?\s*>")
_LIST_FOLLOWS = re.compile(r"[ \t]*\n\s*(?:[-*+]|1\.) ")
_BRACE = re.compile(r"\}")
_BLANK_LINE = re.compile(r"\n[ \t]*(?=\n)|\Z")
_HEADING_ID = re.compile(r"\{(?:/\*\s*(#\S+?)\s*\*/|(#[^\s{}]+))\}(?=[ \t]*$)", re.M)
_ONLY_TAGS = re.compile(r"^([ \t>]*+)((?:<bookside-\d+>[ \t]*)+)$", re.M)
_TAG = re.compile(r"<bookside-\d+>")
_LOOKS_LIKE_MDX = re.compile(
    r"import\s.+\sfrom\s+['\"]|export const \w+ =|<[A-Z][a-z]\w*(?:[\s>]|$)"
)
# How far the end of one tag or expression is looked for, and how much is parsed on a page in all.
_MAX_JSX_CHARS = 100_000
_MAX_PARSED_CHARS = 5_000_000
_MAX_TRIES = 100


def looks_like_mdx(text: str) -> bool:
    """Whether a `.md` page with no site config to say so uses imports or components."""
    if not _LOOKS_LIKE_MDX.search(text):
        return False
    code = fences.Fences()
    return any(not code.holds(line) and _LOOKS_LIKE_MDX.match(line) for line in text.split("\n"))


class Mdx:
    """Parses one file. It can import another file's text, or another page given its props."""

    def __init__(
        self,
        *,
        names: dict[str, Value],
        warn: Callable[[str], None],
        import_text: Callable[[str], str],
        import_page: Callable[[str, dict[str, Value]], Element],
    ) -> None:
        self.warn, self.import_text, self.import_page = warn, import_text, import_page
        self.scope = Scope(names)
        self.partials: dict[str, str] = {}
        self.embedded: list[Embedded] = []
        self.tab_labels: dict[str, Value] = {}
        self.shown = Shown()
        self.parsed_chars = 0

    def parse(self, text: str) -> Element:
        self.text = text
        self.closed = {found["close"] for found in re.finditer(r"</(?P<close>[\w.:-]*)\s*>", text)}
        self.last_comment_end = text.rfind("-->")
        kept: list[str] = []
        at = 0
        while found := _NEXT.search(self.text, at):
            replacement, end = self.replace(found)
            kept += [self.text[at : found.start()], replacement]
            at = end
        markdown = _ONLY_TAGS.sub(_set_apart, "".join(kept) + self.text[at:])
        return parse_markdown(markdown, embedded=self.embedded, indented_code=False)

    def replace(self, found: re.Match[str]) -> tuple[str, int]:
        """What stands in for the syntax that starts at the match, and where that syntax ends."""
        start, end = found.span()
        read: tuple[str, int] | None = None
        if found["fence"]:
            read = self.fence(found)
        elif found["module"]:
            read = self.module(start)
        elif found["comment"] and start < self.last_comment_end:
            end = self.text.index("-->", start) + 3
            comment = self.text[start:end]
            read = (comment if re.fullmatch(r"<!--\s*#\S+\s*-->", comment) else ""), end
        elif found["close"] is not None:
            tag = html_tag(Jsx(found["close"], {}, []))[0]
            read = self.embed(Embedded(found[0], closes=tag)), end
        elif found["open"] is not None:
            read = self.tag(start, found["open"])
        elif found["brace"]:
            read = self.expression(start)
        return read or (found[0], end)

    def embed(self, embedded: Embedded) -> str:
        self.embedded.append(embedded)
        return placeholder(len(self.embedded) - 1)

    def fence(self, found: re.Match[str]) -> tuple[str, int]:
        closing = fences.closing(found["fence"], found["margin"], any_indent=True)
        close = closing.search(self.text, found.end())
        if not close:
            return self.text[found.start() :], len(self.text)
        if found["info"].strip() == "mdx-code-block":
            self.text = self.text[: close.start()] + " " * len(close[0]) + self.text[close.end() :]
            return "", found.end()
        # MDX lets the closing fence stand at any depth; CommonMark does not.
        margin = re.sub(r"[^>\t]", " ", found["margin"])
        return self.text[found.start() : close.start()] + margin + close[0].lstrip(
            " \t>"
        ), close.end()

    def first_valid(
        self, start: int, ends: re.Pattern[str], before: str = "", after: str = ""
    ) -> tuple[Syntax, int] | None:
        """The shortest valid JavaScript from `start` to a match of `ends`."""
        candidates = ends.finditer(self.text, start, start + _MAX_JSX_CHARS)
        for end, _ in zip(candidates, range(_MAX_TRIES), strict=False):
            code = self.text[start : end.end()]
            if ends is _TAG_END:
                code = _self_closed(code)
            if not (program := self.program(before + code + after)).has_error:
                return program, end.end()
            if ends is not _TAG_END and code.count("{") <= code.count("}") and "`" not in code:
                break
        return None

    def program(self, code: str) -> Syntax:
        self.parsed_chars += len(code)
        if self.parsed_chars > _MAX_PARSED_CHARS:
            raise PageError("it has too much JSX that does not parse (check its braces and tags)")
        return javascript.parse(code)

    def module(self, start: int) -> tuple[str, int] | None:
        line_before = self.text[self.text.rfind("\n", 0, max(start - 1, 0)) + 1 : start].strip()
        if line_before and not line_before.startswith(("#", "```")):
            return None
        if not (found := self.first_valid(start, _BLANK_LINE)):
            return None
        self.scope.run(found[0])
        for statement in parts_of(found[0]):
            if statement.type == "import_statement":
                name = text_of(parts_of(statement)[0]).split(",")[0]
                path = text_of(statement.child_by_field_name("source"))[1:-1]
                if "raw-loader!" in path:
                    self.scope.names[name] = self.import_text(path.rpartition("!")[2])
                elif path.lower().endswith((".md", ".mdx")):
                    self.partials[name] = path
        return "", found[1]

    def tag(self, start: int, name: str) -> tuple[str, int] | None:
        plain = _PLAIN_TAG.match(self.text, start)
        if not plain:
            return None
        if plain["end"]:
            end = plain.end()
            jsx = (
                self.first_value(self.program(_self_closed(plain[0]))) if name else Jsx("", {}, [])
            )
        elif found := self.first_valid(start, _TAG_END):
            jsx, end = self.first_value(found[0]), found[1]
        else:
            line = self.text.count("\n", 0, start) + 1
            self.warn(f"<{name}> (line {line} of its text) is not valid JSX; it is read as text")
            return None
        written = self.text[start:end]
        empty = written[:-1].rstrip().endswith("/")
        if not isinstance(jsx, Jsx) or not (empty or name in self.closed):
            return None
        tag, attrs = html_tag(jsx)
        nodes = self.shown.props(self.with_tab_label(jsx))
        if not (nodes or tag or empty) and _LIST_FOLLOWS.match(self.text, end):
            nodes = name_as_label(name)
        if name in self.partials:
            nodes = [Element("imported", [self.import_page(self.partials[name], jsx.props)])]
        elif nodes:
            nodes = [Element("props", nodes)]
        return self.embed(Embedded(written, nodes, tag, tag if empty else "", attrs)), end

    def with_tab_label(self, jsx: Jsx) -> Jsx:
        """`<Tabs values={...}>` may hold the labels of the tabs that follow."""
        if jsx.name == "Tabs":
            values = jsx.props.get("values")
            tabs = [v for v in values if isinstance(v, dict)] if isinstance(values, list) else []
            self.tab_labels = {str(tab.get("value")): tab.get("label") for tab in tabs}
        elif jsx.name == "TabItem" and (name := self.tab_labels.get(str(jsx.props.get("value")))):
            return replace(jsx, props={"label": name} | jsx.props)
        return jsx

    def first_value(self, program: Syntax) -> Value:
        if program.has_error:
            return None
        return self.scope.value(parts_of(parts_of(program)[0])[0])

    def expression(self, start: int) -> tuple[str, int] | None:
        if heading_id := _HEADING_ID.match(self.text, start):
            escaped = (heading_id[1] or heading_id[2]).replace("_", "\\_")
            return f"{{{escaped}}}", heading_id.end()
        if not (found := self.first_valid(start, _BRACE, "<>", "</>")):
            return None
        written, fragment = self.text[start : found[1]], self.first_value(found[0])
        values = [v for v in fragment.children if v] if isinstance(fragment, Jsx) else []
        # `{x}` and `{a: 1}` are likelier prose than code; what spans lines or holds tags is code.
        if not re.search(r"[\n<`]|/\*", written) and not _has_text(values):
            return None
        nodes = self.shown.child(values)
        return self.embed(Embedded(written, [Element("span", nodes)] if nodes else [])), found[1]


def _has_text(values: Iterable[Value]) -> bool:
    return any(not isinstance(value, Expression | dict | int | float) for value in values)


def _self_closed(tag: str) -> str:
    return tag[:-1].rstrip().removesuffix("/") + "/>"


def _set_apart(line: re.Match[str]) -> str:
    """Tags alone on a line become blocks of their own, so that Markdown between them is parsed."""
    return "".join(f"{line[1]}\n{line[1]}{tag}\n" for tag in _TAG.findall(line[2])) + line[1]
