"""Joining the dense and the BM25 rankings."""

from collections.abc import Sequence

Ranking = Sequence[tuple[str, float]]

LEXICAL_SHARE = 0.5  # Flat from 0.4 to 0.7.


def _scaled(ranking: Ranking, floor: float) -> dict[str, float]:
    span = ranking[0][1] - floor if ranking else 0
    return {key: (score - floor) / span if span > 0 else 1 for key, score in ranking}


def fuse(dense: Ranking, lexical: Ranking, depth: int) -> dict[str, float]:
    """Mix the scores, each scaled from 0 to 1. Unlike ranks, they say how far ahead the best is.

    A ranking that was cut at `depth` is scaled from its last score, which the passages that it
    left out cannot exceed.
    """
    near = _scaled(dense, dense[-1][1] if dense else 0)
    matched = _scaled(lexical, lexical[-1][1] if len(lexical) >= depth else 0)
    return {
        key: (1 - LEXICAL_SHARE) * near.get(key, 0) + LEXICAL_SHARE * matched.get(key, 0)
        for key in near | matched
    }
