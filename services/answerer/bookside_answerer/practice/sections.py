"""Finding the section that teaches an item: by a heading, or by the words that they share."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cache, cached_property

from bookside.languages import Language
from bookside.v1 import common_pb2 as common
from bookside.v1.common_pb2 import Passage

TEACHING = (common.ROLE_UNSPECIFIED, common.ROLE_EXPLANATION, common.ROLE_CODE)
# BM25's usual damping of repeats.
SATURATION = 1.2


class Sections:
    def __init__(self, passages: Iterable[Passage], language: Language) -> None:
        self._passages = [passage for passage in passages if passage.role in TEACHING]
        self._language = language

    @cached_property
    def _holders(self) -> dict[str, dict[int, int]]:
        holders: dict[str, dict[int, int]] = defaultdict(dict)
        for at, passage in enumerate(self._passages):
            for stem, count in Counter(self._language.stems(passage.search_text)).items():
                holders[stem][at] = count
        return holders

    @cached_property
    def _headings(self) -> dict[frozenset[str], Passage]:
        # Text right under a heading comes before text under one of its subheadings.
        own = [(heading, p) for p in self._passages for heading in p.trail[-1:]]
        above = [(heading, p) for p in self._passages for heading in p.trail[:-1]]
        stems = cache(self._language.stems)
        headings: dict[frozenset[str], Passage] = {}
        for heading, passage in own + above:
            headings.setdefault(frozenset(stems(heading)), passage)
        return headings

    def headed(self, stems: frozenset[str]) -> Passage | None:
        """The start of the section whose heading has them all, and least besides."""
        fitting = [heading for heading in self._headings if stems and stems <= heading]
        return self._headings[min(fitting, key=len)] if fitting else None

    def best(self, stems: Collection[str], *, with_all: bool = False) -> Passage | None:
        """The first of the passages that are most about them."""
        scores: dict[int, float] = defaultdict(float)
        holders = [self._holders.get(stem, {}) for stem in sorted(stems)]
        for counts in filter(None, holders):
            rarity = math.log(1 + len(self._passages) / len(counts))
            for at, count in counts.items():
                scores[at] += rarity * count / (count + SATURATION)
        among = [at for at in scores if not with_all or all(at in counts for counts in holders)]
        return self._passages[max(among, key=lambda at: (scores[at], -at))] if among else None
