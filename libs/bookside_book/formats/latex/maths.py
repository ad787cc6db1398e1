"""A formula's tokens as TeX that needs none of the author's macros."""

import re
from dataclasses import dataclass, field

from bookside_book.document.tree import Element, Node
from bookside_book.formats.latex.counters import Counters, numeral
from bookside_book.formats.latex.macros import SOLUTION, Expander, ends_solution, names_solution
from bookside_book.formats.latex.names import DISPLAYS, DRAWINGS, REFERENCES, REGISTERS
from bookside_book.formats.latex.tokens import BEGIN, END, PAR, STOP, plain
from bookside_book.formats.losses import FORMULA

_UNPRINTED = {r"\index": "{", r"\vspace": "*{", r"\xspace@": "", r"\ensuremath": "", r"\hfill": ""}
_UNPRINTED |= {r"\glsadd": "[{"}
_DIAGRAMS = {r"\xymatrix", r"\tikz", r"\includegraphics"} | {
    BEGIN + name for name in (*DRAWINGS, "tikzcd", "CD")
}
# What a macro that measures boxes, or uses LaTeX's internals, leaves of itself.
_PROGRAMMING = re.compile(r"\\(?:setbox|futurelet|advance|[a-zA-Z]*@[a-zA-Z@]+|[a-zA-Z]+@)")
_TEXT = {r"\text", r"\mbox", r"\hbox", r"\textrm", r"\textit", r"\textbf", r"\textnormal"}
_ALPHABETS = {r"\bf": r"\mathbf", r"\rm": r"\mathrm", r"\it": r"\mathit", r"\cal": r"\mathcal"}


@dataclass
class Formula:
    source: Expander
    counters: Counters
    is_display: bool = False
    is_numbered: bool = False
    _parts: list[str] = field(default_factory=list)
    _groups: list[str] = field(default_factory=list)
    """For each group or environment that is open, the token before it."""
    _answers: list[Node] = field(default_factory=list)
    _labels: list[str] = field(default_factory=list)
    _numbers: list[str] = field(default_factory=list)
    _tag: str | None = None
    """The row's own number, which is empty if it is to have none."""

    def read(self, end: str, rows: str = "") -> list[Node]:
        """Reads up to the token `end`. `rows` is the environment that is to set its rows."""
        self._read(end, has_rows=rows in ("aligned", "gathered") and "multline" not in end)
        self._end_row()
        while self._parts[-1:] in ([" "], ["\\ "], ["\\\\"]):
            self._parts.pop()
        tex = " ".join(plain(self._parts).split())
        if not _DIAGRAMS.isdisjoint(self._parts) or any(map(_PROGRAMMING.fullmatch, self._parts)):
            return [f" {FORMULA} ", *self._answers]
        if not (tex and self.is_display):
            return [Element("math", [f"${tex}$"] if tex else []), *self._answers]
        tex = rf"\begin{{{rows}}}{tex}\end{{{rows}}}" if rows else tex
        numbers = [f" ({number})" for number in self._numbers if number]
        return [" ", Element("math", [f"$$ {tex} $$"]), *numbers, " ", *self._answers]

    def _read(self, end: str, *, has_rows: bool) -> None:
        source, parts, groups = self.source, self._parts, self._groups
        flags = source.conditions.flags
        was_maths, flags["mmode"] = flags["mmode"], True
        while (token := source.next()) and (token != end or (groups and token == "$")):
            if token == PAR and ends_solution(end):
                continue
            if token in (STOP, PAR, END + "document"):
                source.tokens.push([token])
                break
            if token == "\\\\":
                source.tokens.takes("*", spaced=False)
                if source.tokens.takes("[", spaced=False):
                    source.tokens.until("]")
                if has_rows and not groups:
                    self._end_row()
            elif token == "{":
                groups.append(parts[-1] if parts else "")
            elif token == "}" and groups:
                groups.pop()
            if not self._acts_on(token):
                parts.append(token)
        flags["mmode"] = was_maths

    def _acts_on(self, token: str) -> bool:
        tokens, parts, groups, name = self.source.tokens, self._parts, self._groups, token[1:]
        if token in _UNPRINTED:
            tokens.arguments(_UNPRINTED[token])
        elif token == r"\widebar":
            parts.append(r"\overline")
        elif REGISTERS.fullmatch(token):
            tokens.skip_quantity()
        elif token == r"\label":
            self._labels.append(tokens.name())
        elif token in (r"\nonumber", r"\notag", r"\tag"):
            self._tag = plain(tokens.arguments("*{")[0]).strip("$") if name == "tag" else ""
        elif token[0] == "\\" and name in REFERENCES:
            parts.append(self.counters.reference(name, tokens.name()))
        elif token in ("$", r"\(", r"\)") and groups:
            # Maths within a formula's text becomes part of the formula.
            if groups[-1] in _TEXT:
                parts.append("}")
                groups.append("$")
            elif groups[-1] == "$":
                groups.pop()
                parts += [groups[-1], "{"]
        elif token in _ALPHABETS and parts[-1:] == ["{"] and groups[-1] not in _TEXT:
            tokens.push([_ALPHABETS[token], "{", *tokens.until("}"), "}", "}"])
        elif token[0] == "\\" and names_solution(name):
            tokens.push([BEGIN + SOLUTION, *tokens.argument(), END + SOLUTION])
        elif token[0] == BEGIN and ends_solution(END + name):
            answer = Formula(self.source, self.counters).read(END + name)
            self._answers.append(Element("div", answer, {"class": "solution"}))
            parts += [r"\square"] * bool(answer[0] != Element("math"))
        elif token[0] in (BEGIN, END) and token not in _DIAGRAMS:
            if token[0] == BEGIN:
                groups.append(token)
            elif groups:
                groups.pop()
            if name not in self.source.macros and DISPLAYS.get(name) is None:
                parts.append(rf"\{'begin' if token[0] == BEGIN else 'end'}{{{name}}}")
        else:
            return False
        return True

    def _end_row(self) -> None:
        counters, before = self.counters, self.counters.current
        if self._tag:
            counters.current = "Equation", self._tag
        elif self.is_numbered and self._tag is None:
            counters.step("subequation" if "subequation" in counters.within else "equation")
            if "subequation" in counters.within:
                letter = numeral(counters.values["subequation"], "alph")
                counters.current = "Equation", counters.number("equation") + letter
        if counters.current is not before and (self._labels or self._tag):
            self._numbers.append(counters.current[1])
        for key in self._labels:
            counters.label(key)
        counters.current, self._labels, self._tag = before, [], None
