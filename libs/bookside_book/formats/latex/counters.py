"""The numbers that LaTeX gives to sections, theorems, figures and equations, and their labels."""

import re
from collections import Counter
from string import ascii_uppercase

_REFERENCE = re.compile("\ue000(\\w+) ([^\ue001]*)\ue001")
_MAX_DEPTH = 6


class Counters:
    def __init__(self) -> None:
        self.values: Counter[str] = Counter()
        self.within = {"subsection": "section", "subsubsection": "subsection"}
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
        return ".".join(
            ascii_uppercase[(self.values[name] - 1) % 26]
            if name == self.lettered
            else str(self.values[name])
            for name in self._chain(counter)
        )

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
