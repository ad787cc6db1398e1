"""The Liquid tags of a Jekyll page, which is not run, rewritten as the text that they show."""

import re
from collections.abc import Callable

from bookside_book.formats.fences import parts_of

# It crosses no other tag's start, so that stray ones cost little.
_INSIDE = r"(?:(?!\{%|%\}).){0,5000}+"
_TAG = re.compile(rf"(?<!`)(`++)[^`]++\1|\{{%-?\s*+(?P<name>\w++)(?P<rest>{_INSIDE})%\}}", re.S)
_QUOTED = re.compile(r"""(["'])((?:\\.|(?!\1).)*+)\1""", re.S)
# A shorter argument is a name or an address. A longer one is a side note or a caption.
FEWEST_WORDS = 3


def _prose(tag: re.Match[str]) -> str:
    values = (re.sub(r"""\\(["'])""", r"\1", found[2]) for found in _QUOTED.finditer(tag["rest"]))
    prose = [" ".join(words) for words in map(str.split, values) if len(words) >= FEWEST_WORDS]
    space = " " * bool(tag.string[tag.start() - 1 : tag.start()].strip())
    return f"{space}({' '.join(prose)})" if prose else ""


def without_tags(text: str, warn: Callable[[str], None]) -> str:
    """Tags stay in code and between `raw` and `endraw`, where they are what the page teaches."""
    if "{%" not in text:
        return text
    kept_until = ""
    pieces: list[str] = []
    loops: list[int] = []

    def shown(tag: re.Match[str]) -> str:
        nonlocal kept_until
        name = tag["name"]
        if name == kept_until:
            kept_until = ""
            return "```" * (name == "endhighlight")
        if kept_until or name in (None, "comment", "endcomment"):  # `kramdown` cuts comments.
            return tag[0]
        if name in ("raw", "highlight"):
            kept_until = f"end{name}"
            return "" if name == "raw" else "```" + "".join(tag["rest"].split()[:1])
        if name == "for":
            loops.append(len(pieces))
        elif name == "endfor" and loops:
            del pieces[loops.pop() :]
            # A blank line in its place would end a block of HTML.
            pieces[-1] = pieces[-1].rstrip(" \t").removesuffix("\n")
            warn("what a Liquid loop lists is left out; the built site has it")
        return _prose(tag)

    for is_code, part in parts_of(text):
        done = 0
        for tag in () if is_code else _TAG.finditer(part):
            pieces.append(part[done : tag.start()])
            pieces.append(shown(tag))
            done = tag.end()
        pieces += [part[done:], "\n"]
    return "".join(pieces[:-1])
