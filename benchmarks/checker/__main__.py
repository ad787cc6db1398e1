"""`python -m benchmarks.checker [--books ROOT] [--sentences] [WICE_FILE...]`: its figures.

ROOT has books/physics, books/python and books/robotics. WiCE's files are
code_and_resources/entailment_inputs/oracle_chunks/claim/*.jsonl in github.com/ryokamoi/wice.
"""

import argparse
import asyncio
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean

from benchmarks.checker import replies, sets
from benchmarks.checker.reviews import Reviews
from benchmarks.harness.stack import free_port
from bookside.rpc.client import connect
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside.v1.retriever_pb2_grpc import RetrieverServiceStub
from bookside_answerer.grounding.meaning import Meaning
from bookside_answerer.settings import AnswererSettings
from bookside_answerer.written.writer import Writer
from bookside_embedder import hub, local_models
from bookside_embedder.server import running
from bookside_embedder.settings import EmbedderSettings

LOADING_SECONDS = 300


async def judged(cases: Sequence[sets.Case], meaning: Meaning | None, reviews=None) -> dict:
    results = defaultdict(list)
    for case in sorted(cases, key=lambda case: (case.part, case.kind)):
        right = await case.is_judged_rightly(meaning, reviews)
        results[f"{case.part}, {case.kind}"].append((right, case.sentence))
    return results


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wice", nargs="*", type=Path)
    parser.add_argument("--books", type=Path, metavar="ROOT", help="Measure the tutor's replies.")
    parser.add_argument("--half", choices=["tuning", "held-out"], default="held-out")
    parser.add_argument("--sentences", action="store_true", help="Measure sentences.txt.")
    parser.add_argument("--live", action="store_true", help="Have the configured model review.")
    parser.add_argument("--entailment", metavar="REPO", help="Another DeBERTa-v3 for entailment.")
    parser.add_argument("--record", type=Path, help="Write the reviews' requests to this file.")
    parser.add_argument("--mistakes", action="store_true", help="List them.")
    return parser.parse_args()


async def main() -> None:
    options = arguments()

    def report(title: str, results: dict) -> None:
        print(title, flush=True)
        for name, cases in results.items():
            right = sum(is_right for is_right, _ in cases)
            print(f"  {name}: {right}/{len(cases)} ({right / len(cases):.0%})")
            for words in (words for is_right, words in cases if options.mistakes and not is_right):
                print(f"      {words}")

    cases = [case for file in options.wice for case in sets.wice(file)]
    cases += sets.own() if options.sentences else ()
    if repo := options.entailment:
        local_models.ENTAILMENT = replace(local_models.ENTAILMENT, repo=repo, revision="main")
    hub.fetch(local_models.ENTAILMENT)
    async with running(EmbedderSettings.load(rerank=False, entailment=True), "127.0.0.1:0") as addr:
        # No retriever runs: the passages are those that the model was given.
        nowhere = f"127.0.0.1:{free_port()}"
        settings = AnswererSettings.load(
            embedder_addr=addr, retriever_addr=nowhere, token_encoding="estimate"
        )
        async with connect("embedder", settings) as near, connect("retriever", settings) as far:
            writer = Writer(settings, RetrieverServiceStub(far), EmbedderServiceStub(near))
            reviews, meaning = Reviews(settings, live=options.live), writer.meaning
            async with asyncio.timeout(LOADING_SECONDS):
                while await meaning.entailment(["Ready."], "Ready.") is None:
                    await asyncio.sleep(0.2)
            if options.books:
                for title, used in [("without", None), ("with", reviews)]:
                    results = await replies.measure(options.books, options.half, writer, used)
                    report(f"The {options.half} replies, {title} the review", results)
            if cases:
                report("Sentences, by words alone", await judged(cases, None))
                report("Sentences, with the entailment model", await judged(cases, meaning))
                sample = [case for case in cases if options.record or reviews.has(case.name)]
                report("Those with a review, without it", await judged(sample, meaning))
                report("The same, with it", await judged(sample, meaning, reviews))
    if reviews.tokens:
        print(f"A review takes about {mean(reviews.tokens):.0f} tokens.")
    if options.record:
        options.record.write_text(json.dumps(reviews.requests, ensure_ascii=False), "utf-8")


if __name__ == "__main__":
    asyncio.run(main())
