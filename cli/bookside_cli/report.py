"""`bookside report`: what readers ask and what the book lacks."""

import json
import textwrap
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

import click

from bookside.errors import BooksideError
from bookside_cli.book_name import book_name_option
from bookside_cli.client import Gateway, RefusedError, url_option
from bookside_cli.terminal import printable

ROUTE = "/api/admin/report"
DATE = click.DateTime(["%Y-%m-%d"])
# The terminal shows the head of each list; JSON and CSV hold the rest.
SHOWN = 10
SHOWN_DAYS = 14
BAR = 30
WIDTH = 100
INDENT = " " * 8


@click.command("report")
@url_option
@book_name_option
@click.option(
    "--token", help="The admin token, or the book's author token.  [default: BOOKSIDE_ADMIN_TOKEN]"
)
@click.option("--days", type=click.IntRange(1, 3660), help="The period's length.  [default: 30]")
@click.option("--since", type=DATE, metavar="DATE", help="Its first day, in place of --days.")
@click.option("--until", type=DATE, metavar="DATE", help="Its last day.  [default: today, in UTC]")
@click.option("--json", "as_json", is_flag=True, help="Print the whole report as JSON.")
@click.option("--csv", "as_csv", is_flag=True, help="Print the whole report as CSV.")
def command(
    url: str,
    token: str | None,
    days: int | None,
    since: datetime | None,
    until: datetime | None,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Show what readers ask and what the book lacks.

    \b
    Examples:
      bookside report --days 7
      bookside report --since 2026-09-01 --until 2026-12-18 --csv > term.csv
    """
    if days and since:
        raise click.UsageError("pass --days or --since, not both")
    if as_json and as_csv:
        raise click.UsageError("pass --json or --csv, not both")
    gateway = Gateway(url, token=(token or _token_from_settings()).strip())
    given = {"days": days, "since": since and since.date(), "until": until and until.date()}
    period = {name: value for name, value in given.items() if value}
    try:
        if as_csv:
            click.echo(gateway.fetch(f"{ROUTE}?{urlencode(period | {'format': 'csv'})}"), nl=False)
        elif as_json:
            click.echo(json.dumps(gateway.get(ROUTE, **period), indent=2))
        else:
            click.echo("\n".join(_lines(gateway.get(ROUTE, **period))))
    except (LookupError, TypeError):
        raise BooksideError(
            f"{gateway.url} is not a gateway of this Bookside's release; check --url"
        ) from None
    except RefusedError as error:
        if error.status != 401:
            raise
        raise BooksideError(
            f"{error} Pass the token as --token, or set BOOKSIDE_ADMIN_TOKEN; "
            "`bookside serve` prints it at the end of the report's link."
        ) from None


def _token_from_settings() -> str:
    from bookside_gateway.recording.settings import RecordingSettings

    token = RecordingSettings.load().admin_token
    return token.get_secret_value() if token else ""


def _lines(report: Any) -> Iterator[str]:
    totals = report["totals"]
    yield click.style(f"{report['since']} to {report['until']} (UTC)", bold=True)
    if not totals["questions"]:
        yield "No questions in this period."
        return
    outcomes = ("answered", "declined", "failed", "abandoned")
    yield f"Questions  {totals['questions']:,}: " + ", ".join(
        f"{totals[name]:,} {name}" for name in outcomes if totals[name]
    )
    if totals["answered_share"] is not None:
        yield f"Answered   {totals['answered_share']:.0%}"
    if totals["helpful_share"] is not None:
        votes = f"{totals['helpful']:,} for, {totals['unhelpful']:,} against"
        yield f"Helpful    {totals['helpful_share']:.0%} ({votes})"
    if times := report["response_time_ms"]:
        yield "Response   " + ", ".join(f"{name} {ms:,.0f} ms" for name, ms in times.items())
    yield f"Tokens     {totals['tokens']:,}"

    gaps = report["gaps"]
    lacking = [_gap(gap) for gap in gaps if gap["declined"] and not gap["covered"]]
    yield from _section("What the book lacks", lacking)
    if covered := [_gap(gap) for gap in gaps if gap["covered"]]:
        yield from _section("Declined, though the book comes close", covered)
    yield from _section("Answers voted down", [_gap(gap) for gap in gaps if not gap["declined"]])
    yield from _section("Comments", list(map(_comment, report["comments"])))
    popular = [_counted(each["count"], each["question"]) for each in report["popular_questions"]]
    yield from _section("Popular questions", popular)
    cited = [_counted(each["count"], each["title"]) for each in report["cited_sections"]]
    yield from _section("Most-cited sections", cited)
    if (pages := report["uncited_pages"]) is not None:
        yield from _section("Pages never cited", [f"  {_link(page)}" for page in pages])

    days = [day for day in report["days"] if day["questions"]][-SHOWN_DAYS:]
    most = max(day["questions"] for day in days)
    yield click.style("\nLatest days with questions", bold=True)
    for day in days:
        bar = "#" * max(round(BAR * day["questions"] / most), 1)
        tokens = f" {day['tokens']:>10,} tokens" if totals["tokens"] else ""
        yield f"  {day['date']} {day['questions']:>7,}{tokens}  {bar}"


def _section(title: str, entries: list[str]) -> Iterator[str]:
    yield click.style(f"\n{title}", bold=True)
    yield from entries[:SHOWN] or ["  None."]
    if len(entries) > SHOWN:
        yield f"  ... and {len(entries) - SHOWN} more, in --json and --csv"


def _gap(gap: Any) -> str:
    more = [_one_line(example) for example in gap["examples"][1:3]]
    if gap["nearest_section"]:
        more.append(f"{'nearest' if gap['declined'] else 'from'}: {_link(gap['nearest_section'])}")
    if gap["declined"] and gap["downvoted"]:
        more.append(f"{gap['downvoted']:,} voted down")
    if gap["answered"]:
        more.append("you have answered this")
    return f"\n{INDENT}".join([_counted(gap["count"], gap["examples"][0]), *more])


def _comment(said: Any) -> str:
    text = textwrap.fill(
        printable(said["comment"]), WIDTH, initial_indent=INDENT, subsequent_indent=INDENT
    )
    return f"{'up' if said['helpful'] else 'down':>6}  {_one_line(said['question'])}\n{text}"


def _counted(count: int, text: str) -> str:
    return f"{count:>6,}  {_one_line(text)}"


def _link(link: Any) -> str:
    return f"{_one_line(link['title'])} ({printable(link['url'])})"


def _one_line(text: str) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= 120 else f"{line[:117]}..."
