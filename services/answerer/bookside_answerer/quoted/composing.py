"""Choosing the runs of excerpts that make an answer, and setting them as Markdown with marks."""

import re
from collections.abc import Sequence, Set
from itertools import groupby, pairwise

from bookside.languages import Language, cues, letters, say
from bookside.v1.common_pb2 import ROLE_EXERCISE, Passage
from bookside_answerer.quoted.material import Material, Quote
from bookside_answerer.quoted.relevance import Candidate

Run = list[Candidate]
"""Excerpts that follow one another in one section."""

ROOM = 800
# What a reader's attention costs, in chances of finding the answer: for each character, for each
# jump to another place, and for a run that opens by pointing at a sentence that is not shown.
# Lower ones score a little more on `make eval`, and read worse.
CHARACTER_COST, RUN_COST, DANGLING_COST = 0.00008, 0.03, 0.2
MAX_RUNS = 3
# Added to each length when gains are compared, or scraps would always come first.
SLACK = 100
# Outside code and maths, brackets round a number would be taken for a citation mark.
_LOOKS_LIKE_A_MARK = re.compile(r"(?s)(`+|~{3,}).*?\1|\$[^$\n]+\$|(?<![\w\\])\[(?=\d+\](?!\())")
_ENDS_A_BLOCK = ("|", "```", "~~~", "$$")
_MARKUP = re.compile(r"[\\`*_\[\]<>$|~]")


