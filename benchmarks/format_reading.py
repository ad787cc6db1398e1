"""How much prose LaTeX, EPUBs, transcripts and archives keep, and how their reading time grows.

    python -m benchmarks.format_reading FILE...
    python -m benchmarks.format_reading

The words to be found come from other parsers, so that a reader does not mark its own work: pandoc
for LaTeX, lxml for HTML and markdown-it-py for Markdown. They are counted with repeats. What is
held back is published for this, and formulas are counted apart.

With no FILE, a file of each format is read, and one of ten times its size. Times are CPU seconds,
the best of five.
"""

import html
import json
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

import lxml.html
from lxml import etree

from benchmarks.book_fidelity import page_words, words
from benchmarks.harness import files
from benchmarks.markup_reading import print_formulas
from bookside_book import read_book
from bookside_book.model import Rule

NOT_PROSE = "//*[local-name()='nav' or local-name()='math' or local-name()='style']|//script|//head"
BLOCKS = re.compile(r"(?i)(?=</?(?:p|div|li|t[dh]|h\d|br|d[td]|figcaption|blockquote)\b)")
JEKYLL_COMMENT = re.compile(r"\{% comment %\}.*?\{% endcomment %\}", re.S)
PARSER = lxml.html.HTMLParser(encoding="utf-8")
TEXT = "Clay shrinks as it dries, and again in the kiln. Allow an eighth for pot @."
SECTION = (
    rf"\section{{Pot @}}\label{{@}}{TEXT} See \ref{{@}}, and $\v{{x}} \in \R$."
    r"\begin{itemize}\item \emph{Dry} it.\end{itemize}"
    r"\begin{exercise}Fire it.\end{exercise}\begin{solution}Slowly.\end{solution}"
)
MACROS = r"\newcommand\R{\mathbb{R}}\renewcommand\v[1]{\mathbf{#1}}"


def each(text, n):
    return {f"{at}": text.replace("@", str(at)) for at in range(n)}


def pages(n):
    return {f"{at}.html": files.course_page(at, text) for at, text in each(TEXT * 5, n).items()}


def epub(n):
    links = "".join(each('<li><a href="@">Pot @</a></li>', n).values())
    return files.epub(each(f"<p>{TEXT}</p>" * 10, n), links)


GROWTH = [
    ("sections.tex", 200, lambda n: files.latex("".join(each(SECTION, n).values()), MACROS)),
    ("words.tex", 20_000, lambda n: files.latex("clay dries. " * (n // 2))),
    ("chapters.epub", 100, epub),
    ("cues.vtt", 2000, lambda n: files.captions(*[(3 * at, TEXT) for at in range(n)])),
    ("files.zip", 200, lambda n: files.zipped({f"{k}.txt": v for k, v in each(TEXT, n).items()})),
    ("pages.imscc", 200, lambda n: files.cartridge({"Week 1": pages(n)})),
]


def read(file, **options):
    return read_book(file, count_tokens=lambda text: len(text.split()), **options)


def seconds(name, data):
    with tempfile.TemporaryDirectory() as folder:
        # Written anew each time, so that an archive is unpacked anew.
        (file := Path(folder, name)).write_bytes(data if isinstance(data, bytes) else data.encode())
        start = time.process_time()
        read(file)
        return time.process_time() - start


def html_words(markup):
    page = lxml.html.document_fromstring(BLOCKS.sub(" ", f"{markup}<p>").encode(), PARSER)
    for element in page.xpath(NOT_PROSE):
        element.drop_tree()
    return words(page.text_content())


def latex_words(file):
    command = ["pandoc", "--quiet", "--to", "json", file.name]
    done = subprocess.run(command, cwd=file.parent, capture_output=True, check=False)
    # pandoc fails on some preambles. Away from the files that it inputs, it reads the rest.
    alone = ["pandoc", "--quiet", "--from", "latex", "--to", "json"]
    printed = done.stdout or subprocess.check_output(alone, input=file.read_bytes())
    found = Counter()

    def note(node):
        if node.get("t") == "Str":
            found.update(words(node["c"]))
        return node

    json.loads(json.dumps(json.loads(printed)["blocks"]), object_hook=note)
    return found


def member_words(archive, name):
    text = archive.read(name).decode(errors="replace")
    if name.endswith((".html", ".htm", ".xhtml")):
        return html_words(re.sub(r"<(title|script|a)(\s[^<>]*)?/>", "", text))
    if name.endswith((".md", ".mdx")):
        with tempfile.TemporaryDirectory() as folder:
            (page := Path(folder, "page.md")).write_text(JEKYLL_COMMENT.sub("", text), "utf-8")
            return page_words(page)
    if name.endswith(".xml") and "<topic " in text:
        return html_words(etree.fromstring(text.encode()).findtext("{*}text"))
    return Counter()


def expected_words(file):
    if file.suffix == ".tex":
        return latex_words(file)
    if file.suffix in (".vtt", ".srt"):
        cues = re.findall(r"-->.*\n((?:.+\n?)*)", file.read_text("utf-8-sig"))
        return words(html.unescape(re.sub("<[^>]*>", "", " ".join(cues))))
    with zipfile.ZipFile(file) as archive:
        return sum((member_words(archive, name) for name in archive.namelist()), Counter())


def measure(file):
    shown = []
    book = read(file, rules=[Rule("*", include=True)], all_files=True, on_page=shown.append)
    kept, seen = Counter(), set()
    # A cartridge's PDFs and slides would make up for words that its pages had lost.
    counted = {page.url_path for page in shown if page.format not in ("PDF", "Word", "PowerPoint")}
    paths = {p.file_path for p in book.passages if unquote(p.url.partition("#")[0]) in counted}
    for passage in (p for p in book.passages if p.file_path in paths):
        kept += words(re.sub(r"\\[a-zA-Z]+", " ", passage.search_text.partition("\n")[2]))
        for depth, heading in enumerate(passage.trail, 1):
            if (key := (passage.file_path, *passage.trail[:depth])) not in seen:
                seen.add(key)
                kept += words(heading)
    expected = expected_words(file)
    if not expected:
        sys.exit(f"{file}: the other parser finds no prose in it")
    lost = expected - kept
    print(f"{file.name}: {1 - lost.total() / expected.total():.2%} of {expected.total():,} words")
    print("  most often missing:", ", ".join(f"{word} ({n})" for word, n in lost.most_common(8)))
    print_formulas(shown)


def main():
    for file in sys.argv[1:]:
        measure(Path(file))
    for name, size, make in GROWTH if len(sys.argv) < 2 else ():
        made = make(size), make(10 * size)
        rounds = [[seconds(name, data) for data in made] for _ in range(5)]
        small, large = map(min, zip(*rounds, strict=True))
        print(f"{name}: {size:,} in {small:.2f} s, ten times as many in {large / small:.1f}x that")


if __name__ == "__main__":
    main()
