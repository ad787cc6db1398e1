"""TeX between MathJax's brackets, rewritten so that a Markdown parser leaves it alone."""

import re

from bookside_book.formats.fences import outside_code

# It crosses no blank line and no other opening bracket, so that stray ones cost little.
_BODY = r"(?:(?!\\[(\[](?!\d))[^\n]|\n(?![ \t]*\n)){1,5000}?"


def with_dollar_maths(text: str, *, backslashes: int = 1) -> str:
    r"""`\(x\)` becomes `$x$`, and a `\[…\]` or `$$…$$` block one line, on which no list can start.

    With two backslashes, as in mdBook, the TeX too is written with Markdown's escapes.
    """
    slash = r"\\" * backslashes
    maths = re.compile(
        rf"(?<!`)(`++)[^`]++\1|(?<!\\)(?:{slash}\((?P<inline>{_BODY}){slash}\)"
        rf"|{slash}\[(?P<block>{_BODY}){slash}\]|\$\$(?P<dollars>{_BODY})\$\$)"
    )

    def rewritten(found: re.Match[str]) -> str:
        tex = " ".join((found["inline"] or found["block"] or found["dollars"] or "").split())
        # Within a sentence, `\[1\]` is a pair of brackets.
        is_brackets = found["block"] and backslashes == 1 and not _starts_line(found)
        if not tex or is_brackets:
            return found[0]
        if backslashes > 1:
            tex = re.sub(r"\\([\\_*])", r"\1", tex)
        return f"${tex}$" if found["inline"] else f"$$ {tex} $$"

    return outside_code(text, lambda part: maths.sub(rewritten, part))


def _starts_line(found: re.Match[str]) -> bool:
    return not found.string[found.string.rfind("\n", 0, found.start()) + 1 : found.start()].strip()
