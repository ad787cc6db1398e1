"""Fit the weights of `bookside_answerer.quoted.confidence`, and validate them leaving one book out.

    python -m benchmarks.confidence DATA_DIR=QUESTIONS DATA_DIR=QUESTIONS ...

Each DATA_DIR holds a book's index, from `bookside ingest`. QUESTIONS is a file for `bookside eval`.
An answer is right if its first 800 characters hold the text or, with none given, if its first
source is the page. BOOKSIDE_RERANK=off fits the model for that setting.
"""

import asyncio
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import numpy as np

from bookside.rpc.client import connect
from bookside.v1.answerer_pb2 import AnswerRequest
from bookside.v1.common_pb2 import PastTurn
from bookside.v1.retriever_pb2_grpc import RetrieverServiceStub
from bookside.v1.search_pb2 import Intent, SearchRequest
from bookside.words import letters
from bookside_answerer.quoted.answer import quoted_answer
from bookside_answerer.quoted.confidence import WEIGHTS, evidence
from bookside_answerer.settings import AnswererSettings
from bookside_cli.question_file import Question, read_questions
from bookside_embedder import server as embedder
from bookside_embedder.settings import EmbedderSettings
from bookside_retriever import server as retriever
from bookside_retriever.settings import RetrieverSettings

RIDGE = 0.5
ANY_PORT = "127.0.0.1:0"


async def observe(case: Question, stub) -> dict:
    """What the confidence model would read, and whether an answer would be right."""
    history: list[PastTurn] = []
    for asked in [*case.history, case.question]:
        selection = case.selected_text if len(history) == len(case.history) else ""
        question = SearchRequest(query=asked, history=history, selected_text=selection)
        found = await stub.Search(question)
        request = AnswerRequest(question=question, found=found)
        answer = await quoted_answer(request, retriever=stub, min_confidence=0)
        cited = [source.passage for source in answer.sources]
        history.append(PastTurn(question=asked, passage_ids=[passage.id for passage in cited]))
    if case.texts:
        right = any(letters(text) in letters(answer.text[:800]) for text in case.texts)
    else:
        right = bool(cited) and cited[0].file_path in case.pages
    model, features = evidence(found)
    return {
        "model": model,
        "features": features,
        "right": right,
        "answerable": bool(case.pages or case.texts),
        "fitted": found.intent in (Intent.INTENT_NEW_TOPIC, Intent.INTENT_FOLLOW_UP),
        "confidence": answer.confidence,
    }


async def gather(pairs: list[str]) -> list[dict]:
    rows = []
    async with embedder.running(EmbedderSettings.load(), ANY_PORT) as embedder_addr:
        for book, pair in enumerate(pairs):
            data_dir, _, questions = pair.partition("=")
            async with AsyncExitStack() as stack:
                settings = RetrieverSettings.load(data_dir=data_dir, embedder_addr=embedder_addr)
                address = await stack.enter_async_context(retriever.running(settings, ANY_PORT))
                channel = connect("retriever", RetrieverSettings.load(retriever_addr=address))
                stub = RetrieverServiceStub(await stack.enter_async_context(channel))
                for case in read_questions(Path(questions)):
                    rows.append(await observe(case, stub) | {"book": book})
    return rows


def logistic(features: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Newton's method, with a ridge in proportion to each sign's variance."""
    fitted, ridge = np.zeros(features.shape[1]), np.diag(RIDGE * features.var(0) + 1e-6)
    for _ in range(20):
        chance = 1 / (1 + np.exp(-features @ fitted))
        curvature = (features.T * weights * chance * (1 - chance)) @ features + ridge
        slope = features.T @ (weights * (right - chance)) - ridge @ fitted
        fitted += np.linalg.solve(curvature, slope)
    return fitted


def report(model: str, rows: list[dict]) -> None:
    names = list(WEIGHTS[model])
    features = np.array([[row["features"][name] for name in names] for row in rows])
    book, right, answerable, fitted, chance = (
        np.array([row[key] for row in rows])
        for key in ("book", "right", "answerable", "fitted", "confidence")
    )
    # A question that skipped the reranker keeps the confidence that it was given.
    fitted &= np.array([(row["model"] == "reranked") == (model == "reranked") for row in rows])
    counts = np.bincount(book)
    weights = fitted * counts.mean() / counts[book]  # Each book counts the same.
    print(
        model, dict(zip(names, logistic(features, right, weights).round(2).tolist(), strict=True))
    )
    for held_out in range(len(counts)):
        others = logistic(features, right, weights * (book != held_out))
        chance = np.where(fitted & (book == held_out), 1 / (1 + np.exp(-features @ others)), chance)
    answered = chance >= AnswererSettings.load().min_confidence
    scores = 100 * np.bincount(book, np.where(answered, right, ~answerable)) / counts
    declined, refused = (~answered[~answerable]).mean(), (~answered[answerable]).mean()
    print(f"  each book left out: score {scores.round(1)}, mean {scores.mean():.1f}")
    print(f"  declined {declined:.1%} of the unanswerable, {refused:.1%} of the answerable")
    for low, high in [(0, 0.3), (0.3, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1)]:
        if (near := (low < chance) & (chance <= high)).any():
            print(
                f"  confidence {low} to {high}: {near.sum()} questions,"
                f" mean {chance[near].mean():.2f}, {right[near].mean():.0%} right"
            )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    observed = asyncio.run(gather(sys.argv[1:]))
    reranked = any(row["model"] == "reranked" for row in observed)
    for name in ["reranked"] if reranked else ["embedded", "words"]:
        report(name, observed)
