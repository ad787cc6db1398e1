"""Whether a reader's question is the one that the author answered, as a logistic model.

A cosine alone would not do. It is high for any two questions that share a rare name, such as
"What is URDF?" and "How do I check my URDF?", and low for a question that is wrapped in chat.
"""

import math
import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import groupby

from bookside.terms import LITERAL
from bookside_retriever.ranking import bm25
from bookside_retriever.store.index import Catalog
from bookside_retriever.understanding.message import ABOUT_A_PLACE, Message
from bookside_retriever.understanding.words import Word

# Fitted to the tuning rewordings by `python -m benchmarks.author_answers ROOT --fit`.
WEIGHTS = {
    "cosine": 3.6,
    "cosine_of_asking": 1.59,
    "cosine_of_rest": 7.71,
    "cosine_with_answer": 2.47,
    "same_request": 1.18,
    "asked_words_held": 2.51,
    "known_words_held": 1.84,
    "same_words": -2.4,
    "swapped_words": -4.97,
    "length": 1.84,
    "bias": -9.4,
}
# Cross-validated there, it takes about 80% of rewordings; twenty answers, under 2% of others.
MIN_LOGIT = 0.2
# Up to this, a cosine with the answer tells nothing: a right answer may be only "Friday".
UNRELATED_COSINE = 0.2
# Above this, two questions with the same stems differ by an article or the like.
IDENTICAL_COSINE = 0.93
# A gap this wide in the chance of asking for a quiz, a summary or a place is seldom an error.
SURELY_ANOTHER_REQUEST = 0.8
QUESTION_WORDS = frozenset(["when", "where", "who", "why", "how"])
PLACEHOLDER = "it"


@dataclass(frozen=True)
class Question:
    message: Message
    requests: Mapping[str, float]
    """The chance of each way of asking."""

    @property
    def words(self) -> list[Word]:
        """Of the asking part, without its punctuation."""
        return [word for word in self.message.words if word.stems or word.text[0].isalnum()]

    @property
    def spellings(self) -> set[str]:
        return {word.text.casefold() for word in self.words}

    @property
    def terms(self) -> set[str]:
        """The stems of the asking part. A stop word counts only where there is nothing else."""
        stems = {stem for word in self.words for stem in word.stems}
        return {stem for stem in stems if not stem.startswith(LITERAL)} or stems

    @property
    def stems(self) -> set[str]:
        """Of the whole message."""
        words = (*self.message.background, *self.message.words)
        return {stem for word in words for stem in word.stems}


@dataclass(frozen=True)
class Cosines:
    whole: float
    asking: float
    """Of their asking parts, without greetings and background."""
    rest: float
    """Of the two questions, each without the subject's words that they share."""
    answer: float
    """Of the reader's question and the author's answer."""


def without_shared(question: Question, other: Question) -> str:
    shared = other.stems
    words = (
        PLACEHOLDER if word.in_subject and word.stems[0] in shared else word.text
        for word in question.words
    )
    return " ".join(word for word, _ in groupby(words)) or PLACEHOLDER


def conflict(asked: Question, known: Question) -> bool:
    """Whether they differ as an embedding hardly sees: by a number, or as a quiz from a fact."""
    for label in ABOUT_A_PLACE:
        if abs(asked.requests[label] - known.requests[label]) >= SURELY_ANOTHER_REQUEST:
            return True
    one, other = (set(re.findall(r"\d+(?:\.\d+)*", q.message.text)) for q in (asked, known))
    if one - other and other - one:
        return True
    # "What" can stand for another question word only with a noun to help it: "what time".
    telling = QUESTION_WORDS | {"what"} if asked.terms == known.terms else QUESTION_WORDS
    asks, answers = (telling & q.spellings for q in (asked, known))
    return bool(asks and answers and not asks & answers) and _same_words(asked, known) >= 0.5


def is_same(asked: Question, known: Question, cosines: Cosines) -> bool:
    """Whether they differ only in small words, which the model has too little to go on for."""
    return asked.terms == known.terms and cosines.asking >= IDENTICAL_COSINE


def features(
    asked: Question, known: Question, answer: str, cosines: Cosines, catalog: Catalog
) -> dict[str, float]:
    same_words = _same_words(asked, known)
    unmatched = max(_surest_missing(asked, known), _surest_missing(known, asked))
    overlap = sum(math.sqrt(p * known.requests[label]) for label, p in asked.requests.items())
    answered = known.stems | set(catalog.language.stems(answer))
    return {
        "cosine": cosines.whole,
        "cosine_of_asking": cosines.asking,
        "cosine_of_rest": cosines.rest,
        "cosine_with_answer": max(cosines.answer - UNRELATED_COSINE, 0),
        "same_request": math.log(overlap + 0.05),
        "asked_words_held": _share_held(asked.message.words, answered, catalog),
        "known_words_held": _share_held(known.message.words, asked.stems, catalog),
        "same_words": same_words,
        # Where the wording is otherwise the same, a word that changed was changed on purpose.
        "swapped_words": same_words * unmatched,
        "length": math.log1p(sum(bool(word.stems) for word in asked.message.words)),
        "bias": 1,
    }


def logit(found: Mapping[str, float]) -> float:
    return sum(weight * found[name] for name, weight in WEIGHTS.items())


def _same_words(one: Question, other: Question) -> float:
    return len(one.spellings & other.spellings) / max(len(one.spellings | other.spellings), 1)


def _surest_missing(question: Question, other: Question) -> float:
    """Of the words that the other lacks, the highest chance of being in the subject."""
    held = other.stems
    return max((w.subject for w in question.words if w.stems and w.stems[0] not in held), default=0)


def _share_held(words: Sequence[Word], held: Set[str], catalog: Catalog) -> float:
    """Each word counts by its idf, and by its chance of being in the subject."""
    total = found = 0.0
    for word in words:
        if word.stems:
            weight = word.subject * bm25.idf(catalog.vocabulary.get(word.stems[0], 0), catalog.size)
            total += weight
            found += weight * (word.stems[0] in held)
    return found / total if total else 0
