"""The YAML or TOML at the top of a Markdown page."""

import re
import tomllib
from collections.abc import Callable
from typing import Any

import yaml

_FRONT_MATTER = re.compile(
    r"\A\s*---[ \t]*\n(?!\n[^:\n]*\n)(.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M
)
_TOML = re.compile(r"\A\s*\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*$", re.S | re.M)
_SWITCH = re.compile(r"""^(\w+) *[:=] *["']?(true|false|\d{4}-\d\d-\d\d)(?:T|\b)""", re.M | re.I)
_MAX_FRONT_MATTER = 50_000


def split_front_matter(text: str, warn: Callable[[str], None]) -> tuple[dict[str, Any], str]:
    """Of front matter that is not valid, the lines that may say "do not publish" still count."""
    if found := _TOML.match(text[:_MAX_FRONT_MATTER]):
        try:
            return tomllib.loads(found[1]), text[found.end() :]
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            warn(f"front matter is not valid TOML ({error}); the page is indexed without it")
            return dict(_SWITCH.findall(found[1])), text[found.end() :]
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
        return dict(_SWITCH.findall(found[1])), body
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
