"""Grouping the questions that the book did not serve by their meaning."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bookside.v1.common_pb2 import Citation
from bookside.v1.logger_pb2 import Gap

MAX_GAPS = 50
EXAMPLES = 5
COMMENTS = 3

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
    """Average linkage: join the two closest groups while their mean cosine reaches `similarity`.

    Following a chain of nearest neighbours finds the same groups in quadratic time.
    """
    cosines = vectors @ vectors.T
    cosines = np.maximum(cosines, cosines.T)  # exactly symmetric, or a chain could circle
    np.fill_diagonal(cosines, -np.inf)
    growing = {row: [row] for row in range(len(vectors))}
    finished: list[list[int]] = []
    chain: list[int] = []
    while growing:
        chain = chain or [next(iter(growing))]
        last = chain[-1]
        nearest = int(cosines[last].argmax())
        if cosines[last, nearest] < similarity:
            finished.append(sorted(growing.pop(chain.pop())))
            cosines[:, last] = -np.inf
        elif len(chain) > 1 and cosines[last, chain[-2]] >= cosines[last, nearest]:
            kept, joined = chain.pop(), chain.pop()
            a, b = len(growing[kept]), len(growing[joined])
            cosines[kept] = cosines[:, kept] = (a * cosines[kept] + b * cosines[joined]) / (a + b)
            cosines[:, joined] = -np.inf
            growing[kept] += growing.pop(joined)
        else:
            chain.append(nearest)
    return sorted(finished)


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
