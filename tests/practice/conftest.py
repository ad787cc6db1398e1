from contextlib import ExitStack

import pytest

from benchmarks.harness import stack
from tests.libs.bookside_book.books import write
from tests.practice.course import BOOK, Learner


@pytest.fixture(scope="session")
def course_env(embedder_addr):
    """With the default limits."""
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_ADMIN_TOKEN": "admin"}
    return env | {"BOOKSIDE_RATE_LIMIT": None}


@pytest.fixture(scope="session")
def course(tmp_path_factory, course_env):
    folder = tmp_path_factory.mktemp("course")
    with stack.serve(write(folder / "book", BOOK), folder / "data", env=course_env) as served:
        served.data_dir = folder / "data"
        yield served


@pytest.fixture
def learner(course):
    with Learner(course.url) as learner:
        yield learner


@pytest.fixture
def own_course(tmp_path, course_env):
    """Starts a `serve` on the test's own data folder, in place of any before it."""
    with ExitStack() as running:

        def start(*flags, book=BOOK, **env):
            running.close()
            folders = write(tmp_path / "book", book), tmp_path / "data"
            served = running.enter_context(stack.serve(*folders, *flags, env=course_env | env))
            learner = running.enter_context(Learner(served.url))
            learner.served = served
            return learner

        yield start
