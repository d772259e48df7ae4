"""CSV in which users' text stays text: no formula runs, and no id turns into a number."""

import csv
import io
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import msgspec

if TYPE_CHECKING:
    from tamiz.store.reports import UserReport

Part = Literal["counts", "worst", "decisions"]
# A spreadsheet that is set to another separator starts a cell after each of these, too.
_CELL, _FORMULA = r"(?:^|(?<=[;\t\r\n]))", r"""(?='*[ "\u3000]*[=+\-@＝＋－＠])"""
_NUMBER_OR_DATE = re.compile(r"[\s$€£(.]*\d[\d\s.,:/eE+%)-]*|true|false", re.IGNORECASE)


def guarded(text: str) -> str:
    """With an apostrophe before whatever would run as a formula."""
    return re.sub(_CELL + _FORMULA, "'", text)


def unguarded(text: str) -> str:
    return re.sub(f"{_CELL}'{_FORMULA}", "", text) if "'" in text else text


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = " ".join(map(str, value))
    if not isinstance(value, str):
        return value
    return f"'{value}" if _NUMBER_OR_DATE.fullmatch(value) else guarded(value)


def table(columns: Sequence[str], rows: Sequence[dict[str, object] | msgspec.Struct]) -> bytes:
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns)
    for row in rows:
        fields = row if isinstance(row, dict) else msgspec.structs.asdict(row)
        writer.writerow([_cell(fields[column]) for column in columns])
    return output.getvalue().encode("utf-8-sig")  # Excel takes UTF-8 only with this mark


def user_report(report: "UserReport", part: Part) -> bytes:
    """`counts` has a row for each window, for all time, and for each day."""
    if part == "worst":
        columns = "id", "day", "score", "level", "reasons", "lang", "status", "review", "text"
        return table(columns, report.worst)
    if part == "decisions":
        columns = (
            "id",
            "at",
            "moderator",
            "action",
            "undoes",
            "undone",
            "message_id",
            "note",
            "text",
        )
        return table(columns, report.decisions)
    periods = [
        *((f"last {each.days} d", each.since, each.until, each) for each in report.windows),
        ("all time", None, report.until, report.totals),
        *(("day", each.day, each.day, each) for each in report.days),
    ]
    who = {"platform": report.platform, "user_id": report.user_id}
    return table(
        (*who, "period", "since", "until", *report.totals.__struct_fields__),
        [
            msgspec.structs.asdict(counts) | who | {"period": name, "since": since, "until": until}
            for name, since, until, counts in periods
        ],
    )
