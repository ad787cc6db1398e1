"""MDX: imports, JSX and expressions are parsed as JavaScript, and the rest as Markdown."""

import re
from collections.abc import Callable
from dataclasses import replace

from bookside_book.document.tree import Element, Node, closer, opener
from bookside_book.formats import fences
from bookside_book.formats.components import Shown, box_names, html_tag, name_as_label, on_one_line
from bookside_book.formats.javascript import Jsx, Scope, Value, parts_of, text_of
from bookside_book.formats.jsx_snippets import Snippets
from bookside_book.formats.markdown import Embedded, parse_markdown, placeholder
from bookside_book.formats.quiz_props import AnswerIndexes
from bookside_book.formats.set_aside import MATHML

_NEXT = re.compile(
    rf"^{fences.OPENING}(?P<info>[^\n]*)"
    r"|(?P<module>^(?:import|export)\s)"
    rf"|(?P<skip>{MATHML}|"
    r"\\.|\]\(<|(?<!`)(?P<ticks>`++)(?:[^\n]|\n(?![ \t]*(?:\n|```))){1,2000}?"
    r"(?<!`)(?P=ticks)(?!`)|\$\$[^$]{1,5000}\$\$|\$(?=\S)[^$\n`<]{1,300}(?<=\S)\$)"
    r"|(?P<comment><!--)"
    r"|</(?P<close>[A-Za-z][\w.:-]*|)\s*>"
    r"|<(?P<open>[A-Za-z][\w.-]*+(?=[\s/>])|(?=>))"
    r"|(?P<brace>\{)",
    re.M,
)
_HAS_PROPS = re.compile(r"<[\w.]+\s+[\w-]+=[{\"']")
_AFTER_TEXT = re.compile(r"[^\s>][ \t]*\Z")
_LIST_FOLLOWS = re.compile(r"[ \t]*\n\s*(?:[-*+]|1\.) ")
_HEADING_ID = re.compile(r"\{(?:/\*\s*(#\S+?)\s*\*/|(#[^\s{}]+))\}(?=[ \t]*$)", re.M)
_ONLY_TAGS = re.compile(r"^([ \t>]*+)((?:<bookside-\d+>[ \t]*)+)$", re.M)
_TAG = re.compile(r"<bookside-\d+>")
_LOOKS_LIKE_MDX = re.compile(
    r"import\s.+\sfrom\s+['\"]|export const \w+ =|<[A-Z][a-z]\w*(?:[\s>]|$)"
)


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
        indexes: AnswerIndexes,
    ) -> None:
        self.warn, self.import_text, self.import_page = warn, import_text, import_page
        self.scope = Scope(names)
        self.partials: dict[str, str] = {}
        self.embedded: list[Embedded] = []
        self.tab_labels: dict[str, Value] = {}
        self.shown = Shown(indexes)
        self.snippets = Snippets()
        self.unclosed: dict[str, list[tuple[str, list[Node]]]] = {}
        """For each open component, by name: the HTML tag that it began, and what ends it."""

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
            read = self.embed(Embedded(self.text[start:end])), end
        elif found["close"] is not None:
            opened = self.unclosed.get(found["close"])
            tag, ending = opened.pop() if opened else (html_tag(Jsx(found["close"], {}, []))[0], [])
            read = self.embed(Embedded(found[0], ending, closes=tag)), end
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
        # MDX lets the code and its closing fence stand at any depth; CommonMark does not.
        margin = re.sub(r"[^>\t]", " ", found["margin"])
        code = self.text[found.end() : close.start()]
        if margin and not margin.strip(" "):
            code = re.sub(rf"\n {{0,{len(margin)}}}(?=[^\n])", f"\n{margin}", code)
        return found[0] + code + margin + close[0].lstrip(" \t>"), close.end()

    def module(self, start: int) -> tuple[str, int] | None:
        line_before = self.text[self.text.rfind("\n", 0, max(start - 1, 0)) + 1 : start].strip()
        if line_before and not line_before.startswith(("#", "```")):
            return None
        if not (found := self.snippets.module(self.text, start)):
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
        found = self.snippets.tag(self.text, start) if name else (None, start + 2)
        if not found:
            if _HAS_PROPS.match(self.text, start):
                self.warn(f"<{name}> is not valid JSX; it is read as text")
            return None
        jsx, end = self.scope.value(found[0]) if found[0] else Jsx("", {}, []), found[1]
        written = self.text[start:end]
        empty = written[:-1].rstrip().endswith("/")
        if not isinstance(jsx, Jsx) or not (empty or name in self.closed):
            return None
        tag, attrs = html_tag(jsx)
        nodes = self.shown.props(self.with_tab_label(jsx))
        ending: list[Node] = []
        if name == "Heading" and nodes:
            nodes, tag = [Element(tag, nodes, attrs)], ""
        elif name in self.partials:
            nodes = [Element("imported", [self.import_page(self.partials[name], jsx.props)])]
        elif _AFTER_TEXT.search(self.text, max(start - 8, 0), start):
            # Within a sentence, props follow the words that the component wraps.
            nodes = [Element("props", on_one_line(nodes))] if nodes else []
            if not empty:
                ending, nodes = nodes and [Element("props", [" (", *nodes, ")"])], []
        elif not (nodes or tag or empty) and _LIST_FOLLOWS.match(self.text, end):
            nodes = name_as_label(name)
        elif nodes:
            nodes = [Element("props", nodes)]
        if box := box_names(jsx):
            nodes, ending = [opener(box), *nodes], [*ending, closer()]
        if empty:
            nodes += ending
        else:
            self.unclosed.setdefault(name, []).append((tag, ending))
        return self.embed(Embedded(written, nodes, tag, tag if empty else "", attrs)), end

    def with_tab_label(self, jsx: Jsx) -> Jsx:
        """`<Tabs values={...}>` may hold the labels of the tabs that follow."""
        if jsx.name == "Tabs":
            values = jsx.props.get("values")
            tabs = [v for v in values if isinstance(v, dict)] if isinstance(values, list) else []
            self.tab_labels = {str(tab.get("value")): tab.get("label") for tab in tabs}
        elif jsx.name == "TabItem" and (name := self.tab_labels.get(str(jsx.props.get("value")))):
            return replace(jsx, props={"label": name, **jsx.props})
        return jsx

    def expression(self, start: int) -> tuple[str, int] | None:
        if heading_id := _HEADING_ID.match(self.text, start):
            escaped = (heading_id[1] or heading_id[2]).replace("_", "\\_")
            return f"{{{escaped}}}", heading_id.end()
        if not (found := self.snippets.expression(self.text, start)):
            return None
        written, fragment = self.text[start : found[1]], self.scope.value(found[0])
        value = fragment.children[1] if isinstance(fragment, Jsx) else None
        is_known = isinstance(value, str | list) or (
            isinstance(value, int | float) and re.match(r"\{\s*[A-Za-z_]", written)
        )
        # `{x}` and `{a: 1}` are likelier prose than code; what spans lines or holds tags is code.
        if not re.search(r"[\n<`]|/\*", written) and not is_known:
            return None
        nodes = self.shown.child(value)
        return self.embed(Embedded(written, [Element("span", nodes)] if nodes else [])), found[1]


def _set_apart(line: re.Match[str]) -> str:
    """Tags alone on a line become blocks of their own, so that Markdown between them is parsed."""
    return "".join(f"{line[1]}\n{line[1]}{tag}\n" for tag in _TAG.findall(line[2])) + line[1]
