"""Presentation MathML as the TeX that a person would write: it is searched and quoted."""

import re
import unicodedata
from collections.abc import Iterable

from selectolax.lexbor import LexborNode

from bookside_book.document.tree import names
from bookside_book.formats.html.dom import attribute, children

_GREEK = names(
    "alpha beta gamma delta zeta eta theta iota kappa mu nu xi pi rho sigma tau upsilon chi psi"
    " omega Gamma Delta Theta Xi Pi Sigma Phi Psi Omega"
)
_COMMANDS = {
    unicodedata.lookup(f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name}"): name
    for name in _GREEK
} | {
    pair[0]: pair[1:]
    for pair in names(
        "λlambda ΛLambda εvarepsilon ϵepsilon φvarphi ϕphi \u00b5mu \u2126Omega ∆Delta ×times ⋅cdot"
        " ·cdot ÷div ±pm ∓mp ≤le ≥ge ≠ne ≈approx ≡equiv ∼sim ∝propto ≪ll ≫gg ∞infty ∂partial ∇nabla"
        " ∑sum ∏prod ∫int ∮oint →to ←leftarrow ⇒Rightarrow ⇔Leftrightarrow ⇌rightleftharpoons ∈in"
        " ∉notin ⊂subset ⊆subseteq ∪cup ∩cap ∅emptyset ∀forall ∃exists ⊥perp ∥parallel ∘circ …ldots"
        " \u2329langle \u232arangle \u3008langle \u3009rangle"
        " ⋯cdots ⟨langle ⟩rangle ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ℏhbar ℓell \\backslash ~sim ^wedge"
    )
}
_ESCAPES = {c: f"\\{c}" for c in "{}%#&$_"}
_SYMBOLS = str.maketrans(
    {c: f"\\{name} " for c, name in _COMMANDS.items()}
    | _ESCAPES
    | {"−": "-", "–": "-", "∣": "|", "′": "'", "″": "''", "°": r"^\circ "}
)
_IN_TEXT = str.maketrans(_ESCAPES | {"\\": r"\textbackslash ", "^": "ˆ", "~": "∼"})
# The ordinal sign is often typed for the degree's.
_TYPED = str.maketrans({"º": "°", **dict.fromkeys("\u2061\u2062\u2063\u2064\u200b", "")})
_FUNCTIONS = names(
    "sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh log ln exp lim max min det gcd"
)
_OVER = {
    **dict.fromkeys("-¯‾―_\u0304\u0305", "bar"),
    **dict.fromkeys("^ˆ\u0302", "hat"),
    **dict.fromkeys("→\u20d7", "vec"),
    **dict.fromkeys("~˜\u0303", "tilde"),
    **dict.fromkeys(".˙\u0307", "dot"),
    **{"–": "bar", "−": "bar", "¨": "ddot", "⏞": "overbrace", "︷": "overbrace"},
}
_UNDER = dict.fromkeys("_-¯‾\u0332", "underline") | dict.fromkeys("⏟︸", "underbrace")
_WIDE = {"bar": "overline", "hat": "widehat", "vec": "overrightarrow", "tilde": "widetilde"}
_FONTS = {
    "bold": "mathbf",
    "bold-italic": "boldsymbol",
    "double-struck": "mathbb",
    "script": "mathcal",
    "fraktur": "mathfrak",
}
_ENCLOSURES = {"strike": "cancel", "box": "boxed", "radical": "sqrt", "top": "overline"}
_ONE_TOKEN = re.compile(r"\\[A-Za-z]+ ?|[^\\{}]")
_WORDS = re.compile(
    r"( ?/?(?:[^\W\d_\u0370-\u03ff\u2100-\u214f]|μ(?=[a-z]))(?:(?!(?<= )\d)[^=+×°<>])*)"
)
_RELATION = re.compile(r"[=<>]|\\(?:approx|equiv|le|ge|ne|sim|propto|to|Rightarrow)\b")
_TAKES_LIMITS = re.compile(r"\\(?:sum|prod|o?int|lim|max|min|underbrace|overbrace)(?![a-z])")
_GROUP = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_ENDS_IN_SCRIPT = re.compile(rf"[_^](?:{_GROUP}|\\[A-Za-z]+(?: |{_GROUP})|.)$")
_STACKED = r"\genfrac{}{}{0pt}{}"
_SPACE = "\\ "
_FUNCTION = rf"\\(?:{'|'.join(sorted(_FUNCTIONS))}) "
_TIDYING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<!\\)(?:\\ ){2,}", r"\\ "),
        (r"(?<!\\)\\ \\text\{ ?", r"\\text{ "),
        (r"(?<![_^])\\text\{[^{}]*\}(?:\\text\{[^{}]*\})+", lambda m: m[0].replace(r"}\text{", "")),
        (rf"(?<!\\)\\ (?=[=+<>]|\\times |{_FUNCTION})|(?<=[=+<>])\\ ", ""),
        (r"(?<!\\) \}(?=[=+<>]|$)", "}"),
        (rf"({_FUNCTION}|\\times )\\ ", r"\1"),
        (rf"(?:\\left)?\({re.escape(_STACKED)}({_GROUP}{_GROUP})(?:\\right)?\)", r"\\binom\1"),
        (r"(\\[A-Za-z]+) (?![^\W_]|\\\\|&)", r"\1"),
    ]
]


