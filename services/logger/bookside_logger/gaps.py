"""Grouping the questions that the book did not serve by their meaning."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import heappop, heappush

import numpy as np
from numpy.typing import NDArray

from bookside.v1.common_pb2 import Citation
from bookside.v1.logger_pb2 import Gap

MAX_GAPS = 50
EXAMPLES = 5
COMMENTS = 3
# Both chosen on the tuning questions of benchmarks/gaps.py. Without the floor, the questions of
# a lone topic would be all that chance has to go by, and would be split.
NEIGHBOURS = 8
MIN_TOTAL_WEIGHT = 200.0

Matrix = NDArray[np.float32]


@dataclass(frozen=True)
class Wording:
    """One way that a question was put, and how often it went unserved."""

    question: str
    declined: int
    downvoted: int
    model: str | None
    vector: bytes | None
    nearest: Citation | None
    comments: list[str]


def find_gaps(wordings: Sequence[Wording], similarity: float) -> list[Gap]:
    """Largest first. Only vectors of one model are compared; a wording with none stands alone."""
    groups = [[wording] for wording in wordings if not wording.vector]
    by_model: dict[tuple[str | None, int], list[Wording]] = {}
    for wording in wordings:
        if wording.vector:
            by_model.setdefault((wording.model, len(wording.vector)), []).append(wording)
    for alike in by_model.values():
        packed = b"".join(wording.vector or b"" for wording in alike)
        vectors = np.frombuffer(packed, "<f2").astype(np.float32).reshape(len(alike), -1)
        vectors = np.nan_to_num(vectors, posinf=0, neginf=0)
        for members in cluster(vectors, similarity):
            typicality = vectors[members] @ vectors[members].mean(axis=0)
            groups.append([alike[members[i]] for i in np.argsort(-typicality, kind="stable")])
    groups.sort(key=lambda group: -sum(wording.declined + wording.downvoted for wording in group))
    return [_gap(group) for group in groups[:MAX_GAPS]]


def cluster(vectors: Matrix, similarity: float) -> list[list[int]]:
    """Groups of rows, by greedy modularity: two groups join while more links them than chance.

    A fixed cosine between groups would split a loosely worded topic, or merge close ones.
    """
    links = _links(vectors, similarity)
    groups = {row: [row] for row in links}
    degree = {row: sum(weights.values()) for row, weights in links.items()}
    total = max(sum(degree.values()), MIN_TOTAL_WEIGHT)

    def offer(a: int, b: int) -> tuple[float, int, int]:
        return degree[a] * degree[b] / total - links[a][b], a, b

    offers = sorted(offer(a, b) for a in links for b in links[a] if a < b)
    while offers and offers[0][0] < 0:
        _, a, b = best = heappop(offers)
        if a not in groups or b not in groups:
            continue
        if best != offer(a, b):  # one of them has grown since
            heappush(offers, offer(a, b))
            continue
        if len(links[a]) < len(links[b]):
            a, b = b, a
        groups[a] += groups.pop(b)
        degree[a] += degree[b]
        for other, weight in links.pop(b).items():
            del links[other][b]
            if other != a:
                links[a][other] = links[other][a] = links[a].get(other, 0) + weight
                heappush(offers, offer(a, other))
    return sorted(map(sorted, groups.values()))


def _links(vectors: Matrix, similarity: float) -> dict[int, dict[int, float]]:
    """Each row's ties to its nearest others, weighed by cosine, and doubly if returned."""
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, 0)
    links: dict[int, dict[int, float]] = {row: {} for row in range(len(vectors))}
    count = min(NEIGHBOURS, len(vectors))
    for a, row in enumerate(cosines):
        for b in np.argpartition(row, -count)[-count:].tolist():
            if row[b] >= similarity:
                links[a][b] = links[b][a] = links[a].get(b, 0) + float(row[b])
    return links


def _gap(group: list[Wording]) -> Gap:
    sections = {wording.nearest.url: wording.nearest for wording in group if wording.nearest}
    votes: Counter[str] = Counter()
    for wording in group:
        if wording.nearest:
            votes[wording.nearest.url] += wording.declined + wording.downvoted
    comments = dict.fromkeys(comment for wording in group for comment in wording.comments)
    return Gap(
        declined=sum(wording.declined for wording in group),
        downvoted=sum(wording.downvoted for wording in group),
        examples=[wording.question for wording in group[:EXAMPLES]],
        nearest_section=sections[votes.most_common(1)[0][0]] if votes else None,
        comments=list(comments)[:COMMENTS],
    )
