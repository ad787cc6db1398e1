import subprocess
import sys
from pathlib import Path

import pytest

from bookside import addresses
from bookside.errors import BooksideError
from bookside.settings import Settings
from bookside_answerer.settings import AnswererSettings
from bookside_embedder.settings import EmbedderSettings


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_flags_beat_the_environment_which_beats_the_file(monkeypatch):
    lines = ["BOOKSIDE_DATA_DIR=file", "BOOKSIDE_LOGGER_ADDR=file:1", "BOOKSIDE_LOG_LEVEL=DEBUG"]
    Path(".env").write_text("\r\n".join([*lines, "BOOKSIDE_TLS_CA=", "OTHER=1"]), "utf-8-sig")
    monkeypatch.setenv("BOOKSIDE_DATA_DIR", "environment")
    monkeypatch.setenv("BOOKSIDE_LOGGER_ADDR", "environment:1")
    settings = Settings.load(data_dir="~/flag", logger_addr=None)
    assert settings.data_dir == Path.home() / "flag"
    assert (settings.address_of("logger"), settings.log_level) == ("environment:1", "debug")


@pytest.mark.parametrize(
    ("name", "value", "says"),
    [
        ("BOOKSIDE_LOGGER_ADDR", "logger", "not host:port"),
        ("BOOKSIDE_LOGGER_ADDR", "http://logger:50054", "not host:port"),
        ("BOOKSIDE_LOGGER_ADDR", "a:1,b:99999", "'b:99999' is not host:port"),
        ("BOOKSIDE_LOGGER_ADDR", "a:1 b:2", "commas"),
        ("BOOKSIDE_LOGGER_ADDR", "a..b:1", "not host:port"),
        ("BOOKSIDE_LOGGER_ADDR", ",", "not host:port"),
        ("BOOKSIDE_LOG_LEVEL", "loud", "'debug'"),
        ("BOOKSIDE_MAX_CONCURRENT_RPCS", "0", "greater than"),
        ("BOOKSIDE_TLS_CA", "missing.pem", "file"),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "collector:4318", "http"),
    ],
)
def test_a_bad_value_names_its_setting(monkeypatch, name, value, says):
    monkeypatch.setenv(name, value)
    with pytest.raises(BooksideError, match=f"^{name}: .*{says}"):
        Settings.load()


def test_half_of_tls_is_refused_rather_than_ignored():
    with pytest.raises(BooksideError, match="needs BOOKSIDE_TLS_KEY and BOOKSIDE_TLS_CA"):
        Settings.load(tls_cert=__file__)


def test_a_file_that_is_not_utf_8_is_named():
    Path(".env").write_text("BOOKSIDE_LOG_LEVEL=info", "utf-16")
    with pytest.raises(BooksideError, match=r"\.env is not UTF-8"):
        Settings.load()


def test_ipv6_addresses_can_be_listed_beside_ipv4():
    replicas = addresses.parse("[::1]:1,127.0.0.1:2")
    assert addresses.target(replicas) == "ipv6:[::1]:1,[::ffff:127.0.0.1]:2"


def test_tracing_imports_nothing_without_an_endpoint():
    script = """
import sys
import bookside.rpc.client, bookside.rpc.server
from bookside import settings, tracing
with tracing.traced("gateway", settings.Settings.load()) as span, span("turn"):
    print([name for name in sys.modules if name.startswith("opentelemetry")])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.parametrize("kind", [AnswererSettings, EmbedderSettings])
@pytest.mark.parametrize(
    ("name", "value"), [("OPENAI_API_KEY", "“sk-secret”"), ("OPENAI_BASE_URL", "localhost:11434")]
)
def test_a_bad_provider_setting_is_named_but_not_shown(monkeypatch, kind, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(BooksideError, match=name) as error:
        kind.load()
    assert value not in str(error.value)
