"""DATABASE_URL as asyncpg takes it. An option that protects the connection is met or refused."""

import os
import re
import ssl
from contextlib import suppress
from pathlib import Path

import certifi
import sqlalchemy as sa

from bookside.errors import BooksideError

TLS_FILES = ("sslrootcert", "sslcert", "sslkey", "sslcrl")
# Anything named like these is taken to protect the connection, so that a new option is not missed.
SECURITY = re.compile("ssl|tls|gss|krb|require|channel|oauth|scram", re.IGNORECASE)
DRIVER_OBEYS = (
    *("sslmode", "sslpassword", "sslnegotiation", "krbsrvname", "gsslib", *TLS_FILES),
    *("ssl_min_protocol_version", "ssl_max_protocol_version"),
)
# asyncpg lacks these options. With these values they ask for nothing that it does not do anyway.
MET_ANYWAY = {
    "channel_binding": ("disable", "prefer"),
    "gssencmode": ("disable", "prefer"),
    "gssdelegation": ("0",),
    "sslcertmode": ("allow",),
    "sslcompression": ("0", "1"),
    "sslsni": ("1",),
}
# libpq reads these itself. asyncpg would pass them to the server, which refuses them.
TUNING = (
    *("connect_timeout", "pgbouncer", "tcp_user_timeout", "load_balance_hosts"),
    *("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"),
    "fallback_application_name",
)
# In these modes asyncpg checks no host's name, and below verify-ca perhaps no certificate.
WEAKER_MODES = ("allow", "prefer", "require", "verify-ca")


def postgres_dsn(text: str) -> str:
    url = _parse(text)
    options = _options(url)
    if options.get("channel_binding") == "require":
        # asyncpg cannot bind, so the certificate must prove who the server is.
        del options["channel_binding"]
        if postgres_host(text).startswith("/"):
            raise BooksideError(
                "channel_binding=require in DATABASE_URL needs TLS, which a unix socket lacks; "
                "remove it, or give a host's name"
            )
        options.setdefault("sslrootcert", _default_authority())
        options["sslmode"] = _checking_mode(options, "channel_binding", with_host=True)
    if options.get("sslrootcert") == "system":
        # As in libpq, it implies checking the host's name: anyone can get a public certificate.
        options["sslmode"] = _checking_mode(options, "sslrootcert", with_host=True)
        options["sslrootcert"] = ssl.get_default_verify_paths().cafile or certifi.where()
    for name in ("sslrootcert", "sslcrl"):
        if name in options:
            options["sslmode"] = _checking_mode(options, name, with_host=False)
    for name in TLS_FILES:
        if name in options and not Path(options[name]).is_file():
            raise BooksideError(
                f"{name} in DATABASE_URL leads to {options[name]}, which is not a file; "
                "give the file's path"
            )
    query = {name: value for name, value in options.items() if _is_for_driver(name, value)}
    return url.set(drivername="postgresql", query=query).render_as_string(hide_password=False)


def postgres_host(text: str) -> str:
    """The server's name or address, or a path if it is reached by a unix socket."""
    url = _parse(text)
    # An unescaped @ in a password leaves the rest of the password before the host.
    host = (url.host or "").rpartition("@")[2].replace("%2F", "/")
    return host or _options(url).get("host") or os.environ.get("PGHOST") or "/"


def _parse(text: str) -> sa.URL:
    """Neon's console may wrap the URL as `psql '…'`."""
    try:
        url = sa.make_url(text.strip().removeprefix("psql ").strip("'\" "))
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise BooksideError(
            "DATABASE_URL is not a Postgres URL; write it as "
            "postgresql://user:password@host/database, or unset it to use SQLite"
        )
    return url


def _options(url: sa.URL) -> dict[str, str]:
    options: dict[str, str] = {}
    for given, values in url.normalized_query.items():
        name = "sslmode" if given == "ssl" else given  # SQLAlchemy's spelling
        for value in values:
            if options.get(name, value) != value and SECURITY.match(name):
                raise BooksideError(f"DATABASE_URL gives {name} two values; keep one")
            options[name] = value
    return options


def _default_authority() -> str:
    """The authority that libpq would trust, or else the public ones."""
    if named := os.environ.get("PGSSLROOTCERT"):
        return named
    with suppress(RuntimeError, OSError):  # A container's user may have no home.
        if (own := Path.home() / ".postgresql" / "root.crt").is_file():
            return str(own)
    return "system"


def _checking_mode(options: dict[str, str], asked_by: str, *, with_host: bool) -> str:
    """The URL's sslmode, raised to one that checks the certificate and perhaps its host's name."""
    mode = options.get("sslmode") or os.environ.get("PGSSLMODE") or "prefer"
    if mode == "disable":
        raise BooksideError(
            f"{asked_by} in DATABASE_URL needs TLS, which sslmode=disable turns off; remove one"
        )
    if mode in WEAKER_MODES:
        return "verify-full" if with_host else "verify-ca"
    return mode


def _is_for_driver(name: str, value: str) -> bool:
    if name in TUNING or value in MET_ANYWAY.get(name, ()):
        return False
    # The server would get it only after the password, and a pooler might ignore it.
    if SECURITY.match(name) and name not in DRIVER_OBEYS:
        raise BooksideError(
            f"Bookside cannot do what {name} in DATABASE_URL asks; remove it, and use "
            "sslmode=verify-full with sslrootcert to check the server's identity"
        )
    return True
