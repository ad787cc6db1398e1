"""What an author might assemble instead, on the same questions and the same models.

A peer reads a book's Markdown as it is, searches for the last message and its selected text, and
answers with its top passage. It declines below the one threshold that gives it the best mean score
on the sets in hand.
"""

import asyncio
import json
import os
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.quality.sets import Marks, QuestionSet, mark, mean_score
from bookside.v1.answerer_pb2 import Answer
from bookside.v1.common_pb2 import OUTCOME_ANSWERED, Passage, Source
from bookside.v1.embedder_pb2 import EmbedRequest, RerankRequest

REPOSITORY = Path(__file__).parents[2]
PYTHON, STEPS = REPOSITORY / ".venv/peer/bin/python", REPOSITORY / "benchmarks/peer/steps.py"
DEPTH, RERANKED, BATCH = 20, 8, 64
# A whole book's passages come back as one line.
LONGEST_LINE = 2**30

THRESHOLDS = {
    "Haystack": np.arange(0.2, 0.7, 0.02),  # On the best cosine.
    "HaystackReranked": np.arange(-10, 6, 0.5),  # On the reranker's best logit.
}


@dataclass(frozen=True)
class Ranking:
    passages: list[Passage]
    strength: float

    def answer(self, threshold: float) -> Answer:
        if self.strength < threshold:
            return Answer()
        sources = [Source(passage=passage) for passage in self.passages]
        return Answer(outcome=OUTCOME_ANSWERED, text=self.passages[0].content, sources=sources)


@asynccontextmanager
async def _haystack():
    """Yields a function that calls a method of benchmarks/peer/steps.py."""
    if not PYTHON.exists():
        raise SystemExit("The peers need Haystack: run `make .venv/peer`")
    process = await asyncio.create_subprocess_exec(
        PYTHON,
        STEPS,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        env=os.environ | {"HAYSTACK_TELEMETRY_ENABLED": "False"},
        limit=LONGEST_LINE,
    )

    async def call(method: str, *arguments):
        process.stdin.write(json.dumps([method, arguments]).encode() + b"\n")
        if not (line := await process.stdout.readline()):
            raise SystemExit("Haystack stopped; its error is above")
        return json.loads(line)

    try:
        yield call
    finally:
        process.stdin.close()
        await process.wait()


def _pages(book: Path) -> dict[str, str]:
    folder = next((book / name for name in ("docs", "src") if (book / name).is_dir()), book)
    files = sorted(folder.rglob("*.md*"))
    texts = {file.relative_to(folder).as_posix(): file.read_text("utf-8-sig") for file in files}
    return {path: text for path, text in texts.items() if text.strip()}


async def _embed(embedder, texts: list[str], *, passages: bool) -> np.ndarray:
    vectors = []
    for start in range(0, len(texts), BATCH):
        request = EmbedRequest(texts=texts[start : start + BATCH], passages=passages)
        vectors += [vector.values for vector in (await embedder.Embed(request, None)).vectors]
    return np.array(vectors) / np.linalg.norm(vectors, axis=1, keepdims=True)


async def _rerank(embedder, query: str, passages: list[Passage]) -> Ranking:
    request = RerankRequest(query=query, texts=[passage.content for passage in passages[:RERANKED]])
    logits = np.array((await embedder.Rerank(request, None)).scores)
    return Ranking([passages[n] for n in np.argsort(-logits)] + passages[RERANKED:], logits.max())


async def _rank_all(own: QuestionSet, haystack, embedder, *, rerank: bool) -> list[Ranking]:
    pages = _pages(own.book)
    passages = [
        Passage(file_path=path, content=text)
        for path, texts in zip(pages, await haystack("split", list(pages.values())), strict=True)
        for text in texts
    ]
    matrix = await _embed(embedder, [passage.content for passage in passages], passages=True)
    queries = [f"{q['question']} {q.get('selected_text') or ''}".strip() for q in own.questions]
    rankings = []
    for query, vector in zip(queries, await _embed(embedder, queries, passages=False), strict=True):
        cosines = matrix @ vector
        fused = await haystack("fuse", query, np.argsort(-cosines)[:DEPTH].tolist())
        best = [passages[n] for n in fused]
        rankings.append(
            await _rerank(embedder, query, best) if rerank else Ranking(best, cosines.max())
        )
    return rankings


async def score_peer(
    name: str, sets: list[QuestionSet], embedder
) -> tuple[float, dict[str, list[Marks]]]:
    """The peer's best threshold, and its marks there for each set whose book is in Markdown."""
    sets = [own for own in sets if _pages(own.book)]
    if not sets:
        raise SystemExit(f"{name} reads only Markdown, and none of these books has any")
    async with _haystack() as haystack:
        rerank = name == "HaystackReranked"
        rankings = [await _rank_all(own, haystack, embedder, rerank=rerank) for own in sets]

    def marks_at(threshold: float) -> dict[str, list[Marks]]:
        return {
            own.name: [
                mark(question, ranking.answer(threshold), ranking.passages)
                for question, ranking in zip(own.questions, ranked, strict=True)
            ]
            for own, ranked in zip(sets, rankings, strict=True)
        }

    best = max(THRESHOLDS[name], key=lambda threshold: mean_score(marks_at(threshold)))
    return best, marks_at(best)
