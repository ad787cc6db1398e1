"""Starting a service by its name, importing nothing of the others."""

from contextlib import AbstractAsyncContextManager
from importlib import import_module
from typing import Any

from bookside.settings import Settings


def load_settings(service: str, **flags: Any) -> Settings:
    module = import_module(f"bookside_{service}.settings")
    kind: type[Settings] = getattr(module, f"{service.title()}Settings")
    return kind.load(**flags)


def running(
    service: str, settings: Settings, listen: object, **options: Any
) -> AbstractAsyncContextManager[object]:
    server = import_module(f"bookside_{service}.server")
    context: AbstractAsyncContextManager[object] = server.running(settings, listen, **options)
    return context
