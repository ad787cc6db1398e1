"""The value of a `BOOKSIDE_*_ADDR` setting, and the replicas that it stands for."""

import asyncio
import socket
from contextlib import suppress
from urllib.parse import urlsplit

Endpoint = tuple[str, int]

LOOKUP_SECONDS = 3


def parse(address: str) -> list[Endpoint]:
    """The hosts and ports of `host:port[,host:port...]`. gRPC's `dns:///` may stand before one."""
    entries = [entry.strip() for entry in address.split(",") if entry.strip()]
    return [_endpoint(entry) for entry in entries or [address]]


def _endpoint(entry: str) -> Endpoint:
    text = entry.removeprefix("dns:///")
    with suppress(ValueError):
        parts = urlsplit(f"//{text}")
        if parts.netloc == text and parts.hostname and parts.port and not {"@", " "} & set(text):
            parts.hostname.encode("idna")
            return parts.hostname, parts.port
    raise ValueError(
        f"{entry!r} is not host:port; write it like 10.0.0.5:50051, with commas between replicas"
    )


def join(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


async def look_up(endpoint: Endpoint) -> list[Endpoint]:
    """The IP addresses that a host has now; none if it is unknown or DNS does not answer."""
    host, port = endpoint
    try:
        async with asyncio.timeout(LOOKUP_SECONDS):
            loop = asyncio.get_running_loop()
            found = await loop.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except OSError:
        return []
    # One family only, or a replica with both kinds of address would get two turns.
    chosen = [entry for entry in found if entry[0] == socket.AF_INET] or found
    return sorted({(str(entry[4][0]), port) for entry in chosen})


def target(replicas: list[Endpoint]) -> str:
    """The gRPC target that lists these IP addresses."""
    if not any(":" in ip for ip, _ in replicas):
        return "ipv4:" + ",".join(join(ip, port) for ip, port in replicas)
    mapped = [(ip if ":" in ip else f"::ffff:{ip}", port) for ip, port in replicas]
    return "ipv6:" + ",".join(join(ip, port) for ip, port in mapped)
