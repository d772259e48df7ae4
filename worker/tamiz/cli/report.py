import sys
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table
from rich.text import Text

from tamiz import spreadsheets
from tamiz.cli import options, terminal
from tamiz.cli.service import open_database
from tamiz.errors import TamizError
from tamiz.settings import load_settings

if TYPE_CHECKING:
    from tamiz.store.reports import Counts, FlaggedMessage, UserReport

_STEPS = "▁▂▃▄▅▆▇█"


def counts_table(title: str, heading: str, rows: Sequence[tuple[str, "Counts"]]) -> Table:
    table = terminal.table(
        heading,
        "Messages",
        "Flagged",
        "Severe",
        "Threats",
        "Confirmed",
        "Overturned",
        title=title,
    )
    for label, each in rows:
        flagged = f"{each.flagged:,} ({each.flag_rate or 0:.0%})"
        counts = f"{each.messages:,}", flagged, f"{each.severe:,}", f"{each.threat:,}"
        verdicts = f"{each.confirmed:,}", f"{each.overturned:,}"
        table.add_row(terminal.marked(label), *counts, *verdicts)
    return table


def messages_table(title: str, flagged: Sequence["FlaggedMessage"]) -> Table:
    table = terminal.table("User", "Score", "Level", "Reasons", "Text", title=title)
    for each in flagged:
        text = terminal.marked(each.text, each.spans) + Text(
            "" if each.status == "live" else f" ({each.status})", "dim"
        )
        judged = f"{each.score:5.1f}", terminal.level(each.level), ", ".join(each.reasons)
        table.add_row(terminal.marked(each.user_id), *judged, text)
    return table


def _trend(found: "UserReport") -> str:
    month = found.windows[-1]
    flags = {(day.day - month.since).days: day.flagged for day in found.days}
    counts = [flags.get(place, 0) for place in range(month.days)]
    most = max(*counts, 1)
    return "".join(_STEPS[count * (len(_STEPS) - 1) // most] if count else "·" for count in counts)


def _show(found: "UserReport") -> None:
    rows: list[tuple[str, Counts]] = [(f"{each.days} d", each) for each in found.windows]
    title = terminal.harmless(f"{found.user_id} on {found.platform}, up to {found.until} (UTC)")
    terminal.out.print(counts_table(title, "Last", [*rows, ("All", found.totals)]))
    month = found.windows[-1]
    terminal.out.print(
        f"Flags by day since {month.since}: {_trend(found)}\n"
        f"In those days: {month.hate:,} hate, {month.insult:,} insult, {month.threat:,} threat, "
        f"{month.profanity:,} profanity; "
        f"{month.negative:,} negative, {month.neutral:,} neutral, {month.positive:,} positive\n"
    )
    if found.worst:
        terminal.out.print(messages_table("Worst messages", found.worst))
    if found.decisions:
        table = terminal.table("Day", "Moderator", "Action", "Text", title="Latest decisions")
        for each in found.decisions:
            action = each.action + " (undone)" * each.undone
            table.add_row(
                str(each.at.date()), each.moderator, action, terminal.marked(each.text or "")
            )
        terminal.out.print(table)


def report(
    user: options.User,
    until: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"], help="The UTC day on which windows end. Default: today."
        ),
    ] = None,
    json: options.Json = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    part: Annotated[spreadsheets.Part, typer.Option(help="The table that CSV holds.")] = "counts",
    config: options.Config = None,
) -> None:
    """Show one user's record: the model's flags, moderators' verdicts and the worst messages."""
    from tamiz.store import database, reports, users

    if json and csv:
        raise TamizError("give --json or --csv, not both")
    settings = load_settings(config)
    with database.transaction(open_database(settings)) as connection:
        who = users.find(connection, user, settings.platforms)
        found = reports.user_report(connection, who, until.date() if until else None)
    if csv and sys.stdout.isatty():
        for line in spreadsheets.user_report(found, part).decode("utf-8-sig").splitlines():
            terminal.out.print(terminal.harmless(line), soft_wrap=True)
    elif csv:
        sys.stdout.buffer.write(spreadsheets.user_report(found, part))
    elif json or not sys.stdout.isatty():
        terminal.print_json(found)
    else:
        _show(found)
