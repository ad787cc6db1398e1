"""Grouping vectors by greedy modularity: two groups join while more links them than chance would.

A fixed cosine between groups would split a loosely worded topic, or merge close ones.
"""

from collections.abc import Sequence

import networkx as nx
import numpy as np
from numpy.typing import NDArray

# Both are chosen by F1 on the tuning questions of benchmarks/gaps.py, whole and in small samples.
# A lower floor splits a lone topic; a higher one lets one weak edge join two small topics.
NEIGHBOURS = 8
MIN_TOTAL_WEIGHT = 35.0

Matrix = NDArray[np.float32]


def cluster_packed(packed: Sequence[bytes], similarity: float) -> list[list[int]]:
    """Groups of stored vectors, each with its most typical member first."""
    vectors = np.frombuffer(b"".join(packed), "<f2").astype(np.float32).reshape(len(packed), -1)
    vectors = np.nan_to_num(vectors, posinf=0, neginf=0)
    groups = []
    for members in cluster(vectors, similarity):
        typicality = vectors[members] @ vectors[members].mean(axis=0)
        groups.append([members[i] for i in np.argsort(-typicality, kind="stable")])
    return groups


def cluster(vectors: Matrix, similarity: float) -> list[list[int]]:
    """Groups of rows."""
    graph = _neighbour_graph(vectors, similarity)
    resolution = min(2 * graph.size("weight") / MIN_TOTAL_WEIGHT, 1)
    groups = nx.community.greedy_modularity_communities(graph, "weight", resolution)
    return sorted(map(sorted, groups))


def _neighbour_graph(vectors: Matrix, similarity: float) -> "nx.Graph[int]":
    """Each row's edges to its nearest others, weighted by cosine, and doubly if returned."""
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, 0)
    graph: nx.Graph[int] = nx.empty_graph(len(vectors))
    count = min(NEIGHBOURS, len(vectors))
    for a, row in enumerate(cosines):
        for b in np.argpartition(row, -count)[-count:].tolist():
            if row[b] >= similarity:
                returned = graph[a][b]["weight"] if graph.has_edge(a, b) else 0
                graph.add_edge(a, b, weight=returned + float(row[b]))
    return graph
