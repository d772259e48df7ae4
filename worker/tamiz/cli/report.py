import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.table import Table
from rich.text import Text

from tamiz.cli import options, terminal
from tamiz.cli.service import open_database
from tamiz.settings import load_settings

if TYPE_CHECKING:
    from tamiz.store.reports import Counts, FlaggedMessage

_DAYS_SHOWN = 14


def counts_table(title: str, heading: str, rows: Sequence[tuple[str, "Counts"]]) -> Table:
    table = terminal.table(
        heading,
        "Messages",
        "Flagged",
        "Severe",
        "Threats",
        "Negative",
        "Mean",
        "Worst",
        title=title,
    )
    for label, each in rows:
        flagged = f"{each.flagged:,} ({each.flagged / each.messages:.0%})"
        counts = f"{each.messages:,}", flagged, f"{each.severe:,}", f"{each.threat:,}"
        scores = f"{each.mean_score:.1f}", f"{each.max_score:.1f}"
        table.add_row(
            terminal.marked(label), *counts, f"{each.negative / each.messages:.0%}", *scores
        )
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


def report(
    user: options.User,
    json: options.Json = False,
    config: options.Config = None,
) -> None:
    """Show one user's record: counts by day, and their worst messages."""
    from tamiz.store import database, reports, users

    settings = load_settings(config)
    with database.transaction(open_database(settings)) as connection:
        found = reports.user_report(connection, users.find(connection, user, settings.platforms))
    if json or not sys.stdout.isatty():
        terminal.print_json(found)
        return
    days = [(str(each.day), each) for each in found.days[-_DAYS_SHOWN:]]
    title = terminal.harmless(f"{found.user_id} on {found.platform}")
    terminal.out.print(counts_table(title, "Day", [*days, ("All time", found.totals)]))
    if found.worst:
        terminal.out.print(messages_table("Worst messages", found.worst))
