"""How the time to read a book grows with its size.

python -m benchmarks.book_reading [BOOK]

Reads the book's pages, Markdown or else HTML, once and ten times over, first as more pages and then
as longer ones. Times are CPU seconds, the best of three, and include counting tokens.
"""

import argparse
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bookside_book import read_book
from bookside_embedder.tokens import token_counter

# Enough pages to time, whatever the book's size.
LEAST_PAGES = 100


def measure(name: str, pages: list[tuple[str, str]], count_tokens: Callable[[str], int]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        for number, (suffix, text) in enumerate(pages):
            Path(folder, f"page{number}{suffix}").write_text(text)
        times = []
        for _ in range(3):
            start = time.process_time()
            book = read_book(Path(folder), count_tokens=count_tokens)
            times.append(time.process_time() - start)
    size = sum(len(text) for _, text in pages) / 1e6
    print(f"{name:18} {len(pages):5} pages {size:5.1f} MB {len(book.passages):6} passages", end="")
    print(f" {min(times):6.2f} s")
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", type=Path, nargs="?", default=Path("examples/book/docs"))
    book = parser.parse_args().book
    files = sorted(book.rglob("*.md*")) or sorted(book.rglob("*.html"))
    texts = [(file.suffix, file.read_text("utf-8-sig")) for file in files]
    texts *= -(-LEAST_PAGES // len(texts))

    def copy(text: str, number: int) -> str:
        """Copies differ, so that few token counts are remembered from one to the next."""
        return re.sub(r"(?<= )the(?= )", f"the {number}", text)

    count_tokens = token_counter()
    once = [(suffix, copy(text, n)) for n, (suffix, text) in enumerate(texts)]
    more = [(suffix, copy(text, n)) for n, (suffix, text) in enumerate(texts * 10)]
    longer = [
        (suffix, "\n\n".join(text for _, text in more[at :: len(once)]))
        for at, (suffix, _) in enumerate(once)
    ]
    base = measure("as it is", once, count_tokens)
    for name, pages in (("10 times the pages", more), ("10 times as long", longer)):
        print(f"{'':18} {measure(name, pages, count_tokens) / base:.1f} times the time")


if __name__ == "__main__":
    main()
