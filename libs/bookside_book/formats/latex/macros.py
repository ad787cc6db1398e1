"""Expanding an author's macros and environments, and reading the files that a document inputs."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from itertools import pairwise

from bookside_book.document.roles import role_of_name
from bookside_book.formats.latex.conditions import Conditions
from bookside_book.formats.latex.names import LISTINGS, UNPRINTED_ENVIRONMENTS, is_built_in
from bookside_book.formats.latex.tokens import BEGIN, END, LITERAL, STOP, Tokens, plain
from bookside_book.formats.registry import Include, storable
from bookside_book.model import PageError

# Macros may yield so many tokens, and so many more for each character of the source.
MAX_EXPANSION, MAX_EXPANSION_A_CHARACTER = 100_000, 5
SOLUTION = "solution@"
"""The environment that is put round a file or a macro that is a solution."""
NO_VALUE = "-NoValue-"

# What Xfig, Inkscape and Matplotlib write: a picture, and its labels by their coordinates.
_EXPORTED_DRAWINGS = (".pdf_t", ".pstex_t", ".pdf_tex", ".eps_tex", ".pgf")
_SUBDOCUMENT = re.compile(r"\A.*?\\begin\s*\{document\}|\\end\s*\{document\}.*", re.S)
_SHORT_FOR_SOLUTION = re.compile(r"sol|soln|sln|solu|ans|answ|loesung", re.I)
_XPARSE = re.compile(r"[+! ]*(?:([mosbg])|O\{([^{}]*)\})")


@lru_cache(maxsize=1024)
def names_solution(name: str) -> bool:
    return bool(_SHORT_FOR_SOLUTION.fullmatch(name)) or role_of_name(name) == "solution"


def ends_solution(token: str) -> bool:
    name = token[1:].strip("*@")
    return token[:1] == END and (names_solution(name) or name.lower().startswith("solution"))


@dataclass(frozen=True)
class Parameter:
    kind: str = "m"
    """As in xparse: `m` an argument, `o` an option, `g` one in braces, `s` a star, `b` a body."""
    default: tuple[str, ...] = ()
    end: str = ""
    """The token that ends an argument of a `\\def`."""


@dataclass(frozen=True)
class Macro:
    body: tuple[str, ...]
    parameters: tuple[Parameter, ...] = ()
    end: tuple[str, ...] = ()
    """An environment's closing code."""
    opening: str = ""
    """The token that comes before a `\\def`'s first argument."""


