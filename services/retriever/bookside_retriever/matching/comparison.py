"""Whether a reader's question is the one that the author answered, as a logistic model.

A cosine alone would not do. It is high for any two questions that share a rare name, such as
"What is URDF?" and "How do I check my URDF?", and low for a question that is wrapped in chat.
"""

import math
import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import groupby

from bookside_retriever.ranking import bm25
from bookside_retriever.store.index import Catalog
from bookside_retriever.understanding.message import Message
from bookside_retriever.understanding.words import Word

# Fitted to the tuning rewordings by `python -m benchmarks.author_answers ROOT --fit`.
WEIGHTS = {
    "cosine": 4.7,
    "cosine_of_rest": 8.22,
    "cosine_with_answer": 2.34,
    "same_request": 1.28,
    "asked_words_held": 2.78,
    "known_words_held": 2.07,
    "same_words": -7.39,
    "length": 1.87,
    "bias": -9.48,
}
# Cross-validated there, this takes 80% of rewordings, and with twenty answers under 2% of others.
MIN_LOGIT = 0.25
# Up to this, a cosine with the answer tells nothing: a right answer may be only "Friday".
UNRELATED_COSINE = 0.2
PLACEHOLDER = "it"


@dataclass(frozen=True)
class Question:
    message: Message
    requests: Mapping[str, float]
    """The chance of each way of asking."""

    @property
    def stems(self) -> set[str]:
        words = (*self.message.background, *self.message.words)
        return {stem for word in words for stem in word.stems}


@dataclass(frozen=True)
class Cosines:
    whole: float
    rest: float
    """Of the two questions, each without the subject's words that they share."""
    answer: float
    """Of the reader's question and the author's answer."""


def without_shared(question: Question, other: Question) -> str:
    shared = other.stems
    words = (
        PLACEHOLDER if word.in_subject and word.stems[0] in shared else word.text
        for word in question.message.words
    )
    return " ".join(word for word, _ in groupby(words)) or PLACEHOLDER


def differ_in_number(asked: Question, known: Question) -> bool:
    """As "assignment 2" and "assignment 3" do, which an embedding can hardly tell apart."""
    one, other = (set(re.findall(r"\d+(?:\.\d+)*", q.message.text)) for q in (asked, known))
    return bool(one - other and other - one)


def features(
    asked: Question, known: Question, answer: str, cosines: Cosines, catalog: Catalog
) -> dict[str, float]:
    one, other = ({word.text.casefold() for word in q.message.words} for q in (asked, known))
    overlap = sum(math.sqrt(p * known.requests[label]) for label, p in asked.requests.items())
    answered = known.stems | set(catalog.language.stems(answer))
    return {
        "cosine": cosines.whole,
        "cosine_of_rest": cosines.rest,
        "cosine_with_answer": max(cosines.answer - UNRELATED_COSINE, 0),
        "same_request": math.log(overlap + 0.05),
        "asked_words_held": _share_held(asked.message.words, answered, catalog),
        "known_words_held": _share_held(known.message.words, asked.stems, catalog),
        # Of two pairs with equal cosines, the one that owes it to the same words differs more.
        "same_words": len(one & other) / max(len(one | other), 1),
        "length": math.log1p(sum(bool(word.stems) for word in asked.message.words)),
        "bias": 1,
    }


def logit(found: Mapping[str, float]) -> float:
    return sum(weight * found[name] for name, weight in WEIGHTS.items())


def _share_held(words: Sequence[Word], held: Set[str], catalog: Catalog) -> float:
    """Each word counts by its idf, and by its chance of being in the subject."""
    total = found = 0.0
    for word in words:
        if word.stems:
            weight = word.subject * bm25.idf(catalog.vocabulary.get(word.stems[0], 0), catalog.size)
            total += weight
            found += weight * (word.stems[0] in held)
    return found / total if total else 0
