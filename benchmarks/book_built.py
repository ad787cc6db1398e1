"""How well a built site is read, against what a selector says is its main text.

python -m benchmarks.book_built BUILD --main SELECTOR [--furniture SELECTOR] [--exclude GLOB]

The selectors are for the measure alone: Bookside finds the text by itself. Each page's words are
counted with repeats against that page's passages. A stray word is one in a passage that the page's
main text does not have, as navigation would be.
"""

import argparse
import re
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from benchmarks.harness.built import dead_links
from bookside_book import read_book
from bookside_book.model import Rule
from bookside_embedder.tokens import token_counter

BREAKS = "p, div, li, dt, dd, td, th, pre, br, h1, h2, h3, h4, h5, h6, summary, label, sup, sub"


def words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text).lower()))


def main_words(file: Path, main: str, furniture: str) -> Counter[str]:
    data = re.sub(rb"<a(\s[^<>]*)/>", rb"<a\1></a>", file.read_bytes())
    page = LexborHTMLParser(data, encoding=True)
    for node in reversed(page.css(f"script, style, {furniture}".strip(", "))):
        node.decompose()
    for node in page.css(BREAKS):
        node.insert_before(" ")
        node.insert_after(" ")
    for picture in page.css("img[alt]"):
        picture.insert_after(f" {picture.attrs['alt'] or ''} ")
    return words(" ".join(node.text() for node in page.css(main)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--main", required=True, help="selects each page's main text")
    parser.add_argument("--furniture", default="", help="selects what is not text within it")
    parser.add_argument("--exclude", action="append", default=[])
    args = parser.parse_args()
    book = read_book(args.build, count_tokens=token_counter(), rules=list(map(Rule, args.exclude)))

    kept: defaultdict[str, Counter[str]] = defaultdict(Counter)
    last: dict[str, tuple[str, ...]] = {}
    for passage in book.passages:
        before = last.get(passage.file_path, ())
        new = [h for n, h in enumerate(passage.trail, 1) if passage.trail[:n] != before[:n]]
        kept[passage.file_path] += words(" ".join([*new, passage.search_text.partition("\n")[2]]))
        last[passage.file_path] = passage.trail
    # A page that was skipped for want of text counts too, in case it had some.
    empty = [s.files for s in book.summary.skipped if s.kind == "HTML" and "no text" in s.reason]
    total, lost, stray = 0, Counter[str](), Counter[str]()
    for path in [*kept, *(path for files in empty for path in files)]:
        expected = main_words(args.build / path, args.main, args.furniture)
        total += expected.total()
        lost += expected - kept[path]
        stray.update(word for word in kept[path] if word not in expected)
    urls = sorted({passage.url for passage in book.passages})
    dead = dead_links(urls, args.build, book.base)
    print(f"{book.summary.pages:,} pages; {1 - lost.total() / total:.2%} of {total:,} words kept")
    print("most often missing:", ", ".join(f"{word} ({n})" for word, n in lost.most_common(10)))
    print(
        f"{stray.total()} stray words:", ", ".join(f"{w} ({n})" for w, n in stray.most_common(10))
    )
    print(f"{len(dead)} dead of {len(urls):,} links", *dead[:10], sep="\n")


if __name__ == "__main__":
    main()
