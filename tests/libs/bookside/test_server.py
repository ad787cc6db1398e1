import asyncio
import re
import subprocess
from pathlib import Path
from unittest.mock import patch

import grpc
import httpx
import pytest
import trustme
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from benchmarks.harness.stack import free_port
from benchmarks.harness.waiting import until
from bookside import metrics
from bookside.errors import BooksideError
from bookside.rpc import in_process
from bookside.v1.retriever_pb2_grpc import RetrieverServiceStub
from tests.libs.bookside.scripted import certificates, replica, server, stub, who
from tests.programs import need


async def test_health_over_grpc_and_http_follows_readiness():
    state = {"ready": False}

    async def serving(service="bookside.v1.RetrieverService"):
        reply = await HealthStub(channel).Check(HealthCheckRequest(service=service))
        return reply.status == HealthCheckResponse.SERVING

    async def statuses():
        return [(await http.get(path)).status_code for path in ("/healthz", "/readyz")]

    with metrics.exposed("127.0.0.1", 0) as port:
        async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", timeout=30) as http:
            assert await statuses() == [200, 503]
            async with (
                replica("a", ready=lambda: state["ready"]) as address,
                grpc.aio.insecure_channel(address) as channel,
            ):
                assert (await serving(""), await serving()) == (True, False)
                assert await statuses() == [200, 503]
                state["ready"] = True
                await until(serving)
                assert await statuses() == [200, 200]
            assert await statuses() == [200, 503]
            assert "bookside_rpc_requests_total{" in (await http.get("/metrics")).text


async def test_a_port_in_use_is_one_clear_error(capfd):
    async with replica("a") as address:
        with pytest.raises(BooksideError, match=f"cannot listen on {address}.*--port"):
            async with replica("b", address):
                pass
        port = int(address.rpartition(":")[2])
        with (
            pytest.raises(BooksideError, match="--metrics-port"),
            metrics.exposed("127.0.0.1", port),
        ):
            pass
    assert capfd.readouterr().err == ""


async def test_a_stop_ends_a_call_that_no_handler_is_working_on(monkeypatch):
    monkeypatch.setattr("bookside.rpc.server.GRACE_SECONDS", 3600)
    monkeypatch.setattr("bookside.rpc.server.IDLE_SECONDS", 0.05)
    running = server()
    async with grpc.aio.insecure_channel(await running.__aenter__()) as channel:
        watch = HealthStub(channel).Watch(HealthCheckRequest())
        await watch.read()
        async with asyncio.timeout(60):
            await running.__aexit__(None, None, None)
            with pytest.raises(grpc.aio.AioRpcError, match="UNAVAILABLE"):
                while await watch.read() is not grpc.aio.EOF:
                    pass


async def test_tls_admits_only_holders_of_a_certificate_from_the_authority(tmp_path):
    authority = trustme.CA()
    ours = certificates(tmp_path / "ours", authority=authority)
    stranger = certificates(tmp_path / "stranger", trusting=authority)
    anonymous = grpc.ssl_channel_credentials(authority.cert_pem.bytes())
    async with (
        replica("a", given=ours) as a,
        replica("b", given=ours) as b,
        stub(f"{a},{b}", **ours) as member,
        stub(a, **stranger) as outsider,
        stub(a) as plain,
        grpc.aio.secure_channel(a, anonymous) as channel,
    ):

        async def both_answer():
            return {await who(member), await who(member)} == {"a", "b"}

        await until(both_answer)
        for refused in (outsider, plain, RetrieverServiceStub(channel)):
            with pytest.raises(grpc.aio.AioRpcError, match="UNAVAILABLE"):
                await who(refused)


async def test_tls_refuses_a_server_with_another_name(tmp_path):
    files = certificates(tmp_path, names=["elsewhere.test"])
    async with replica("a", given=files) as address, stub(address, **files) as retriever:
        with pytest.raises(grpc.aio.AioRpcError, match="UNAVAILABLE"):
            await who(retriever)


async def test_a_unix_socket_needs_no_tls(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = certificates(tmp_path)
    async with replica("a", "unix:s", given=files) as address, stub(address, **files) as retriever:
        with patch.dict(in_process.servers, clear=True):
            assert await who(retriever) == "a"


@pytest.mark.parametrize("name", ["tls_key", "tls_cert", "tls_ca"])
async def test_a_wrong_tls_file_is_named(tmp_path, name):
    files = certificates(tmp_path / "ours")
    files[name] = certificates(tmp_path / "other")["tls_key"]
    with pytest.raises(BooksideError, match=f"BOOKSIDE_{name.upper()}"):
        async with replica("a", given=files):
            pass


async def test_the_documented_openssl_commands_make_certificates_that_work(tmp_path):
    need("openssl")
    doc = (Path(__file__).parents[3] / "docs" / "security.md").read_text("utf-8")
    [script] = re.findall(r"```sh\n(openssl.*?)```", doc, re.S)
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True)
    names = {"tls_cert": "tls.crt", "tls_key": "tls.key", "tls_ca": "ca.crt"}
    files = {setting: tmp_path / name for setting, name in names.items()}
    async with replica("a", given=files) as address, stub(address, **files) as retriever:
        assert await who(retriever) == "a"


async def test_calls_succeed_while_the_trace_collector_is_down():
    nowhere = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    async with replica("a", given=nowhere) as address, stub(address) as retriever:
        assert await who(retriever) == "a"
