"""What a clause asks for and what each of its words does, learned from the examples.

Two models judge a clause. One reads the embedder's vector, so it knows wordings and languages that
no example has. The other reads the English frame with the subject blanked out, so it is not swayed
by the topic, and it works while the embedder is down. `python -m benchmarks.train_classifier`
writes their weights.
"""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import groupby, islice, pairwise

import numpy as np
from numpy.typing import NDArray

from bookside_retriever.understanding.examples import frame_words, labels, normal

Floats = NDArray[np.float32]
Weights = Mapping[str, Floats]

BLANK = "_"
BUCKETS = 1 << 15
WEIGHTS = files(__package__) / "weights"
# By the accuracy on benchmarks/questions/messages.tsv.
WORDS_SHARE = 0.7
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


def softmax(logits: Floats) -> Floats:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    chances: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return chances


def buckets(features: Sequence[str]) -> list[int]:
    return [zlib.crc32(feature.encode(errors="replace")) % BUCKETS for feature in features]


def blanked(tokens: Sequence[str]) -> list[str]:
    return [token if token in frame_words() else BLANK for token in tokens]


def clause_features(tokens: Sequence[str]) -> list[str]:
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


def word_features(tokens: Sequence[str]) -> Iterator[list[str]]:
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


@dataclass(frozen=True)
class Classifier:
    by_words: Weights
    by_vector: Weights | None

    def judge(self, tokens: Sequence[str], vector: Sequence[float], *, english: bool) -> Judgement:
        keys = np.array(buckets(clause_features(blanked([normal(token) for token in tokens]))))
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
        rows = word_features(blanked([normal(token) for token in tokens]))
        return softmax(self.by_words["tags"][np.array([buckets(row) for row in rows])].sum(1))

    def tag_place(self, tokens: Sequence[str], at: int) -> Floats:
        """The same for one token, judged by its place alone."""
        seen = blanked([normal(token) for token in tokens])
        seen[at] = BLANK
        row = next(islice(word_features(seen), at, None))
        return softmax(self.by_words["tags"][buckets(row)].sum(0))


@cache
def _weights(name: str) -> Weights | None:
    if not (file := WEIGHTS / f"{name}.npz").is_file():
        return None
    with file.open("rb") as opened, np.load(opened) as arrays:
        return {key: arrays[key].astype(np.float32) for key in arrays if key != "recipe"}


def classifier_for(model: str) -> Classifier:
    """It reads words alone while the embedder is down, and for a model that is not local."""
    by_words = _weights("words")
    assert by_words, "the package lacks understanding/weights/words.npz"
    return Classifier(by_words, _weights(model))
