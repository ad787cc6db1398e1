"""The Jinja environment. The style and script are inline, and allowed by their hashes."""

import math
import re
from functools import partial
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from bookside_gateway.console.queries import query_string
from bookside_gateway.http.headers import hash_source
from bookside_gateway.rendering.blocks import ANY_MARK, render
from bookside_gateway.rendering.tree import Node

STYLE = files(__package__).joinpath("style.css").read_text("utf-8")
SCRIPT = "".join(
    (files(__package__) / name).read_text("utf-8") for name in ("script.js", "books.js")
)
EXCERPT = 220
POLICY = (
    f"default-src 'none'; style-src {hash_source(STYLE)}; script-src {hash_source(SCRIPT)}; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(f"({'|'.join(map(re.escape, words.split())) or '(?!)'})", re.IGNORECASE)


def highlighted(text: str, words: str) -> Markup:
    pieces = enumerate(_any_of(words).split(text))
    return Markup().join(Markup("<mark>%s</mark>") % p if at % 2 else p for at, p in pieces)


def excerpt(markdown: str, words: str = "") -> str:
    """A line or two of plain text, from near the first of `words` if one occurs."""
    text = " ".join(" ".join(map(_plain, render(markdown, marks=ANY_MARK))).split())
    found = _any_of(words).search(text)
    if found and found.end() > EXCERPT // 2:
        text = "…" + text[max(found.start() - EXCERPT // 4, 0) :]
    return text if len(text) <= EXCERPT else re.sub(r" \S{0,20}$", "", text[:EXCERPT]) + "…"


def _plain(node: Node) -> str:
    if not isinstance(node, list):
        return node if isinstance(node, str) else ""
    space = "" if node[0] in ("a", "code", "em", "strong") else " "
    return "".join(map(_plain, node[2:])) + space


templates = Environment(
    loader=PackageLoader(__package__, "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals.update(
    style=Markup(STYLE),
    script=Markup(SCRIPT),
    blocks=partial(render, site_links=True),
    query_string=query_string,
)
templates.filters.update(
    number=lambda n: f"{n:,.0f}",
    counted=lambda n, noun: f"{n:,} {noun}{'' if n == 1 else 's'}",
    percent=lambda share: "–" if share is None else f"{share:.0%}",
    duration=lambda ms: f"{ms:.0f}\xa0ms" if ms < 1000 else f"{ms / 1000:.1f}\xa0s",
    size=lambda n: f"{math.ceil(n / 1e5) / 10:,g}\xa0MB",
    sentence=lambda text: f"{text[:1].upper()}{text[1:].removesuffix('.')}.",
    highlighted=highlighted,
    excerpt=excerpt,
)
