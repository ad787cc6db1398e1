"""What the models cost `serve`: its time to index, its CPU time a question, and its memory.

python -m benchmarks.models BOOK QUESTIONS [--multilingual on|off] [--command OTHER_RELEASE]
"""

import argparse
import json
import tempfile
from pathlib import Path

import httpx
import psutil

from benchmarks.harness import stack


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("book", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--multilingual", choices=["on", "off"])
    parser.add_argument("--command", type=Path, help="another release's `bookside`, to compare")
    given = parser.parse_args()
    if given.command:
        stack.BOOKSIDE = [given.command.absolute()]
    lines = given.questions.read_text(encoding="utf-8").splitlines()
    env = {"BOOKSIDE_MULTILINGUAL": given.multilingual}
    with tempfile.TemporaryDirectory() as folder:
        server = stack.serve(given.book.resolve(), Path(folder, "data"), env=env)
        try:
            process = psutil.Process(server.popen.pid)
            started = sum(process.cpu_times()[:2])
            print(*(line for line in server.output.splitlines() if line.startswith("Indexed")))
            with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as client:
                for line in lines:
                    asked = {"question": json.loads(line)["question"]}
                    client.post("/api/query", json=asked).raise_for_status()
            a_question = (sum(process.cpu_times()[:2]) - started) / len(lines)
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024
        finally:
            server.stop()
    print(f"Start and index: {started:.1f} CPU s")
    print(f"A question: {a_question * 1000:.0f} CPU ms")
    print(f"Peak memory: {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
