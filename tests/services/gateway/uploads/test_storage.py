"""Both kinds of storage, and two gateways that share a bucket."""

import asyncio
from contextlib import ExitStack
from io import BytesIO

import pytest

from benchmarks.harness import files, stack
from benchmarks.harness.waiting import wait_for
from bookside.errors import UnavailableError
from bookside_gateway.settings import GatewaySettings
from bookside_gateway.uploads.storage import open_storage
from tests.s3 import BUCKET, s3_server
from tests.services.gateway.uploads.teacher import OPERATOR, Teacher, client, pdf, route


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3") / "d") as env:
        yield env


@pytest.fixture
def bucket(s3, tmp_path, monkeypatch):
    for name, value in s3.items():
        monkeypatch.setenv(name, value)
    return GatewaySettings(_env_file=None, uploads_url=f"s3://{BUCKET}/{tmp_path.name}")


@pytest.fixture(params=["folder", pytest.param("bucket", marks=pytest.mark.system)])
def settings(request, tmp_path):
    if request.param == "bucket":
        return request.getfixturevalue("bucket")
    return GatewaySettings(_env_file=None, data_dir=tmp_path)


def one_more(stored):
    return b"%d" % (int(stored or 0) + 1)


async def test_objects_are_stored_listed_and_deleted(settings, tmp_path):
    large = bytes(range(256)) * 30_000
    async with open_storage(settings) as storage:
        for key, content in {"a/large": large, "a/b/empty": b"", "ab/c": b"c"}.items():
            await storage.put(key, BytesIO(content))
        assert set(await storage.listing("a")) == {"a/large", "a/b/empty"}
        assert await storage.read("a/b/empty") == b""
        await storage.copy("ab/c", tmp_path / "copy")
        assert (tmp_path / "copy").read_bytes() == b"c"
        assert (file := await storage.file("a/large")).read_bytes() == large
        await storage.delete(["a/large", "a/never"])
        assert await storage.read("a/large") is None
        assert not file.exists()
        with pytest.raises(FileNotFoundError):
            await storage.file("a/large")


async def test_no_change_is_lost_to_another(settings):
    async with open_storage(settings) as one, open_storage(settings) as other:
        both = [one, other if one.is_shared else one]
        await asyncio.gather(*(storage.change("n", one_more) for storage in both * 10))
        assert await one.read("n") == b"20"


@pytest.mark.system
async def test_a_wrong_key_is_an_outage_and_not_an_empty_book(bucket, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    async with open_storage(bucket) as storage:
        with pytest.raises(UnavailableError):
            await storage.read("n")


@pytest.mark.system
def test_replicas_share_a_books_files(s3, bucket, tmp_path, embedder_addr):
    env = s3 | {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_ADMIN_TOKEN": OPERATOR}
    env["BOOKSIDE_UPLOADS_URL"] = bucket.uploads_url
    with ExitStack() as running:

        def run(service, folder):
            return running.enter_context(stack.run(service, tmp_path / folder, env=env))

        for service in ("retriever", "logger"):
            env[f"BOOKSIDE_{service.upper()}_ADDR"] = run(service, service).addr
        env["BOOKSIDE_ANSWERER_ADDR"] = f"unix:{tmp_path}/none"
        first, second = run("gateway", "first"), run("gateway", "second")
        teacher = Teacher(first.url).upload({"a.pdf": pdf("The sea is wide.")})
        there = client(f"{second.url}/b/{teacher.name}", teacher.made["author_token"])
        student = client(there.base_url, teacher.made["access_code"])
        there.put(route("b.zip"), content=files.zipped({"c.pdf": pdf("Ice floats.")}))
        assert not teacher.publish()["problem"]
        assert student.get("/b.zip/c.pdf").content == pdf("Ice floats.")

        teacher.change("a.pdf", withdrawn=True)
        first.stop()
        wait_for(lambda: student.get("/a.pdf").status_code == 404, "the other to finish")
        client(second.url, OPERATOR).delete(f"/api/admin/books/{teacher.name}").raise_for_status()

    async def left():
        async with open_storage(bucket) as storage:
            return await storage.listing("")

    assert asyncio.run(left()) == {}
    assert not list(tmp_path.glob("*/uploads"))
