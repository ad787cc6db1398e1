"""How the time to read a page grows with its formulas, exercises, terms and directives.

python -m benchmarks.markup_reading [BOOK]

With a BOOK, it counts instead the passages with markup left in them, and the formulas that typeset.

Each kind of markup is repeated 200 and 2,000 times on one page. Times are CPU seconds, the best of
three; a word counts as a token, so that the time is the readers' alone.
"""

import re
import sys
import tempfile
import time
from pathlib import Path

from bookside_book import ShownPage, read_book
from bookside_embedder.tokens import token_counter
from bookside_gateway.rendering.maths import typeset

CODE = re.compile(r"(`+).*?\1", re.S)
MARKUP = re.compile(r"size \d+\{|\{:|</?[a-z][\w:]*(?: [\w-]+=[^<>]*)?/?>")
REPEATS = 200
FORMULA = "<math><mfrac><msup><mi>v</mi><mn>@</mn></msup><mi>r</mi></mfrac></math>"
# A file's name, and its parts: each is a heading, then what is repeated with its number for `@`.
PAGES = {
    "mathml.md": [("", f"The speed {FORMULA}\n\n is high.\n\n")],
    "mathml.html": [("", f'<p id="a@">The speed {FORMULA} of <a href="#a@">[link]</a>.</p>')],
    "kramdown.md": [
        ("", '<div markdown="1">\nA **pot**{: data-type="term"} is a bowl, @.\n</div>\n')
    ],
    "glossary.md": [("## Glossary\n", "Term @\n: what it means\n\n")],
    "summaries.md": [("", "## Part @\nClay is wet.\n### Summary\nWet.\n")],
    "exercises.md": [("", "## Exercise @\nFire pot @.\n### Solution\nSlowly.\n")],
    "answer-list.md": [("## Exercises\n", "@. Fire pot @.\n"), ("## Answers\n", "@. Slowly.\n")],
    "choices.md": [("## Quiz\n", "Which is pot @?\n- [ ] This\n- [x] That\n\n")],
    "quiz.mdx": [("", '<Quiz question="Pot @?" options={["a", "b"]} answer={0} />\n\n')],
    "myst.md": [("", "```{note}\nCall {func}`fire@` first.\n```\n")],
    "plain.txt": [("", "Pot @ is fired slowly, at 900 °C.\n\n")],
}


def seconds(name: str, repeats: int) -> float:
    text = "".join(
        heading + "".join(part.replace("@", str(n + 1)) for n in range(repeats))
        for heading, part in PAGES[name]
    )
    times = []
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, f"page{Path(name).suffix}")).write_text(text, "utf-8")
        for _ in range(3):
            start = time.process_time()
            read_book(file, count_tokens=lambda text: len(text.split()))
            times.append(time.process_time() - start)
    return min(times)


def print_formulas(pages: list[ShownPage]) -> None:
    formulas = [
        e.text() for p in pages for e in p.tree.descendants() if e.tag == "math" and e.text()
    ]
    done = sum(typeset(f.strip("$"), display=f.startswith("$$"))[0] == "math" for f in formulas)
    if formulas:
        print(f"  {done:,} of {len(formulas):,} formulas typeset ({done / len(formulas):.1%})")


def check(root: Path) -> None:
    pages: list[ShownPage] = []
    passages = read_book(root, count_tokens=token_counter(), on_page=pages.append).passages
    left = [found[0] for p in passages if (found := MARKUP.search(CODE.sub("", p.content)))]
    print(f"{len(left)} of {len(passages):,} passages have markup left in them", *left[:10])
    print_formulas(pages)


def main() -> None:
    if sys.argv[1:]:
        return check(Path(sys.argv[1]))
    for name in PAGES:
        small, large = seconds(name, REPEATS), seconds(name, 10 * REPEATS)
        print(f"{name:16} {small:6.3f} s {large:6.3f} s {large / small:5.1f} times the time")


if __name__ == "__main__":
    main()
