"""How well each excerpt of the best passages answers the question."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bookside.v1.common_pb2 import Passage
from bookside.v1.search_pb2 import Intent, SearchResponse
from bookside.words import stems, wants_code
from bookside_answerer.quoted import listings
from bookside_answerer.quoted.excerpts import Excerpt, excerpts

# An excerpt's value mixes these. Each is a round number in the middle of a wide, flat optimum.
PER_LOGIT = 0.75
PER_RANK = -0.5
PER_RANK_ALONE = -1.0  # With no logits, the rank says all that is known of a passage.
PER_COVERAGE = 5.0
OPENING = 0.5  # A passage's first sentence tends to say what the rest is about.
# A question of the book's own, or lines of code for a reader who asked for none, match well
# and answer badly.
UNFIT = -2.5
SHOWN = 3.0  # For the first passage's code, when code is what the reader wants.
# The part of a better neighbour's lead that an excerpt gains, which keeps a thought together.
NEIGHBOUR = 0.5
# A subject carried over from the conversation is in most excerpts found, so it says little.
ADDED_TERM = 0.3
# Excerpts this far below the best are left out. A wider margin is longer, and barely more right.
MARGIN = 4.0
# A passage that holds this much less of the question than the first is about a neighbouring thing.
SHORTFALL = 0.2
# Of a listing, up to this many lines that match at least half as well as its best one.
LINES, NEAR = 3, 0.5


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    order: int
    """Its place in the passage."""
    excerpt: Excerpt
    value: float = 0
    listing: Excerpt | None = None
    """For a line, the code that it is from."""


class Wanted:
    """The question's stems, each weighed by its rarity in the book."""

    def __init__(self, found: SearchResponse) -> None:
        self._weights = {t.stem: t.rarity * (ADDED_TERM if t.added else 1) for t in found.terms}
        self._total = sum(self._weights.values()) or 1

    def share_in(self, text: str) -> float:
        return (
            sum(self._weights[s] for s in sorted(self._weights.keys() & stems(text))) / self._total
        )

    def telling_shares(self, texts: Sequence[str]) -> list[float]:
        """Like `share_in`, but a stem is shared out among the texts that hold it."""
        held = [sorted(self._weights.keys() & stems(text)) for text in texts]
        holders = Counter(stem for found in held for stem in found)
        return [sum(self._weights[stem] / holders[stem] for stem in found) for found in held]


def _quotable(
    passage: Passage, wanted: Wanted, *, needed: bool
) -> Iterator[tuple[Excerpt, Excerpt | None]]:
    """The passage's excerpts, with the best lines in place of a listing that is cut or long."""
    found = excerpts(passage.content)
    for excerpt in found:
        is_long = excerpt.kind == "code" and len(excerpt.markdown) > listings.LONG
        if not (is_long or listings.is_cut(passage, excerpt, found)):
            yield excerpt, None
            continue
        lines = listings.lines(excerpt)
        shares = wanted.telling_shares([line.markdown for line in lines])
        # With no line that matches, the first ones stand in only where the listing must be shown.
        least = max(shares, default=0) * NEAR or (0 if needed or len(found) == 1 else math.inf)
        best = sorted(range(len(lines)), key=lambda n: -shares[n])[:LINES]
        yield from ((lines[n], excerpt) for n in sorted(best) if shares[n] >= least)


def _names_subject(found: SearchResponse, rank: int) -> bool:
    subject = {term.stem for term in found.terms if term.added}
    return bool(subject and subject.intersection(stems(found.sources[rank].passage.search_text)))


def _passage_value(found: SearchResponse, rank: int) -> float:
    source = found.sources[rank]
    if found.intent == Intent.INTENT_SELECTION:
        return -MARGIN if rank else 0
    if rank and _names_subject(found, 0) and not _names_subject(found, rank):
        return -math.inf
    if source.HasField("rerank_score"):
        # The retriever weighed more than logits, so none counts for more than its first choice's.
        logit = min(source.rerank_score, found.sources[0].rerank_score)
        return PER_LOGIT * logit + PER_RANK * rank
    return -math.inf if found.sources[0].HasField("rerank_score") else PER_RANK_ALONE * rank


def candidates(found: SearchResponse) -> list[Candidate]:
    wanted = Wanted(found)
    about_code = listings.is_about_code(found.standalone_query)
    show = wants_code(found.standalone_query)
    valued: list[Candidate] = []
    best = -math.inf
    for rank, source in enumerate(found.sources):
        passage, base = source.passage, _passage_value(found, rank)
        held = wanted.share_in(passage.search_text)
        if rank == 0:
            first_holds = held
        elif held < first_holds - SHORTFALL or base + PER_COVERAGE * held + OPENING < best - MARGIN:
            continue
        parts = list(_quotable(passage, wanted, needed=show))
        own = [
            wanted.share_in(f"{passage.section_title} {e.lead} {e.header} {e.markdown}")
            for e, _ in parts
        ]
        for n, (excerpt, listing) in enumerate(parts):
            share = own[n] + NEIGHBOUR * (max(own[max(n - 1, 0) : n + 2]) - own[n])
            value = base + PER_COVERAGE * share + OPENING * (n == 0 and excerpt.kind == "sentence")
            value += UNFIT * (excerpt.asks or (excerpt.kind == "line" and not about_code))
            value += SHOWN * (show and not rank and excerpt.kind in ("code", "line"))
            valued.append(Candidate(passage, n, excerpt, value, listing))
            best = max(best, value)
    return valued
