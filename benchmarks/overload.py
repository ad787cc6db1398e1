"""What five times too many questions do to throughput and memory, and whether it recovers.

    python -m benchmarks.overload [--seconds 20] [--rerank] [--serve]

It starts the five services on loopback with the sample book, and drives them with `hey`. It exits
with 1 if overload costs over a fifth of the throughput, memory keeps growing, anything but a 503
is refused, or throughput does not come back.
"""

import argparse
import csv
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.harness import stack
from benchmarks.harness.cluster import Cluster
from bookside_gateway.settings import GatewaySettings

OVERLOAD = 5
# Makes up for throughput that the overload costs, which also lowers the rate of asking.
MARGIN = 1.05
# All of one hey's clients fire together, so many are started a moment apart, a question each.
GENERATORS = 20
WARM_UP_SECONDS = 3
KEPT = 0.8
GROWTH = 1.05


@dataclass(frozen=True)
class Phase:
    offered: float
    answered: float
    seconds_by_status: dict[int, list[float]]
    megabytes: list[float]

    def describe(self) -> str:
        replies = "; ".join(
            f"{status}: {len(times)}, median {statistics.median(times) * 1000:.0f} ms, "
            f"slowest {max(times) * 1000:.0f} ms"
            for status, times in sorted(self.seconds_by_status.items())
        )
        return (
            f"{self.offered:.1f} asked and {self.answered:.1f} answered a second, "
            f"{max(self.megabytes):.0f} MB ({replies})"
        )


def drive(url: str, pids: list[int], seconds: int, clients: int, *, paced: bool) -> Phase:
    """`clients` for each generator ask once a second if `paced`, and else as fast as they can."""
    lines = (stack.SAMPLE_BOOK / "questions.jsonl").read_text("utf-8").splitlines()
    command = ["hey", "-z", f"{seconds + WARM_UP_SECONDS}s", "-c", str(clients), "-t", "60"]
    command += ["-o", "csv", "-m", "POST", *(["-q", "1"] if paced else [])]
    with ExitStack() as files:
        generators = []
        for line in lines[:GENERATORS]:
            body = json.dumps({"question": json.loads(line)["question"]})
            output = files.enter_context(tempfile.TemporaryFile("w+"))
            hey = subprocess.Popen([*command, "-d", body, f"{url}/api/query"], stdout=output)
            files.callback(hey.kill)
            generators.append((hey, output))
            time.sleep(1 / GENERATORS)
        megabytes = []
        while any(hey.poll() is None for hey, _ in generators):
            megabytes.append(sum(psutil.Process(pid).memory_info().rss for pid in pids) / 1e6)
            time.sleep(0.5)
        by_status: dict[int, list[float]] = {}
        for _, output in generators:
            output.seek(0)
            for row in csv.DictReader(output):
                took = float(row["response-time"])
                if 0 <= float(row["offset"]) + took - WARM_UP_SECONDS < seconds:
                    by_status.setdefault(int(row["status-code"]), []).append(took)
    offered = sum(map(len, by_status.values())) / seconds
    return Phase(offered, len(by_status.get(200, [])) / seconds, by_status, megabytes)


def measure(url: str, pids: list[int], seconds: int) -> bool:
    capacity = drive(url, pids, seconds, 1, paced=False)
    print("capacity: ", capacity.describe(), flush=True)
    if not capacity.answered:
        return False
    # The clients that fill the queue ask only as fast as they are answered. The rest are refused.
    queued = sum(GatewaySettings.model_fields[n].default for n in ("max_searches", "max_waiting"))
    refused = (OVERLOAD - 1) * capacity.answered * MARGIN
    clients = math.ceil((max(queued, capacity.answered) + refused) / GENERATORS)
    overload = drive(url, pids, 2 * seconds, clients, paced=True)
    print("overload: ", overload.describe(), flush=True)
    after = drive(url, pids, seconds, 1, paced=False)
    print("afterwards:", after.describe())

    load, kept = overload.offered / capacity.answered, overload.answered / capacity.answered
    back = after.answered / capacity.answered
    growth = max(overload.megabytes) / max(overload.megabytes[: len(overload.megabytes) // 2])
    checks = {
        f"the load was {load:.1f} times the capacity": load >= OVERLOAD,
        f"it kept {kept:.0%} of its throughput": kept >= KEPT,
        f"memory grew {growth - 1:.1%} in the overload's second half": growth <= GROWTH,
        "every reply was 200 or 503": set(overload.seconds_by_status) <= {200, 503},
        f"it recovered to {back:.0%}": back >= KEPT and set(after.seconds_by_status) == {200},
    }
    for claim, holds in checks.items():
        print("ok  " if holds else "FAIL", claim)
    return all(checks.values())


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=int, default=20, help="a phase; overload gets twice this")
    parser.add_argument("--rerank", action="store_true", help="with the reranking models")
    parser.add_argument("--serve", action="store_true", help="one process, not five")
    options = parser.parse_args()
    env = {"BOOKSIDE_RERANK": options.rerank}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        index = folder / "index"
        stack.bookside("ingest", stack.SAMPLE_BOOK, "--data-dir", index).check_returncode()
        if options.serve:
            served = stack.serve(stack.SAMPLE_BOOK, index, env=env)
            try:
                return measure(served.url, [served.popen.pid], options.seconds)
            finally:
                served.stop()
        with Cluster(folder, index, replicas=1, env=env) as cluster:
            pids = [process.popen.pid for process in cluster.processes.values()]
            return measure(cluster["gateway", 0].url, pids, options.seconds)


if __name__ == "__main__":
    sys.exit(not main())
