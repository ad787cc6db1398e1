"""`bookside replay`: hand the outbox of a gateway that is gone to the logger."""

from pathlib import Path

import click

from bookside.errors import BooksideError


@click.command("replay")
@click.option(
    "--data-dir",
    type=click.Path(path_type=Path),
    help="The gateway's data folder.  [default: .bookside]",
)
def command(data_dir: Path | None) -> None:
    """Send the turns left in a stopped gateway's outbox to the logger.

    A running gateway does this by itself. It is safe to repeat, and exits with 0 once the outbox
    is empty.

    \b
    Example:
      BOOKSIDE_LOGGER_ADDR=logger:50054 bookside replay --data-dir /data
    """
    import asyncio

    from bookside_gateway.recording.delivery import replay_outbox
    from bookside_gateway.recording.settings import RecordingSettings

    settings = RecordingSettings.load(data_dir=data_dir)
    replayed = asyncio.run(replay_outbox(settings))
    dropped = f", dropped {replayed.rejected:,} that it refuses" if replayed.rejected else ""
    click.echo(f"The logger stored {replayed.stored:,} records{dropped}.")
    if replayed.left:
        raise BooksideError(
            f"{replayed.left:,} records stay in the outbox ({replayed.error}); check the logger "
            f"at {settings.address_of('logger')} (BOOKSIDE_LOGGER_ADDR), then run this again"
        )
