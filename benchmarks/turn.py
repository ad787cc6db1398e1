"""Where a turn's time goes: the CPU that each of five processes spends on it.

    python -m benchmarks.turn DATA_DIR QUESTIONS

DATA_DIR holds the book's index, from `bookside ingest`. No question is asked twice.
"""

import argparse
import itertools
import tempfile
import uuid
from pathlib import Path

import psutil

from benchmarks.beside_peer import variants
from benchmarks.harness.cluster import Cluster, http
from benchmarks.harness.forgetful import forgetful

WARM_UP, TURNS = 20, 150


def measure(options: argparse.Namespace, *, rerank: bool) -> None:
    questions = variants(options.questions)
    env = {"BOOKSIDE_RERANK": rerank}
    with (
        tempfile.TemporaryDirectory() as folder,
        forgetful(),
        Cluster(Path(folder), options.data_dir, replicas=1, env=env) as cluster,
    ):
        processes = {
            name: psutil.Process(p.popen.pid) for (name, _), p in cluster.processes.items()
        }

        def seconds_after(turns: int) -> dict[str, float]:
            for question in itertools.islice(questions, turns):
                body = {"question": question, "session_id": str(uuid.uuid4())}
                http.post(f"{cluster['gateway', 0].url}/api/query", json=body).raise_for_status()
            return {name: sum(process.cpu_times()[:2]) for name, process in processes.items()}

        before, after = seconds_after(WARM_UP), seconds_after(TURNS)
        print(f"Reranking {'on' if rerank else 'off'}")
        for name, process in processes.items():
            spent = (after[name] - before[name]) / TURNS * 1000
            megabytes = process.memory_info().rss / 1e6
            print(f"  {name}: {spent:.1f} ms of CPU a turn, {megabytes:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("questions", type=Path)
    arguments = parser.parse_args()
    measure(arguments, rerank=False)
    measure(arguments, rerank=True)
