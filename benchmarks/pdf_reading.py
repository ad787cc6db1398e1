"""How much of a PDF's text is kept, whether its links are right, and how cost grows with pages.

    python -m benchmarks.pdf_reading /usr/share/debian-reference/debian-reference.en.pdf

A sentence is one that `pdftotext` prints with at least six words, a capital at its start and a
full stop at its end. It is kept if its letters and digits are in the passages, in the same order
with nothing between them. A sentence's link is right if it is to the page on which the sentence
starts. Growth is measured on 100 evenly spaced pages, once and ten times over.
Needs poppler-utils.
"""

import re
import subprocess
import sys
import tempfile
import unicodedata
from collections import Counter
from pathlib import Path

import click
import pypdfium2

from bookside_book import read_book

OPENING_LETTERS = 25
MEASURE = """
import resource, sys
from pathlib import Path
from bookside_book import read_book
read_book(Path(sys.argv[1]), count_tokens=lambda text: len(text.split()))
both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
print(sum(u.ru_utime + u.ru_stime for u in both), *(u.ru_maxrss // 1024 for u in both))
"""


def letters(text):
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


def sentences_of(pdf):
    text = subprocess.run(["pdftotext", pdf, "-"], capture_output=True, check=True).stdout.decode()
    for block in re.split(r"\n\n|\f", text):
        for sentence in re.split(r"(?<=[.!?])\s+", block):
            if re.fullmatch(r"[A-Z].*\S[.!?]", sentence, re.S) and len(sentence.split()) >= 6:
                yield " ".join(sentence.split())


def kept_text(passages):
    """The passages in order, with each heading where it begins."""
    trail = ()
    for passage in passages:
        yield from (name for name in passage.trail if name not in trail)
        yield passage.search_text.partition("\n")[2]
        trail = passage.trail


def links(pdf, passages):
    """Each sentence of the passages whose opening `pdftotext` prints, and if its link is right."""
    text = subprocess.run(["pdftotext", "-raw", pdf, "-"], capture_output=True, check=True).stdout
    pages = [letters(page) for page in text.decode().split("\f")]
    for passage in passages:
        cited = int(passage.url.partition("#page=")[2] or 1) - 1
        for sentence in re.split(r"(?<=[.!?])\s+|\n", passage.search_text.partition("\n")[2]):
            opening = letters(sentence)[:OPENING_LETTERS]
            is_prose = re.fullmatch(r"[A-Z].*\S[.!?]", sentence) and len(sentence.split()) >= 6
            if is_prose and (opening in pages[cited] or any(opening in page for page in pages)):
                yield sentence, opening in pages[cited]


def cost(pdf, pages):
    source, longer = pypdfium2.PdfDocument(pdf), pypdfium2.PdfDocument.new()
    # Both files repeat the same pages, since some pages cost several times what others do.
    chosen = [n * len(source) // 100 for n in range(100)]
    longer.import_pages(source, chosen * (pages // 100))
    with tempfile.TemporaryDirectory() as folder:
        longer.save(file := Path(folder, "long.pdf"))
        printed = subprocess.check_output([sys.executable, "-c", MEASURE, file])
    return map(float, printed.split())


@click.command(help=__doc__)
@click.argument("pdf", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--misses", is_flag=True, help="Print each sentence that is not kept, or is mislinked."
)
@click.option("--growth/--no-growth", default=True, help="Read 100 and 1,000 pages too.")
@click.option(
    "--transcript", type=click.File(), help="For a scan: count this text's words instead."
)
def main(pdf, misses, growth, transcript):
    passages = read_book(pdf, count_tokens=lambda text: len(text.split())).passages
    if transcript:
        texts = transcript.read(), " ".join(kept_text(passages))
        printed, read = (Counter(re.findall(r"\w+", text.casefold())) for text in texts)
        print(f"kept {(printed & read).total() / printed.total():.1%} of {printed.total():,} words")
        return
    kept, sentences = letters("".join(kept_text(passages))), list(sentences_of(pdf))
    lost = [sentence for sentence in sentences if letters(sentence) not in kept]
    if misses:
        print(*lost, sep="\n")
    print(f"kept {1 - len(lost) / len(sentences):.1%} of {len(sentences):,} sentences")
    checked = list(links(pdf, passages))
    wrong = [sentence for sentence, is_right in checked if not is_right]
    if misses:
        print(*wrong, sep="\n")
    print(f"{len(checked) - len(wrong):,} of {len(checked):,} sentences' links open their page")
    for pages in (100, 1000) if growth else ():
        seconds, own, extracting = cost(pdf, pages)
        print(f"{pages:,} pages: {seconds:.1f} CPU s, peaks of {own:.0f} + {extracting:.0f} MB")


if __name__ == "__main__":
    main()
