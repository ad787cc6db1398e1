"""Fitting `bookside_answerer.quoted.weights`, and checking the fit on each book left out of it."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.quality.asking import MIN_CONFIDENCE, Result, answer_to
from benchmarks.quality.sets import is_right
from bookside.languages import letters
from bookside_answerer.quoted import confidence, weights
from bookside_answerer.quoted.relevance import candidates

RELEVANCE_RIDGE, CONFIDENCE_RIDGE = 1.0, 1.0
# Evidence may run over the end of a sentence, so an excerpt holds it if it holds this much.
OVERLAP = 0.6


@dataclass(frozen=True)
class Row:
    set: str
    book: Path
    result: Result
    retriever: object


def _holds(question: dict, candidate) -> bool:
    if not question["evidence"]:
        return candidate.passage.file_path in question["files"]
    text = letters(candidate.excerpt.text)
    parts = [letters(evidence) for evidence in question["evidence"] + question.get("also", [])]
    return any(p[: (n := int(OVERLAP * len(p)) + 1)] in text or p[-n:] in text for p in parts)


def _choices(row: Row, names: list[str]):
    """The candidates' features, and which of them are right."""
    question = row.result.question
    found = row.result.asked.found
    among = [c for own in candidates(found, found.sources, found.terms) for c in own]
    right = np.array([_holds(question, candidate) for candidate in among])
    if found.request.exact or found.request.places or not right.any():
        return None
    features = np.array([[c.features.get(name, 0) for name in names] for c in among], float)
    return features, right


def fit_relevance(choices: list, size: int) -> np.ndarray:
    """Conditional logistic regression: the chance that the right excerpts get, made greatest."""
    fitted = np.zeros(size)
    for _ in range(12):
        slope, curvature = -RELEVANCE_RIDGE * fitted, RELEVANCE_RIDGE * np.eye(size)
        for features, right in choices:
            chances = np.exp(features @ fitted)
            chances /= chances.sum()
            centred = features - chances @ features
            slope += (chances * right) @ centred / (chances @ right)
            curvature += (centred.T * chances) @ centred
        fitted += np.linalg.solve(curvature, slope)
    return fitted


def fit_logistic(features: np.ndarray, right: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Newton's method, with a ridge in proportion to each feature's variance."""
    fitted = np.zeros(features.shape[1])
    ridge = np.diag(CONFIDENCE_RIDGE * features.var(0) + 1e-6)
    for _ in range(20):
        chance = 1 / (1 + np.exp(-features @ fitted))
        curvature = (features.T * counts * chance * (1 - chance)) @ features + ridge
        fitted += np.linalg.solve(
            curvature, features.T @ (counts * (right - chance)) - ridge @ fitted
        )
    return fitted


def fit_confidence(features, right, answerable, counts) -> np.ndarray:
    """Declining costs only where the answer would be right, and gains only where there is none.

    So the direction is fitted to tell those two apart. Its scale and bias (the first feature) are
    then fitted to all questions, so that the result is the chance of a right answer.
    """
    direction = fit_logistic(features, right, counts * (right | ~answerable))
    along = np.stack([features[:, 0], features @ direction], axis=1)
    bias, scale = fit_logistic(along, right, counts)
    return scale * direction + bias * np.eye(len(direction))[0]


def _named(names, values) -> dict[str, float]:
    return dict(zip(names, values.round(2).tolist(), strict=True))


def _left_out(rows: list[Row]) -> list:
    """Each row's answer by relevance weights that never saw its book. Leaves those of all books."""
    names = list(weights.RELEVANCE)
    choices = [(row.book, found) for row in rows if (found := _choices(row, names))]
    answers = {}
    for book in [*dict.fromkeys(row.book for row in rows), None]:
        fitted = fit_relevance([found for other, found in choices if other != book], len(names))
        weights.RELEVANCE.update(_named(names, fitted))
        for n, row in enumerate(rows):
            if row.book == book:
                answers[n] = answer_to(row.result.asked, 0)
    return [answers[n] for n in range(len(rows))]


def fit(rows: list[Row]) -> None:
    answers = _left_out(rows)
    print("RELEVANCE =", json.dumps(weights.RELEVANCE))
    searches = [row.result.asked.found for row in rows]
    answerable = np.array([bool(row.result.question["files"]) for row in rows])
    right = answerable & [
        is_right(row.result.question, a) for row, a in zip(rows, answers, strict=True)
    ]
    chance = np.array([answer.confidence for answer in answers])
    fitted = (chance > 0) & np.array([confidence.is_fitted(found) for found in searches])
    for fixed in (confidence.POINTED_AT, confidence.BEYOND_THE_BOOK, confidence.NAMES_A_SECTION):
        fitted &= ~np.isclose(chance, fixed)
    evidence = [
        confidence.evidence(s) if f else ("", {}) for s, f in zip(searches, fitted, strict=True)
    ]
    sets, books = (np.array([str(getattr(row, key)) for row in rows]) for key in ("set", "book"))
    counts = fitted * np.array([len(rows) / len(set(sets)) / (sets == name).sum() for name in sets])
    models = np.array([model for model, _ in evidence])
    # Any search shows what the words alone would have said.
    for model in sorted(
        set(models.tolist()) - {""} | ({"words"} if "embedded" in models else set())
    ):
        applies = fitted & ((models == model) | (model == "words"))
        names = list(weights.CONFIDENCE[model])
        features = np.array(
            [[known.get(name, 0) for name in names] for _, known in evidence], float
        )
        on = partial(fit_confidence, features, right, answerable)
        print(f"CONFIDENCE[{model!r}] =", json.dumps(_named(names, on(counts * applies))))
        for book in set(books) if len(set(books[applies])) > 1 else ():
            others = on(counts * applies * (books != book))
            chance = np.where(
                (models == model) & (books == book), 1 / (1 + np.exp(-features @ others)), chance
            )
    _report(sets, chance, right, answerable)


def _report(sets, chance, right, answerable) -> None:
    answered = chance >= MIN_CONFIDENCE
    good = np.where(answered, right, ~answerable)
    print("With each book left out of the fit:")
    for name in dict.fromkeys(sets):
        print(f"  {name:20}{100 * good[sets == name].mean():6.1f}")
    print(f"  declined {(~answered[~answerable]).mean():.0%} of the unanswerable")
    for low, high in [(0, 0.3), (0.3, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1)]:
        if (near := (low < chance) & (chance <= high)).any():
            mean = chance[near].mean()
            print(
                f"  confidence {low} to {high}: {near.sum()} questions,"
                f" mean {mean:.2f}, {right[near].mean():.0%} right"
            )
