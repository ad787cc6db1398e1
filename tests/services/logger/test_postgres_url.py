"""What a URL asks of the connection is met or refused. The servers' certificates name localhost."""

import shutil

import certifi
import pytest

from benchmarks.harness.loggers import settings_for, started, turn
from bookside.errors import BooksideError
from tests.postgres import PASSWORD, Postgres

NEON = "sslmode=require&channel_binding=require"
UNTRUSTED = "does not prove its identity: self.signed certificate.*add sslrootcert=FILE"
MISNAMED = "does not prove its identity: IP address mismatch.*check the host's name"


@pytest.fixture(scope="module")
def certificates(postgres):
    with Postgres(tls=True) as other:
        servers = {"right": postgres, "wrong": other}
        yield {name: server.folder / "data" / "server.crt" for name, server in servers.items()}


@pytest.fixture(autouse=True)
def nothing_trusted(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("PGSSLMODE", "PGSSLROOTCERT", "SSL_CERT_FILE"):
        monkeypatch.delenv(name, raising=False)


def address(server, options, host="localhost"):
    return f"{server.new_database().replace('127.0.0.1', host)}?{options}"


async def assert_works(folder, url):
    async with started(settings_for(folder, url)) as logger:
        assert await logger.messages((await logger.record(turn())).session_id)


async def assert_refused(folder, url, cause):
    with pytest.raises(BooksideError, match=cause) as refusal:
        async with started(settings_for(folder, url)):
            pass
    assert "DATABASE_URL" in str(refusal.value) and PASSWORD not in str(refusal.value)


@pytest.mark.parametrize("options", [NEON, "channel_binding=require", "sslrootcert=system"])
async def test_the_system_must_trust_the_certificate_and_its_name(
    postgres, certificates, tmp_path, monkeypatch, options
):
    url = address(postgres, options)
    await assert_refused(tmp_path, url, UNTRUSTED)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates["wrong"]))
    await assert_refused(tmp_path, url, UNTRUSTED)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates["right"]))
    await assert_refused(tmp_path, address(postgres, options, "127.0.0.1"), MISNAMED)
    await assert_works(tmp_path, f"psql '{url}'\n")


@pytest.mark.parametrize("place", ["PGSSLROOTCERT", "home", "certifi"])
async def test_an_authority_is_found_outside_the_url(
    postgres, certificates, tmp_path, monkeypatch, place
):
    if place == "home":
        (tmp_path / ".postgresql").mkdir()
        shutil.copy(certificates["right"], tmp_path / ".postgresql" / "root.crt")
    elif place == "certifi":
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "this system has no bundle"))
        monkeypatch.setattr(certifi, "where", lambda: str(certificates["right"]))
    else:
        monkeypatch.setenv(place, str(certificates["right"]))
    await assert_works(tmp_path, address(postgres, NEON))


@pytest.mark.parametrize(
    ("options", "checks_name"),
    [
        (NEON, True),
        ("sslmode=verify-ca&channel_binding=require", True),
        ("sslmode=verify-full", True),
        ("sslmode=require", False),
        ("sslmode=prefer", False),
        ("application_name=bookside", False),
    ],
)
async def test_a_given_authority_is_never_ignored(
    postgres, certificates, tmp_path, options, checks_name
):
    right, wrong = (f"{options}&sslrootcert={certificates[name]}" for name in ("right", "wrong"))
    await assert_refused(tmp_path, address(postgres, wrong), UNTRUSTED)
    if checks_name:
        await assert_refused(tmp_path, address(postgres, right, "127.0.0.1"), MISNAMED)
    host = "localhost" if checks_name else "127.0.0.1"
    await assert_works(tmp_path, address(postgres, right, host))


async def test_a_server_without_tls_stops_the_start(tmp_path):
    with Postgres() as plain:
        for options in (NEON, "channel_binding=require", "sslmode=require"):
            await assert_refused(tmp_path, address(plain, options), "turn on TLS in the server")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("sslmode=disable&channel_binding=require", "channel_binding .* needs TLS"),
        ("sslmode=disable&sslrootcert=system", "sslrootcert .* needs TLS"),
        ("sslmode=verify-full&ssl=prefer", "sslmode two values"),
        ("channel_binding=require&channel_binding=disable", "channel_binding two values"),
        ("sslmode=require&sslcrl={wrong}", "root certificate file"),
        ("channel_binding=required", "cannot do what channel_binding"),
        ("channelBinding=require", "cannot do what channelBinding"),
        ("gssencmode=require", "cannot do what gssencmode"),
        ("require_auth=scram-sha-256", "cannot do what require_auth"),
        ("requirepeer=postgres", "cannot do what requirepeer"),
        ("sslcertmode=require", "cannot do what sslcertmode"),
        ("sslcrldir=revoked", "cannot do what sslcrldir"),
        ("sslsni=0", "cannot do what sslsni"),
    ],
)
async def test_protection_that_cannot_be_given_stops_the_start(
    postgres, certificates, tmp_path, options, cause
):
    await assert_refused(tmp_path, address(postgres, options.format(**certificates)), cause)


async def test_a_unix_socket_cannot_prove_its_identity(tmp_path):
    await assert_refused(tmp_path, f"postgresql:///book?host={tmp_path}&{NEON}", "unix socket")
