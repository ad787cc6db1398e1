"""Progress as a bar in a terminal, and as a line now and then in a log."""

import time
from functools import partial
from typing import Self

import click
from tqdm import tqdm

from bookside_book.formats.registry import scan_progress
from bookside_cli.terminal import count

LINE_SECONDS = 10


class Progress:
    def __init__(self, unit: str, *, at_once: bool) -> None:
        """Unless `at_once`, work that is soon done leaves no line in a log."""
        self._unit = unit
        self._bar = tqdm(unit=f" {unit}s", leave=False, disable=None)
        self._stage = ""
        self._next_line = time.monotonic() + (0 if at_once else LINE_SECONDS)

    def show(self, stage: str, done: int, total: int) -> None:
        if not self._bar.disable:
            self._bar.total = total
            self._bar.update(done - self._bar.n)
            self._bar.set_description(stage, refresh=stage != self._stage or done == total)
            self._stage = stage
        elif done < total and time.monotonic() >= self._next_line:
            click.echo(f"{stage}: {done:,} of {count(total, self._unit)}", err=True)
            self._next_line = time.monotonic() + LINE_SECONDS

    def __enter__(self) -> Self:
        self._scans = scan_progress.set(partial(self.show, "Reading a scan"))
        return self

    def __exit__(self, *_: object) -> None:
        scan_progress.reset(self._scans)
        self._bar.close()
