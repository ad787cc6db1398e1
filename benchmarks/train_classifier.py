"""Train the retriever's classifier on its example messages, and write its weights.

    python -m benchmarks.train_classifier [NAME...]

There is one file for the model that reads words, and one for each local embedding model.
"""

import hashlib
import random
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from bookside.languages.phrases import say, translated
from bookside_embedder.local_models import Encoder
from bookside_embedder.profiles import EMBEDDING_PROFILES
from bookside_retriever.understanding import classifier
from bookside_retriever.understanding.classifier import (
    BLANK,
    BUCKETS,
    TARGETS,
    Floats,
    blanked,
    buckets,
    clause_features,
    softmax,
    word_features,
)
from bookside_retriever.understanding.examples import Example, Tag, examples, labels, parse

STEPS = 60
# Each example is learned again with its rarer words blanked, as words that no example has will be.
# A word that the examples have this often is blanked half of the time.
RARE = 1.0
# By the accuracy on benchmarks/questions/messages.tsv.
WORDS_RIDGE, VECTOR_RIDGE = 0.5, 0.2
# Where the vector judges alone, a looser fit takes "Danke" for a greeting.
ALONE_RIDGE = 0.02
# A program may send a button's label as text, in any language that the tutor speaks.
BUTTONS = {
    "Tell me more": "continue",
    "Show me an example": "example",
    "What is this book about?": "locate.contents",
    "Summarise “{title}”": "summary",
    "Quiz me on “{title}”": "quiz",
    "Explain “{title}”": "explain",
}
TITLES = ["[Photosynthese]", "[Vectores]", "[Loops]"]
LOCAL = {name: profile for name, profile in EMBEDDING_PROFILES.items() if profile.checkpoint}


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


def _target(example: Example) -> int:
    if Tag.PAGE in example.tags:
        return TARGETS.index("page")
    named = Tag.SUBJECT in example.tags or "0" in example.tokens
    leans = Tag.POINTER in example.tags or example.label == "question.switch" or not named
    return TARGETS.index("topic" if leans else "own")


def learn_words() -> dict[str, Floats]:
    chance = random.Random(0).random
    uses = Counter(token for example in examples() for token in example.tokens)
    copies = [(example, blanked(example.tokens)) for example in examples()]
    copies += [
        (example, [BLANK if chance() * (RARE + uses[t]) < RARE else t for t in tokens])
        for example, tokens in copies
    ]
    clauses = [clause_features(tokens) for _, tokens in copies]
    words = [row for _, tokens in copies for row in word_features(tokens)]
    return {
        "labels": fit_features(
            clauses, [labels().index(e.label) for e, _ in copies], ridge=WORDS_RIDGE
        ),
        "targets": fit_features(clauses, [_target(e) for e, _ in copies], ridge=WORDS_RIDGE),
        "tags": fit_features(words, [tag for e, _ in copies for tag in e.tags], ridge=WORDS_RIDGE),
    }


def _buttons() -> list[Example]:
    return [
        parse(label, say(phrase, code, title=title))
        for code in sorted(translated() - {"en"})
        for phrase, label in BUTTONS.items()
        for title in TITLES
    ]


def learn_vectors(model: str) -> dict[str, Floats]:
    known = [*examples(), *(_buttons() if LOCAL[model].multilingual else ())]
    encoder = Encoder(LOCAL[model])
    vectors = np.array([[*encoder.embed(example.text), 1] for example in known], np.float32)
    classes = {
        "labels": [labels().index(example.label) for example in known],
        "targets": [_target(example) for example in known],
    }
    return {
        name + suffix: fit_vectors(vectors, truth, ridge=ridge)
        for name, truth in classes.items()
        for suffix, ridge in (("", VECTOR_RIDGE), ("_alone", ALONE_RIDGE))
    }


@cache
def recipe() -> str:
    """A hash of what the weights were learned from, by which a test finds stale ones."""
    features = [(clause_features(e.tokens), list(word_features(e.tokens))) for e in examples()[:50]]
    return hashlib.sha256(repr([examples(), _buttons(), features]).encode()).hexdigest()


def main() -> None:
    folder = Path(str(classifier.WEIGHTS))
    folder.mkdir(exist_ok=True)
    for name in sys.argv[1:] or ("words", *LOCAL):
        weights = learn_words() if name == "words" else learn_vectors(name)
        # Rounded, so that the file packs well.
        rounded = {
            key: (np.round(value * 64) / 64).astype(np.float16) for key, value in weights.items()
        }
        np.savez_compressed(folder / name, recipe=recipe(), **rounded)


if __name__ == "__main__":
    main()
