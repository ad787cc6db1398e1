"""Choosing the unbroken runs of the book that a reply quotes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bookside.languages import Language, cues, letters
from bookside_answerer.quoted.relevance import Candidate, Stretch

# The characters that each quotation may take. The first two fit on a phone's screen.
ROOMS = (400, 340, 560)
# A further place is shown only if it has this chance of holding the answer.
WORTH_SHOWING = 0.03
# The share of its chance that a run keeps if it opens by pointing back, as "This means…" does.
DANGLING = 0.7
# Steps and listings are completed up to this length. Longer ones are for reading on the page.
LONGEST = 5000


@dataclass(frozen=True)
class Run:
    stretch: Stretch
    start: int
    end: int

    @property
    def shown(self) -> Stretch:
        return self.stretch[self.start : self.end]

    @property
    def key(self) -> Candidate:
        return max(self.shown, key=lambda candidate: candidate.chance)


def _sizes(stretch: Stretch, start: int) -> Iterator[int]:
    """About the length of each longer run from `start`."""
    size, block = 0, None
    for candidate in stretch[start:]:
        excerpt = candidate.excerpt
        size += len(excerpt.markdown) + 1
        if excerpt.block != block:
            size += len(excerpt.lead) + len(excerpt.head) + 4
        block = excerpt.block
        yield size


def _dangles(candidate: Candidate, language: Language) -> bool:
    excerpt = candidate.excerpt
    opening = excerpt.lead or excerpt.markdown
    return (excerpt.kind == "sentence" or bool(excerpt.lead)) and (
        opening[:1].islower() or cues.points_back(opening, language)
    )


def _best(
    among: Sequence[Stretch], taken: Sequence[Run], room: int, language: Language
) -> Run | None:
    """The likeliest run that fits. A single excerpt always fits."""
    shown = {id(candidate) for run in taken for candidate in run.shown}
    said = {letters(candidate.excerpt.markdown) for run in taken for candidate in run.shown}
    best, most = None, WORTH_SHOWING if taken else 0
    for stretch in among:
        chances = [c.chance * (letters(c.excerpt.markdown) not in said) for c in stretch]
        for start, first in enumerate(stretch):
            goes_on = bool(taken) and taken[-1].stretch is stretch and taken[-1].end == start
            kept = DANGLING if start and not goes_on and _dangles(first, language) else 1
            chance = 0.0
            for end, size in enumerate(_sizes(stretch, start), start + 1):
                if id(stretch[end - 1]) in shown or (size > room and end > start + 1):
                    break
                chance += kept * chances[end - 1] * min(room / size, 1)
                if chance > most:
                    best, most = Run(stretch, start, end), chance
    return best


def choose(among: Sequence[Stretch], language: Language, rooms: Sequence[int] = ROOMS) -> list[Run]:
    """The likeliest first. Two that meet are one."""
    taken: list[Run] = []
    for room in rooms:
        if not (run := _best(among, taken, room, language)):
            break
        last = taken[-1] if taken else None
        if (
            last
            and last.stretch is run.stretch
            and (last.end == run.start or run.end == last.start)
        ):
            taken[-1] = Run(run.stretch, min(last.start, run.start), max(last.end, run.end))
        else:
            taken.append(run)
    return taken


def completed(run: Run, *, whole_listing: bool) -> Run:
    """With the rest of its steps, since a reader must not stop halfway; or of its listing."""
    stretch, start, end = run.stretch, run.start, run.end
    if whole_listing and run.key.excerpt.kind == "code":
        block = [n for n, c in enumerate(stretch) if c.excerpt.block == run.key.excerpt.block]
        start, end = min(start, block[0]), max(end, block[-1] + 1)
    while (
        end < len(stretch) and stretch[end - 1].excerpt.kind == stretch[end].excerpt.kind == "step"
    ):
        end += 1
    longer = replace(run, start=start, end=end)
    return longer if max(_sizes(longer.shown, 0)) <= LONGEST else run


def whole(among: Sequence[Stretch], room: int = LONGEST) -> list[Run]:
    """Each from its start, for as long as there is room."""
    runs: list[Run] = []
    for stretch in among:
        if fitting := [size for size in _sizes(stretch, 0) if size <= room] or [room] * (not runs):
            runs.append(Run(stretch, 0, len(fitting)))
            room -= fitting[-1]
    return runs
