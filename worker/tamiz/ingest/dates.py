"""Dates as spreadsheets write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from dateutil import parser

_DAY_OR_MONTH_FIRST = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2\d{2,4}\b")
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_SERIAL_DAYS = range(30_000, 80_000)
_EAST_ASIAN_DATE = re.compile(r"(\d{4}) ?[年년.] ?(\d{1,2}) ?[月월.] ?(\d{1,2})[日일.]?")
_HALF_DAY = re.compile(r"(오전|上午|오후|下午) ?([\d:]+)")
_LONGEST = 64


class DateOrder(StrEnum):
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"


class AmbiguousDate(ValueError):
    pass


class DateReader:
    """Reads one file's dates. A date such as 25/12/2026 settles the order for those after it."""

    def __init__(self, order: DateOrder | None) -> None:
        self._order = order

    def read(self, value: str) -> str | float | None:
        """What the native payload takes, or None for what is no date."""
        value = value.strip()
        if _NUMBER.fullmatch(value) and len(value) != len("20261201"):
            number = float(value.replace(",", "."))
            return (
                (_SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))).isoformat()
                if int(number) in _SERIAL_DAYS
                else number
            )
        with suppress(ValueError):
            datetime.fromisoformat(value)
            return value
        if len(value) > _LONGEST:
            return None
        value = _EAST_ASIAN_DATE.sub(r"\1-\2-\3 ", value)
        value = _HALF_DAY.sub(
            lambda half: f"{half[2]} {'am' if half[1] in ('오전', '上午') else 'pm'}", value
        )
        day_first = self._day_first(value)
        with suppress(ValueError, OverflowError):
            # Parsed against two defaults, to notice a value such as "10:30" that names no day.
            one, other = (
                parser.parse(value, default=datetime(year, 1, year - 1999), dayfirst=day_first)
                for year in (2000, 2001)
            )
            return one.isoformat() if one == other else None
        return None

    def _day_first(self, value: str) -> bool:
        if (
            not (match := _DAY_OR_MONTH_FIRST.search(value))
            or value[: match.start()][-1:].isdigit()
        ):
            return False
        first, second = int(match[1]), int(match[3])
        if self._order is None:
            if first > 12 or (match[2] == "." and second <= 12):
                self._order = DateOrder.DAY_FIRST
            elif second > 12:
                self._order = DateOrder.MONTH_FIRST
            elif first != second:
                raise AmbiguousDate(
                    f"{match[0]} may be day or month first: add --date-order dmy or mdy"
                )
        return self._order is DateOrder.DAY_FIRST
