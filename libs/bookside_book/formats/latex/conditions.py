"""Which branch of a conditional LaTeX would print. A test that cannot be worked out is false."""

import operator
import re
from collections.abc import Callable, Mapping

from bookside_book.formats.latex.tokens import Tokens, plain

_NUMBERS = re.compile(r"(-?\d{1,9})([=<>])(-?\d{1,9})")
_RELATIONS = {"=": operator.eq, "<": operator.lt, ">": operator.gt}
_NAMED = re.compile(r"\\(?:if|not)(?:toggle|bool)")
_NOT_OPENING = re.compile(r"\\if(?:f|thenelse|toggle|bool|def|undef|str\w+|blank|csdef|@\w+)")


class Conditions:
    def __init__(
        self,
        tokens: Tokens,
        macros: Mapping[str, object],
        expanded: Callable[[list[str]], list[str]],
    ) -> None:
        self._tokens, self._macros, self._expanded = tokens, macros, expanded
        self.flags = {"true": True, "false": False, "pdf": True, "mmode": False}
        self.unknown = 0
        """How many tests could not be worked out."""

    def take(self, token: str) -> bool:
        """Whether the token is part of a conditional, in which case it has been acted on."""
        tokens, name = self._tokens, token[1:]
        if name in ("else", "or"):
            self._skip(r"\fi")
        elif name == "newif":
            self.flags[tokens.name()[3:]] = False
        elif name in ("newboolean", "provideboolean", "newtoggle", "newbool"):
            self.flags.setdefault(tokens.name(), False)
        elif name in ("setboolean", "settoggle", "setbool"):
            flag = tokens.name()
            self.flags[flag] = tokens.name().lower() == "true"
        elif name in ("toggletrue", "togglefalse", "booltrue", "boolfalse"):
            self.flags[tokens.name()] = name.endswith("true")
        elif (found := re.fullmatch(r"(.+)(true|false)", name)) and found[1] in self.flags:
            self.flags[found[1]] = found[2] == "true"
        elif name == "ifthenelse":
            self._choose(self._holds(tokens.argument()))
        elif _NAMED.fullmatch(token):
            self._choose(self.flags.get(tokens.name(), False) == name.startswith("if"))
        elif name in ("ifdef", "ifundef"):
            self._choose((tokens.name() in self._macros) == (name == "ifdef"))
        elif name in ("@ifstar", "@ifnextchar"):
            wanted = "*" if name == "@ifstar" else tokens.name()
            branches = tokens.arguments("{{")
            is_next = tokens.takes(wanted)
            tokens.push([*branches[not is_next], *[wanted] * (is_next and wanted != "*")])
        elif name == "unless" or self._opens(token):
            is_negated = name == "unless"
            if self._test(tokens.next()[3:] if is_negated else name[2:]) == is_negated:
                self._skip(r"\else", r"\fi")
        else:
            return name == "fi"
        return True

    def _opens(self, token: str) -> bool:
        is_free = not (token in self._macros or _NOT_OPENING.fullmatch(token))
        return token.startswith(r"\if") and (is_free or token[3:] in self.flags)

    def _skip(self, *ends: str) -> None:
        depth = 0
        while (token := self._tokens.next()) and (depth or token not in ends):
            if token == r"\newif":
                self._tokens.next()
            depth += self._opens(token) - (token == r"\fi")

    def _choose(self, holds: bool) -> None:
        self._tokens.push(self._tokens.arguments("{{")[not holds])

    def _test(self, name: str) -> bool:
        tokens = self._tokens
        if name == "defined":
            return tokens.unspaced() in self._macros
        if name == "x":
            first, second = (self._meaning(tokens.next()) for _ in range(2))
            return first == second
        if name == "num":
            written = ""
            while not _NUMBERS.fullmatch(written) and (token := tokens.unspaced()):
                written += plain(self._expanded([token])).strip()
                if not re.fullmatch(r"[-\d=<>]{1,20}", written):
                    break
            return self._compares(written)
        self.unknown += name not in self.flags
        return self.flags.get(name, False)

    def _meaning(self, token: str) -> object:
        return self._macros.get(token) if token.startswith("\\") else token

    def _compares(self, written: str) -> bool:
        found = _NUMBERS.fullmatch(written.replace(" ", ""))
        self.unknown += not found
        return bool(found and _RELATIONS[found[2]](int(found[1]), int(found[3])))

    def _holds(self, test: list[str]) -> bool:
        """A test of the `ifthen` package."""
        written = plain(test).strip()
        if found := re.fullmatch(r"\\(?:NOT|not)\b\s*(.*)", written):
            return not self._holds(test[[t.lower() for t in test].index(r"\not") + 1 :])
        if found := re.fullmatch(r"\\boolean\{([^{}]*)\}", written):
            return self.flags.get(found[1], False)
        if found := re.fullmatch(r"\\isundefined\{([^{}]*)\}", written):
            return found[1] not in self._macros
        written = plain(self._expanded(test)).strip()
        if found := re.fullmatch(r"\\equal\{([^{}]*)\}\{([^{}]*)\}", written):
            return found[1] == found[2]
        if found := re.fullmatch(r"\\isempty\{(.*)\}", written):
            return not found[1]
        return self._compares(written)