def as_tex(math: LexborNode) -> str:
    tex = _trimmed(_tex(math, ""))
    for pattern, replacement in _TIDYING:
        tex = pattern.sub(replacement, tex)  # type: ignore[call-overload]
    return tex.strip()


def _trimmed(tex: str) -> str:
    while tex.endswith(_SPACE):
        tex = tex.removesuffix(_SPACE)
    while tex.startswith(_SPACE):
        tex = tex.removeprefix(_SPACE)
    return tex


def _tex(node: LexborNode, font: str) -> str:
    """Each command that takes no argument is followed by a space, until the last tidying."""
    tag, attrs = node.tag or "", node.attributes
    font = attrs.get("mathvariant") or attrs.get("fontstyle") or font
    if tag in ("mi", "mn", "mo", "mtext", "ms"):
        return _token(tag, re.sub(r"\s+", " ", node.text().translate(_TYPED)), font)
    if tag in ("mspace", "mphantom"):
        return "" if attribute(node, "width").startswith(("-", "negative")) else _SPACE
    if tag.startswith("annotation"):
        return ""
    if tag == "mtable":
        return _table(node, font)
    inside = children(node)
    parts = [_tex(child, font) for child in inside]
    first, second, third, *_ = (*map(_trimmed, parts), "", "", "")
    mark = inside[1].text().strip() if tag in ("mover", "munder") and len(inside) > 1 else ""
    match tag:
        case "maction":
            return first
        case "mfrac":
            has_bar = not re.fullmatch(r"0(?:\.0*)?[a-z]*", attribute(node, "linethickness"))
            return (r"\frac" if has_bar else _STACKED) + f"{{{first}}}{{{second}}}"
        case "msqrt":
            return rf"\sqrt{{{_row(parts)}}}"
        case "mroot":
            return rf"\sqrt[{second}]{{{first}}}"
        case "mover" if mark in _OVER:
            is_narrow = _ONE_TOKEN.fullmatch(re.sub(r"\\\w+\{(.*)\}", r"\1", first))
            return (
                rf"\{_OVER[mark] if is_narrow else _WIDE.get(_OVER[mark], _OVER[mark])}{{{first}}}"
            )
        case "munder" if mark in _UNDER:
            return rf"\{_UNDER[mark]}{{{first}}}"
        case "msub" | "munder" | "msubsup" | "munderover" | "msup" | "mover":
            below, above = ("", second) if tag in ("msup", "mover") else (second, third)
            if tag.startswith("ms") or _TAKES_LIMITS.match(first):
                return _scripted(parts[0] if first else "", below, above)
            first = rf"\underset{{{below}}}{{{first}}}" if below else first
            return rf"\overset{{{above}}}{{{first}}}" if above else first
        case "mmultiscripts":
            tags = [child.tag for child in inside]
            at = tags.index("mprescripts") if "mprescripts" in tags else len(tags)
            before, after = (
                ("".join(p[::2]), "".join(p[1::2])) for p in (parts[at + 1 :], parts[1:at])
            )
            return _scripted("", *before) + _scripted(first, *after)
        case "mfenced":
            return _fenced(node, parts)
        case "menclose":
            notation = attribute(node, "notation")
            command = next((c for name, c in _ENCLOSURES.items() if name in notation), "")
            return rf"\{command}{{{_row(parts)}}}" if command else _row(parts)
    return _row(parts)


