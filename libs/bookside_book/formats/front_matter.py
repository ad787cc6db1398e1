"""The YAML at the top of a Markdown page."""

import re
from collections.abc import Callable
from typing import Any

import yaml

_FRONT_MATTER = re.compile(
    r"\A\s*---[ \t]*\n(?!\n[^:\n]*\n)(.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M
)
_MAX_FRONT_MATTER = 50_000


def split_front_matter(text: str, warn: Callable[[str], None]) -> tuple[dict[str, Any], str]:
    found = _FRONT_MATTER.match(text[:_MAX_FRONT_MATTER])
    if not found:
        return {}, text
    body = text[found.end() :]
    try:
        values = yaml.load(found[1], _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = text.count("\n", 0, found.start(1)) + 1 + (mark.line if mark else 0)
        warn(f"front matter is not valid YAML (line {line}); the page is indexed without it")
        return {}, body
    if isinstance(values, dict):
        return values, body
    # Text between two horizontal rules is no front matter.
    return {}, text if values else body


class _Loader(yaml.SafeLoader):
    """Keeps `title: No`, `id: 010` and dates as they are written."""


for _kind in ("int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", lambda _, node: node.value)
_Loader.add_constructor(
    "tag:yaml.org,2002:bool",
    lambda _, node: {"true": True, "false": False}.get(node.value.lower(), node.value),
)
