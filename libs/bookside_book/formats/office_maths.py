"""Office's notation for maths as TeX, with every tracked change accepted."""

import re
from typing import Any

from bookside_book.formats.office import MATH, OFF, W
from bookside_book.formats.symbol_fonts import without_italics

# By element: its TeX, with `<name>` for each of its parts.
_TEX = {
    "f": r"\frac{<num>}{<den>}",
    "sSup": "<e>^{<sup>}",
    "sSub": "<e>_{<sub>}",
    "sSubSup": "<e>_{<sub>}^{<sup>}",
    "sPre": "{}_{<sub>}^{<sup>}<e>",
    "rad": r"\sqrt[<deg>]{<e>}",
    "nary": "_{<sub>}^{<sup>} <e>",
    "limLow": r"\underset{<lim>}{<e>}",
    "limUpp": r"\overset{<lim>}{<e>}",
    "func": "<fName> <e>",
}
_ACCENTS = {
    "\u0302": "hat",
    "\u0303": "tilde",
    "\u0304": "bar",
    "\u0305": "overline",
    "\u0307": "dot",
    "\u0308": "ddot",
    "\u20d7": "vec",
}
_ESCAPES = str.maketrans(
    {"\\": r"\backslash ", "^": r"\hat{}", "~": r"\sim ", **{c: f"\\{c}" for c in "{}%$#_"}}
)


def is_equation_object(program: str) -> bool:
    """Whether an embedded object is MathType's or Equation Editor's, which only they can read."""
    return program.startswith(("Equation", "MathType"))


def tex(equation: Any) -> str:
    """An `m:oMath` element's TeX, without dollars."""
    return re.sub(r"[_^]\{\}|(?<=\\sqrt)\[\]", "", _tex(equation)).strip()


def _setting(node: Any, key: str, default: str) -> str:
    found = node.find(f"{node.tag}Pr/{MATH}{key}")
    return default if found is None else str(found.get(f"{MATH}val", ""))


def _each(node: Any, part: str) -> list[str]:
    return [_tex(child) for child in node.findall(MATH + part)]


def _part(node: Any, part: str) -> str:
    text = "".join(_each(node, part))
    # TeX allows no second script on one base.
    is_base = part == "e" and node.tag.startswith(f"{MATH}sS")
    return f"{{{text}}}" if is_base and re.search(r"(?<!\\)[_^]", text) else text


def _is_deleted(node: Any) -> bool:
    """A fraction or the like is deleted apart from what it holds."""
    return node.find(f"{node.tag}Pr/{MATH}ctrlPr/{W}del") is not None


def _is_stack(node: Any) -> bool:
    return node.tag == f"{MATH}f" and _setting(node, "type", "") == "noBar"


def _tex(node: Any) -> str:
    if not isinstance(node.tag, str) or node.tag in (f"{W}del", f"{W}moveFrom"):
        return ""
    name = node.tag.removeprefix(MATH)
    match "" if _is_deleted(node) else name:
        case "t":
            text = without_italics(node.text or "").translate(_ESCAPES)
            is_aligned = next(node.iterancestors(f"{MATH}eqArr"), None) is not None
            return text if is_aligned else text.replace("&", r"\&")
        case "d":
            return _bracketed(node)
        case "f" if _is_stack(node):
            return _rows("matrix", [_part(node, "num"), _part(node, "den")])
        case "acc":
            mark = _setting(node, "chr", "\u0302")
            command = _ACCENTS.get(mark, f"overset{{{mark}}}")
            return rf"\{command}{{{_part(node, 'e')}}}"
        case "bar":
            side = "over" if _setting(node, "pos", "bot") == "top" else "under"
            return rf"\{side}line{{{_part(node, 'e')}}}"
        case "groupChr":
            side = "over" if _setting(node, "pos", "bot") == "top" else "under"
            return rf"\{side}set{{{_setting(node, 'chr', '⏟')}}}{{{_part(node, 'e')}}}"
        case "phant" if _setting(node, "show", "on") in OFF:
            return ""
        case "m":
            return _rows("matrix", _each(node, "mr"))
        case "mr":
            return " & ".join(_each(node, "e"))
        case "eqArr":
            return _rows("aligned", _each(node, "e"))
        case known if known in _TEX:
            sign = _setting(node, "chr", "∫") if name == "nary" else ""
            return sign + re.sub(r"<(\w+)>", lambda part: _part(node, part[1]), _TEX[name])
    return "".join(map(_tex, node))


def _rows(environment: str, rows: list[str]) -> str:
    return rf"\begin{{{environment}}}" + r" \\ ".join(rows) + rf"\end{{{environment}}}"


def _bracketed(node: Any) -> str:
    opening, between, closing = (
        _setting(node, key, default).translate(_ESCAPES)
        for key, default in (("begChr", "("), ("sepChr", "|"), ("endChr", ")"))
    )
    parts = [(child, _tex(child)) for child in node.findall(f"{MATH}e/*")]
    match [part for part in parts if part[1]]:
        case [(only, _)] if _is_stack(only) and opening + closing == "()":
            return rf"\binom{{{_part(only, 'num')}}}{{{_part(only, 'den')}}}"
    written = dict(parts)
    inside = ("".join(written.get(child, "") for child in e) for e in node.findall(f"{MATH}e"))
    return opening + between.join(inside) + closing
