"""How much of a book's text reaches its passages, and whether their links exist in a build.

python -m benchmarks.book_fidelity BOOK [--built FOLDER] [--base-url /]

The words to be found come from another parser, markdown-it-py, so that the reader does not mark
its own work. Each page's words are counted with repeats, against that page's passages.
"""

import argparse
import html
import re
from collections import Counter, defaultdict
from pathlib import Path

from markdown_it import MarkdownIt

from benchmarks.harness.built import dead_links
from bookside_book import read_book
from bookside_embedder.tokens import token_counter

PARSER = MarkdownIt().enable("table")
FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.S)
# Tags, and the names of props and their fields: syntax in any reading of the page.
SYNTAX = re.compile(r"</?[A-Za-z][\w.]*(?: [^<>\n]*)?/?>|^<[A-Z]\w*|^\s*\w+=|\b\w+: (?=\")", re.M)


def words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]+", text.lower()))


def page_words(file: Path) -> Counter[str]:
    found: Counter[str] = Counter()
    for token in PARSER.parse(FRONT_MATTER.sub("", file.read_text("utf-8-sig"))):
        if token.type == "inline":
            parts = (c.content or "\n" * c.type.endswith("break") for c in token.children or ())
            found += words(SYNTAX.sub(" ", "".join(parts)))
        elif token.type == "fence":
            found += words(token.content)
        else:
            found += words(html.unescape(SYNTAX.sub(" ", token.content)))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", type=Path)
    parser.add_argument("--built", type=Path, help="the folder that the site's generator built")
    parser.add_argument("--base-url", default="/")
    args = parser.parse_args()
    book = read_book(args.book, count_tokens=token_counter(), base_url=args.base_url)

    kept: defaultdict[str, Counter[str]] = defaultdict(Counter)
    seen: set[tuple[str, ...]] = set()
    for passage in book.passages:
        kept[passage.file_path] += words(passage.search_text.partition("\n")[2])
        for depth, heading in enumerate(passage.trail, 1):
            if (key := (passage.file_path, *passage.trail[:depth])) not in seen:
                seen.add(key)
                kept[passage.file_path] += words(heading)
    total, lost = 0, Counter[str]()
    for file in book.pages_dir.rglob("*.md*"):
        expected = page_words(file)
        total += expected.total()
        lost += expected - kept[file.relative_to(book.pages_dir).as_posix()]
    print(f"{1 - lost.total() / total:.2%} of {total:,} words are in their page's passages")
    print("most often missing:", ", ".join(f"{word} ({n})" for word, n in lost.most_common(12)))

    if args.built:
        urls = sorted({passage.url for passage in book.passages})
        dead = dead_links(urls, args.built, args.base_url)
        print(f"{len(dead)} dead of {len(urls)} links", *dead, sep="\n")


if __name__ == "__main__":
    main()
