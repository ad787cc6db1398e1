"""TLS between services, in which both sides show a certificate from one authority."""

from typing import NamedTuple

import grpc

from bookside.errors import BooksideError
from bookside.settings import Settings


class _Pem(NamedTuple):
    ca: bytes
    key: bytes
    cert: bytes


def _read(settings: Settings) -> _Pem | None:
    ca, key, cert = settings.tls_ca, settings.tls_key, settings.tls_cert
    if not (ca and key and cert):
        return None

    import ssl

    # gRPC would report a bad file as a port that cannot be bound, or a peer that is down.
    check = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        check.load_verify_locations(ca)
    except OSError:
        raise BooksideError(
            f"BOOKSIDE_TLS_CA: no certificate can be read from {ca}; give a readable PEM file"
        ) from None
    try:
        check.load_cert_chain(cert, key, password="")
    except OSError:
        raise BooksideError(
            f"BOOKSIDE_TLS_CERT and BOOKSIDE_TLS_KEY: {cert} and {key} are not a certificate and "
            "its key; give readable PEM files that belong together, with no password"
        ) from None
    return _Pem(ca.read_bytes(), key.read_bytes(), cert.read_bytes())


def for_server(settings: Settings) -> grpc.ServerCredentials | None:
    pem = _read(settings)
    if pem is None:
        return None
    return grpc.ssl_server_credentials([(pem.key, pem.cert)], pem.ca, require_client_auth=True)


def for_client(settings: Settings) -> grpc.ChannelCredentials | None:
    pem = _read(settings)
    return None if pem is None else grpc.ssl_channel_credentials(pem.ca, pem.key, pem.cert)
