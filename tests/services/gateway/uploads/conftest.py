import pytest

from tests.services.gateway.uploads.teacher import Teacher, department


@pytest.fixture(scope="module")
def server(tmp_path_factory, embedder_addr):
    data_dir = tmp_path_factory.mktemp("department")
    with department(data_dir, embedder_addr, BOOKSIDE_UPLOAD_QUOTA_MB=2) as process:
        process.data_dir = data_dir
        yield process


@pytest.fixture
def teacher(server):
    return Teacher(server.url)
