from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from bookside_gateway.console.page.charts import MAX_BARS, chart
from bookside_gateway.console.report import Counts, Day


def days(counts):
    zeros = dict.fromkeys(Counts.model_fields, 0)
    return [
        Day(date=date(2026, 1, 1) + timedelta(n), **zeros | {"answered": count, "declined": 1})
        for n, count in enumerate(counts)
    ]


@given(st.lists(st.integers(0, 10**9), min_size=1, max_size=5), st.sampled_from([1, 30, 200]))
def test_bars_fill_the_plot_and_stay_inside_it(counts, repeats):
    bars = chart(days(counts * repeats), ["answered", "declined"]).bars
    assert len(bars) <= MAX_BARS
    assert all(bar.x >= 0 and bar.x + bar.width <= 100 for bar in bars)
    assert 0 <= min(segment.y for bar in bars for segment in bar.segments) <= 50


def test_a_year_is_drawn_by_the_week():
    first, *_, last = chart(days([10] * 365), ["answered", "declined"]).bars
    assert first.label == "2026-01-01 to 2026-01-07: 70 answered, 7 declined"
    assert [(part.y, part.height) for part in first.segments] == [(12.5, 87.5), (3.75, 8.75)]
    assert last.label == "2026-12-31: 10 answered, 1 declined"
