"""Keeping a model's links and images from the reader, unless the book has them.

Text that the model reads can ask it for a link, or for an image whose address leaks the
conversation. `defuse` rewrites them sentence by sentence; `addresses` is a real parser's second
opinion on the whole text, for the Markdown that the first reads differently.
"""

import re
from collections.abc import Set
from typing import Any

import pyromark

from bookside_answerer.grounding.marks import CODE_SPAN

# What GitHub's Markdown links without being asked.
BARE = r"(?i:(?:https?|ftp)://|\bwww\.|\b[\w.+-]{1,64}@[\w-]+\.)[^\s<>`]*[^\s<>`.,:;!?*_~)\]'\"]"
RISKS = re.compile(
    rf"""
      {CODE_SPAN} | \\[^\w\s] | <br[ ]?/?>
    | (?P<image>!?)\[(?P<label>(?:[^\[\]\n]|\[[^\[\]\n]*\]){{0,300}})\]
        \([ ]*<?(?P<target>(?:[^\s()<>]|\([^\s()]*\))*)>?(?:[ ]+"[^"\n]*")?[ ]*\)
    | <(?P<angled>{BARE})> | (?P<bare>{BARE})
    | (?P<definition>\A[\s>*+\d.-]*\[[^\]\n]*\])(?=:)
    | (?P<opener>(?<=\])\( | <(?=[A-Za-z/!?]))
    """,
    re.VERBOSE,
)
HTML = "<html>"
"""Stands for raw HTML among a text's addresses: it can hold any."""


def defuse(prose: str, allowed: Set[str]) -> str:
    """A link becomes its label, an image nothing, a bare address code, and HTML text."""

    def rewrite(match: re.Match[str]) -> str:
        if match["label"] is not None:
            label = defuse(match["label"], allowed)
            if match["target"] in allowed:
                return f"{match['image']}[{label}]({match['target']})"
            return "" if match["image"] else label
        if address := match["angled"] or match["bare"]:
            return match[0] if address in allowed else f"`{address}`"
        if match["definition"]:
            return f"{match[0]}\\"
        return f"\\{match[0]}" if match["opener"] else match[0]

    return RISKS.sub(rewrite, prose)


def addresses(markdown: str) -> set[str]:
    """Everything that a renderer would link to or load."""
    found: set[str] = set()
    if not re.search(r"\][(:]|[<@]|://|(?i:www\.)", markdown):
        return found
    in_code = False
    event: Any
    for event in pyromark.events(markdown, options=pyromark.Options.ENABLE_TABLES):
        match event:
            case {"Start": {"Link": {"dest_url": target}} | {"Image": {"dest_url": target}}}:
                found.add(target)
            case {"Start": {"CodeBlock": _}} | {"End": "CodeBlock"}:
                in_code = "Start" in event
            case {"Text": text} if not in_code:
                found.update(re.findall(BARE, text))
            case {"Html": html} | {"InlineHtml": html} if not re.fullmatch(r"<br ?/?>\s*", html):
                found.add(HTML)
    return found
