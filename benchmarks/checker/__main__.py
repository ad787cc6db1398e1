"""`python -m benchmarks.checker [WICE_FILE...]`: right verdicts, with and without the embedder.

WiCE's files are code_and_resources/entailment_inputs/oracle_chunks/claim/*.jsonl in
github.com/ryokamoi/wice. Set BOOKSIDE_MULTILINGUAL=on to check translations by their meaning.
"""

import argparse
import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from benchmarks.checker import sets
from bookside.rpc.client import connect
from bookside.settings import Settings
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside_answerer.grounding.meaning import Meaning
from bookside_embedder import hub, profiles
from bookside_embedder.server import running
from bookside_embedder.settings import EmbedderSettings

LOADING_SECONDS = 60


async def report(cases: Sequence[sets.Case], meaning: Meaning | None, mistakes: str | None) -> None:
    results = defaultdict(list)
    started = time.process_time()
    for case in cases:
        results[case.part, case.kind].append(right := await case.is_judged_rightly(meaning))
        if case.part == mistakes and not right:
            print(f"    {case.kind} | {case.sentence}")
    each = 1000 * (time.process_time() - started) / len(cases)
    print(f"{'With the embedder' if meaning else 'Words alone'}: {each:.0f} ms of CPU a sentence")
    for part in dict.fromkeys(part for part, _ in results):
        own = sorted((kind, r) for (its, kind), r in results.items() if its == part)
        cells = (f"{kind} {sum(r)}/{len(r)} ({sum(r) / len(r):.0%})" for kind, r in own)
        print(f"  {part}: {', '.join(cells)}")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wice", nargs="*", type=Path)
    parser.add_argument("--only", metavar="PART", help="Measure this part, and list its mistakes.")
    options = parser.parse_args()
    cases = [*sets.own(), *(case for file in options.wice for case in sets.wice(file))]
    cases = [case for case in cases if options.only in (None, case.part)]
    await report(cases, None, options.only)
    hub.fetch(profiles.ENTAILMENT)
    async with (
        running(EmbedderSettings.load(rerank=False, entailment=True), "127.0.0.1:0") as address,
        connect("embedder", Settings.load(embedder_addr=address)) as channel,
    ):
        meaning = Meaning(EmbedderServiceStub(channel))
        async with asyncio.timeout(LOADING_SECONDS):
            while await meaning.entailment("Ready.", "Ready.") is None:
                await asyncio.sleep(0.2)
        await report(cases, meaning, options.only)


if __name__ == "__main__":
    asyncio.run(main())
