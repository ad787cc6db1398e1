"""One small book, written for eight generators. Their builds are kept in `built/`.

python -m tests.sites.kiln SCRATCH [GENERATOR…]

builds them again in SCRATCH, which needs each generator on PATH, and VitePress (with
markdown-it-mathjax3), Astro and Starlight in SCRATCH/node_modules. Only the pages are kept,
without their scripts, styles and icons.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import indent

from tests.sites.build import build_docusaurus

BUILT = Path(__file__).parent / "built"
CODE = 'def fire(kiln):\n    if kiln.heat < 900 and kiln.name != "<a>":\n\n        kiln.wait(&nbsp)'
TEX = r"P = \sigma A T^4"
HOME = "This handbook teaches potters to work a kiln from the first load to the last."
CLAY = """Clay shrinks by about a tenth as it dries. Read [on firing](LINK) next.

## Wedging & kneading

Wedging drives the air out of the clay:

1. Cut the lump in half.
2. Slam one half on the other.

## Storage

The warranty on a pug mill lasts three years.[^w]

## Reclaiming

Dry scraps slake down in a day, to within 10<sup>-6</sup> of their weight.

[^w]: Only one year for studios.
"""
FIRING = f"""A kiln must warm slowly, or the pots crack.

## The controller

The controller runs this loop:

```python
{CODE}
```

| Cone | Heat |
|---|---|
| 04 | 1063 degrees |
| 6 | 1222 degrees |

WARNING

## Radiation

MATHS

## Fuel

TABS

## Exercises

How long does a bisque firing take?

SOLUTION

## Cooling

