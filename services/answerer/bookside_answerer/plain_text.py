"""Markdown as the text that a page shows."""

import re
from typing import Any

import pyromark

OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_MATH


def plain(markdown: str) -> str:
    """A line for each block, and a tab between the cells of a row."""
    parts: list[str] = []
    event: Any
    for event in pyromark.events(markdown, options=OPTIONS):
        match event:
            case {"Text": text} | {"Code": text} | {"InlineMath": text} | {"DisplayMath": text}:
                parts.append(text)
            case {"Html": text} | {"InlineHtml": text}:
                parts.append(text)
            case "SoftBreak":
                parts.append(" ")
            case {"End": "TableCell"}:
                parts.append("\t")
            case {"End": "Emphasis" | "Strong" | "Link" | "Image"}:
                pass
            case "HardBreak" | {"End": _} | {"Start": {"List": _} | {"CodeBlock": _}}:
                parts.append("\n")
    return re.sub(r"\s*\n\s*", "\n", "".join(parts)).strip()
