"""One record of a file."""

import re
from enum import StrEnum
from typing import Any, NamedTuple

LONGEST_ROW = 16 << 20
_UNDECODED = re.compile("[\udc80-\udcff]")


class FileType(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    LINES = "lines"


class Row(NamedTuple):
    line: int
    fields: dict[str, Any]
    """By native name. Empty where there is a problem, or the row is skipped."""
    type: FileType
    raw: str = ""
    problem: str | None = None
    skipped: bool = False
    """Whether it is a platform's event that is no one's message."""


def problem_of(raw: str) -> str | None:
    if len(raw) > LONGEST_ROW:
        return f"larger than {LONGEST_ROW >> 20} MiB"
    if _UNDECODED.search(raw):
        return "not in the expected encoding: save the file as UTF-8, or add --encoding"
    return None
