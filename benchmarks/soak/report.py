"""What a soak prints."""

import statistics
from collections.abc import Iterator, Mapping, Sequence

from benchmarks.soak.book import Book
from benchmarks.soak.checks import Tally
from benchmarks.soak.server import Sample, Server

EXAMPLES = 5


def records(tallies: Mapping[str, Mapping[str, Tally]]) -> Iterator[str]:
    yield "| Book | What | Acknowledged | Lost | Duplicated |\n|---|---|--:|--:|--:|"
    rows = [(book, *each) for book, kinds in tallies.items() for each in kinds.items()]
    for book, what, tally in rows:
        counts = f"{tally.acknowledged:,} | {len(tally.lost)} | {len(tally.duplicated)}"
        yield f"| {book} | {what} | {counts} |"
    for book, what, tally in rows:
        yield from (f"Lost, of {book}'s {what}: {each}" for each in tally.lost[:EXAMPLES])
        yield from (f"Duplicated in {book}: {each}" for each in tally.duplicated[:EXAMPLES])


def restarts(server: Server, books: Sequence[Book], start: float) -> Iterator[str]:
    for each in server.restarts:
        yield (
            f"{each.how.name} at {(each.start - start) / 60:.1f} min: ended in "
            f"{each.stopped - each.start:.1f} s with code {each.exit_code}, and was back "
            f"{each.end - each.stopped:.1f} s later"
        )
    met = sum(server.meets_restart(*upload.publishing) for b in books for upload in b.uploads)
    yield f"Uploads whose publish met a restart: {met}"
    for when, in_restarts in [("during", True), ("outside", False)]:
        counts = server.failures_by_status(in_restarts=in_restarts).most_common()
        listed = ", ".join(f"{status}: {count}" for status, count in counts)
        yield f"Failed requests {when} restarts: {listed or 'none'}"
    outside = [f for f in server.failures if not server.meets_restart(f.start, f.end)]
    for each in outside[:EXAMPLES]:
        yield f"  {each.status} at {(each.start - start) / 60:.1f} min, {each.detail}"
    yield f"Tracebacks in the server's log: {server.log.read_text().count('Traceback (most')}"


def memory(samples: Sequence[Sample], start: float, seconds: float) -> Iterator[str]:
    def between(first: float, last: float) -> list[Sample]:
        return [sample for sample in samples if first <= (sample.at - start) / seconds < last]

    yield (
        "| Until minute | Median MB, with no subprocess | Most MB, with any | "
        "Samples during an upload's subprocess | Open files | Threads |\n|--:|--:|--:|--:|--:|--:|"
    )
    for tenth in range(10):
        if part := between(tenth / 10, (tenth + 1) / 10):
            alone = [sample.megabytes for sample in part if not sample.has_subprocess]
            cells = [
                f"{(tenth + 1) * seconds / 600:.1f}",
                f"{statistics.median(alone):.0f}" if alone else "",
                f"{max(sample.megabytes for sample in part):.0f}",
                f"{len(part) - len(alone)} of {len(part)}",
                str(statistics.median_low(sample.open_files for sample in part)),
                str(statistics.median_low(sample.threads for sample in part)),
            ]
            yield f"| {' | '.join(cells)} |"
    last = [sample for sample in between(2 / 3, 1) if not sample.has_subprocess]
    if len(last) > 1:
        fit = statistics.linear_regression([s.at / 60 for s in last], [s.megabytes for s in last])
        yield f"\nOver the last third, with no subprocess: {fit.slope:+.2f} MB a minute"
