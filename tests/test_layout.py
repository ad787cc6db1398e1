import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_benchmarks_import_nothing_from_the_tests():
    files = sorted((ROOT / "benchmarks").rglob("*.py"))
    assert files
    imports = re.compile(r"^ *(from|import) tests\b", re.M)
    assert [file.name for file in files if imports.search(file.read_text("utf-8"))] == []
