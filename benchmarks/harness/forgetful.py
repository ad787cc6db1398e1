"""The `bookside` command, with an embedder that remembers no results.

A set has few questions, and Bookside strips the pleasantries that would make them differ. So a
benchmark of the usual command would time the embedder's cache, and not its models.
"""

import sys
from contextlib import AbstractContextManager
from unittest.mock import patch


def forgetful() -> AbstractContextManager:
    """Within this, the harness starts such processes."""
    return patch("benchmarks.harness.stack.BOOKSIDE", [sys.executable, "-P", __file__])


if __name__ == "__main__":
    from bookside_cli import main
    from bookside_embedder import servicer

    servicer.REMEMBERED = 1
    main()
