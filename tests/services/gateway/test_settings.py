import pytest

from bookside.errors import BooksideError
from bookside_gateway.settings import GatewaySettings


@pytest.fixture
def load(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def load(name, value):
        monkeypatch.setenv(f"BOOKSIDE_{name}", value)
        return GatewaySettings.load()

    return load


@pytest.mark.parametrize(
    "written",
    [
        "https://a.example,http://localhost:3000",
        " https://A.example/ , http://localhost:3000/docs/intro, ",
        "https://a.example:443 http://localhost:3000",
        '["https://a.example", "http://localhost:3000"]',
    ],
)
def test_origins_are_read_as_people_write_them(load, written):
    origins = load("ALLOWED_ORIGINS", written).allowed_origins
    assert origins == ("https://a.example", "http://localhost:3000")


@pytest.mark.parametrize(
    ("written", "a_session", "an_address"),
    [
        ("10/minute", "10 per 1 minute", "1200 per 1 minute"),
        ("5 per 10 Minutes", "5 per 10 minute", "600 per 10 minute"),
        ("OFF", "None", "None"),
    ],
)
def test_an_address_gets_more_than_a_session(load, written, a_session, an_address):
    settings = load("RATE_LIMIT", written)
    assert (str(settings.session_rate), str(settings.address_rate)) == (a_session, an_address)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("RATE_LIMIT", "10"),
        ("RATE_LIMIT", "0/minute"),
        ("RATE_LIMIT", "10/minute;100/day"),
        ("ADDRESS_RATE_LIMIT", "lots"),
        ("ALLOWED_ORIGINS", "a.example"),
        ("ALLOWED_ORIGINS", "https://*.example"),
        ("ALLOWED_HOSTS", "tutor.example:port"),
        ("TRUSTED_PROXIES", "*"),
        ("TRUSTED_PROXIES", "nginx"),
        ("VALKEY_URL", ":hunter2@valkey:6379"),
        ("VALKEY_URL", "valkey://:hunter2/x@valkey:6379"),
        ("DAILY_TOKEN_BUDGET", "-1"),
        ("DAILY_TOKEN_BUDGET", "lots"),
        ("ACCESS_CODE", "  "),
        ("ACCESS_CODE", "hunter2\nhunter3"),
        ("ACCESS_CODE", "hunter2" * 30),
    ],
)
def test_a_bad_setting_is_named(load, name, value):
    with pytest.raises(BooksideError, match=f"^BOOKSIDE_{name}: ") as raised:
        load(name, value)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("written", "limit"), [("", 30_000_000), ("Off", None), ("0", 0), ("2_000_000", 2_000_000)]
)
def test_only_off_lifts_the_token_budget(load, written, limit):
    assert load("DAILY_TOKEN_BUDGET", written).token_limit == limit


def test_a_book_cannot_be_both_public_and_private(load):
    load("PUBLIC", "true")
    with pytest.raises(BooksideError, match=r"^BOOKSIDE_PUBLIC and BOOKSIDE_ACCESS_CODE"):
        load("ACCESS_CODE", "hunter2")


@pytest.mark.parametrize("token", ["ADMIN_TOKEN", "INGEST_TOKEN"])
def test_the_class_is_not_handed_a_token_as_its_code(load, token):
    load(token, "hunter2\n")  # as a secret's file often ends
    with pytest.raises(BooksideError, match=f"^BOOKSIDE_{token} should differ"):
        load("ACCESS_CODE", "hunter2")
