"""`bookside run`: one service alone."""

from pathlib import Path

import click

SERVICES = ["gateway", "retriever", "answerer", "embedder", "logger"]
GATEWAY_PORT = 8000


@click.command()
@click.argument("service", type=click.Choice(SERVICES))
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help="The port to listen on.  [default: gateway 8000, embedder 50051, retriever 50052, "
    "answerer 50053, logger 50054]",
)
@click.option(
    "--metrics-port",
    type=click.IntRange(0, 65535),
    help="Serve /metrics on this port. The gateway then keeps it off its public one.",
)
@click.option(
    "--data-dir", type=click.Path(path_type=Path), help="Where data is kept.  [default: .bookside]"
)
def command(
    service: str, host: str, port: int | None, metrics_port: int | None, data_dir: Path | None
) -> None:
    """Run one service alone.

    It finds the others at BOOKSIDE_EMBEDDER_ADDR, BOOKSIDE_RETRIEVER_ADDR and so on, or else at
    their default ports on this machine.

    \b
    Example:
      bookside run retriever --port 50052 --metrics-port 9102
    """
    from bookside_cli import lifetime

    with lifetime.stoppable():
        lifetime.run_until_stopped(lambda: _run(service, host, port, metrics_port, data_dir))


async def _run(
    service: str, host: str, port: int | None, metrics_port: int | None, data_dir: Path | None
) -> None:
    import asyncio
    import logging
    from contextlib import AsyncExitStack

    from bookside import addresses, logs, metrics
    from bookside.settings import DEFAULT_PORTS
    from bookside_cli import lifetime, services
    from bookside_cli.disclosure import disclosure

    log = logging.getLogger(__name__)
    settings = services.load_settings(service, data_dir=data_dir)
    logs.configure(settings.log_level)
    for line in disclosure({service: settings}):
        log.info(line)
    if port is None:
        port = DEFAULT_PORTS.get(service, GATEWAY_PORT)
    async with AsyncExitStack() as stack:
        bound = stack.enter_context(lifetime.reserve_port(host, port))
        address = addresses.join(host, bound.getsockname()[1])
        if metrics_port is not None:
            exposed = metrics.exposed(host, metrics_port, probes=service != "gateway")
            log.info("metrics are on %s", addresses.join(host, stack.enter_context(exposed)))
        if service == "gateway":
            running = services.running(service, settings, bound, with_metrics=metrics_port is None)
        else:
            # gRPC binds the port itself. Reserving it was to fail before any model loads.
            bound.close()
            running = services.running(service, settings, address)
        await stack.enter_async_context(running)
        lifetime.settle()
        log.info("the %s is listening on %s", service, address)
        await asyncio.Future()
