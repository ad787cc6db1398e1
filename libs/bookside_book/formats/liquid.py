"""The Liquid tags of a Jekyll page, which is not run, rewritten as the text that they show."""

import re
from itertools import groupby

from bookside_book.formats.fences import Fences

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


def without_tags(text: str) -> str:
    """Tags stay in code and between `raw` and `endraw`, where they are what the page teaches."""
    kept_until = ""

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
        return _prose(tag)

    if "{%" not in text:
        return text
    runs = groupby(text.split("\n"), Fences().holds)
    parts = ((is_code, "\n".join(lines)) for is_code, lines in runs)
    return "\n".join(part if is_code else _TAG.sub(shown, part) for is_code, part in parts)
