"""The READMEs and the pages of docs/, parsed."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    *sorted((ROOT / "docs").glob("*.md")),
    *(ROOT / "benchmarks" / folder / "README.md" for folder in ("", "quality", "questions")),
]

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def spans(page):
    return [span for block in blocks(page) for span in block.children or ()]


def listings(page, *languages):
    return [b.content for b in blocks(page) if b.type == "fence" and b.info in languages]


def commands(page):
    """The lines of shell listings, and those after a prompt in transcripts."""
    typed = [line for text in listings(page, "sh", "bash") for line in _lines(text)]
    shown = [line for text in listings(page, "console") for line in _lines(text)]
    return typed + [line[2:] for line in shown if line.startswith("$ ")]


def _lines(text):
    return re.sub(r"\\\n", "", text).splitlines()
