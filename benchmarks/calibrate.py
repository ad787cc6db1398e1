"""Fits the scales in a model's profile, so that its scores mean what the English models' do.

    python -m benchmarks.calibrate MODEL --english BOOK QUESTIONS --translated BOOK QUESTIONS ...

MODEL is an embedding model's name, or a reranker's. The English models score the English book and
questions, and MODEL scores their translations, or the same ones if there are none. A score then
maps to the English score of the same rank: the mean and spread are matched for cosines, and
quantiles for a reranker's logits, whose spread is far from even.
"""

import argparse
import asyncio
import json
import math
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness.unpruned import UNPRUNED_RERANKING
from bookside.languages import detect, language
from bookside_book import read_book
from bookside_embedder import profiles
from bookside_embedder.loaded import embedding_model
from bookside_embedder.local_models import Reranker
from bookside_embedder.settings import EmbedderSettings
from bookside_embedder.tokens import token_counter
from bookside_embedder.workers import Lane

# Only the best passages' scores are ever read. A reranker gets those that share most words.
NEAREST = 8
RERANKED_RANKS = (0, 1, 3, 7)
QUANTILES = (0.02, 0.2, 0.4, 0.55, 0.7, 0.8, 0.9, 0.98)


def read(book: Path, questions: Path, profile: profiles.EmbeddingProfile):
    passages = read_book(book, count_tokens=token_counter(profile)).passages
    lines = questions.read_text(encoding="utf-8").splitlines()
    return [p.search_text for p in passages], [json.loads(line)["question"] for line in lines]


async def cosines(profile: profiles.EmbeddingProfile, sets: list[list[Path]]) -> np.ndarray:
    lane = Lane(1, background=False)
    model = embedding_model(profile, EmbedderSettings.load(embedder_threads=1), lane)

    async def embed(texts: list[str], *, passages: bool) -> np.ndarray:
        return np.array(
            [(await model.embed([t], background=True, passages=passages))[0] for t in texts]
        )

    found = []
    for paths in sets:
        passages, questions = read(*paths, profile)
        table = await embed(questions, passages=False) @ (await embed(passages, passages=True)).T
        found += np.sort(table)[:, -NEAREST:].ravel().tolist()
    await model.close()
    return np.array(found)


def logits(profile: profiles.RerankingProfile, sets: list[list[Path]]) -> list[float]:
    reranker = Reranker(replace(profile, calibration=()))
    cut_for = replace(profiles.ENGLISH_EMBEDDING, checkpoint=profile.checkpoint)
    found = []
    for paths in sets:
        passages, questions = read(*paths, cut_for)
        stems = language(detect(" ".join(questions), "en")).stems
        held = [set(stems(passage)) for passage in passages]
        holders = Counter(stem for terms in held for stem in terms)
        for question in questions:
            asked = set(stems(question))
            shared = [sum(math.log(len(held) / holders[s]) for s in asked & h) for h in held]
            order = np.argsort(shared, kind="stable")[::-1]
            found += [reranker.score(question, passages[order[n]]) for n in RERANKED_RANKS]
    return found


def main() -> None:
    rerankers = {
        profile.checkpoint.name: profile
        for profile in vars(profiles).values()
        if isinstance(profile, profiles.RerankingProfile)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", choices=[*profiles.EMBEDDING_PROFILES, *rerankers])
    pair = {"nargs": 2, "type": Path, "action": "append", "metavar": ("BOOK", "QUESTIONS")}
    parser.add_argument("--english", required=True, **pair)
    parser.add_argument("--translated", **pair)
    given = parser.parse_args()
    sets = given.translated or given.english
    if given.model in rerankers:
        own = np.quantile(logits(rerankers[given.model], sets), QUANTILES)
        english = np.quantile(logits(UNPRUNED_RERANKING, given.english), QUANTILES)
        pairs = zip(own.round(2).tolist(), english.round(2).tolist(), strict=True)
        print(f"calibration={tuple(pairs)}")
    else:
        own = asyncio.run(cosines(profiles.EMBEDDING_PROFILES[given.model], sets))
        english = asyncio.run(cosines(profiles.ENGLISH_EMBEDDING, given.english))
        slope = english.std() / own.std()
        print(f"cosine_scale=({slope:.3f}, {english.mean() - slope * own.mean():.3f})")


if __name__ == "__main__":
    main()
