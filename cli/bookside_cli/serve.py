"""`bookside serve`: index a book, and serve it with all five services in one process."""

import secrets
import sys
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Unpack
from urllib.parse import quote

import click

from bookside import addresses
from bookside_cli.book_options import BookFlags, book_options

# The retriever is first, so that a data folder in use shows before any model loads.
SERVICES = ["retriever", "logger", "embedder", "answerer"]


@click.command()
@book_options
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="Its port."
)
@click.option("--watch", is_flag=True, help="Index again after each edit.")
@click.option(
    "--serve-site", is_flag=True, help="Also serve the book's pages, with the tutor on each."
)
def command(
    book: Path | str,
    host: str,
    port: int,
    data_dir: Path | None,
    watch: bool,
    serve_site: bool,
    replace: bool,
    **flags: Unpack[BookFlags],
) -> None:
    """Index what changed in BOOK, then answer questions about it.

    BOOK is a built site's folder or its address; the root of a Docusaurus, MkDocs or mdBook site;
    or a folder of Markdown, notebooks, PDF, Word, PowerPoint and text files, or one such file.
    Files that look private are held back. The book remembers the options that say how to read it.

    \b
    Example:
      bookside serve path/to/book --serve-site --watch
    """
    from bookside_cli import lifetime, services

    if isinstance(book, str) and (watch or serve_site):
        flag = "--watch" if watch else "--serve-site"
        raise click.ClickException(f"{flag} needs the book's files; give a folder, not an address")
    with (
        lifetime.stoppable(),
        lifetime.reserve_port(host, port) as bound,
        services.private_addresses(SERVICES) as listen,
    ):
        import asyncio

        from bookside import logs
        from bookside_cli.disclosure import disclosure
        from bookside_cli.served_book import ServedBook
        from bookside_gateway.access.need import settle_access
        from bookside_gateway.settings import GatewaySettings

        given = GatewaySettings.load(data_dir=data_dir)
        # A person at a terminal is spared a JSON line for each question, unless they ask for it.
        quiet = sys.stderr.isatty() and "log_level" not in given.model_fields_set
        logs.configure("warning" if quiet else given.log_level)
        local = [name for name in SERVICES if not getattr(given, f"{name}_addr")]
        shared = {"data_dir": data_dir} | {f"{name}_addr": listen[name] for name in local}
        settings = {name: services.load_settings(name, **shared) for name in local}
        made_up = None if given.admin_token else secrets.token_urlsafe(18)
        gateway = GatewaySettings.load(**shared, admin_token=made_up)
        served = ServedBook(book, flags, given, with_site=serve_site, replace=replace)
        if "embedder" in local:
            multilingual = served.multilingual
            settings["embedder"] = services.load_settings(
                "embedder", **shared, multilingual=multilingual
            )

        for line in disclosure(settings | {"gateway": gateway}):
            click.echo(line)

        async def main() -> None:
            async with AsyncExitStack() as stack:
                for name in local:
                    running = services.running(name, settings[name], listen[name])
                    await stack.enter_async_context(running)
                await settle_access(gateway)
                unopened = [services.running("gateway", gateway, bound, site=served.site)]

                async def open_gateway() -> None:
                    if unopened:
                        await stack.enter_async_context(unopened.pop())

                # A rebuild can take minutes, in which the old index still answers.
                await served.index(gateway, on_rebuild=open_gateway)
                await open_gateway()
                lifetime.settle()
                url = _address(host, bound.getsockname()[1])
                is_private = bool(gateway.access_code)
                click.echo(_welcome(url, made_up, has_site=serve_site, is_private=is_private))
                following = asyncio.create_task(served.follow_settings(gateway))
                stack.callback(following.cancel)
                if watch:
                    await served.watch(gateway)
                await asyncio.Future()

        lifetime.run_until_stopped(main)


def _address(host: str, port: int) -> str:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{addresses.join(reachable, port)}"


def _welcome(url: str, made_up_token: str | None, *, has_site: bool, is_private: bool) -> str:
    flag = "" if url == "http://127.0.0.1:8000" else f" --url {url}"
    key = f"#token={quote(made_up_token)}" if made_up_token else ""
    site = (
        f"  Read the book:         {url}/\n"
        if has_site
        else f'  Add it to your site:   <script async src="{url}/widget.js"></script>\n'
    )
    return (
        f"\nBookside is ready at {url}\n\n"
        f'  Ask from a terminal:   bookside ask{flag} "Your question"\n'
        f"{site}"
        f"  See what readers ask:  {url}/admin{key}\n\n"
        + ("Readers need the access code. " if is_private else "")
        + "Press Ctrl-C to stop."
    )
