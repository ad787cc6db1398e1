"""A channel that spreads calls over a service's replicas, and follows them as they change.

gRPC balances and retries. Names are looked up here, because gRPC's resolver takes no list of
names, looks again only when a connection drops, and backs off for two minutes from a name that
had no address, as a headless Service has none while no pod is ready.
"""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import grpc

from bookside import addresses
from bookside.addresses import Endpoint
from bookside.rpc import full_name, served_by, tls
from bookside.settings import Settings

log = logging.getLogger(__name__)

LOOK_AGAIN_SECONDS = 2.0
# Calls on a replaced channel may run on for this long; a Sync of a large book is the longest.
RETIRE_SECONDS = 3600
# Only these are retried. Each stores nothing, or writes under a key that makes a repeat harmless.
IDEMPOTENT = {
    "embedder": ["Embed", "Rerank", "Entail", "Describe"],
    "retriever": [
        *("Search", "GetPage", "GetPassages", "ListPassages", "Describe", "UpdateSettings"),
        *("ListBooks", "GetBook", "DeleteBook"),
    ],
    "matcher": ["Match"],
    "answerer": ["Answer", "ListOffers"],
    "practice": ["ChooseItems", "Mark", "ListItems", "DraftItems"],
    "attempts": [
        *("GetLearner", "DeleteLearner", "PutSet", "GetSet", "RecordAttempt", "RecordUsage"),
        *("CountAttempts", "ListAuthorItems", "PutAuthorItems", "DeleteAuthorItem"),
    ],
    "logger": [
        *("RecordTurn", "GetSession", "DeleteSession", "RecordFeedback", "Report"),
        *("ListTurns", "GetTurn", "ListWordings", "TokensUsed"),
        *("ListAuthorAnswers", "PutAuthorAnswer", "DeleteAuthorAnswer", "DeleteBook"),
    ],
}
RETRY = {
    "maxAttempts": 4,
    # Short: a retry goes to another replica, and with none left the caller should degrade at once.
    "initialBackoff": "0.005s",
    "maxBackoff": "0.02s",
    "backoffMultiplier": 2,
    # A stopping server cancels the calls that it has not begun. Overload is never retried.
    "retryableStatusCodes": ["UNAVAILABLE", "CANCELLED"],
}
OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # A hung process, or a machine that vanishes, closes no connection. It is noticed within ten
    # seconds: until the next ping, for the ping's reply, and for a new connection's handshake.
    ("grpc.keepalive_time_ms", 2000),
    ("grpc.keepalive_timeout_ms", 4000),
    ("grpc.http2.ping_timeout_ms", 4000),
    ("grpc.min_reconnect_backoff_ms", 3000),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_pings_without_data", 0),
]


def _service_config(service: str) -> str:
    retried = [
        {"service": full_name(each), "method": name}
        for each in served_by(service)
        for name in IDEMPOTENT[each]
    ]
    retried.append({"service": "grpc.health.v1.Health", "method": "Check"})
    methods = [{"name": retried, "retryPolicy": RETRY}]
    return json.dumps({"loadBalancingConfig": [{"round_robin": {}}], "methodConfig": methods})


@asynccontextmanager
async def balanced(
    service: str, settings: Settings
) -> AsyncIterator[Callable[[], grpc.aio.Channel]]:
    """Yield a function that gives the channel to the service's present replicas."""
    endpoints = addresses.parse(settings.address_of(service))
    # The name that each replica's certificate must hold.
    authority = addresses.join(*endpoints[0])
    credentials = tls.for_client(settings)
    options = [
        *OPTIONS,
        ("grpc.service_config", _service_config(service)),
        ("grpc.default_authority", authority),
    ]
    known: dict[Endpoint, list[Endpoint]] = {}

    async def find() -> str:
        found = await asyncio.gather(*map(addresses.look_up, endpoints))
        # A name keeps its last addresses while DNS is down.
        known.update({name: ips for name, ips in zip(endpoints, found, strict=True) if ips})
        replicas = sorted({replica for ips in known.values() for replica in ips})
        return addresses.target(replicas) if replicas else f"dns:///{authority}"

    def open_channel(target: str) -> grpc.aio.Channel:
        if credentials is None:
            return grpc.aio.insecure_channel(target, options)
        return grpc.aio.secure_channel(target, credentials, options)

    target = await find()
    channel = open_channel(target)
    retiring: set[asyncio.Task[None]] = set()

    async def follow() -> None:
        nonlocal target, channel
        while True:
            await asyncio.sleep(LOOK_AGAIN_SECONDS)
            if (found := await find()) != target:
                log.info("the %s is now at %s", service, found.partition(":")[2])
                closing = asyncio.create_task(channel.close(RETIRE_SECONDS))
                retiring.add(closing)
                closing.add_done_callback(retiring.discard)
                target, channel = found, open_channel(found)

    following = asyncio.create_task(follow())
    try:
        yield lambda: channel
    finally:
        for task in (following, *retiring):
            task.cancel()
        await channel.close(None)
