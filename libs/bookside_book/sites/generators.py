"""Sources that only their own generator can read rightly: which they are, and their pages."""

import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import yaml
from pathspec import GitIgnoreSpec

from bookside_book.model import OutlineEntry, PageError
from bookside_book.sites.files import read_text

# Files that give a generator away. Each entry is one way: all of its files must be there.
_SIGNS = {
    "Quarto": ["_quarto.yml", "_quarto.yaml"],
    "MyST": ["myst.yml"],
    "Jupyter Book": ["_toc.yml"],
    "bookdown": ["_bookdown.yml"],
    "Zensical": ["zensical.toml"],
    "Jekyll": ["_config.yml", "_config.yaml"],
    "Hugo": [
        *(f"hugo.{suffix}" for suffix in ("toml", "yaml", "yml", "json")),
        *(f"config.{suffix} content" for suffix in ("toml", "yaml", "yml")),
        "config/_default content",
    ],
    "Sphinx": ["conf.py", "source/conf.py"],
    "VitePress": [".vitepress"],
    "Astro": ["astro.config.mjs", "astro.config.ts"],
    "Carpentries": ["config.yaml episodes"],
}
_CONFIGS = [
    f"{name}.{suffix}"
    for name in ("_config", "hugo", "config", "config/_default/hugo", "config/_default/config")
    for suffix in ("yml", "yaml", "toml", "json")
]
_NESTED = ("project", "book", "toc", "parts", "chapters", "sections", "children", "appendices")
_NAMED = ("root", "file", "href", "part", "caption", "title")
USE_THE_BUILD = "point Bookside at the built site (its folder or its address)"


def other_generator(root: Path) -> str:
    """The name of the generator whose source the folder is, if Bookside has no reader for it."""
    for folder in (root, root / "docs"):
        for name, ways in _SIGNS.items():
            if any(all((folder / file).exists() for file in way.split()) for way in ways):
                return name
    return ""


def _settings(root: Path) -> dict[str, Any]:
    """Jekyll's or Hugo's, with keys in lower case."""
    for name in _CONFIGS:
        with suppress(PageError, yaml.YAMLError, ValueError, RecursionError, AttributeError):
            text = read_text(root / name)
            values = tomllib.loads(text) if name.endswith(".toml") else yaml.safe_load(text)
            return {str(key).lower(): value for key, value in values.items()}
    return {}


def goes_by_dates(root: Path) -> bool:
    """Whether the folder is of a site that keeps a page back until its date."""
    for folder in (root / "docs", root, *root.resolve().parents[:2]):
        if other_generator(folder) in ("Jekyll", "Hugo"):
            settings = _settings(folder)
            return not (settings.get("future") or settings.get("buildfuture"))
    return False


def published_pages(root: Path, sources: Sequence[str]) -> set[str]:
    """Those of a folder's Markdown and notebooks that its generator publishes, if it has one."""
    prefix = "docs/" if other_generator(root / "docs") else ""
    folder, generator = root / prefix, other_generator(root)
    paths = [path.removeprefix(prefix) for path in sources if path.startswith(prefix)]
    if listed := listed_chapters(folder, paths):
        paths = list(_files_in(listed))
    elif generator == "Hugo":
        paths = [path for path in paths if path.startswith("content/")]
    elif generator == "Jekyll" and isinstance(globs := _settings(folder).get("exclude"), list):
        with suppress(ValueError):
            paths = list(GitIgnoreSpec.from_lines(map(str, globs)).match_files(paths, negate=True))
    return {prefix + path for path in paths} if generator else set()


def _files_in(entries: Sequence[OutlineEntry]) -> Iterator[str]:
    for entry in entries:
        yield entry.file_path
        yield from _files_in(entry.children)


def _is_numbered(item: dict[str, object]) -> bool:
    """Whether Jupyter Book numbers the chapters of this part or book."""
    settings = [item, item.get("defaults"), "chapters" in item and item.get("options")]
    is_on = any(isinstance(each, dict) and each.get("numbered") for each in settings)
    return is_on and ("chapters" in item or "parts" in item)


def listed_chapters(root: Path, paths: Sequence[str]) -> list[OutlineEntry]:
    """The table of contents of a Quarto, MyST or Jupyter Book source; empty for any other."""
    by_name = {name: path for path in paths for name in (path.rpartition(".")[0], path)}
    seen: set[int] = set()

    numbers = count(1)

    def numbered(listed: Sequence[OutlineEntry]) -> Iterator[OutlineEntry]:
        """Chapters are counted on from one part to the next."""
        for entry in listed:
            if not entry.file_path:
                yield replace(entry, children=tuple(numbered(entry.children)))
            else:
                yield replace(entry, number=entry.number or str(next(numbers)))

    def entries(item: object, depth: int = 0) -> Iterator[OutlineEntry]:
        if isinstance(item, str) and item in by_name:
            yield OutlineEntry("", file_path=by_name[item])
        # YAML's aliases can repeat a list, or put it inside itself.
        elif isinstance(item, list | dict) and id(item) not in seen:
            seen.add(id(item))
            if isinstance(item, list):
                yield from (entry for member in item for entry in entries(member, 2))
                return
            children = tuple(e for key in _NESTED for e in entries(item.get(key), depth + 1))
            if _is_numbered(item):
                children = tuple(numbered(children))
            names = [name for key in _NAMED if isinstance(name := item.get(key), str)]
            path = next((by_name[name] for name in names if name in by_name), "")
            if not names or "root" in item or depth < 2:
                yield from [OutlineEntry("", file_path=path), *children]
            else:
                yield OutlineEntry("" if path else names[-1], file_path=path, children=children)

    for name in ("_quarto.yml", "myst.yml", "_toc.yml"):
        with suppress(PageError, yaml.YAMLError, ValueError, RecursionError):
            seen.clear()
            listed = entries(yaml.safe_load(read_text(root / name)))
            if found := [entry for entry in listed if entry.file_path or entry.children]:
                return found
    return []
