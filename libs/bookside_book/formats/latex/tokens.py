"""TeX's input as tokens, without its comments, and the arguments that they form."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from bookside_book.model import PageError

PAR = r"\par"
# No source has these characters, so each marks a token that the reader made.
LITERAL, BEGIN, END, STOP = "\0", "\1", "\2", "\3"
MAX_OPTION_TOKENS = 500

_TOKEN = re.compile(
    r"\\(?:verb\*?|lstinline(?:\[[^]\n]*\])?)(?P<edge>[^a-zA-Z\s{[])(?P<code>.{0,500}?)(?P=edge)"
    r"|(?P<link>\\(?:url|href|path|nolinkurl))\{(?P<address>[^{}\n]*)\}"
    r"|(?P<word>\\[a-zA-Z@]+)"
    r"|(?P<gap>(?:[ \t\n]|%.*(?:\n[ \t]*(?!\s))?)++)"
    r"|\\[\s\S]|#+\d|[^\W_]+|[\s\S]"
)
_QUANTITY = re.compile(r"[ =.-]|\d*(?:pt|em|ex|cm|mm|in)|\d+")
_SETTINGS = re.compile(r" ?[a-z][a-z -]+=")
_BLANK_LINE = re.compile(r"\n[ \t]*\n")


@dataclass
class _Source:
    text: str
    at: int = 0
    follows_word: bool = False


class Tokens:
    """A stack of tokens that were put back, and of files that are read as they are needed."""

    def __init__(self) -> None:
        self._stack: list[str | _Source] = []
        self.depth = 0
        """How many files are open."""

    def open(self, text: str) -> None:
        self._stack.append(_Source(text))
        self.depth += 1

    def close(self) -> None:
        """Ends the file that is being read."""
        for source in [item for item in self._stack if isinstance(item, _Source)][-1:]:
            source.at = len(source.text)

    def push(self, tokens: Iterable[str]) -> None:
        self._stack += reversed(list(tokens))

    def next(self) -> str:
        """Empty at the end."""
        while self._stack:
            if isinstance(source := self._stack[-1], str):
                self._stack.pop()
                return source
            if not (found := _TOKEN.match(source.text, source.at)):
                self._stack.pop()
                self.depth -= 1
                continue
            follows_word, source.follows_word = source.follows_word, bool(found["word"])
            source.at = found.end()
            if gap := found["gap"]:
                if _BLANK_LINE.search(gap):
                    return PAR
                if not (follows_word or gap[0] == "%"):
                    return " "
            elif found["edge"]:
                self.push([r"\texttt", "{", LITERAL + found["code"], "}"])
            elif found["link"]:
                address = re.sub(r"\\([%#&_])", r"\1", found["address"])
                self.push([found["link"], "{", LITERAL + address, "}"])
            else:
                return "\\ " if found[0] in ("\\\n", "\\\t") else found[0]
        return ""

    def unspaced(self) -> str:
        while (token := self.next()) == " ":
            pass
        return token

    def takes(self, wanted: str, *, spaced: bool = True) -> bool:
        """Whether that token comes next, in which case it is taken."""
        passed = [self.next()]
        while spaced and passed[-1] == " ":
            passed.append(self.next())
        if passed[-1] != wanted:
            self.push(filter(None, passed))
        return passed[-1] == wanted

    def argument(self) -> list[str]:
        token = self.unspaced()
        if token == "{":
            return self.until("}")
        if token in ("}", STOP) or token.startswith(END):
            self.push([token])
            return []
        if len(token) > 1 and token[0].isalnum():
            self.push([token[1:]])
            return [token[0]]
        return [token] if token else []

    def name(self) -> str:
        return plain(self.argument()).strip()

    def group(self) -> list[str] | None:
        """An argument that is taken only if it is in braces."""
        return self.until("}") if self.takes("{") else None

    def until(self, end: str) -> list[str]:
        tokens: list[str] = []
        depth = 0
        while (token := self.next()) != end or depth:
            if not token:
                raise PageError(f"it lacks a {end} after `{plain(tokens[:12])}` (mend it)")
            depth += (token == "{") - (token == "}")
            tokens.append(token)
        return tokens

    def option(self, brackets: str = "[]") -> list[str] | None:
        if not self.takes(brackets[0]):
            return None
        tokens: list[str] = []
        depth = 0
        while len(tokens) < MAX_OPTION_TOKENS and (token := self.next()):
            if token == brackets[1] and not depth:
                return tokens
            tokens.append(token)
            depth += (token == "{") - (token == "}")
            if depth < 0 or token in (PAR, STOP):
                break
        self.push([brackets[0], *tokens])
        return None

    def arguments(self, shape: str) -> list[list[str]]:
        """`{` stands for an argument, `[`, `<` and `(` for an option, and `*` for a star.

        Only the arguments are returned.
        """
        found = []
        for kind in shape:
            if kind == "{":
                found.append(self.argument())
            elif kind == "*":
                self.takes("*")
            else:
                self.option({"[": "[]", "<": "<>", "(": "()"}[kind])
        return found

    def skip_quantity(self) -> None:
        """Such as `=100` or `-2.5em`."""
        while _QUANTITY.fullmatch(part := self.next()) and not part[-1].isalpha():
            pass
        self.push([] if _QUANTITY.fullmatch(part) else [part])

    def skip_settings(self) -> None:
        """An option such as `[width=3cm]`, which no command prints."""
        if self.takes("[", spaced=False):
            self.push("[")
            if (option := self.option()) is not None and not _SETTINGS.match(plain(option)):
                self.push(["[", *option, "]"])

    def verbatim(self, environment: str) -> str:
        """As it is written, up to the environment's end."""
        source = self._stack[-1] if self._stack else ""
        if isinstance(source, str):
            return plain(self.body(environment))
        end = re.compile(rf"\\end\s*\{{{re.escape(environment)}\}}|\Z")
        start, found = source.at, end.search(source.text, source.at)
        assert found
        source.at = found.end()
        return source.text[start : found.start()]

    def body(self, environment: str) -> list[str]:
        tokens: list[str] = []
        depth = 1
        while token := self.next():
            if token in (r"\begin", r"\end"):
                name = self.argument()
                depth += (plain(name) == environment) * (1 if token == r"\begin" else -1)
                if not depth:
                    break
                tokens += [token, "{", *name, "}"]
            else:
                tokens.append(token)
        return tokens


def plain(tokens: Iterable[str]) -> str:
    """As TeX again, with a space only where a command would run into a letter."""
    parts: list[str] = []
    for token in tokens:
        if parts and token[:1].isalpha() and parts[-1][:1] == "\\" and parts[-1][-1].isalpha():
            parts.append(" ")
        parts.append(token.removeprefix(LITERAL))
    return "".join(parts)
