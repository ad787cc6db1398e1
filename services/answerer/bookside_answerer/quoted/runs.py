"""Choosing the unbroken runs of the book that a reply quotes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from bookside.languages import cues
from bookside.v1.common_pb2 import ROLE_WORKED_EXAMPLE
from bookside_answerer.quoted.excerpts import is_fragment
from bookside_answerer.quoted.relevance import Candidate, Stretch

# How long the reply may be after each quotation is added. The first two fill a phone's screen.
SCREEN = 800
LENGTHS = (410, SCREEN, 1160, 1490)
MAX_PLACES, LONGEST_STEP = 3, 600
# What a quotation takes besides its text and its section's name.
FRAME = 16
# A further place is shown only if it has this chance of holding the answer.
WORTH_SHOWING = 0.01
# A reader who reads past the first screen has found its ranking wrong, so from there the chances
# are raised to this power, which evens them out.
FLATTEN = 0.7
# What it costs to push a chance off the first screen, by making an earlier quotation longer.
PUSH = 4
# The share of its chance that a run keeps if it opens by pointing back, as "This means…" does,
# and if it opens in the middle of a sentence.
DANGLING, FRAGMENT = 0.8, 0.4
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
        if candidate.block != block:
            size += len(excerpt.lead) + len(excerpt.head) + 4
        block = candidate.block
        yield size


def _kept(stretch: Stretch, start: int) -> float:
    """The share of its chance that a run keeps, by how well it reads from `start`."""
    excerpt = stretch[start].excerpt
    opening = excerpt.lead or (excerpt.markdown if excerpt.kind == "sentence" else "")
    if start and is_fragment(opening):
        return FRAGMENT
    return DANGLING if start and cues.points_back(opening, excerpt.language) else 1


def _length(run: Run) -> int:
    return FRAME + len(run.shown[0].passage.section_title) + max(_sizes(run.shown, 0))


def _on_screen(taken: Sequence[Run]) -> float:
    """The chance that the first screen holds the answer."""
    chance, length = 0.0, 0
    for run in taken:
        length += FRAME + len(run.shown[0].passage.section_title)
        sized = zip(run.shown, _sizes(run.shown, 0), strict=True)
        chance += sum(candidate.chance for candidate, size in sized if length + size <= SCREEN)
        length += max(_sizes(run.shown, 0))
    return chance


def _joined(taken: Sequence[Run], new: Run) -> list[Run]:
    """Runs that meet become one, in the place of the first."""
    met = [
        r for r in taken if r.stretch is new.stretch and r.start <= new.end and new.start <= r.end
    ]
    start, end = min(r.start for r in [*met, new]), max(r.end for r in [*met, new])
    whole = Run(new.stretch, start, end)
    return [whole if r is met[0] else r for r in taken if not any(r is m for m in met[1:])]


def _with_run(taken: list[Run], run: Run, size: int, room: int) -> list[Run] | None:
    """None if it would be one place too many, or has no room for its heading."""
    if any(r.stretch is run.stretch and (r.end == run.start or r.start == run.end) for r in taken):
        return _joined(taken, run)
    fits = size + FRAME + len(run.stretch[0].passage.section_title) <= room
    is_least = not taken and run.end == run.start + 1
    return [*taken, run] if len(taken) < MAX_PLACES and (fits or is_least) else None


def _with_best(among: Sequence[Stretch], taken: list[Run], length: int, least: float) -> list[Run]:
    """With the likeliest run that fits, if it has the `least` chance. One excerpt always fits."""
    room = min(length - sum(map(_length, taken)), LONGEST_STEP)
    said = {candidate.excerpt.letters for run in taken for candidate in run.shown}
    power, seen = 1 if length <= SCREEN else FLATTEN, _on_screen(taken)
    best, most = taken, least**power
    for stretch in among:
        new = [c.chance**power * (c.excerpt.letters not in said) for c in stretch]
        before = [0, *accumulate(new)]
        own = [run for run in taken if run.stretch is stretch]
        shown = {n for run in own for n in range(run.start, run.end)}
        for start in range(len(stretch)):
            if before[-1] - before[start] <= most:
                break
            goes_on = any(run.end == start for run in own)
            for end, size in enumerate(_sizes(stretch, start), start + 1):
                if end - 1 in shown or (size > room and (taken or end > start + 1)):
                    break
                worth = (before[end] - before[start]) * (room / size if size > room else 1)
                if worth > most and not goes_on:
                    worth *= _kept(stretch, start)
                if worth <= most:
                    continue
                if longer := _with_run(taken, Run(stretch, start, end), size, room):
                    if len(longer) <= len(taken):
                        worth -= PUSH * max(seen - _on_screen(longer), 0)
                    if worth > most:
                        best, most = longer, worth
    return best


def choose(among: Sequence[Stretch], lengths: Sequence[int] = LENGTHS) -> list[Run]:
    """The likeliest first. `among` is in the search's order."""
    taken: list[Run] = []
    for length in lengths:
        longer = _with_best(among, taken, length, WORTH_SHOWING * bool(taken))
        if length == LENGTHS[-1] and len(longer) == 1 and longer is not taken and taken:
            # A section can be wrong however sure it looks, so it never gets all of the room.
            others = [s for s in among if s[0].passage.url != taken[0].key.passage.url]
            longer = max(longer, _with_best(others[:1], taken, length, 0), key=len)
        taken = longer
    return taken


def completed(run: Run, *, whole_example: bool) -> Run:
    """With the rest of its steps, since a reader must not stop halfway; or of its example."""
    stretch, start, end = run.stretch, run.start, run.end
    if whole_example and run.key.passage.role == ROLE_WORKED_EXAMPLE:
        return whole([[replace(candidate, chance=0) for candidate in stretch]])[0]
    if whole_example and run.key.excerpt.kind == "code":
        block = [n for n, c in enumerate(stretch) if c.block == run.key.block]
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
