"""`bookside serve`: index a book, and serve it with all five services in one process."""

import secrets
import sys
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Unpack

import click

from bookside import addresses
from bookside.books import prefix_of
from bookside.rpc import context
from bookside_cli.book_options import BookFlags, book_argument, book_options

# The retriever is first, so that a data folder in use shows before any model loads.
SERVICES = ["retriever", "logger", "embedder", "answerer"]


@click.command()
@book_argument(required=False)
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
    book: Path | str | None,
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

    With no BOOK, serve the books that are indexed already, and the console, which makes new ones.

    \b
    Example:
      bookside serve path/to/book --serve-site --watch
    """
    from bookside_cli import lifetime, services

    _check_flags(book, {"watch": watch, "serve_site": serve_site, "replace": replace, **flags})
    with (
        lifetime.stoppable(),
        lifetime.reserve_port(host, port) as bound,
        services.private_addresses(SERVICES) as listen,
    ):
        import asyncio

        from bookside import logs
        from bookside.settings import Settings
        from bookside_cli.disclosure import disclosure
        from bookside_cli.indexing import has_access_code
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
        served = None
        if book is not None:
            served = ServedBook(book, flags, given, with_site=serve_site, replace=replace)
        options = {"embedder": {"language": served.language}} if served else {}

        for line in disclosure(settings | {"gateway": gateway}):
            click.echo(line)

        async def main() -> None:
            async with AsyncExitStack() as stack:

                async def start(name: str, own: Settings, place: object, **more: object) -> None:
                    with context.for_book(""):  # The services hold every book.
                        await stack.enter_async_context(services.running(name, own, place, **more))

                for name in local:
                    await start(name, settings[name], listen[name], **options.get(name, {}))
                await settle_access(gateway)
                unopened = [bound]

                async def open_gateway() -> None:
                    if unopened:
                        await start("gateway", gateway, unopened.pop(), site=served and served.site)

                if served:
                    # A rebuild can take minutes, in which the old index still answers.
                    await served.index(gateway, on_rebuild=open_gateway)
                await open_gateway()
                lifetime.settle()
                url = _address(host, bound.getsockname()[1])
                is_private = bool(served) and await has_access_code(gateway)
                links = _links(url, made_up, has_book=bool(served), has_site=serve_site)
                click.echo(_welcome(url, links, is_private=is_private))
                if served:
                    following = asyncio.create_task(served.follow_settings(gateway))
                    stack.callback(following.cancel)
                    if watch:
                        await served.watch(gateway)
                await asyncio.Future()

        lifetime.run_until_stopped(main)


def _check_flags(book: Path | str | None, flags: dict[str, object]) -> None:
    given = [f"--{name.replace('_', '-')}" for name, value in flags.items() if value]
    if book is None and (given := given + ["--book"] * bool(context.book.get())):
        raise click.UsageError(f"{given[0]} needs BOOK, the book's folder or address")
    if isinstance(book, str) and (flags["watch"] or flags["serve_site"]):
        flag = "--watch" if flags["watch"] else "--serve-site"
        raise click.ClickException(f"{flag} needs the book's files; give a folder, not an address")
    if flags["serve_site"] and context.book.get():
        raise click.UsageError(
            "--serve-site serves the default book's pages, at /; drop it or --book. "
            "A book with a name is read on its front page."
        )


def _address(host: str, port: int) -> str:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{addresses.join(reachable, port)}"


def _links(url: str, made_up_token: str | None, *, has_book: bool, has_site: bool) -> str:
    from bookside_gateway.console.routes import console_link

    book = context.book.get()
    root = url + prefix_of(book)
    console = console_link(made_up_token, shares_origin=has_site) if made_up_token else "/admin"
    if not has_book:
        return f"  Make and run books:    {url}{console}\n"
    flags = ("" if url == "http://127.0.0.1:8000" else f" --url {url}") + f" --book {book}" * bool(
        book
    )
    site = (
        f"  Read the book:         {url}/\n"
        if has_site
        else f'  Add it to your site:   <script async src="{root}/widget.js"></script>\n'
    )
    return (
        (f"  Read the book:         {root}/\n" if book else "")
        + f'  Ask from a terminal:   bookside ask{flags} "Your question"\n'
        + f"{site}  See what readers ask:  {root}{console}\n"
    )


def _welcome(url: str, links: str, *, is_private: bool) -> str:
    code = "Readers need the access code. " if is_private else ""
    return f"\nBookside is ready at {url}\n\n{links}\n{code}Press Ctrl-C to stop."
