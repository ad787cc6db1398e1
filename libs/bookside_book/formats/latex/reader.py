"""Expanded tokens as the document's tree."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

from pylatexenc.latex2text import LatexNodes2Text

from bookside_book.document.inline import is_inline
from bookside_book.document.roles import role_of_name
from bookside_book.document.tree import MAX_NESTING, Element, Node, label
from bookside_book.formats.latex import layout, names
from bookside_book.formats.latex.counters import NUMERALS, Counters, numeral
from bookside_book.formats.latex.layout import BREAK, CELL, ITEM, ROW, SWITCH, paragraphs, styled
from bookside_book.formats.latex.macros import SOLUTION, Expander, ends_solution, names_solution
from bookside_book.formats.latex.maths import Formula
from bookside_book.formats.latex.tokens import BEGIN, END, LITERAL, PAR, STOP, plain
from bookside_book.formats.nodes import joined_text, listing
from bookside_book.model import PageError

_CHARACTERS = {"~": " ", r"\ ": " ", r"\,": " ", r"\;": " ", r"\:": " ", r"\and": ", "}
_CHARACTERS |= dict.fromkeys((r"\quad", r"\qquad", r"\enspace", r"\thinspace"), " ")
_CHARACTERS |= {r"\textbackslash": "\\", r"\textless": "<", r"\textgreater": ">"}
_CHARACTERS |= {r"\textasciitilde": "~", r"\textasciicircum": "^", r"\textunderscore": "_"}
# How enumitem and enumerate ask for each, and what LaTeX gives unasked.
_STYLES = {
    style: rf"\\{style}|^\W*{first}\W*$" for style, first in zip(NUMERALS, "1aAiI", strict=True)
}
_BY_DEPTH = ("arabic", "alph", "roman", "Alph")


@lru_cache(maxsize=1024)
def _symbol(tex: str) -> str:
    """Such as `\\ss` or `\\'{e}`; empty if it is none."""
    with suppress(Exception):  # It fails in many ways on a command that lacks its arguments.
        return text if len(text := str(LatexNodes2Text().latex_to_text(tex))) < 4 else ""
    return ""


class LatexParser:
    def __init__(self, source: Expander) -> None:
        self._source, self._tokens, self.counters = (
            source,
            source.tokens,
            Counters(self._own_number),
        )
        self._theorems = {name: (name.capitalize(), "") for name in names.THEOREMS}
        """Each environment's title and counter."""
        self._open: list[str] = []
        """The token that ends each group and environment."""
        self._lists: list[tuple[str, str]] = []
        """Each open list's counter, if it has one, and the style of its numbers."""
        self._title: list[str] = []
        self._is_numbering = True
        self.unknown: Counter[str] = Counter()
        self.unprinted_solutions = 0

    def document(self, *, has_preamble: bool) -> tuple[list[Node], str]:
        """Its blocks, whose headings have the levels of `names.SECTIONS`, and its title."""
        while has_preamble and (token := self._source.next()) not in ("", BEGIN + "document"):
            self._declares(token)
        self._source.conditions.unknown = 0
        blocks = paragraphs(self._nodes(END + "document"))
        title = (" " if layout.is_mark(n, ROW) else n for n in self._inline(self._title))
        return blocks, Element("p", [node for node in title if is_inline(node)]).text()

    def _declares(self, token: str) -> bool:
        tokens, counters, flags = self._tokens, self.counters, self._source.conditions.flags
        if token == r"\title":
            self._title = tokens.arguments("[{")[0]
        elif token in (r"\newtheorem", r"\declaretheorem"):
            is_counted, _, name = not tokens.takes("*"), tokens.option(), tokens.name()
            counter = plain(tokens.option() or [name])
            counter = self._theorems.get(counter, ("", ""))[1] or counter
            title = self._text(tokens.argument()) if token == r"\newtheorem" else name.capitalize()
            if within := tokens.option():
                counters.within[counter] = plain(within)
            self._theorems[name] = title, counter * is_counted
        elif token in (r"\setcounter", r"\addtocounter"):
            counter, value = tokens.name(), plain(self._source.expanded(tokens.argument()))
            if re.fullmatch(r"-?[0-9]{1,6}", value):
                counters.values[counter] = int(value) + counters.values[counter] * ("add" in token)
        elif token in (r"\numberwithin", r"\counterwithin", r"\newcounter"):
            counter = tokens.name()
            if within := tokens.option() if token == r"\newcounter" else tokens.argument():
                counters.within[counter] = plain(within)
            counters.bare |= {counter} if token == r"\newcounter" else set()
        elif token in (r"\printanswers", r"\noprintanswers"):
            flags["printanswers"] = token == r"\printanswers"
        else:
            return False
        return True

    @contextmanager
    def _within(self, end: str) -> Iterator[None]:
        if len(self._open) > MAX_NESTING:
            raise PageError("it nests too deeply (flatten it)")
        self._open.append(end)
        yield
        self._open.pop()

    def _nodes(self, end: str) -> list[Node]:
        nodes: list[Node] = []
        with self._within(end):
            while (token := self._source.next()) and token != end:
                if token[0] not in ("}", END, STOP):
                    nodes += self._node(token)
                # A solution is never cut short by the end of something else.
                elif token == STOP or (
                    token in self._open and token != "}" and not ends_solution(end)
                ):
                    self._tokens.push([token])
                    break
        return layout.switched(joined_text(nodes))

    def _inline(self, tokens: list[str]) -> list[Node]:
        self._tokens.push(["{", *tokens, "}", STOP])
        return self._nodes(STOP)

    def _argument(self, shape: str = "{") -> list[Node]:
        return self._inline(self._tokens.arguments(shape)[-1])

    def _text(self, tokens: list[str]) -> str:
        return Element("p", self._inline(tokens)).text().strip()

    def _own_number(self, counter: str) -> str:
        macro = rf"\the{counter}"
        return self._text([macro]) if macro in self._source.macros else ""

    def _formula(self, end: str, *, is_display: bool = False) -> list[Node]:
        return Formula(self._source, self.counters, is_display).read(end)

    def _node(self, token: str) -> list[Node]:
        if token == "{":
            return self._nodes("}")
        if token == "$":
            is_display = self._tokens.takes("$", spaced=False)
            formula = self._formula("$", is_display=is_display)
            if is_display:
                self._tokens.takes("$", spaced=False)
            return formula
        if token[0] == BEGIN:
            before = self.counters.current
            nodes = self._environment(token[1:])
            self.counters.current = before
            return nodes
        if token == "&":
            return [Element(CELL)]
        if token in _CHARACTERS or token[0] != "\\":
            return [_CHARACTERS.get(token, token.removeprefix(LITERAL))]
        return [] if self._declares(token) else self._structure(token[1:]) or self._words(token)

    def _structure(self, name: str) -> list[Node]:
        """Empty for a command that starts no heading, item, row or caption."""
        tokens, counters = self._tokens, self.counters
        if name in names.ITEMS or (name == "part" and END + "parts" in self._open):
            return [self._item(name)]
        if name in names.SECTIONS:
            return self._section(name)
        if name in ("paragraph", "subparagraph"):
            return [Element(BREAK), *styled("strong", self._argument("*[{")), " "]
        if name == "frametitle":
            return self._heading("frame", "", self._argument("<[{"))
        if name in ("\\", "tabularnewline"):
            tokens.arguments("*[")
            return [Element(ROW)]
        if name == "multicolumn":
            span = tokens.name()
            return [Element("div", paragraphs(self._argument("{{")), {"colspan": span})]
        if name in ("caption", "captionof"):
            floats = [end[1:].strip("*") for end in self._open if re.search("figure|table", end)]
            kind = tokens.name() if name == "captionof" else "".join(floats[-1:])
            kind = (
                "" if kind.startswith("sub") else "table" if "table" in kind else kind and "figure"
            )
            number = f"{kind.capitalize()} {counters.step(kind)}".strip() + ": " if kind else ""
            return [Element("figcaption", paragraphs([number, *self._argument("*[{")]))]
        if name == "listing@":
            return [listing(tokens.next()[1:])]
        return [Element(BREAK)] if name == PAR[1:] else []

    def _item(self, name: str) -> Element:
        tokens = self._tokens
        tokens.option("<>")
        own = tokens.option()
        if name == "bibitem":
            own = ["[", *tokens.argument(), "]"]
        elif name != "item":  # The option is the question's points.
            own = None
        mark = Element(ITEM, [*styled("strong", self._inline(own)), " "] if own else [])
        counter, style = self._lists[-1] if self._lists else ("", "")
        if counter and not own:
            self.counters.values[counter] += 1
            mark.attrs["number"] = number = numeral(self.counters.values[counter], style)
            self.counters.current = "Item", number
            if style.lower() == "roman":  # Markdown has no such list.
                mark.children = [f"({number}) "]
            if name.lower() == "correctchoice" and self._source.conditions.flags.get(
                "printanswers"
            ):
                mark.attrs["key"] = ""
        return mark

    def _section(self, name: str) -> list[Node]:
        counters, is_numbered = self.counters, not self._tokens.takes("*")
        if name == "chapter":
            counters.use_chapters()
        deepest = 2 if "section" in counters.within else 3
        is_numbered &= (
            0 < names.SECTIONS.index(name) <= counters.values.get("secnumdepth", deepest) + 1
        )
        is_numbered &= (
            self._is_numbering or name != "chapter"
        ) and "beamer" not in self._source.classes
        called = "Chapter" if name == "chapter" else "Section"
        number = counters.step(name, called) if is_numbered else ""
        title = self._argument("[{")
        if not number:
            counters.current = called, f"“{Element('p', title).text().strip()}”"
        return self._heading(name, number, title)

    def _heading(self, rank: str, number: str, nodes: list[Node]) -> list[Node]:
        words = [" " if layout.is_mark(n, ROW) else n for n in nodes if is_inline(n)]
        heading = Element("h2", [f"{number} " * bool(number), *words], {"rank": rank})
        return [heading, *(node for node in nodes if not is_inline(node))]

    def _words(self, token: str) -> list[Node]:
        tokens, counters, name = self._tokens, self.counters, token[1:]
        if name in names.STYLES:
            return styled(names.STYLES[name], self._argument("<{"))
        if name in names.SWITCHES:
            return [Element(SWITCH, attrs={"tag": names.SWITCHES[name]})]
        if name in ("(", "["):
            return self._formula(r"\)" if name == "(" else r"\]", is_display=name == "[")
        if name == "ensuremath":
            tokens.push([*tokens.argument(), r"\)"])
            return self._formula(r"\)")
        if name in ("footnote", "footnotetext", "marginpar", "sidenote"):
            note = self._argument("[{")
            return [Element("bracketed", note)] if all(map(is_inline, note)) else [" ", *note]
        if name in ("url", "href"):
            address = tokens.name()
            return styled("a", self._argument() if name == "href" else [address], {"href": address})
        if name in names.REFERENCES:
            return [counters.reference(name, plain(tokens.arguments("*{")[0]))]
        if re.fullmatch(r"(?:paren|text|auto|foot)?cite[a-z]*", name):
            return [f"[{plain(tokens.arguments('*[[{')[0])}]"]
        if name in ("includegraphics", "includepdf"):
            tokens.arguments("*<[{")
            return [Element("img")]
        if name in names.ACCENTS:
            letter = plain(tokens.argument())
            return [(_symbol(f"{token}{{{letter}}}") or letter) if letter else name]
        if name in NUMERALS:
            return [numeral(counters.values[tokens.name()], name)]
        if name.startswith("the") and name[3:] in counters.values:
            return [counters.number(name[3:])]
        if name == "xspace@":
            tokens.push([following := tokens.next()])
            return [" " * (following[:1].isalnum() or following in ("$", "("))]
        if names_solution(name) and (answer := tokens.group()) is not None:
            tokens.push([BEGIN + SOLUTION, *answer, END + SOLUTION])
        elif not self._sets(token):
            if symbol := _symbol(token):
                return [symbol]
            self.unknown[token] += 1
            tokens.skip_settings()
        return []

    def _sets(self, token: str) -> bool:
        """Whether it is a command that prints nothing, in which case it has been acted on."""
        tokens, counters, name = self._tokens, self.counters, token[1:]
        if name in ("frontmatter", "mainmatter", "backmatter"):
            self._is_numbering = name == "mainmatter"
        elif name == "appendix":
            counters.lettered = "chapter" if "section" in counters.within else "section"
            counters.values[counters.lettered] = 0
        elif name == "label":
            counters.label(tokens.name())
        elif name in ("stepcounter", "refstepcounter"):
            counters.step(tokens.name())
        elif names.REGISTERS.fullmatch(token):
            tokens.skip_quantity()
        elif name in names.UNPRINTED:
            tokens.arguments(names.UNPRINTED[name])
        else:
            return False
        return True

    def _environment(self, name: str) -> list[Node]:
        source, tokens, end, bare = self._source, self._tokens, END + name, name.removesuffix("*")
        if name in source.listings:
            options, _, code = tokens.verbatim(name).partition("\n")
            language = re.search(r"language *= *\{?(\w+)|\{(\w+)\}\s*$", options)
            code = code if re.match(r"\s*(?:[\[{]|$)", options) else f"{options}\n{code}"
            return [listing(code, (language[1] or language[2]).lower() if language else "")]
        if ends_solution(end) and source.conditions.flags.get("printanswers") is False:
            self._nodes(end)
            self.unprinted_solutions += 1
            return []
        if name in source.macros or name == SOLUTION:
            return self._box(bare, "", self._nodes(end))
        if bare in names.DISPLAYS or name == "math":
            tokens.arguments("{" * (bare == "alignat"))
            is_numbered = name in names.DISPLAYS and name != "displaymath"
            formula = Formula(source, self.counters, name != "math", is_numbered)
            return formula.read(end, names.DISPLAYS.get(bare, ""))
        if name in names.DRAWINGS or name == "tikzcd":
            tokens.body(name)
            tokens.push([end])
            return [Element("img")]
        if name in names.TABLES:
            tokens.arguments(names.TABLES[name])
            return [layout.as_table(self._nodes(end))]
        tokens.arguments(names.BOXES.get(bare, ""))
        if bare in names.LISTS:
            return self._list(bare, end)
        if name == "frame":
            tokens.arguments("<[[")
            title = tokens.group()
            heading = self._heading("frame", "", self._inline(title)) if title else []
            return [*heading, *paragraphs(self._nodes(end))]
        if bare in self._theorems or name.endswith("block") or ends_solution(end):
            return self._theorem(
                name, *self._theorems.get(name, self._theorems.get(bare, ("", "")))
            )
        if name == "subequations":
            self.counters.step("equation")
            self.counters.within["subequation"], self.counters.values["subequation"] = "equation", 0
        nodes = self._nodes(end)
        if name == "subequations":
            self.counters.within.pop("subequation", None)
        if name in names.QUOTES:
            return [Element("blockquote", paragraphs(nodes))]
        return self._box(bare, "", nodes)

    def _box(self, name: str, title: str, nodes: list[Node]) -> list[Node]:
        """One with no role only parts paragraphs, so that a list's items may run through it."""
        role = role_of_name(title or name) or role_of_name(f"{title or name} 1")
        if role := "solution" if ends_solution(END + name) else role:
            return [Element("div", paragraphs(nodes), {"class": role})]
        has_items = any(layout.is_mark(node, ITEM) for node in nodes)
        return nodes if has_items else [Element("div", paragraphs(nodes))]

    def _theorem(self, name: str, title: str, counter: str) -> list[Node]:
        tokens = self._tokens
        tokens.option("<>")
        own = tokens.group() if name.endswith("block") else tokens.option()
        if re.fullmatch(r"[\d. ]+(?:in|cm|mm|pt|em)|\\stretch.*|\\fill", plain(own or [])):
            own = None  # The room that is left for an answer.
        number = self.counters.step(counter, title) if counter else ""
        head: list[Node] = [f"{title} {number}" if number else title]
        if own and (name == "proof" or not title):
            head = self._inline(own)
            title = Element("p", head).text()
        elif own:
            head += [" (", *self._inline(own), ")"]
        lead = [*styled("strong", [*head, "."]), " "] if title else []
        return self._box(name, title, [*lead, *self._nodes(END + name)])

    def _list(self, name: str, end: str) -> list[Node]:
        options, values = plain(self._tokens.option() or []), self.counters.values
        depth = sum(bool(counter) for counter, _ in self._lists)
        counter = f"enum{numeral(depth + 1, 'roman')}" if names.LISTS[name] == "ol" else ""
        styles = (style for style, pattern in _STYLES.items() if re.search(pattern, options))
        usual = "Alph" if re.search("choice|checkbox", name) else _BY_DEPTH[depth % 4]
        self._lists.append((counter, style := next(styles, usual)))
        if "resume" not in options:
            start = re.search(r"start *= *([0-9]{1,6})", options)
            values[counter] = int(start[1]) - 1 if start else 0
        nodes = self._nodes(end)
        self._lists.pop()
        marks = [mark for mark, _ in layout.split(nodes, ITEM)][1:]
        first = values[counter] + 1 - sum("number" in mark.attrs for mark in marks)
        kind = {"alph": "a", "Alph": "A"}.get(style, "")
        blocks = layout.as_list(names.LISTS[name], nodes, {"type": kind, "start": str(first)})
        if keys := ", ".join(mark.attrs["number"] for mark in marks if "key" in mark.attrs):
            blocks.append(Element("div", [label(f"Answer: {keys}")], {"class": "solution"}))
        return [Element("div", blocks, {"class": "exercises"})] if name == "questions" else blocks
