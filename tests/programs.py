"""Finding the outside programs that some tests run."""

import os
import shutil

import pytest


def need(program):
    """The program's path. Without it the test is skipped, or in CI fails."""
    if path := shutil.which(program):
        return path
    reason = f"{program} is not on PATH; .ci/run shows how to install it"
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)
