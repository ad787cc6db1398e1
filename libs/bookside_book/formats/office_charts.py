"""A chart as its title and a table of the values that it draws."""

import re
from datetime import date, timedelta
from typing import Any

from bookside_book.document.tree import Element, Node
from bookside_book.formats.nodes import table
from bookside_book.formats.office import A

C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"

MAX_VALUES = 500
"""A chart with more shows a shape, not values that anyone reads off it."""

_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|\\.')


def chart_title(chart: Any) -> str:
    return _words(chart.find(f"{C}chart/{C}title"))


def chart_tables(chart: Any) -> list[Element]:
    """Series share a table if they have the same categories. Empty if there are no values."""
    if len(chart.findall(f".//{C}val//{C}pt") + chart.findall(f".//{C}yVal//{C}pt")) > MAX_VALUES:
        return []
    is_1904 = chart.find(f"{C}date1904[@val='1']") is not None
    epoch = date(1904, 1, 1) if is_1904 else date(1899, 12, 30)
    axes = {
        axis.get("val"): axis.getparent() for axis in chart.findall(f".//{C}scaling/../{C}axId")
    }
    tables: dict[tuple[str, frozenset[tuple[int, str]]], list[tuple[str, dict[int, str]]]] = {}
    for series in chart.iter(f"{C}ser"):
        names = [
            _words(axes[axis.get("val")].find(f"{C}title")) if axis.get("val") in axes else ""
            for axis in series.getparent().findall(f"{C}axId")
        ]
        across, up, *_ = [*names, "", ""]
        labels = _points(series, ("cat", "xVal"), epoch)
        if values := _points(series, ("val", "yVal"), epoch):
            name = _words(series.find(f"{C}tx"))
            heading = f"{name} ({up})" if name and up and name != up else name or up
            tables.setdefault((across, frozenset(labels.items())), []).append((heading, values))
    return [_table(across, dict(labels), columns) for (across, labels), columns in tables.items()]


def _table(
    across: str, labels: dict[int, str], columns: list[tuple[str, dict[int, str]]]
) -> Element:
    rows = [[across, *(heading for heading, _ in columns)]]
    for at in sorted({at for _, values in columns for at in values}):
        label = labels.get(at, "") if labels else str(at + 1)
        rows.append([label, *(values.get(at, "") for _, values in columns)])
    return table([list[Node]([cell]) for cell in row] for row in rows)


def _words(holder: Any) -> str:
    """Of a title or a name, whether it was typed or is a cell's."""
    if holder is None:
        return ""
    lines = ["".join(t.text or "" for t in p.iter(f"{A}t")) for p in holder.iter(f"{A}p")]
    return " ".join(" ".join([*lines, *(v.text or "" for v in holder.iter(f"{C}v"))]).split())


def _points(series: Any, names: tuple[str, str], epoch: date) -> dict[int, str]:
    holder = next(series.iterchildren(*(C + name for name in names)), None)
    if holder is None:
        return {}
    code = holder.findtext(f".//{C}formatCode")
    is_number = next(holder.iter(f"{C}numCache", f"{C}numLit"), None) is not None
    inner, *groups = [
        {int(point.get("idx")): point.findtext(f"{C}v") or "" for point in level.iter(f"{C}pt")}
        for level in holder.findall(f".//{C}lvl") or [holder]
    ]
    if is_number:
        return {at: _shown(value, code or "", epoch) for at, value in inner.items()}
    for group in groups:
        # A group of categories is named at its first.
        name = ""
        for at in sorted(inner):
            name = group.get(at, name)
            inner[at] = f"{name} {inner[at]}".strip()
    return inner


def _shown(value: str, code: str, epoch: date) -> str:
    """A percentage is stored as a fraction, and a date or a time as a count of days."""
    code = _LITERALS.sub("", code).lower()
    try:
        number = float(value)
        if "%" in code:
            return f"{number * 100:.10g}%"
        if ":" in code and not re.search("[dy]", code):
            return str(timedelta(seconds=round(number * 86400)))
        if re.search("[dy]|mmm", code):
            return (epoch + timedelta(number)).isoformat()
    except (ValueError, OverflowError):
        return value
    return f"{number:.12g}"
