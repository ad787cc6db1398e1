"""Sources that only their own generator can read rightly, and the warning that says so."""

from pathlib import Path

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
USE_THE_BUILD = "point Bookside at the built site (its folder or its address)"


def other_generator(root: Path) -> str:
    """The name of the generator whose source the folder is, if Bookside has no reader for it."""
    for folder in (root, root / "docs"):
        for name, ways in _SIGNS.items():
            if any(all((folder / file).exists() for file in way.split()) for way in ways):
                return name
    return ""
