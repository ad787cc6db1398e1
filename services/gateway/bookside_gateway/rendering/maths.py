"""TeX as MathML, which browsers set with no script or font of ours."""

import html
import re
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from bookside_gateway.rendering.tree import Node

if TYPE_CHECKING:
    from math_core import LatexToMathML

# The converter recurses, and a stack overflow in it ends the process. So it is given no macro
# definition, and few enough groups and commands for a stack of 1 MB however they nest.
MAX_CHARACTERS, MAX_GROUPS_AND_COMMANDS = 2000, 300
_DEFINES = re.compile(r"\\(?:[a-z]*(?:command|def|declare)|(?:future)?let(?![a-z]))", re.I)
MAX_DEPTH = 40

# What books write, and the converter's nearest equal. Equations lose their numbers, which would
# start again at 1 and so differ from the book's.
_REWRITES = [
    (r"\\(?:label|tag\*?)\{[^{}]*\}", ""),
    (
        r"\\substack\s*\{((?:\\.|[^\\{}]|\{(?:\\.|[^\\{}]|\{[^{}]*\})*\})*+)\}",
        r"\\begin{subarray}{c}\1\\end{subarray}",
    ),
    (r"\\[mh]box(?![a-z])", r"\\text"),
    (r"\\(begin|end)\{(?:split|align\*?|eqnarray\*?)\}", r"\\\1{aligned}"),
    (r"\\(begin|end)\{gather\*?\}", r"\\\1{gathered}"),
    (r"\\(?:begin|end)\{equation\*?\}", ""),
]
_LEFT_OUT = ("id", "href")
# The converter writes HTML's names, such as `&ApplyFunction;`, which XML lacks.
_ENTITY = re.compile(r"&\w+;")


def typeset(tex: str, *, display: bool) -> Node:
    """A `math` element; or the source as code, if it cannot be set."""
    if (mathml := _mathml(tex, display) if len(tex) <= MAX_CHARACTERS else None) is not None:
        with suppress(RecursionError):
            formula = _node(mathml, MAX_DEPTH)
            # What the widget sends when a reader selects the formula.
            formula[1]["alttext"] = tex.strip()
            return formula
    return ["code", {"class": "tex"}, tex.strip()]


@lru_cache(maxsize=256)
def _mathml(tex: str, display: bool) -> ElementTree.Element | None:
    """Kept, because an answer that streams is rendered anew at every word."""
    from math_core import LatexError

    for pattern, replacement in _REWRITES:
        tex = re.sub(pattern, replacement, tex)
    if tex.count("{") + tex.count("\\") > MAX_GROUPS_AND_COMMANDS or _DEFINES.search(tex):
        return None
    try:
        text = _converter().convert_with_local_state(tex, displaystyle=display)
        return ElementTree.fromstring(_ENTITY.sub(_character, text))
    except (LatexError, ElementTree.ParseError):
        return None


@cache
def _converter() -> "LatexToMathML":
    from math_core import LatexToMathML

    return LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)


def _character(entity: re.Match[str]) -> str:
    return html.escape(html.unescape(entity[0]))


def _node(element: ElementTree.Element, levels: int) -> list[Any]:
    if not levels:
        raise RecursionError
    attributes = {name: value for name, value in element.items() if name not in _LEFT_OUT}
    # MathML's elements all start with m. Inside `mtext` there may be HTML, of which the text stays.
    if not all(child.tag.startswith("m") for child in element) or not len(element):
        return [element.tag, attributes, *filter(None, ["".join(element.itertext())])]
    return [element.tag, attributes, *(_node(child, levels - 1) for child in element)]
