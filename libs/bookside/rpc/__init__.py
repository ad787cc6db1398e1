"""The one way to serve and call gRPC."""

import os

# gRPC's core writes its own lines to stderr, which are not JSON and repeat errors that are raised.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")


def full_name(service: str) -> str:
    """`bookside.v1.LoggerService` for `logger`."""
    return f"bookside.v1.{service.title()}Service"


def served_by(service: str) -> list[str]:
    """The gRPC services at a service's address."""
    beside = {"retriever": ["matcher"], "answerer": ["practice"], "logger": ["attempts"]}
    return [service, *beside.get(service, [])]
