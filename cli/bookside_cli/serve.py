"""`bookside serve`: index a book, and serve it with all five services in one process."""

import secrets
import sys
from contextlib import AsyncExitStack
from pathlib import Path
from urllib.parse import quote

import click

from bookside import addresses

# The retriever is first, so that a data folder in use shows before any model loads.
SERVICES = ["retriever", "logger", "embedder", "answerer"]


@click.command()
@click.argument("book", type=click.Path(path_type=Path))
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="Its port."
)
@click.option(
    "--data-dir", type=click.Path(path_type=Path), help="Where data is kept.  [default: .bookside]"
)
@click.option("--site-url", help="The site's origin, if its config does not give it.")
@click.option("--base-url", help="The site's base path, if its config does not give it.")
@click.option("--watch", is_flag=True, help="Index again after each edit.")
def command(
    book: Path,
    host: str,
    port: int,
    data_dir: Path | None,
    site_url: str | None,
    base_url: str | None,
    watch: bool,
) -> None:
    """Index what changed in BOOK, then answer questions about it.

    BOOK is the root of a Docusaurus, MkDocs or mdBook site, or any folder of Markdown.

    \b
    Example:
      bookside serve path/to/book --watch
    """
    from bookside_cli import lifetime, services

    with (
        lifetime.stoppable(),
        lifetime.reserve_port(host, port) as bound,
        services.private_addresses(SERVICES) as listen,
    ):
        import asyncio

        from bookside import logs
        from bookside_cli import indexing
        from bookside_gateway.settings import GatewaySettings

        given = GatewaySettings.load(data_dir=data_dir)
        # A person at a terminal is spared a JSON line for each question, unless they ask for it.
        quiet = sys.stderr.isatty() and "log_level" not in given.model_fields_set
        logs.configure("warning" if quiet else given.log_level)
        local = [name for name in SERVICES if not getattr(given, f"{name}_addr")]
        flags = {"data_dir": data_dir} | {f"{name}_addr": listen[name] for name in local}
        settings = {name: services.load_settings(name, **flags) for name in local}
        made_up = None if given.admin_token else secrets.token_urlsafe(18)
        gateway = GatewaySettings.load(**flags, admin_token=made_up)
        # In a list, so that the passages can be let go of once they are indexed.
        unsent = [indexing.load_book(book, site_url=site_url, base_url=base_url)]

        async def main() -> None:
            async with AsyncExitStack() as stack:
                for name in local:
                    running = services.running(name, settings[name], listen[name])
                    await stack.enter_async_context(running)
                await indexing.sync_book(unsent.pop(), gateway)
                await stack.enter_async_context(services.running("gateway", gateway, bound))
                lifetime.settle()
                click.echo(_welcome(host, bound.getsockname()[1], made_up))
                if watch:
                    await indexing.watch_book(book, gateway, site_url=site_url, base_url=base_url)
                await asyncio.Future()

        lifetime.run_until_stopped(main)


def _welcome(host: str, port: int, made_up_token: str | None) -> str:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    url = f"http://{addresses.join(reachable, port)}"
    flag = "" if url == "http://127.0.0.1:8000" else f" --url {url}"
    key = f"#token={quote(made_up_token)}" if made_up_token else ""
    return (
        f"\nBookside is ready at {url}\n\n"
        f'  Ask from a terminal:   bookside ask{flag} "Your question"\n'
        f'  Add it to your site:   <script async src="{url}/widget.js"></script>\n'
        f"  See what readers ask:  {url}/admin{key}\n\n"
        "Press Ctrl-C to stop."
    )
