"""What the commands say when a connection to the gateway fails."""

import socket
import struct
import threading
from contextlib import contextmanager

import pytest

from bookside.errors import BooksideError
from bookside_cli import client

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/x-ndjson\r\n"


@contextmanager
def cutting_off(reply):
    """A gateway that sends `reply` and hangs up. With none, it resets the connection at once."""

    def serve():
        with listener.accept()[0] as connection:
            if reply is None:
                connection.recv(1)
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                return
            with connection.makefile("rb") as request:
                while request.readline() not in (b"book\n", b""):
                    pass
            connection.sendall(reply)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield client.Gateway(f"127.0.0.1:{listener.getsockname()[1]}")


@pytest.mark.parametrize(
    "reply",
    [None, b"", HEAD + b'\r\n{}\n{"sta', HEAD + b'Transfer-Encoding: chunked\r\n\r\n9\r\n{}\n{"'],
    ids=["while sending", "before the reply", "in a line", "in a chunk"],
)
def test_an_upload_that_is_cut_off_says_so(reply):
    body = b"book\n" if reply is not None else bytes(20_000_000)
    with cutting_off(reply) as gateway, pytest.raises(BooksideError, match=r"upload .* cut off"):
        list(gateway.put("/api/ingest", body))


def test_a_silent_gateway_is_not_said_to_be_stopped(monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        gateway = client.Gateway(f"127.0.0.1:{listener.getsockname()[1]}")
        with pytest.raises(BooksideError, match="was silent"):
            gateway.get("/api/book")
