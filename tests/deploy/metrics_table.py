"""The metrics that the code defines. `python -m tests.deploy.metrics_table` rewrites their doc."""

import re
from importlib import import_module
from pathlib import Path

from prometheus_client.metrics import MetricWrapperBase

ROOT = Path(__file__).parents[2]
DOC = ROOT / "docs" / "metrics.md"
HEADINGS = {
    "bookside_gateway": "Gateway",
    "bookside": "Every gRPC service",
    "bookside_embedder": "Embedder",
    "bookside_retriever": "Retriever",
    "bookside_answerer": "Answerer",
    "bookside_logger": "Logger",
}


def defined(package):
    """Each metric's name, with its type, labels and help text."""
    folder = Path(import_module(package).__file__).parent
    found = {}
    for path in sorted(folder.rglob("*.py")):
        if re.search(r"^\s*(from|import) prometheus_client", path.read_text("utf-8"), re.M):
            module = import_module(
                ".".join([package, *path.relative_to(folder).with_suffix("").parts])
            )
            for metric in vars(module).values():
                if isinstance(metric, MetricWrapperBase):
                    [family] = metric.describe()
                    name = family.name + ("_total" if family.type == "counter" else "")
                    found[name] = family.type, metric._labelnames, family.documentation
    return found


def document():
    """The doc's introduction, and tables made from the code."""
    parts = [DOC.read_text("utf-8").partition("\n## ")[0]]
    for package, heading in HEADINGS.items():
        rows = [
            f"| `{name}` | {kind} | {', '.join(f'`{label}`' for label in labels)} | {meaning} |\n"
            for name, (kind, labels, meaning) in sorted(defined(package).items())
        ]
        header = "| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n"
        parts.append(f"## {heading}\n\n{header}{''.join(rows)}")
    return "\n".join(parts)


if __name__ == "__main__":
    DOC.write_text(document(), "utf-8")
