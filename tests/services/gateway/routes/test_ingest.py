"""The route behind `ingest --url`: whom and what it refuses. tests/cli/test_upload.py uses it."""

import gzip

import pytest

from bookside.v1.common_pb2 import Passage
from bookside.v1.retriever_pb2 import BookEnd, SyncRequest
from bookside_gateway.routes import ingest

TOKEN = {"Authorization": "Bearer for-ingest"}


def body(passages, said):
    book = SyncRequest(passages=[Passage(id="no id")] * passages, end=BookEnd(passages=said))
    return gzip.compress(book.SerializeToString())


@pytest.mark.parametrize("ingest_token", [None, "for-ingest"])
async def test_no_other_secret_will_do(start_gateway, ingest_token):
    secrets = {"admin_token": "for-admin", "access_code": "for-readers"}
    http = await start_gateway(ingest_token=ingest_token, **secrets)
    for given in [*secrets.values(), "x"]:
        for method in ("GET", "PUT"):
            headers = {"Authorization": f"Bearer {given}"}
            reply = await http.request(method, "/api/ingest", headers=headers, content=body(1, 1))
            assert reply.status_code == 401
            assert "BOOKSIDE_INGEST_TOKEN" in reply.json()["detail"]
    assert (await http.get("/api/ingest", headers=TOKEN)).is_success == bool(ingest_token)


async def test_what_is_no_whole_book_changes_nothing(start_gateway, monkeypatch):
    monkeypatch.setattr(ingest, "MAX_UPLOAD_BYTES", 100_000)
    http = await start_gateway(ingest_token="for-ingest")
    before = (await http.get("/api/ingest", headers=TOKEN)).json()
    for content, status in [
        (b"{}", 422),
        (gzip.compress(b"{}"), 422),
        (body(1, 1)[:-4], 422),
        (body(1, 2), 422),
        (body(0, 0), 422),
        (b"x" * 100_001, 413),
        (gzip.compress(bytes(10_000_000)), 413),
    ]:
        assert (await http.put("/api/ingest", headers=TOKEN, content=content)).status_code == status
    refused = await http.put("/api/ingest", headers=TOKEN, content=body(1, 1))
    assert "UUID" in refused.json()["error"]
    assert (await http.get("/api/ingest", headers=TOKEN)).json() == before
