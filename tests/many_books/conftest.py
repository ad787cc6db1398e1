import pytest

from benchmarks.harness import stack
from tests.many_books.department import Department


@pytest.fixture
def start(tmp_path, embedder_addr):
    """Starts `bookside serve` on the test's data folder, by default with no BOOK."""

    def serve(book=None, *flags, **env):
        env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_ADMIN_TOKEN": "admin"} | env
        return Department(stack.serve(book, tmp_path / "data", *flags, env=env), tmp_path)

    return serve
