"""Bookside beside two Haystack hybrid pipelines on Hayhooks: same models, book, machine and run.

    make bench BOOK=path/to/book QUESTIONS=questions.jsonl

Needs wrk. Prints a table, and writes it with a plot to benchmarks/results/.
"""

import argparse
import contextlib
import itertools
import json
import os
import random
import re
import subprocess
import tempfile
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

import httpx
import psutil

from benchmarks.harness import stack
from benchmarks.harness.forgetful import forgetful, model_seconds
from benchmarks.harness.unpruned import UNPRUNED_RERANKING
from benchmarks.harness.waiting import wait_for
from benchmarks.peer_report import IN_MEMORY, INDEXED, write_report
from bookside_cli.question_file import read_questions
from bookside_embedder import hub, local_models
from bookside_embedder.profiles import ENGLISH_EMBEDDING
from bookside_retriever.ranking.rerank import RERANK_DEPTH

HERE = Path(__file__).parent.resolve()
PEER = HERE / "peer"
# Wrapped round each question, so that no two requests are the same and the meaning stays.
OPENINGS = ["", "Hi, ", "Hello, ", "So, ", "Ok, ", "Okay, ", "Also, ", "Then, ", "Again, ", "But, "]
CLOSINGS = ["", " Thanks", " Please", " Thank you", " Pls", " Exactly", " Really", " Tell me"]
STOPS = ["", ".", "!", "?", " :)", "..", "!!", "??", "?!", " ;)"]
MOST_PER_SECOND = 400
# Fixed, so that the in-memory peer stays the same yardstick whatever Bookside does.
PEER_RERANKS = 8


def variants(path: Path) -> Iterator[str]:
    asked = [case.question for case in read_questions(path)]
    every = sorted(set(map("".join, itertools.product(OPENINGS, asked, CLOSINGS, STOPS))))
    random.Random(0).shuffle(every)
    return iter(every)


def load(url: str, field: str, questions: Iterator[str], readers: int, seconds: int) -> dict:
    """Each reader asks again as soon as it is answered, in a new session."""
    with tempfile.NamedTemporaryFile("w") as bodies:
        for question in itertools.islice(questions, seconds * MOST_PER_SECOND):
            print(json.dumps({field: question, "session_id": str(uuid.uuid4())}), file=bodies)
        bodies.flush()
        wrk = ["wrk", "-t1", f"-c{readers}", f"-d{seconds}s", "--timeout", "120s"]
        command = [*wrk, "-s", HERE / "load.lua", url, "--", bodies.name]
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    result = json.loads(output.splitlines()[-1])
    if result["failed"] or not result["per_second"]:
        raise SystemExit(f"requests to {url} failed:\n{output}")
    return result


def measure(process: psutil.Process, url: str, field: str, questions, seconds: int) -> dict:
    results = {}
    for name, readers, duration in [("warm-up", 2, 2), ("1", 1, seconds), ("32", 32, 2 * seconds)]:
        results[name] = load(url, field, questions, readers, duration)
        wait_for(lambda: process.cpu_percent(0.5) < 20, "the queue to empty")
    return results


def megabytes(process: psutil.Process) -> float:
    return sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]) / 1e6


def timed(command: list, env: dict) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=env, check=True)
    return time.perf_counter() - start


def bookside(options, folder: Path, *, rerank: bool) -> dict:
    start, questions = time.perf_counter(), variants(options.questions)
    with forgetful():
        served = stack.serve(options.book, folder / "data", env={"BOOKSIDE_RERANK": rerank})
    with contextlib.redirect_stdout(None), served:
        started, process = time.perf_counter() - start, psutil.Process(served.popen.pid)

        def spent() -> list[float]:
            metrics = served.metrics()
            turns = sum(map(float, re.findall(r"(?m)^bookside_turns_total\S* (.+)", metrics)))
            return [turns, sum(process.cpu_times()[:2]), model_seconds(metrics)]

        search = measure(process, f"{served.url}/api/search", "query", questions, options.seconds)
        before = spent()
        answer = measure(process, f"{served.url}/api/query", "question", questions, options.seconds)
        turns, cpu, models = (end - begin for begin, end in zip(before, spent(), strict=True))
        return {
            "start_s": started,
            "search": search,
            "answer": answer,
            "turn_cpu_ms": 1000 * cpu / turns,
            "model_cpu_ms": 1000 * models / turns,
            "megabytes": megabytes(process),
        }


def peer(options, env: dict, pipelines: str, *, reranked: int) -> dict:
    port, start = stack.free_port(), time.perf_counter()
    url = f"http://127.0.0.1:{port}/hybrid/run"
    command = [options.peer / "hayhooks", "run", "--host", "127.0.0.1", "--port", str(port)]
    command += ["--pipelines-dir", PEER / pipelines, "--without-tracing", "--without-monitoring"]
    env = env | {"PEER_RERANKED": str(reranked), "PYTHONPATH": str(PEER)}

    def answers() -> bool:
        with contextlib.suppress(httpx.TransportError):
            reply = httpx.post(url, json={"query": "start"}, trust_env=False, timeout=60)
            return bool(reply.raise_for_status().json()["result"])
        return False

    with psutil.Popen(command, env=env, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(answers, "the peer")
            return {
                "start_s": time.perf_counter() - start,
                "search": measure(
                    process, url, "query", variants(options.questions), options.seconds
                ),
                "megabytes": megabytes(process),
            }
        finally:
            process.kill()


def peer_environment(folder: Path) -> dict:
    models = {
        name: [str(hub.graph(checkpoint)), str(hub.file(checkpoint, "tokenizer.json")), window]
        for name, checkpoint, window in [
            (
                "embedding",
                ENGLISH_EMBEDDING.checkpoint,
                ENGLISH_EMBEDDING.window + local_models.MARKS,
            ),
            ("reranking", UNPRUNED_RERANKING.checkpoint, UNPRUNED_RERANKING.window),
        ]
    }
    return os.environ | {
        "PEER_MODELS": json.dumps(models),
        "PEER_STORE": str(folder / "peer.json"),
        "PEER_LANCE": str(folder / "peer.lance"),
        "LANCEDB_LOG": "error",
        "HAYSTACK_TELEMETRY_ENABLED": "False",
        "ORT_DISABLE_TELEMETRY": "1",
        "LOG": "WARNING",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("book", type=lambda path: Path(path).resolve())
    parser.add_argument("questions", type=Path)
    parser.add_argument("--peer", type=Path, required=True, help="its environment's bin folder")
    parser.add_argument("--seconds", type=int, default=10, help="for one reader; 32 get twice this")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        env = peer_environment(folder)
        ingest = [*stack.BOOKSIDE, "ingest", options.book, "--data-dir", folder / "data"]
        python = options.peer / "python"
        index_s = {
            "Bookside": timed(ingest, stack.environment()),
            IN_MEMORY: timed([python, PEER / "index.py", options.book], env),
        }
        # It takes the other peer's passages and vectors, so their time counts for both.
        index_s[INDEXED] = index_s[IN_MEMORY] + timed([python, PEER / "lance_store.py"], env)
        results = {"index_s": index_s}
        for mode, rerank in [("off", False), ("on", True)]:
            results[mode] = {
                "Bookside": bookside(options, folder, rerank=rerank),
                IN_MEMORY: peer(options, env, "pipelines", reranked=PEER_RERANKS if rerank else 0),
                INDEXED: peer(
                    options, env, "indexed_pipelines", reranked=RERANK_DEPTH if rerank else 0
                ),
            }
    print(write_report(results, HERE / "results"))


if __name__ == "__main__":
    main()