def _token(tag: str, text: str, font: str) -> str:
    """Converters put numbers in `mtext` and units in `mn`, so the text counts more than the tag."""
    bare = text.strip()
    if bare in _FUNCTIONS and (tag != "mtext" or bare not in ("min", "max", "sec")):
        return f"\\{bare} "
    if not bare:
        return _SPACE if text and tag == "mtext" else ""
    if font in _FONTS and bare.isalnum():
        command = "boldsymbol" if font == "bold" and not bare.isascii() else _FONTS[font]
        return rf"\{command}{{{_symbols(bare)}}}"
    is_word = bool(re.search(r"[a-z]{3}|[^\W\d\u0370-\u03ffa-zA-Z]{2}", bare))
    is_variable = font == "italic" or (tag != "mtext" and font != "normal" and " " not in bare)
    if is_variable and not is_word:
        return _symbols(bare)
    parts = _WORDS.split(text if tag == "mtext" else bare)
    return "".join(
        rf"\text{{{part.translate(_IN_TEXT)}}}" if at % 2 else _symbols(part)
        for at, part in enumerate(parts)
    )


def _symbols(text: str) -> str:
    return _SPACE.join(word.translate(_SYMBOLS) for word in text.split(" "))


def _row(parts: Iterable[str]) -> str:
    shown = list(filter(None, parts))
    if len(shown) in (2, 3) and shown[0] in ("(", "[", "|", r"\{") and r"\begin" in shown[1]:
        closing = "".join(shown[2:]) or "."
        if closing in (")", "]", "|", r"\}", "."):
            return rf"\left{shown[0]}{shown[1]}\right{closing}"
    return "".join(shown)


def _scripted(base: str, below: str, above: str) -> str:
    if not (below or above):
        return base
    if not above.strip("'") and above:
        return _scripted(base + above, below, "")
    is_sum = re.search(r".[-+=]", re.sub(_GROUP, "", base)) and base[-1] not in ")]|}"
    if not base or is_sum or _ENDS_IN_SCRIPT.search(base[-200:]):
        base = f"{{{base}}}"
    above = above.removeprefix("^")
    return base + _script("_", below) + _script("^", above)


def _script(sign: str, tex: str) -> str:
    is_one = _ONE_TOKEN.fullmatch(tex) or re.fullmatch(r"\\text\{[^{}]*\}", tex)
    if re.fullmatch(_FUNCTION, tex):
        return rf"{sign}\text{{{tex[1:-1]}}}"
    return tex and (sign + tex if is_one else f"{sign}{{{tex}}}")


def _fenced(node: LexborNode, parts: list[str]) -> str:
    attrs = {"open": "(", "close": ")", "separators": ","} | node.attributes
    opening, closing = (_symbols((attrs[name] or "").strip()) for name in ("open", "close"))
    separators = "".join((attrs["separators"] or "").split())
    inside = "".join(
        (_symbols(separators[at - 1 : at] or separators[-1:]) if at else "") + part
        for at, part in enumerate(parts)
    )
    if (opening or closing) and re.search(r"\\(?:frac|genfrac|begin|sum|int)", inside):
        return rf"\left{opening or '.'}{inside}\right{closing or '.'}"
    return opening + inside + closing


def _table(table: LexborNode, font: str) -> str:
    rows = [
        [_trimmed(_tex(cell, font)) for cell in children(row)[row.tag == "mlabeledtr" :]]
        for row in children(table)
    ]
    rows = [row for row in rows if any(row)]
    if len(rows) == 1 and len(rows[0]) == 1:
        return rows[0][0]
    is_working = all(len(row) > 1 and _RELATION.match(row[1]) for row in rows)
    lines = [f"{row[0]}&{''.join(row[1:])}" if is_working else "&".join(row) for row in rows]
    name = "aligned" if is_working else "matrix"
    return rf"\begin{{{name}}}" + r" \\ ".join(lines) + rf"\end{{{name}}}" if rows else ""
