"""The tables and the plot of `make bench`."""

import json
from pathlib import Path

from matplotlib.figure import Figure

IN_MEMORY, INDEXED = "Haystack", "Haystack, indexed"
PEERS = [IN_MEMORY, INDEXED]
LOADS = [*((peer, "search") for peer in PEERS), ("Bookside", "search"), ("Bookside", "answer")]
MODES = ["off", "on"]


def _loads(results: dict) -> list[str]:
    lines = [
        "| Reranking | Request | Median, ms | 99th, ms | A second"
        " | 32 readers: median | 99th | A second |",
        "|---|---|--:|--:|--:|--:|--:|--:|",
    ]
    for mode in MODES:
        for system, request in LOADS:
            runs = [results[mode][system][request][readers] for readers in ("1", "32")]
            cells = [
                f"{run[key]:,.1f}" for run in runs for key in ("median_ms", "p99_ms", "per_second")
            ]
            lines.append(f"| {mode} | {system} {request} | {' | '.join(cells)} |")
    return lines


def _costs(results: dict) -> list[str]:
    lines = [
        "| | Index, s | Start, s: off | on | Memory, MB: off | on |",
        "|---|--:|--:|--:|--:|--:|",
    ]
    for system, indexing in results["index_s"].items():
        starts = [f"{results[mode][system]['start_s']:.1f}" for mode in MODES]
        sizes = [f"{results[mode][system]['megabytes']:.0f}" for mode in MODES]
        lines.append(f"| {system} | {indexing:.0f} | {' | '.join(starts + sizes)} |")
    return lines


def _ratios(results: dict) -> list[str]:
    columns = " | ".join(f"{peer}: reranking off | on" for peer in PEERS)
    lines = [f"| Beside the search of | {columns} |", "|---|" + "--:|--:|" * len(PEERS)]
    for label, request, readers, key in [
        ("Search, median", "search", "1", "median_ms"),
        ("Answer, median", "answer", "1", "median_ms"),
        ("Answers a second at 32 readers", "answer", "32", "per_second"),
    ]:
        ratios = [
            results[mode]["Bookside"][request][readers][key]
            / results[mode][peer]["search"][readers][key]
            for peer in PEERS
            for mode in MODES
        ]
        lines.append(f"| {label} | {' | '.join(f'{ratio:.2f}' for ratio in ratios)} |")
    return lines


def _turns(results: dict) -> list[str]:
    lines = ["| Reranking | A turn's CPU, ms | In the models | Times |", "|---|--:|--:|--:|"]
    for mode in MODES:
        turn, models = (results[mode]["Bookside"][key] for key in ("turn_cpu_ms", "model_cpu_ms"))
        lines.append(f"| {mode} | {turn:.1f} | {models:.1f} | {turn / models:.2f} |")
    return lines


def _plot(results: dict, path: Path) -> None:
    figure = Figure(figsize=(10, 4.8), layout="constrained")
    panels = [
        ("1", "median_ms", "Median for one reader, ms"),
        ("32", "per_second", "A second, for 32 readers"),
    ]
    for mode, row in zip(MODES, figure.subplots(2, 2), strict=True):
        for axes, (readers, key, title) in zip(row, panels, strict=True):
            values = [results[mode][system][request][readers][key] for system, request in LOADS]
            colors = ["#999" if system in PEERS else "#2563eb" for system, _ in LOADS]
            bars = axes.barh(list(map(" ".join, LOADS)), values, color=colors)
            axes.bar_label(bars, fmt="%.1f", padding=3)
            axes.set_title(f"{title} (reranking {mode})", loc="left", fontsize=10)
            axes.margins(x=0.15)
            axes.invert_yaxis()
            axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def write_report(results: dict, folder: Path) -> str:
    folder.mkdir(exist_ok=True)
    (folder / "results.json").write_text(json.dumps(results, indent=2))
    text = "\n\n".join("\n".join(table(results)) for table in (_loads, _costs, _ratios, _turns))
    (folder / "results.md").write_text(text + "\n")
    _plot(results, folder / "results.png")
    return text
