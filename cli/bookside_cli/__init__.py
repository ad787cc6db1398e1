"""The `bookside` command. Each subcommand is the `command` of the module with its name."""

import gc
from importlib import import_module
from typing import Any

import click

from bookside.errors import BooksideError
from bookside_cli.terminal import printable

COMMANDS = ["serve", "ask", "eval", "report", "ingest", "run", "replay"]
INTERRUPTED = 130
# New objects between two collections of cycles. Imports and books make many, and few are garbage.
GC_THRESHOLD = 20_000


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"bookside_cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        gc.set_threshold(GC_THRESHOLD)
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            # Imported late, so that a command which reads no book does not load the parsers.
            from bookside_book import BookError

            if not isinstance(error, BooksideError | BookError):
                raise
            raise click.ClickException(" ".join(printable(str(error)).split())) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="bookside", prog_name="bookside")
def main() -> None:
    """A tutor that answers readers' questions from your book, with citations.

    \b
    Example:
      bookside serve path/to/book
      bookside ask "What is lidar?"
    """
