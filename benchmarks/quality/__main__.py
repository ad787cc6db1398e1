"""Score Bookside on the question sets of a folder that holds books/ and questions/."""

import argparse
import asyncio
import logging
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks.quality import fitting
from benchmarks.quality.asking import Result, ask_all, retriever_of
from benchmarks.quality.cache import cached_embedder
from benchmarks.quality.sets import QuestionSet, find_sets, is_right
from benchmarks.quality.stages import STAGES
from bookside.v1.common_pb2 import OUTCOME_ANSWERED, RequestType

CACHE = Path(__file__).parents[1] / "results" / "quality"


def percent(marks: list[bool]) -> str:
    return f"{100 * sum(marks) / len(marks):10.1f}" if marks else " " * 10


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


def report(results: dict[str, list[Result]]) -> None:
    print(f"\n{'':20}{'score':>10}{'right':>10}{'declined':>10}{'refused':>10}")
    kinds, scores = defaultdict(list), []
    for name, own in results.items():
        good = [is_right(result.question, result.answer) for result in own]
        answerable = [bool(result.question["files"]) for result in own]
        right = [g for g, a in zip(good, answerable, strict=True) if a]
        declined = [g for g, a in zip(good, answerable, strict=True) if not a]
        refused = [r.answer.outcome != OUTCOME_ANSWERED for r in own if r.question["files"]]
        print(f"{name:20}" + "".join(map(percent, [good, right, declined, refused])))
        scores.append(100 * sum(good) / len(good))
        for result, is_good in zip(own, good, strict=True):
            kinds[result.question["kind"]].append(is_good)
    print(f"{'mean':20}{sum(scores) / len(scores):10.1f}\n")
    for kind, good in kinds.items():
        print(f"{kind:20}{sum(good):5} of {len(good)}")


async def measure(sets: list[QuestionSet], args: argparse.Namespace) -> None:
    args.cache.mkdir(parents=True, exist_ok=True)
    results, rows = {}, []
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        address, cache = await enter(
            cached_embedder(
                args.cache / "models.sqlite",
                multilingual=args.multilingual or None,
                rerank="rerank" not in args.without,
            )
        )
        for stage in args.without:
            stack.enter_context(STAGES[stage]())
        retrievers = {}
        for own in sets:
            if own.book not in retrievers:
                data_dir = args.cache / f"{own.book.name}{'-multilingual' * args.multilingual}"
                retrievers[own.book] = await enter(retriever_of(own.book, data_dir, address))
            results[own.name] = await ask_all(own, retrievers[own.book])
            for result in results[own.name]:
                rows.append(fitting.Row(own.name, own.book, result, retrievers[own.book]))
                if args.answers or (args.misses and not is_right(result.question, result.answer)):
                    show(result)
        report(results)
        turns = sum(1 + len(row.result.question.get("history") or []) for row in rows)
        print(f"\nThe reranker read {cache.reranked_characters / turns:,.0f} characters a turn.")
        if args.fit:
            await fitting.fit(rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("sets", nargs="*", help="by default, every set whose book is there")
    parser.add_argument("--misses", action="store_true", help="print each wrong reply")
    parser.add_argument("--answers", action="store_true", help="print every reply")
    parser.add_argument(
        "--without", action="append", default=[], choices=STAGES, help="switch a stage off"
    )
    parser.add_argument("--multilingual", action="store_true", help="use the multilingual models")
    parser.add_argument(
        "--fit", action="store_true", help="fit and validate the answerer's weights"
    )
    parser.add_argument("--cache", type=Path, default=CACHE, help="for indexes and model results")
    args = parser.parse_intermixed_args()
    logging.basicConfig(level=logging.ERROR)
    asyncio.run(measure(find_sets(args.root.resolve(), args.sets), args))


if __name__ == "__main__":
    main()
