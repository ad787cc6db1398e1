"""A short physics book, built by four generators to the same addresses, so that one Bookside
serves them all. The tag in each is the one that docs/widget.md gives."""

import re
import shutil
import subprocess
import sys
import textwrap

from math_core import LatexToMathML

from tests.sites.build import build_docusaurus, build_mdbook, build_mkdocs
from tests.widget.reader import ROOT

TITLE = "Oscillations and Waves"
REPEATED = "Keep the swing below ten degrees."
IN_DETAILS = "A thermal expansion of the rod makes a pendulum clock lose time in summer."
IN_TAB = "On Windows the simulator is installed with the winget package manager."
TOWNS = ["Leiden", "Paris", "Lima", "Quito", "Uppsala", "Turin", "Kew", "Bonn", "Madras", "Cairo"]
TOWNS += ["Oslo", "Kyoto", "Dublin", "Vienna", "Boston", "Sydney", "Lisbon", "Geneva"]
HISTORY = [
    f"In {1660 + 15 * n}, observers in {town} compared their clocks with the stars for "
    f"{12 + n} nights, wrote down each reading, and sent the tables to colleagues abroad."
    for n, town in enumerate(TOWNS)
]
FIGURE = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 300 170" width="300" height="170"
fill="none" stroke="#334" font-family="serif" font-style="italic" font-size="16">
<path d="M100 12h100" stroke-width="3"/><path d="M150 12v146" stroke-dasharray="4 4" stroke="#99a"/>
<path d="M82 130a136 136 0 0 0 136 0" stroke-dasharray="4 4" stroke="#99a"/>
<path d="M150 12l68 118" stroke-width="1.6"/><path d="M150 56a44 44 0 0 0 22-6"/>
<circle cx="218" cy="130" r="12" fill="#0d7268" stroke="none"/>
<g fill="#334" stroke="none"><text x="158" y="73">θ</text><text x="194" y="72">L</text>
<text x="236" y="135">m</text></g></svg>"""
PAGES = {
    "index": f"""# About this book

{TITLE} is a first course on things that swing, bounce and ripple. It assumes algebra and a little
Python. Each chapter ends with something to measure or to work out.
""",
    "pendulum": rf"""# The pendulum

A pendulum is a mass that hangs from a pivot and swings freely under gravity. Galileo noticed that
each swing takes the same time, and for three centuries the best clocks relied on it.

## The period

The **period** is the time that one full swing takes, out and back. For a string of length $L$ the
period depends on that length and on gravity, but not on the mass:

$$
T = 2\pi \sqrt{{\frac{{L}}{{g}}}}
$$

![A bob on a string of length L, pulled aside by an angle](FIGURE)

## Amplitude

The **amplitude** is the largest angle that the string makes with the vertical. A wide swing takes
slightly longer than a narrow one, because the restoring force grows as $\sin\theta$ rather than
in proportion to the angle itself. {REPEATED}

## Gravity elsewhere

The same pendulum keeps a different time on another world.

| World | Surface gravity | Swing of a metre pendulum |
|---|---|---|
| Earth | 9.81 | 2.0 seconds |
| Mars | 3.71 | 3.3 seconds |
| Moon | 1.62 | 4.9 seconds |

## Pendulum clocks

An **escapement** is the mechanism that gives the pendulum a small push on every swing and lets the
gears advance by one tooth. Without the escapement, friction would stop the clock within minutes.

DETAILS

## A short history

"""
    + "\n\n".join(HISTORY)
    + f"""

## Advice for the laboratory

{REPEATED}
""",
    "springs": r"""# Springs

A spring pulls back harder the further it is stretched, and so a mass on a spring oscillates.

## Stiffness

The **stiffness** is the force that a spring exerts for each metre of stretch. Hooke's law gives
that force as $F = -kx$, where the minus sign says that it points back towards rest.

## Damping

**Damping** is the loss of energy to friction, which makes each oscillation smaller than the last.
A car's shock absorbers are damped just enough to settle without bouncing.

## Resonance

**Resonance** is the growth of an oscillation that is pushed at its own natural frequency. Soldiers
break step on a bridge to avoid resonance.
""",
    "simulating": """# Simulating motion

A computer follows a motion by taking many small steps in time.

## Installing the simulator

TABS

## The Euler step

An **Euler step** updates the speed from the force, and then the position from the speed:

