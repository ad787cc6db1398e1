"""The geometry of a stacked bar chart, in percent of its plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from math import ceil

from bookside_gateway.console.report import Day

# Past this, a bar is a week or more.
MAX_BARS = 92


@dataclass(frozen=True)
class Segment:
    series: str
    y: float
    height: float


@dataclass(frozen=True)
class Bar:
    x: float
    width: float
    since: date
    until: date
    label: str
    segments: list[Segment]


@dataclass(frozen=True)
class Chart:
    series: Sequence[str]
    bars: list[Bar]
    top: int
    days_a_bar: int


def chart(days: Sequence[Day], series: Sequence[str]) -> Chart:
    step = 1 if len(days) <= MAX_BARS else 7 * ceil(len(days) / 7 / MAX_BARS)
    spans = [days[start : start + step] for start in range(0, len(days), step)]
    sums = [{name: sum(getattr(day, name) for day in span) for name in series} for span in spans]
    top = _round_up(max(sum(values.values()) for values in sums))
    slot = 100 / len(spans)
    width = min(slot * 0.76, 10)
    bars = []
    for place, (span, values) in enumerate(zip(spans, sums, strict=True)):
        y, segments = 100.0, []
        for name, value in values.items():
            if height := 100 * value / top:
                y -= height
                segments.append(Segment(name, round(y, 2), round(height, 2)))
        since, until = span[0].date, span[-1].date
        when = " to ".join(dict.fromkeys([str(since), str(until)]))
        label = f"{when}: " + ", ".join(f"{value:,} {name}" for name, value in values.items())
        x = slot * (place + 0.5) - width / 2
        bars.append(Bar(round(x, 2), round(width, 2), since, until, label, segments))
    return Chart(series, bars, top, step)


def _round_up(value: int) -> int:
    """A round number at or above `value`, whose half is whole."""
    unit: int = 10 ** max(len(str(value)) - 2, 0)
    steps = (2, 4, 6, 8, 10, 12, 16, 20, 24, 30, 40, 50, 60, 80, 100)
    return next(step * unit for step in steps if step * unit >= value)
