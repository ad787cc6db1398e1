from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest

from benchmarks.harness import loggers, stack
from bookside_gateway.access.need import settle_access
from bookside_gateway.settings import GatewaySettings
from tests.services.gateway import rig


@pytest.fixture(scope="session")
def backends(tmp_path_factory, sample_index, embedder_addr):
    """A real retriever with the sample book, and a real logger."""
    data_dir = stack.copy_data_dir(sample_index, tmp_path_factory.mktemp("backends") / "data")
    env = {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr}
    with (
        stack.run("retriever", data_dir, env=env, wait=False) as retriever,
        stack.run("logger", data_dir) as logger,
    ):
        retriever.wait_ready()
        yield SimpleNamespace(retriever=retriever.addr, logger=logger.addr, data_dir=data_dir)


@pytest.fixture(scope="session")
def real_answerer(backends):
    """The address of an answerer that quotes the sample book, to use in place of `paced`."""
    env = {"BOOKSIDE_RETRIEVER_ADDR": backends.retriever}
    with stack.run("answerer", backends.data_dir, env=env) as answerer:
        yield answerer.addr


@pytest.fixture
async def public_again(backends):
    """The shared book would remember a test's access code."""
    yield
    await settle_access(
        GatewaySettings(_env_file=None, retriever_addr=backends.retriever, public=True)
    )


@pytest.fixture
def paced():
    return rig.PacedAnswerer()


@pytest.fixture
async def start_gateway(backends, public_again, paced, tmp_path_factory):
    """Starts a gateway with the given settings before `backends` and `paced`; gives its client."""
    async with AsyncExitStack() as running:
        answerer_addr = await running.enter_async_context(paced.running())

        async def start(**settings):
            wiring = {
                "data_dir": tmp_path_factory.mktemp("gateway"),
                "retriever_addr": backends.retriever,
                "logger_addr": backends.logger,
                "answerer_addr": answerer_addr,
            }
            return await running.enter_async_context(rig.gateway(**wiring | settings))

        yield start
        paced.go_on.set()


@pytest.fixture
async def own_logger(tmp_path):
    """The address of a logger that has no turns yet."""
    async with loggers.started(loggers.settings_for(tmp_path)) as logger:
        yield logger.address


@pytest.fixture
async def api(gateway):
    """A client of the shared `bookside serve`."""
    async with rig.client(gateway) as client:
        yield client
