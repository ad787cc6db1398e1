"""What a clause asks for and what each of its words does, learned from the examples.

Two models judge a clause. One reads the embedder's vector, so it knows wordings and languages that
no example has. The other reads the English frame with the subject blanked out, so it is not swayed
by the topic, and it works while the embedder is down.
"""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, islice, pairwise

import numpy as np

from bookside_retriever.understanding.examples import (
    Example,
    Tag,
    examples,
    frame_words,
    labels,
    normal,
)
from bookside_retriever.understanding.regression import (
    Floats,
    buckets,
    fit_features,
    fit_vectors,
    softmax,
)

Weights = Mapping[str, Floats]

BLANK = "_"
# Each example is learned again with its rarer words blanked, as words that no example has will be.
# A word that the examples have this often is blanked half of the time.
RARE = 1.0
# By the accuracy on benchmarks/questions/messages.tsv.
WORDS_RIDGE, VECTOR_RIDGE, WORDS_SHARE = 0.5, 0.2, 0.7
# Where the vector judges alone, a looser fit takes "Danke" for a greeting.
ALONE_RIDGE = 0.02
# What a clause is about: the subject that it names, the last topic, or the reader's page.
TARGETS = ("own", "topic", "page")


@dataclass(frozen=True)
class Judgement:
    labels: dict[str, float]
    targets: dict[str, float]

    @property
    def label(self) -> str:
        return max(self.labels, key=self.labels.__getitem__)

    def chance(self, labels: Sequence[str]) -> float:
        return sum(self.labels[label] for label in labels)


def _blanked(tokens: Sequence[str]) -> list[str]:
    return [token if token in frame_words() else BLANK for token in tokens]


def _clause_features(tokens: Sequence[str]) -> list[str]:
    words = [word for word, _ in groupby(t for t in tokens if t == BLANK or t[0].isalnum())]
    framed = ["^", *words, "$"]
    return [
        "bias",
        f"blanks {min(tokens.count(BLANK), 4)}",
        f"length {min(len(words) // 2, 5)}",
        *dict.fromkeys(token for token in tokens if token != BLANK),
        *dict.fromkeys(word[:5] + "-" for word in words),
        *(" ".join(pair) for pair in pairwise(framed)),
        *(" ".join(framed[n : n + 3]) for n in range(len(framed) - 2)),
    ]


def _word_features(tokens: Sequence[str]) -> Iterator[list[str]]:
    ends = len(tokens) - (len(tokens) > 1 and tokens[-1] in ("?", ".", "!"))
    padded = ["^", "^", *tokens[:ends], "$", "$", "$"]
    blanks, before = tokens.count(BLANK), 0
    for n, word in enumerate(tokens):
        far_left, left, _, right, far_right = padded[n : n + 5]
        yield [
            "bias",
            f"={word}",
            f"<{left}",
            f">{right}",
            f"<<{far_left} {left}",
            f">>{right} {far_right}",
            f"<={left} {word}",
            f"=>{word} {right}",
            f"<>{left} {right}",
            f"<<>{far_left} {left} {right}",
            f"before {min(before, 2)} {word}",
            f"others {min(blanks - (word == BLANK), 2)}",
        ]
        before += word == BLANK


def _target(example: Example) -> int:
    if Tag.PAGE in example.tags:
        return TARGETS.index("page")
    named = Tag.SUBJECT in example.tags or "0" in example.tokens
    leans = Tag.POINTER in example.tags or example.label == "switch" or not named
    return TARGETS.index("topic" if leans else "own")


def learn_words() -> dict[str, Floats]:
    chance = random.Random(0).random
    uses = Counter(token for example in examples() for token in example.tokens)
    copies = [(example, _blanked(example.tokens)) for example in examples()]
    copies += [
        (example, [BLANK if chance() * (RARE + uses[t]) < RARE else t for t in tokens])
        for example, tokens in copies
    ]
    clauses = [_clause_features(tokens) for _, tokens in copies]
    words = [row for _, tokens in copies for row in _word_features(tokens)]
    return {
        "labels": fit_features(
            clauses, [labels().index(e.label) for e, _ in copies], ridge=WORDS_RIDGE
        ),
        "targets": fit_features(clauses, [_target(e) for e, _ in copies], ridge=WORDS_RIDGE),
        "tags": fit_features(words, [tag for e, _ in copies for tag in e.tags], ridge=WORDS_RIDGE),
    }


def _with_bias(vectors: Floats) -> Floats:
    return np.concatenate([vectors, np.ones((*vectors.shape[:-1], 1), np.float32)], axis=-1)


def learn_vectors(vectors: Floats) -> dict[str, Floats]:
    """`vectors` are those of the examples, in order."""
    classes = {
        "labels": [labels().index(example.label) for example in examples()],
        "targets": [_target(example) for example in examples()],
    }
    return {
        name + suffix: fit_vectors(_with_bias(vectors), truth, ridge=ridge)
        for name, truth in classes.items()
        for suffix, ridge in (("", VECTOR_RIDGE), ("_alone", ALONE_RIDGE))
    }


@dataclass(frozen=True)
class Classifier:
    by_words: Weights
    by_vector: Weights | None

    def judge(self, tokens: Sequence[str], vector: Sequence[float], *, english: bool) -> Judgement:
        keys = np.array(buckets(_clause_features(_blanked([normal(token) for token in tokens]))))
        biased = np.array([*vector, 1], np.float32)

        def chances(name: str, classes: Sequence[str]) -> dict[str, float]:
            logits = self.by_words[name][keys].sum(0)
            if self.by_vector and len(vector):
                seen = biased @ self.by_vector[name if english else f"{name}_alone"]
                logits = WORDS_SHARE * (logits + seen) if english else seen
            return dict(zip(classes, softmax(logits).tolist(), strict=True))

        return Judgement(chances("labels", labels()), chances("targets", TARGETS))

    def tag(self, tokens: Sequence[str]) -> Floats:
        """For each token, the chance of each `Tag`."""
        rows = _word_features(_blanked([normal(token) for token in tokens]))
        return softmax(self.by_words["tags"][np.array([buckets(row) for row in rows])].sum(1))

    def tag_place(self, tokens: Sequence[str], at: int) -> Floats:
        """The same for one token, judged by its place alone."""
        seen = _blanked([normal(token) for token in tokens])
        seen[at] = BLANK
        row = next(islice(_word_features(seen), at, None))
        return softmax(self.by_words["tags"][buckets(row)].sum(0))
