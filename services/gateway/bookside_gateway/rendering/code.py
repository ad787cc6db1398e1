"""Code with its keywords, strings, comments, numbers and names marked for colour."""

from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING

from bookside_gateway.rendering.tree import Node

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Pygments' kinds of token, the more exact first, and the class that the widget colours each by.
CLASSES = {
    "Comment.Preproc": "k",
    "Comment": "c",
    "Generic.Prompt": "c",
    "Keyword": "k",
    "Operator.Word": "k",
    "Name.Tag": "k",
    "Literal.String": "s",
    "Literal.Number": "n",
    "Name.Constant": "n",
    "Name.Function": "f",
    "Name.Class": "f",
    "Name.Builtin": "f",
    "Name.Decorator": "f",
    "Name.Attribute": "f",
}
# Several times the largest listing in a passage. Some lexers slow down sharply on long input.
MAX_CHARACTERS = 4000


def highlighted(code: str, language: str) -> list[Node]:
    """Nodes whose text is exactly `code`."""
    if language in ("python", "python3", "py") and code.startswith(">>> "):
        language = "pycon"
    if not language or len(code) > MAX_CHARACTERS or not (lexer := _lexer(language)):
        return [code]
    tokens = list(lexer.get_tokens(code))
    # A lexer may add a line break, or drop what it does not expect.
    if "".join(text for _, text in tokens) != code:
        return [code]
    runs = groupby(tokens, lambda token: _class_of(str(token[0])))
    texts = ((name, "".join(text for _, text in run)) for name, run in runs)
    return [["span", {"class": name}, text] if name else text for name, text in texts if text]


@lru_cache(maxsize=64)
def _lexer(language: str) -> "Lexer | None":
    """Kept, because an unknown name makes Pygments search every installed package."""
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


def _class_of(token: str) -> str:
    return next((name for kind, name in CLASSES.items() if token.startswith(f"Token.{kind}")), "")