class Expander:
    def __init__(self, text: str, include: Include) -> None:
        self.tokens, self._include = Tokens(), include
        self.macros: dict[str, Macro] = {}
        """An environment's is under its bare name."""
        self.conditions = Conditions(self.tokens, self.macros, self.expanded)
        self.listings, self.unprinted = set(LISTINGS), set(UNPRINTED_ENVIRONMENTS)
        self.classes: list[str] = []
        self._undo: list[dict[str, Macro | None]] = [{}]
        self._entered: list[str] = []
        self._room = MAX_EXPANSION
        self._packages: set[str] = set()
        self.open(text)
        self._load("kernel")

    def open(self, text: str) -> None:
        self._room += MAX_EXPANSION_A_CHARACTER * len(text)
        self.tokens.open(storable(text).replace("\xa0", " "))

    def next(self) -> str:
        """The next token that is left when macros have been expanded."""
        while (token := self.tokens.next())[:1] == "\\":
            if macro := self.macros.get(token):
                self._expand(token, macro)
            elif token in (r"\begin", r"\end"):
                name = plain(self.expanded(self.tokens.argument())).strip()
                if token == r"\end":
                    self._put([*self.macros.get(name, Macro(())).end, END + name], name)
                elif name in self.unprinted:
                    self.tokens.verbatim(name)
                else:
                    return self._begin(name)
            elif not (
                self._defines(token[1:]) or self._inputs(token[1:]) or self.conditions.take(token)
            ):
                return token.removesuffix("@kernel")
        if token == "{":
            self._undo.append({})
        elif len(self._undo) > 1 and (token == "}" or self._leaves(token)):
            for name, before in self._undo.pop().items():
                self._set(name, before)
        return token

    def expanded(self, tokens: list[str]) -> list[str]:
        self.tokens.push([*tokens, STOP])
        found = []
        while (token := self.next()) and token != STOP:
            found.append(token)
        return found

    def _begin(self, name: str) -> str:
        if name not in self.listings:
            self._undo.append({})
            self._entered.append(name)
        if macro := self.macros.get(name):
            self._expand(name, macro)
        return BEGIN + name

    def _leaves(self, token: str) -> bool:
        return token[:1] == END and self._entered[-1:] == [token[1:]] and bool(self._entered.pop())

    def _put(self, tokens: list[str], name: str) -> None:
        self._room -= len(tokens) + 1
        if self._room < 0:
            raise PageError(f"{name} expands without end, or too far (mend its definition)")
        self.tokens.push(tokens)

    def _expand(self, name: str, macro: Macro) -> None:
        if macro.opening:
            self.tokens.takes(macro.opening)
        given = {f"#{n}": self._argument(p, name) for n, p in enumerate(macro.parameters, 1)}
        body: list[str] = []
        for token in macro.body:
            body += given.get(token, [token[1:] if token.startswith("##") else token])
        if any(parameter.kind == "b" for parameter in macro.parameters):
            body += [*macro.end, END + name]
        elif given and name[0] == "\\" and names_solution(name[1:]):
            body = [BEGIN + SOLUTION, *body, END + SOLUTION]
        self._put(body, name)

    def _argument(self, parameter: Parameter, name: str) -> list[str]:
        tokens = self.tokens
        if parameter.kind in "og":
            option = tokens.option() if parameter.kind == "o" else tokens.group()
            return list(parameter.default) if option is None else option
        if parameter.kind == "s":
            return [r"\BooleanTrue" if tokens.takes("*") else r"\BooleanFalse"]
        if parameter.kind == "b":
            return tokens.body(name)
        return tokens.until(parameter.end) if parameter.end else tokens.argument()

    def _set(self, name: str, macro: Macro | None) -> None:
        if macro:
            self.macros[name] = macro
        else:
            self.macros.pop(name, None)

    def _define(self, name: str, macro: Macro | None, *, is_global: bool = False) -> None:
        """What gives a document its structure keeps its meaning, however it is restyled."""
        if name and not is_built_in(name):
            if not is_global:
                self._undo[-1].setdefault(name, self.macros.get(name))
            self._set(name, macro)

    def _defines(self, command: str) -> bool:
        tokens = self.tokens
        if re.fullmatch(
            r"(?:(?:re)?new|provide|DeclareRobust)(?:command|environment)", command, re.I
        ):
            name = plain(tokens.arguments("*{")[0]).strip()
            parameters, is_paired = self._counted(), command.endswith("ment")
            body, *end = map(tuple, tokens.arguments("{{" if is_paired else "{"))
            if not (command.startswith("provide") and name in self.macros):
                self._define(name, Macro(body, parameters, end=sum(end, ())))
        elif command in ("NewEnviron", "RenewEnviron"):
            name, parameters = tokens.name(), (*self._counted(), Parameter("b"))
            body = tuple(f"#{len(parameters)}" if t == r"\BODY" else t for t in tokens.argument())
            self._define(name, Macro(body, parameters))
        elif re.fullmatch(r"(?:New|Renew|Provide|Declare)Document(?:Command|Environment)", command):
            name, shape = tokens.name(), _XPARSE.findall(tokens.name())
            parameters = tuple(Parameter(k or "o", (NO_VALUE if k else d,)) for k, d in shape)
            body, *end = map(tuple, tokens.arguments("{{" if command.endswith("ment") else "{"))
            self._define(name, Macro(body, parameters, end=sum(end, ())))
        elif found := re.fullmatch(r"If(NoValue|Value|Boolean)(TF|T|F)", command):
            is_given = tokens.name() not in (NO_VALUE, r"\BooleanFalse")
            branches = {branch: tokens.argument() for branch in found[2]}
            tokens.push(branches.get("FT"[is_given != (found[1] == "NoValue")], []))
        elif command in ("def", "gdef", "edef", "xdef"):
            name, pattern = tokens.unspaced(), tokens.until("{")
            ends = zip(pattern, [*pattern[1:], "#"], strict=False)
            parameters = tuple(Parameter(end=e * (e[0] != "#")) for p, e in ends if p[0] == "#")
            opening = "".join(pattern[:1]) if parameters and pattern[0][0] != "#" else ""
            written = tokens.until("}")
            if any("#" not in a + b for a, b in pairwise(pattern)) or (pattern and not parameters):
                return True  # Longer delimiters are TeX programming, which is not followed.
            body = tuple(self.expanded(written) if command[0] in "ex" else written)
            self._define(
                name, Macro(body, parameters, opening=opening), is_global=command[0] in "gx"
            )
        elif command == "let":
            name, _, other = tokens.unspaced(), tokens.takes("="), tokens.unspaced()
            if name.startswith(r"\if") and other[3:] in self.conditions.flags:
                self.conditions.flags[name[3:]] = self.conditions.flags[other[3:]]
            elif other in (r"\relax", r"\undefined", r"\@undefined"):
                self._define(name, None)
            else:
                # It keeps that meaning even if the other is then defined anew.
                kept = f"{other}@kernel" if other[:1] == "\\" else other
                self._define(name, self.macros.get(other, Macro((kept,))))
        elif command == "DeclareMathOperator":
            star, name = ["*"] * tokens.takes("*"), tokens.name()
            self._define(name, Macro((r"\operatorname", *star, "{", *tokens.argument(), "}")))
        elif command == "DeclarePairedDelimiter":
            name, (left, right) = tokens.name(), tokens.arguments("{{")
            body = (r"\left", *left, "#3", r"\right", *right)
            self._define(name, Macro(body, (Parameter("s"), Parameter("o"), Parameter())))
        elif command in ("DeclareMathAlphabet", "DeclareTextFontCommand", "newfontface"):
            # A browser has none of these fonts, but the letter must still stand apart.
            name = tokens.name()
            font = (r"\mathcal",) if "Math" in command else (r"\textit",)
            self._define(name, Macro(font))
        elif command in ("excludecomment", "excludeversion"):
            self.unprinted.add(tokens.name())
        elif command in ("includecomment", "includeversion"):
            self.unprinted.discard(tokens.name())
        elif command in ("lstnewenvironment", "DefineVerbatimEnvironment"):
            self.listings.add(tokens.name())
            tokens.arguments("[[{{")
        elif command in ("comment", "comment@kernel", "setbox") and self._hides_body():
            tokens.body(self._entered[-1])
            tokens.push([END + self._entered[-1]])
        else:
            return False
        return True

    def _hides_body(self) -> bool:
        """Whether the author's own environment is what sets its body aside."""
        macro = self.macros.get(self._entered[-1]) if self._entered else None
        return bool(macro and {r"\comment", r"\setbox"}.intersection(macro.body))

    def _counted(self) -> tuple[Parameter, ...]:
        count, default = plain(self.tokens.option() or "0").strip(), self.tokens.option()
        number = int(count) if re.fullmatch("[0-9]", count) else 0
        first = Parameter() if default is None else Parameter("o", tuple(default))
        return (first, *[Parameter()] * 8)[:number]

    def _inputs(self, command: str) -> bool:
        tokens = self.tokens
        if command in ("input", "include", "subfile"):
            self._input(self._path(), is_subfile=command == "subfile")
        elif command in ("import", "subimport"):
            tokens.takes("*")
            self._input(f"{self._path().rstrip('/')}/{self._path()}")
        elif command in ("lstinputlisting", "verbatiminput", "VerbatimInput", "inputminted"):
            tokens.arguments("[{" if command == "inputminted" else "[")
            text, is_solution = self._include([self._path()], tokens.depth)
            self._open_as(is_solution, lambda: tokens.push([r"\listing@", LITERAL + text]))
        elif command in ("usepackage", "RequirePackage", "documentclass", "LoadClass"):
            options, names = plain(tokens.option() or []), re.split(r"\s*,\s*", tokens.name())
            is_class = command.lower().endswith("class")
            self.classes += names * is_class
            if is_class and names == ["exam"]:
                self.conditions.flags["printanswers"] = bool(re.search(r"\banswers\b", options))
            for name in reversed(names):
                self._load(name, ".cls" if is_class else ".sty")
        elif command == "endinput":
            tokens.close()
        elif command == "expandafter":
            first, second = tokens.next(), tokens.next()
            if second in self.macros:
                self._expand(second, self.macros[second])
            else:
                tokens.push([self._built_name() if second == r"\csname" else second])
            tokens.push([first])
        elif command == "csname":
            tokens.push([self._built_name()])
        else:
            return False
        return True

    def _built_name(self) -> str:
        return "\\" + plain(self.expanded(self.tokens.until(r"\endcsname")))

    def _path(self) -> str:
        if (name := self.tokens.group()) is None:
            name = []
            while re.fullmatch(r"[\w./-]+", token := self.tokens.next()):
                name.append(token)
            self.tokens.push([token] * bool(token))
        return plain(self.expanded(name)).strip(' "').replace(r"\_", "_")

    def _input(self, path: str, *, is_subfile: bool = False) -> None:
        if path.lower().endswith(_EXPORTED_DRAWINGS):
            self.tokens.push([r"\includegraphics@kernel", "{", "}"])
            return
        names = [path] if path.lower().endswith(".tex") else [f"{path}.tex", path]
        text, is_solution = self._include(names, self.tokens.depth)
        if is_subfile or (r"\documentclass" in text and self._entered):
            text = _SUBDOCUMENT.sub("", text)
        self._open_as(is_solution, lambda: self.open(text))

    def _open_as(self, is_solution: bool, push: Callable[[], None]) -> None:
        self.tokens.push([END + SOLUTION] * is_solution)
        push()
        self.tokens.push([BEGIN + SOLUTION] * is_solution)

    def _load(self, package: str, suffix: str = "") -> None:
        """The author's own file of that name, or else what Bookside knows of the package."""
        if package not in self._packages and re.fullmatch(r"[\w./-]{1,200}", package):
            self._packages.add(package)
            known = {file.name: file for file in (files(__package__) / "packages").iterdir()}
            if file := known.get(f"{package}.tex"):
                self.open(file.read_text("utf-8"))
            else:
                self.open(self._include([package + suffix], self.tokens.depth, quiet=True)[0])
