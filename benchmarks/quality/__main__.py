"""Score Bookside on the question sets of a folder that holds books/ and questions/."""

import argparse
import asyncio
import logging
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks.harness.unpruned import UNPRUNED_RERANKING
from benchmarks.quality import fitting
from benchmarks.quality.asking import Result, ask_all, retriever_of
from benchmarks.quality.cache import Cache, cached_embedder
from benchmarks.quality.peers import DEPTH, THRESHOLDS, score_peer
from benchmarks.quality.sets import (
    Marks,
    QuestionSet,
    find_sets,
    is_right,
    is_search,
    mark,
    mean_score,
    percent,
)
from benchmarks.quality.stages import STAGES
from bookside.v1.common_pb2 import RequestType
from bookside.v1.search_pb2 import SearchRequest
from bookside_embedder import profiles

CACHE = Path(__file__).parents[1] / "results" / "quality"
MEASURES = ("score", "shown", "precision", "right", "declined", "refused", "page", "found")


def show(result: Result) -> None:
    question, found = result.question, result.asked.found
    kind = RequestType.Name(result.answer.request_type).removeprefix("REQUEST_TYPE_").lower()
    asked = " / ".join([*(question.get("history") or []), question["question"]])
    print(f"\n{question['id']} [{question['kind']}] {asked}")
    print(
        f"  read as {kind}: {found.standalone_query!r}, confidence {result.answer.confidence:.2f}"
    )
    print(f"  wanted  {question['evidence'] or question['files'] or 'a decline'}")
    print("  | " + result.answer.text.replace("\n", "\n  | "))


def report(title: str, by_set: dict[str, list[Marks]]) -> None:
    print(f"\n{title}\n{'':20}" + "".join(f"{measure:>10}" for measure in MEASURES))
    kinds = defaultdict(list)
    for name, marks in by_set.items():
        shares = [percent(marks, measure) for measure in MEASURES]
        print(f"{name:20}" + "".join(" " * 10 if s is None else f"{s:10.1f}" for s in shares))
        for own in marks:
            kinds[own.kind].append(own.measures["score"])
    print(f"{'mean':20}{mean_score(by_set):10.1f}\n")
    for kind, good in kinds.items():
        print(f"{kind:20}{sum(good):5} of {len(good)}", flush=True)


async def marks_of(row: fitting.Row) -> Marks:
    question, results = row.result.question, []
    if is_search(question):
        found = await row.retriever.Search(SearchRequest(query=question["question"], limit=DEPTH))
        results = [source.passage for source in found.sources]
    return mark(question, row.result.answer, results)


async def measure_bookside(
    sets: list[QuestionSet], address: str, cache: Cache, args: argparse.Namespace
) -> None:
    rows, retrievers = [], {}
    async with AsyncExitStack() as stack:
        for stage in args.without:
            stack.enter_context(STAGES[stage]())
        for own in sets:
            if own.book not in retrievers:
                data_dir = args.cache / f"{own.book.name}{'-multilingual' * args.multilingual}"
                retriever = retriever_of(own.book, data_dir, address)
                retrievers[own.book] = await stack.enter_async_context(retriever)
            for result in await ask_all(own, retrievers[own.book]):
                rows.append(fitting.Row(own.name, own.book, result, retrievers[own.book]))
                if args.answers or (args.misses and not is_right(result.question, result.answer)):
                    show(result)
        # Counted before the searches of `marks_of`, which are no part of a turn.
        turns = sum(1 + len(row.result.question.get("history") or []) for row in rows)
        reranked = cache.reranked_characters / turns
        by_set = defaultdict(list)
        for row in rows:
            by_set[row.set].append(await marks_of(row))
        report("Bookside", by_set)
        print(f"\nThe reranker read {reranked:,.0f} characters a turn.")
        if args.fit:
            fitting.fit(rows)


async def measure(sets: list[QuestionSet], args: argparse.Namespace) -> None:
    args.cache.mkdir(parents=True, exist_ok=True)
    if args.peer:
        profiles.ENGLISH_RERANKING = UNPRUNED_RERANKING
    async with cached_embedder(
        args.cache / ("peer-models.sqlite" if args.peer else "models.sqlite"),
        multilingual=args.multilingual or None,
        rerank="rerank" not in args.without,
    ) as (address, cache):
        for name in args.peer:
            threshold, by_set = await score_peer(name, sets, cache)
            report(f"{name}, declining below {threshold:.2f}", by_set)
        if not args.peer:
            await measure_bookside(sets, address, cache, args)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("sets", nargs="*", help="by default, every set whose book is there")
    parser.add_argument("--misses", action="store_true", help="print each wrong reply")
    parser.add_argument("--answers", action="store_true", help="print every reply")
    parser.add_argument(
        "--without", action="append", default=[], choices=STAGES, help="switch a stage off"
    )
    parser.add_argument(
        "--peer", action="append", default=[], choices=THRESHOLDS, help="score it, not Bookside"
    )
    parser.add_argument("--multilingual", action="store_true", help="use the multilingual models")
    parser.add_argument(
        "--fit", action="store_true", help="fit and validate the answerer's weights"
    )
    parser.add_argument("--cache", type=Path, default=CACHE, help="for indexes and model results")
    args = parser.parse_intermixed_args()
    if args.peer and (args.without or args.fit or args.misses or args.answers):
        parser.error("--without, --fit, --misses and --answers are for Bookside, not for a --peer")
    logging.basicConfig(level=logging.ERROR)
    asyncio.run(measure(find_sets(args.root.resolve(), args.sets), args))


if __name__ == "__main__":
    main()
