"""What indexing a book costs: at first, after one edit, and to readers who ask meanwhile.

    python -m benchmarks.reindex BOOK

It works on a copy of the book. Times are of whole commands, from start to exit.
"""

import argparse
import contextlib
import itertools
import random
import re
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from benchmarks.harness import stack
from bookside_cli.indexing import Indexed
from bookside_cli.reading import BookLoader
from bookside_embedder.local_models import Encoder
from bookside_embedder.settings import EmbedderSettings

BARE_SAMPLE = 600
QUESTIONS = 200
PAUSE_SECONDS = 0.05


def ingest(root, data_dir):
    """Seconds on the clock, seconds of CPU, and how many passages were embedded."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [*stack.BOOKSIDE, "ingest", root, "--data-dir", data_dir]
    done = subprocess.run(command, env=stack.environment(), capture_output=True, text=True)
    seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        raise SystemExit(done.stderr)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, cpu, int(re.search(r"([\d,]+) embedded,", done.stderr)[1].replace(",", ""))


def bare_seconds(book):
    """The model alone on every core, timed on a sample and scaled to the book's distinct texts."""
    texts = sorted({passage.search_text for passage in book.passages})
    sample = random.Random(0).sample(texts, min(len(texts), BARE_SAMPLE))
    encoder = Encoder()
    with ThreadPoolExecutor(EmbedderSettings().threads) as pool:
        start = time.perf_counter()
        list(pool.map(encoder.embed, sample))
        seconds = time.perf_counter() - start
    return seconds * sum(map(len, texts)) / sum(map(len, sample))


def edit_a_paragraph(book):
    """Add a sentence to one near the book's middle, and return the address of its section."""
    for passage in book.passages[len(book.passages) // 2 :]:
        file = book.pages_dir / passage.file_path
        for opening in re.findall(r"^[A-Z][A-Za-z ]{40}", passage.content, re.MULTILINE):
            if not passage.version and (source := file.read_text("utf-8")).count(opening) == 1:
                file.write_text(source.replace(opening, f"This is new. {opening}"), "utf-8")
                return passage.url
    raise SystemExit("the book has no plain paragraph to edit")


def median_ms(client, questions, while_true=lambda: True):
    times = []
    for question in itertools.islice(questions, QUESTIONS):
        start = time.perf_counter()
        client.post("/api/query", json={"question": question}).raise_for_status()
        if not while_true():
            break
        times.append(time.perf_counter() - start)
        time.sleep(PAUSE_SECONDS)
    return statistics.median(times) * 1000, len(times)


def ask_during_a_reindex(root, book, data_dir):
    # All different, so that no cache answers.
    rng = random.Random(0)
    questions = (
        f"What does part {n} say about {rng.choice(book.passages).section_title[:80]}?"
        for n in itertools.count()
    )
    with (
        contextlib.redirect_stdout(None),
        stack.serve(root, data_dir, "--watch", env={"BOOKSIDE_LOG_LEVEL": "warning"}) as serving,
        httpx.Client(base_url=serving.url, trust_env=False, timeout=60) as client,
    ):
        median_ms(client, questions)  # Warms up, and outlasts the watcher's first look.
        idle, _ = median_ms(client, questions)
        for file in {book.pages_dir / p.file_path for p in book.passages if not p.version}:
            source = file.read_text("utf-8")
            file.write_text(re.sub(r" (the|a|and|to|of|in) ", r" \1 \1 ", source), "utf-8")
        serving.wait_for_output("Embedding:")
        busy, asked = median_ms(client, questions, lambda: serving.output.count("Indexed ") == 1)
    print(f"Questions, median: {idle:.1f} ms idle, {busy:.1f} ms during a re-index ({asked} asked)")
    print(f"  {busy / idle:.2f} times slower")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", type=Path)
    source = parser.parse_args().book
    with tempfile.TemporaryDirectory() as folder:
        root, data_dir = Path(folder) / source.resolve().name, Path(folder) / ".bookside"
        shutil.copytree(source, root, ignore=shutil.ignore_patterns("node_modules", ".*"))
        book = BookLoader(root, {}, Indexed(), "unseen").read()

        def timed(label):
            seconds, cpu, embedded = ingest(root, data_dir)
            print(f"{label}: {seconds:.1f} s ({cpu:.1f} s of CPU), {embedded:,} embedded")
            return seconds

        print(f"{len(book.passages):,} passages")
        first = timed("First ingest")
        bare = bare_seconds(book)
        print(f"  {bare / first:.0%} of the rate of the model alone ({bare:.1f} s)")
        timed("No change")
        url = edit_a_paragraph(book)
        edited = timed("One paragraph edited")
        section = sum(passage.url == url for passage in book.passages)
        print(f"  {edited / first:.1%} of the first; its section had {section} passages")
        ask_during_a_reindex(root, book, data_dir)


if __name__ == "__main__":
    main()
