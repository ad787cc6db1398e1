"""A page of any format as one tree of elements, named as in HTML."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

MAX_NESTING = 100
SOFT_BREAK = " \n"
"""Where a line of Markdown ends within a paragraph."""


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


HEADINGS = names("h1 h2 h3 h4 h5 h6")
UNSEEN = names("script style template svg iframe video audio object noscript head")
# These tags shape the text. Of the rest, BREAKS end a paragraph and SPANS change nothing.
SHAPING = HEADINGS | UNSEEN | names(
    "a b strong i em del s code kbd tt samp sup sub pre p ul ol li dt summary blockquote table tr"
    " td th"
)  # fmt: skip
BREAKS = names(
    "div section article aside header footer main nav details figure figcaption center hr dl dd"
    " caption form fieldset address body html"
)
SPANS = names(
    "span u small big mark abbr cite q var ins font wbr thead tbody tfoot col colgroup picture"
    " source track embed time dfn strike meta"
)


@dataclass(eq=False)
class Mark:
    """A box, or what a heading or a label stands over."""

    kind: Literal["box", "heading", "label"]
    role: str
    name: str = ""
    """Its title, or else its classes."""
    part: str = ""
    """`objectives`, `summary`, `glossary` or `abstract`, if its markup says so."""
    is_aside: bool = False
    """A box set apart from the text, whose first label is its title."""
    is_hint: bool = False
    is_example: bool = False
    """A worked example, whose problem and solution are the book's teaching."""
    label: str = ""
    """The name by which markup ties a solution to its exercise."""


@dataclass(slots=True)
class Element:
    tag: str
    children: list["Node"] = field(default_factory=list)
    attrs: dict[str, str] = field(default_factory=dict)
    markdown: bool = False
    """Written in Markdown rather than as a tag: only such headings are given anchors."""
    marks: tuple[Mark, ...] = field(default=(), compare=False)
    """Those that hold it, from the outside in. Set by `mark_roles`."""

    def text(self, *, without: tuple[str, ...] = ()) -> str:
        return "".join(
            child if isinstance(child, str) else child.text(without=without)
            for child in self.children
            if isinstance(child, str) or not (child.tag in without or child.tag in UNSEEN)
        )

    def descendants(self) -> Iterator["Element"]:
        """Every element below this one, in reading order."""
        waiting = self.children[::-1]
        while waiting:
            if isinstance(node := waiting.pop(), Element):
                yield node
                waiting += node.children[::-1]

    def headings(self) -> Iterator["Element"]:
        """The Markdown headings in order, but for those of imported pages, which have anchors."""
        for child in self.children:
            if isinstance(child, Element) and child.tag != "imported":
                if child.tag not in HEADINGS:
                    yield from child.headings()
                elif child.markdown:
                    yield child


Node = Element | str


def label(text: str) -> Element:
    return Element("p", [Element("strong", [text])])


def opener(names: str, declared: str = "") -> Element:
    """Starts a box whose ends may lie in different elements, as HTML's do within Markdown."""
    return Element("hr", attrs={"data-opens": names, "data-type": declared})


def closer() -> Element:
    return Element("hr", attrs={"data-closes": ""})


def code_cell(nodes: list[Node], code: str) -> list[Node]:
    """What a cell shows. The first comment of its code, shown or not, may name it a solution."""
    return [Element("div", nodes, {"data-code": code})] if nodes else []


def section_end(level: int) -> Element:
    """What follows belongs again to the heading above those of this level."""
    return Element("hr", attrs={"data-ends-level": str(level)})


def one_line(text: str) -> str:
    """YAML escapes can spell a NUL or half a surrogate pair, which no store accepts."""
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return " ".join(whole.replace("\0", " ").split())
