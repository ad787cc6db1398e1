"""Every test that asks for `settings` or `logger` runs on each of the three databases."""

import pytest

from benchmarks.harness.loggers import settings_for, started
from tests.postgres import Postgres, pgbouncer


@pytest.fixture(scope="session")
def postgres():
    # A zone far from UTC shows any time that depends on the server's.
    with Postgres(tls=True, timezone="Pacific/Kiritimati") as server:
        yield server


@pytest.fixture(scope="session")
def pooled(postgres):
    with pgbouncer(postgres) as through_pooler:
        yield through_pooler


@pytest.fixture(params=["sqlite", "postgres", "pgbouncer"])
def settings(request, tmp_path):
    if request.param == "sqlite":
        yield settings_for(tmp_path)
        return
    server = request.getfixturevalue("postgres")
    url = server.new_database()
    reach = request.getfixturevalue("pooled") if request.param == "pgbouncer" else str
    yield settings_for(tmp_path, reach(url))
    server.sql(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


@pytest.fixture
async def logger(settings):
    async with started(settings) as logger:
        yield logger
