"""The numbers that LaTeX gives to sections, theorems, figures and equations, and their labels."""

import re
from collections import Counter
from collections.abc import Callable

_REFERENCE = re.compile("\ue000(\\w+) ([^\ue001]*)\ue001")
_MAX_DEPTH = 6
_ROMAN = {"c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
NUMERALS = ("arabic", "alph", "Alph", "roman", "Roman")


def numeral(value: int, style: str) -> str:
    text = str(value)
    if style.lower() == "alph" and 0 < value <= 26:
        text = chr(ord("a") + value - 1)
    elif style.lower() == "roman" and 0 < value < 400:
        text = ""
        for letters, worth in _ROMAN.items():
            text, value = text + letters * (value // worth), value % worth
    return text.upper() if style[0].isupper() else text


class Counters:
    def __init__(self, own_number: Callable[[str], str]) -> None:
        """`own_number` is a counter as the author's `\\the…` writes it, or else empty."""
        self._own_number = own_number
        self.bare: set[str] = set()
        """Those that start anew within another, but whose number does not show it."""
        self.values: Counter[str] = Counter()
        self.within = {"subsection": "section", "subsubsection": "subsection"}
        self.is_shown = True
        self.lettered = ""
        """The counter of the appendices."""
        self.current = ("", "")
        """The name and the number of what a label would stand for."""
        self._labels: dict[str, tuple[str, str]] = {}

    def use_chapters(self) -> None:
        for counter in ("section", "equation", "figure", "table"):
            self.within.setdefault(counter, "chapter")

    def step(self, counter: str, name: str = "") -> str:
        self.values[counter] += 1
        for other in self.within:
            if counter in self._chain(other)[:-1]:
                self.values[other] = 0
        self.current = name or counter.capitalize(), self.number(counter)
        return self.current[1]

    def _chain(self, counter: str) -> list[str]:
        chain = [counter]
        while chain[0] in self.within and len(chain) < _MAX_DEPTH:
            chain.insert(0, self.within[chain[0]])
        return chain

    def number(self, counter: str) -> str:
        return ".".join(self._parts(counter, _MAX_DEPTH)) if self.is_shown else ""

    def _parts(self, counter: str, depth: int) -> list[str]:
        if own := self._own_number(counter):
            return [own]
        above = self.within.get(counter) if depth and counter not in self.bare else None
        style = "Alph" if counter == self.lettered else "arabic"
        return [
            *(self._parts(above, depth - 1) if above else []),
            numeral(self.values[counter], style),
        ]

    def label(self, key: str) -> None:
        self._labels[key] = self.current

    def reference(self, command: str, keys: str) -> str:
        """A stand-in, since a label may come later. `resolved` replaces it."""
        return ", ".join(f"\ue000{command} {key.strip()}\ue001" for key in keys.split(","))

    def resolved(self, text: str) -> str:
        return _REFERENCE.sub(self._referred, text)

    def _referred(self, found: re.Match[str]) -> str:
        command, (name, number) = found[1], self._labels.get(found[2], ("", ""))
        if not number or command == "pageref":
            return "??"
        if command == "eqref":
            return f"({number})"
        return number if command in ("ref", "vref") else f"{name} {number}"
