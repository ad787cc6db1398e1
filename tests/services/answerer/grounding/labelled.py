"""Measures the citation checker: `python -m tests.services.answerer.grounding.labelled [PART]`.

With a part's name, its mistakes are listed too.
"""

import sys
from collections import Counter
from functools import cache
from itertools import cycle
from pathlib import Path

from bookside.v1.common_pb2 import Passage, Source
from bookside_answerer.grounding.claims import read
from bookside_answerer.grounding.support import Evidence, backers
from bookside_book import read_book

HERE = Path(__file__).parent
GOOD = ("quote", "paraphrase")
BAD = ("wrong", "number", "outside")


@cache
def sections():
    """The sample book's sections, each as one source, by `page#anchor`."""
    book = read_book(
        HERE.parents[3] / "examples" / "book",
        count_tokens=lambda text: len(text.split()),
        max_tokens=500,
        overlap=0,
        site_url=None,
        base_url=None,
    )
    found = {}
    for passage in book.passages:
        page, _, anchor = passage.url.rpartition("/")[2].partition("#")
        found[f"{page}#{anchor}"] = Source(passage=Passage(**vars(passage)), similarity_score=0.7)
    return found


def sentences():
    halves = cycle(["tuning", "held-out"])
    for line in (HERE / "labelled_sentences.txt").read_text(encoding="utf-8").splitlines():
        if line == "@@ later":
            halves = cycle(["later"])
        elif line.startswith("@"):
            part, section = next(halves), line[2:]
        elif line and not line.startswith("#"):
            label, _, sentence = line.partition(" | ")
            kind, _, marked = label.partition(" ")
            yield part, kind, section, marked or section, sentence


def cited(section, marked, sentence):
    """The sections cited after checking, when the model saw all of both sections' pages."""
    pages = {name.partition("#")[0] for name in (section, marked)}
    names = [name for name in sections() if name.partition("#")[0] in pages]
    shown = dict(enumerate(map(evidence, names)))
    return [names[n] for n in backers(read(sentence), [names.index(marked)], shown)]


@cache
def evidence(name):
    return Evidence.of(sections()[name].passage)


@cache
def measure():
    """Counts of sentences and of right verdicts by part and kind, and the mistakes."""
    total, right, mistakes = Counter(), Counter(), []
    for part, kind, section, marked, sentence in sentences():
        after = cited(section, marked, sentence)
        allowed = {"wrong": ([], [section])}.get(kind, [[section] if kind in GOOD else []])
        total[part, kind] += 1
        right[part, kind] += after in allowed
        if kind == "wrong":
            total[part, "moved"] += 1
            right[part, "moved"] += after == [section]
        if after not in allowed:
            mistakes.append((part, kind, sentence, after))
    return total, right, mistakes


def score(parts, kinds):
    total, right, _ = measure()
    keys = [(part, kind) for part in parts for kind in kinds]
    return sum(right[key] for key in keys), sum(total[key] for key in keys)


if __name__ == "__main__":
    parts = list(dict.fromkeys(part for part, *_ in sentences()))
    for kinds in [GOOD, BAD, *([kind] for kind in (*GOOD, *BAD, "moved", "reversed"))]:
        scores = {part: score([part], kinds) for part in parts} | {"all": score(parts, kinds)}
        cells = (f"{part} {right}/{total}".ljust(18) for part, (right, total) in scores.items())
        print("+".join(kinds).ljust(22), *cells)
    for part, *mistake in measure()[2]:
        if part in sys.argv[1:]:
            print(*mistake, sep=" | ")
