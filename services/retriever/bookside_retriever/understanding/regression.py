"""Softmax regression, over vectors or over named features."""

import zlib
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

BUCKETS = 1 << 15
STEPS = 60


def softmax(logits: Floats) -> Floats:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    chances: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return chances


def buckets(features: Sequence[str]) -> list[int]:
    return [zlib.crc32(feature.encode(errors="replace")) % BUCKETS for feature in features]


def _descend(
    predict: Callable[[Floats], Floats],
    gradient: Callable[[Floats], Floats],
    size: int,
    classes: Sequence[int],
    *,
    rate: float,
    ridge: float,
) -> Floats:
    """Adam over the whole batch, which gives the same weights on every run."""
    truth = np.eye(max(classes) + 1, dtype=np.float32)[list(classes)]
    weights = np.zeros((size, truth.shape[1]), np.float32)
    mean, squares = np.zeros_like(weights), np.zeros_like(weights)
    for step in range(1, STEPS + 1):
        slope = gradient(softmax(predict(weights)) - truth) + ridge * weights
        mean += 0.2 * (slope - mean)
        squares += (slope**2 - squares) / step
        weights -= rate * mean / (np.sqrt(squares) + 1e-3)
    return weights


def fit_vectors(vectors: Floats, classes: Sequence[int], *, ridge: float) -> Floats:
    """Weights such that `vector @ weights` gives each class's logit."""
    return _descend(
        lambda weights: vectors @ weights,
        lambda errors: vectors.T @ errors,
        vectors.shape[1],
        classes,
        rate=1,
        ridge=ridge,
    )


def fit_features(rows: Sequence[Sequence[str]], classes: Sequence[int], *, ridge: float) -> Floats:
    """Weights such that `weights[buckets(row)].sum(0)` gives each class's logit."""
    lengths = [len(row) for row in rows]
    used, columns = np.unique([key for row in rows for key in buckets(row)], return_inverse=True)
    row_starts = np.cumsum([0, *lengths[:-1]])
    by_column = np.argsort(columns, kind="stable")
    rows_by_column = np.repeat(np.arange(len(rows)), lengths)[by_column]
    column_starts = np.searchsorted(columns[by_column], np.arange(len(used)))
    fitted = _descend(
        lambda weights: np.add.reduceat(weights.take(columns, 0), row_starts),
        lambda errors: np.add.reduceat(errors.take(rows_by_column, 0), column_starts),
        len(used),
        classes,
        rate=0.2,
        ridge=ridge,
    )
    weights = np.zeros((BUCKETS, fitted.shape[1]), np.float32)
    weights[used] = fitted
    return weights
