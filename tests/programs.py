"""Finding the outside programs that some tests run."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MISSING = " is not installed"


def need(program):
    """The program's path. Without it the test is skipped, or in CI fails."""
    return shutil.which(program) or _do_without(program)


def need_node_modules(folder):
    """The packages of the package.json in `folder`, which make installs if there is npm."""
    modules = ROOT / folder / "node_modules"
    return modules if modules.is_dir() else _do_without(f"{folder}/node_modules")


def _do_without(name):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(name + MISSING)