def escaped(title: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", title)


def label(text: str) -> str:
    """A paragraph that is all bold, which the widget sets as a label."""
    return f"**{escaped(text)}**"


def without_marks(markdown: str) -> str:
    return _LOOKS_LIKE_A_MARK.sub(lambda match: "\\[" if match[0] == "[" else match[0], markdown)


def _block(run: Run) -> str:
    first = run[0].excerpt
    if first.kind == "sentence":
        body = first.markdown + "".join(
            (" " if after.order == before.order + 1 else " … ") + after.excerpt.markdown
            for before, after in pairwise(run)
        )
    else:
        rows = filter(None, [first.header, *(candidate.excerpt.markdown for candidate in run)])
        body = ("  \n" if first.kind == "line" else "\n").join(rows)
    return f"{first.lead}\n\n{body}" if first.lead else body


def marked(markdown: str, marks: str) -> str:
    text = without_marks(markdown)
    return f"{text}\n\n{marks}" if text.endswith(_ENDS_A_BLOCK) else f"{text} {marks}"


def add_run(quote: Quote, run: Run) -> None:
    for _, group in groupby(run, lambda candidate: candidate.passage.id):
        own = list(group)
        text = "\n\n".join(_block(list(b)) for _, b in groupby(own, lambda c: c.excerpt.block))
        best_first = sorted(own, key=lambda candidate: -candidate.chance)
        quote.paragraphs.append(
            marked(text, quote.mark(own[0].passage, *(c.excerpt for c in best_first)))
        )


def _section(candidate: Candidate) -> tuple[str, ...]:
    return candidate.passage.file_path, *candidate.passage.trail


def _heading(passage: Passage) -> str:
    return " › ".join(passage.trail[1:][-2:] or [passage.title])


def add_runs(quote: Quote, runs: Sequence[Run], material: Material) -> None:
    """A part from another section is labelled, as is one that has no sentence to say what it is."""
    code = material.request.language
    for n, (_, own) in enumerate(groupby(runs, lambda run: _section(run[0]))):
        together = [candidate for run in own for candidate in run]
        passage, excerpt = together[0].passage, together[0].excerpt
        if passage.role == ROLE_EXERCISE:
            quote.paragraphs.append(label(say("From an exercise", code)))
        elif n:
            is_clear = passage.section_title != runs[0][0].passage.section_title
            title = passage.section_title if is_clear else " › ".join(passage.trail[-2:])
            quote.paragraphs.append(
                label(say("From “{title}”", code, title=title or passage.title))
            )
        elif excerpt.kind != "sentence" and not excerpt.lead:
            quote.paragraphs.append(label(_heading(passage)))
        add_run(quote, together)


def size(run: Run) -> int:
    """About the length that it is set in."""
    blocks = {(c.passage.id, c.excerpt.block): c.excerpt for c in run}.values()
    heads = sum(len(excerpt.lead) + len(excerpt.header) + 3 for excerpt in blocks)
    return heads + sum(len(candidate.excerpt.markdown) + 1 for candidate in run) + len(" [1]")


def _follows(before: Candidate, after: Candidate) -> bool:
    return before.passage is after.passage or (
        _section(before) == _section(after)
        and after.passage.position - before.passage.position <= 1
    )


def _dangles(candidate: Candidate, language: Language) -> bool:
    """Whether it needs what comes before it: as "This means…" does, or code that has no lead."""
    excerpt = candidate.excerpt
    if excerpt.kind == "code":
        return candidate.order > 0 and not excerpt.lead
    return excerpt.kind == "sentence" and cues.points_back(
        excerpt.lead or excerpt.markdown, language
    )


def _runs(among: Sequence[Candidate], taken: Set[int]) -> list[Run]:
    runs: list[Run] = []
    for n in sorted(taken):
        if n - 1 in taken and _follows(among[n - 1], among[n]):
            runs[-1].append(among[n])
        else:
            runs.append([among[n]])
    return runs


def _length(runs: Sequence[Run]) -> int:
    labels = {run[0].passage.section_title for run in runs}
    return sum(map(size, runs)) + sum(len(title) + 15 for title in sorted(labels)[1:])


def _grow(among: Sequence[Candidate], language: Language, room: int) -> set[int]:
    """Greedily, the excerpts that add the most for their length, each with what it needs."""
    sizes = [size([candidate]) for candidate in among]
    joins = [n > 0 and _follows(among[n - 1], among[n]) for n in range(len(among))] + [False]
    dangles = [_dangles(candidate, language) for candidate in among]
    # A piece is an excerpt, or one with the excerpts before it that it points back at.
    pieces = [
        range(n - back, n + 1)
        for n in range(len(among))
        if not among[n].excerpt.asks
        for back in range(3)
        if back <= n and all(joins[n - back + 1 : n + 1])
    ]
    taken: set[int] = set()

    def gain(piece: range) -> float:
        chance = length = 0.0
        for n in piece:
            if n not in taken:
                chance, length = chance + among[n].chance, length + sizes[n]
        first, last = piece[0], piece[-1]
        goes_on = first in taken or (joins[first] and first - 1 in taken)
        leads_in = last in taken or (joins[last + 1] and last + 1 in taken)
        jumps = bool(taken) * (1 - goes_on - leads_in) * RUN_COST
        cost = jumps + DANGLING_COST * (dangles[first] and not goes_on)
        return (chance - cost - CHARACTER_COST * length) / (length + SLACK)

    gains = {piece: gain(piece) for piece in pieces}
    while gains:
        best = max(gains, key=gains.__getitem__)
        if gains.pop(best) <= 0 and taken:
            break
        runs = _runs(among, taken.union(best))
        if (len(runs) <= MAX_RUNS and _length(runs) <= room) or (not taken and len(best) == 1):
            # The first piece makes every other a jump. A later one changes only its neighbours.
            changed = [
                p for p in gains if not taken or (best.start <= p.stop and p.start <= best.stop)
            ]
            taken.update(best)
            for piece in changed:
                if taken.issuperset(piece):
                    del gains[piece]
                else:
                    gains[piece] = gain(piece)
    return taken


def choose(among: Sequence[Candidate], language: Language, room: int = ROOM) -> list[Run]:
    """The likeliest run first; those of its section stay in the book's order."""
    by_chance = sorted(range(len(among)), key=lambda n: among[n].chance)
    best_copies = {letters(among[n].excerpt.markdown): n for n in by_chance}
    among = [among[n] for n in sorted(best_copies.values())]
    runs = _runs(among, _grow(among, language, room))
    chances: dict[tuple[str, ...], float] = {}
    for run in runs:
        chances[_section(run[0])] = chances.get(_section(run[0]), 0) + sum(c.chance for c in run)
    return sorted(runs, key=lambda run: -chances[_section(run[0])])
