"""Sources that only their own generator can read rightly: which they are, and their order."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import yaml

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


def listed_chapters(root: Path, paths: Sequence[str]) -> list[OutlineEntry]:
    """The table of contents of a Quarto, MyST or Jupyter Book source; empty for any other."""
    by_name = {name: path for path in paths for name in (path.rpartition(".")[0], path)}
    seen: set[int] = set()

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