```python
def step(angle, speed, dt=0.01):
    # Gravity pulls the bob back.
    speed -= 9.81 * sin(angle) * dt
    return angle + speed * dt, speed
```
""",
}
TABS = {"Linux": "On Linux the simulator comes from the apt archive.", "Windows": IN_TAB}


def details(summary, text):
    return f"<details>\n<summary>{summary}</summary>\n\n{text}\n\n</details>"


def as_mathml(text):
    """As a site's KaTeX or MathJax would leave it."""
    convert = LatexToMathML().convert_with_local_state
    text = re.sub(
        r"(?s)\$\$(.+?)\$\$", lambda m: f"<div>{convert(m[1], displaystyle=True)}</div>", text
    )
    return re.sub(r"\$(.+?)\$", lambda m: convert(m[1], displaystyle=False), text)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def pages(under, *, tabs=None, folded=None, figure="pendulum.svg", maths=as_mathml):
    parts = {
        "TABS": tabs or "\n\n".join(details(*tab) for tab in TABS.items()),
        "DETAILS": folded or details("Why clocks drift", IN_DETAILS),
        "FIGURE": figure,
    }
    return {
        f"{under}{name}.md": re.sub("|".join(parts), lambda m: parts[m[0]], maths(text))
        for name, text in PAGES.items()
    }


def snippet(language, gateway):
    manual = (ROOT / "docs/widget.md").read_text("utf-8")
    code = re.search(rf"```{language}\n(.*?)```", manual, re.DOTALL)[1]
    return code.replace("https://tutor.example.org", gateway)


def mkdocs_source(folder, config="", maths=str):
    config += f"""
site_name: {TITLE}
use_directory_urls: false
nav: [{", ".join(f"{name}.md" for name in PAGES)}]
markdown_extensions:
  [pymdownx.arithmatex, pymdownx.details, pymdownx.superfences,
   pymdownx.tabbed: {{alternate_style: true}}]
theme:
  name: material
  font: false
  features: [navigation.footer]
  palette:
    - {{scheme: default, toggle: {{icon: material/brightness-7, name: Go dark}}}}
    - {{scheme: slate, toggle: {{icon: material/brightness-4, name: Go light}}}}
"""
    tabs = "\n\n".join(f'=== "{name}"\n\n    {text}' for name, text in TABS.items())
    folded = f'??? note "Why clocks drift"\n\n    {IN_DETAILS}'
    files = pages("docs/", tabs=tabs, folded=folded, maths=maths)
    return write(folder, files | {"mkdocs.yml": config, "docs/pendulum.svg": FIGURE})


def material(folder, gateway):
    return build_mkdocs(mkdocs_source(folder, snippet("yaml", gateway), as_mathml))


def mdbook(folder, gateway):
    contents = [f"- [{text.split(chr(10))[0][2:]}]({name}.md)" for name, text in PAGES.items()]
    files = {
        "book.toml": f'[book]\ntitle = "{TITLE}"',
        "src/SUMMARY.md": "\n".join(contents),
        "src/pendulum.svg": FIGURE,
        "theme/head.hbs": snippet("hbs", gateway),
    }
    return build_mdbook(write(folder, pages("src/") | files))


def sphinx(folder, gateway):
    config = f"project = '{TITLE}'\nextensions = ['myst_parser']\nhtml_extra_path = ['extra']\n"
    files = pages("", figure="extra/pendulum.svg")
    files["index.md"] += "\n```{toctree}\n" + "\n".join(list(PAGES)[1:]) + "\n```\n"
    files |= {"conf.py": config + snippet("python", gateway), "extra/pendulum.svg": FIGURE}
    command = [sys.executable, "-m", "sphinx", "--quiet", ".", "_build"]
    subprocess.run(command, cwd=write(folder, files), check=True)
    return folder / "_build"


def docusaurus(folder, gateway):
    items = "".join(f'<TabItem value="{n}">\n\n{text}\n\n</TabItem>\n' for n, text in TABS.items())
    imports = 'import Tabs from "@theme/Tabs";\nimport TabItem from "@theme/TabItem";\n\n'
    config = f"""\
        export default {{
          title: "{TITLE}", url: "https://book.example.org", baseUrl: "/", trailingSlash: false,
          {snippet("js", gateway).strip()}
          presets: [["classic", {{ docs: {{ routeBasePath: "/" }}, blog: false }}]],
          themeConfig: {{ navbar: {{ title: "{TITLE}" }} }},
        }};"""
    files = pages("docs/", tabs=f"{imports}<Tabs>\n{items}</Tabs>", figure="/pendulum.svg")
    files |= {"docusaurus.config.js": textwrap.dedent(config), "static/pendulum.svg": FIGURE}
    shutil.copy(ROOT / "widget/docusaurus/bookside.cjs", write(folder, files))
    return build_docusaurus(folder)


GENERATORS = {each.__name__: each for each in (docusaurus, material, mdbook, sphinx)}