Leave the door shut until morning.
"""
WARNING, KEY = "Never open a hot kiln.", "About nine hours in all."
GAS, WOOD = "Open the gas valve slowly.", "Stoke the firebox hourly."


def pages(folder, head, link, *, suffix=".md", home="index", **parts):
    """Alphabetical order is not the reading order."""
    firing = FIRING
    defaults = {
        "WARNING": f"> {WARNING}",
        "MATHS": f"A wall radiates ${TEX}$ watts.",
        "TABS": f"**Gas**\n\n{GAS}\n\n**Wood**\n\n{WOOD}",
        "SOLUTION": f"<details>\n<summary>Solution</summary>\n\n{KEY}\n\n</details>",
    }
    for name, text in (defaults | parts).items():
        firing = firing.replace(name, text)
    return {
        f"{folder}/{home}{suffix}": head("Welcome", 1) + HOME,
        f"{folder}/wet{suffix}": head("Wet clay", 2) + CLAY.replace("LINK", link),
        f"{folder}/firing{suffix}": head("Firing", 3) + firing,
    }


def heading(title, _):
    return f"# {title}\n\n"


def front_matter(place):
    return lambda title, number: f"---\ntitle: {title}\n{place}: {number}\n---\n\n"


def tabs(tag):
    items = (f"<{tag.format(n)}>\n{text}\n</TabItem>" for n, text in [("Gas", GAS), ("Wood", WOOD)])
    return "<Tabs>\n" + "\n".join(items) + "\n</Tabs>"


MYST = pages(
    ".",
    heading,
    "firing.md",
    WARNING=f"```{{warning}}\n{WARNING}\n```",
    TABS=f"````{{tab-set}}\n```{{tab-item}} Gas\n{GAS}\n```\n"
    f"```{{tab-item}} Wood\n{WOOD}\n```\n````",
    SOLUTION=f"```{{admonition}} Solution\n:class: dropdown\n{KEY}\n```",
)
SOURCES = {
    "docusaurus": {
        "docusaurus.config.js": """export default {title: "Kiln Handbook", url: "https://kiln.test",
            baseUrl: "/book/", presets: [["classic", {docs: {routeBasePath: "/", showLastUpdateTime:
            false, editUrl: "https://kiln.test/edit"}, blog: false}]]}""",
        **pages(
            "docs",
            front_matter("sidebar_position"),
            "firing.md",
            WARNING=f":::warning\n{WARNING}\n:::",
            TABS="import Tabs from '@theme/Tabs';\nimport TabItem from '@theme/TabItem';\n\n"
            + tabs('TabItem value="{}"'),
        ),
    },
    "material": {
        "mkdocs.yml": """{site_name: Kiln Handbook, site_url: "https://kiln.test/book/",
            repo_url: "https://kiln.test/repo", edit_uri: edit/,
            theme: {name: material, features: [navigation.footer, content.action.edit]},
            nav: [index.md, {Making: [wet.md, firing.md]}],
            markdown_extensions: [admonition, footnotes, pymdownx.details, pymdownx.superfences,
            {pymdownx.highlight: {linenums: true}}, {pymdownx.tabbed: {alternate_style: true}},
            {pymdownx.arithmatex: {generic: true}}, {toc: {permalink: true}}]}""",
        **pages(
            "docs",
            heading,
            "firing.md",
            WARNING=f"!!! warning\n    {WARNING}",
            TABS=f'=== "Gas"\n    {GAS}\n\n=== "Wood"\n    {WOOD}',
            SOLUTION=f'??? success "Solution"\n{indent(KEY, "    ")}',
        ),
    },
    "mdbook": {
        "book.toml": '[book]\ntitle = "Kiln Handbook"\n'
        '[output.html]\nsite-url = "/book/"\nmathjax-support = true',
        "src/SUMMARY.md": "[Welcome](index.md)\n\n- [Wet clay](wet.md)\n- [Firing](firing.md)",
        **pages("src", heading, "firing.md", MATHS=rf"A wall radiates \\({TEX}\\) watts."),
    },
    "sphinx": {
        "conf.py": 'project = "Kiln Handbook"\nextensions = ["myst_parser", "sphinx_design"]\n'
        'myst_enable_extensions = ["dollarmath"]\nhtml_baseurl = "https://kiln.test/book/"',
        **MYST,
        "./index.md": f"# Welcome\n\n{HOME}\n\n```{{toctree}}\n:numbered:\nwet\nfiring\n```",
    },
    "jupyter-book": {
        "_config.yml": "title: Kiln Handbook\nhtml: {baseurl: 'https://kiln.test/book/'}",
        "_toc.yml": "format: jb-book\nroot: index\nchapters: [{file: wet}, {file: firing}]",
        **MYST,
    },
    "vitepress": {
        ".vitepress/config.mjs": """export default {title: "Kiln Handbook", base: "/book/",
            markdown: {math: true, lineNumbers: true}, themeConfig: {
            editLink: {pattern: "https://kiln.test/:path"}, sidebar: [{text: "Welcome", link: "/"},
            {text: "Making", items: [{text: "Wet clay", link: "/wet"},
            {text: "Firing", link: "/firing"}]}]}}""",
        **pages(
            ".",
            heading,
            "firing.md",
            WARNING=f"::: warning\n{WARNING}\n:::",
            SOLUTION=f"::: details Solution\n{KEY}\n:::",
        ),
    },
    "starlight": {
        "package.json": '{"type": "module", "dependencies": {"@astrojs/starlight": "*"}}',
        "astro.config.mjs": """import starlight from "@astrojs/starlight";
            export default {site: "https://kiln.test", base: "/book", integrations: [starlight({
            title: "Kiln Handbook", pagefind: false, editLink: {baseUrl: "https://kiln.test/"},
            sidebar: ["index", {label: "Making", items: ["wet", "firing"]}]})]}""",
        "src/content.config.js": """import {docsLoader} from "@astrojs/starlight/loaders";
            import {docsSchema} from "@astrojs/starlight/schema";
            import {defineCollection} from "astro:content";
            export const collections = {
                docs: defineCollection({loader: docsLoader(), schema: docsSchema()})};""",
        **pages(
            "src/content/docs",
            front_matter("weight"),
            "../firing/",
            suffix=".mdx",
            WARNING=f":::caution\n{WARNING}\n:::",
            TABS="import {Tabs, TabItem} from '@astrojs/starlight/components';\n\n"
            + tabs('TabItem label="{}"'),
        ),
    },
    # A theme with no landmarks and no telling class names, as many a teacher writes.
    "hugo": {
        "hugo.toml": 'baseURL = "https://kiln.test/book/"\ntitle = "Kiln Handbook"\n'
        "[markup.goldmark.renderer]\nunsafe = true\n[markup.highlight]\nlineNos = true",
        **dict.fromkeys(
            ["layouts/_default/single.html", "layouts/_default/list.html"],
            """<!doctype html><html lang="en"><title>{{ .Title }} | {{ site.Title }}</title>
            <div class="a"><a href="{{ site.Home.RelPermalink }}">{{ site.Title }}</a>
            <p>Notes from the pottery on the hill</p><ul>{{ range site.RegularPages }}
            <li><a href="{{ .RelPermalink }}">{{ .Title }}</a>{{ end }}</ul></div>
            <div class="b"><h1>{{ .Title }}</h1>{{ .TableOfContents }}{{ .Content }}
            {{ with .Prev }}<p><a href="{{ .RelPermalink }}">Next: {{ .Title }}</a>{{ end }}</div>
            <div class="c">Copyright the pottery. Built with Hugo.</div>""",
        ),
        **pages("content", front_matter("weight"), "../firing/", home="_index"),
    },
}
COMMANDS = {
    "material": "mkdocs build --quiet --site-dir out",
    "mdbook": "mdbook build --dest-dir out",
    "sphinx": "sphinx-build -q . out",
    "jupyter-book": "jupyter-book build -q .",
    "vitepress": "vitepress build . --outDir out",
    "starlight": "astro build --outDir out",
    "hugo": "hugo --quiet --destination out",
}
# MathJax's scripts stay, empty: they say that brackets in the text are maths.
_UNREAD = re.compile(
    r"<(script|style|svg)\b(?![^>]*(?i:mathjax))[^>]*>.*?</\1>|<link\b[^>]*(?:stylesheet|preload)[^>]*>"
    r'| style="(?![^"]*display)[^"]*"|(?<=>)\s+(?=\n *<(?:div|li|ul|nav|meta|/div|/li|/ul|/nav))',
    re.S,
)


def build(name, scratch):
    site = scratch / name
    for path, text in SOURCES[name].items():
        (site / path).parent.mkdir(parents=True, exist_ok=True)
        (site / path).write_text(text + "\n")
    if name == "docusaurus":
        return build_docusaurus(site)
    subprocess.run(COMMANDS[name].split(), cwd=site, check=True)
    return site / ("_build/html" if name == "jupyter-book" else "out")


def keep(name, built):
    shutil.rmtree(BUILT / name, ignore_errors=True)
    for file in [*built.rglob("*.html"), *built.glob("sitemap*.xml")]:
        kept = BUILT / name / file.relative_to(built)
        if "_static" not in kept.parts:
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_text(_UNREAD.sub("", file.read_text()))


if __name__ == "__main__":
    for name in sys.argv[2:] or SOURCES:
        keep(name, build(name, Path(sys.argv[1]).resolve()))
