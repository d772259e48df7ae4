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
    """By canonical name. Empty where there is a problem."""
    type: FileType
    raw: str = ""
    problem: str | None = None


def problem_of(raw: str) -> str | None:
    if len(raw) > LONGEST_ROW:
        return f"larger than {LONGEST_ROW >> 20} MiB"
    if _UNDECODED.search(raw):
        return "not in the expected encoding: save the file as UTF-8, or add --encoding"
    return None
