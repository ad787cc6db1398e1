import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_benchmarks_import_nothing_from_the_tests():
    files = sorted((ROOT / "benchmarks").rglob("*.py"))
    assert files
    imports = re.compile(r"^ *(from|import) tests\b", re.M)
    assert [file.name for file in files if imports.search(file.read_text("utf-8"))] == []


@pytest.mark.parametrize(
    "name", [each.name for each in pkgutil.iter_modules([f"{ROOT}/benchmarks"])]
)
def test_a_benchmark_still_finds_what_it_imports(name):
    assert import_module(f"benchmarks.{name}").__doc__
