"""CSV and its relatives, as people save them."""

import csv
import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

from tamiz.errors import TamizError
from tamiz.ingest import columns
from tamiz.ingest.rows import LONGEST_ROW, FileType, Row, problem_of

_SEPARATORS = ",\t;|"
_WHOLE_NUMBER = re.compile(r"\s*(\d+)[.,]0\s*")  # as a data frame writes a column with gaps
_YES = ("true", "1", "yes", "y", "verdadero", "vero")

csv.field_size_limit(LONGEST_ROW)


class Header(NamedTuple):
    line: int
    separator: str
    names: tuple[str, ...]


def find_header(head: list[str]) -> Header | None:
    """The first of the widest lines that name a text column; above it may stand titles."""
    found = []
    for number, line in enumerate(head, 1):
        for separator in _SEPARATORS:
            names = columns.canonical(
                next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            )
            if "text" in names:
                found.append(Header(number, separator, names))
    if not found:
        return None
    return max(
        found,
        key=lambda header: (min(sum(map(bool, header.names)), 2), -header.line, len(header.names)),
    )


def _records(
    lines: Iterator[str], separator: str, padded: bool
) -> Iterator[tuple[list[str], list[str]]]:
    """Each record's cells, and the lines that they came from."""
    taken: list[str] = []
    again: list[str] = []

    def feed() -> Iterator[str]:
        while line := again.pop() if again else next(lines, ""):
            taken.append(line)
            yield line

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=separator, strict=True, skipinitialspace=padded
            ):
                yield cells, taken
                taken = []
            return
        except csv.Error:
            # A stray quote is then just a character. It must not swallow the rows after it.
            again += reversed(taken[1:])
            yield taken[0].rstrip("\r\n").split(separator), taken[:1]
            taken = []


def _typed(name: str, cell: str) -> str | bool:
    if name == "deleted":
        return cell.strip().lower() in _YES
    if name.endswith("id") and (whole := _WHOLE_NUMBER.fullmatch(cell)):
        return whole[1]
    return cell if name == "text" else cell.strip()


def table_rows(lines: Iterator[str], header: Header) -> Iterator[Row]:
    names, width = header.names, len(header.names)
    if twice := next((name for name in columns.FIELDS if names.count(name) > 1), None):
        raise TamizError(f"line {header.line} has two {twice} columns: keep one")
    *_, heading = islice(lines, header.line)
    number = header.line + 1
    for cells, taken in _records(lines, header.separator, padded=f"{header.separator} " in heading):
        raw = "".join(taken)
        repeats_header = width > 1 and raw.strip("\ufeff\r\n") == heading.strip("\r\n")
        if any(map(str.strip, cells)) and not repeats_header:
            if width == 1 and len(cells) > 1:
                cells = [raw.rstrip("\r\n")]
            problem = problem_of(raw)
            if any(map(str.strip, cells[width:])):
                problem = f"{len(cells)} cells under {width} columns: a separator is not quoted"
            elif len(cells) <= names.index("text"):
                problem = "the row ends before its text"
            fields = {
                name: _typed(name, cell)
                for name, cell in zip_longest(names, cells[:width], fillvalue="")
            }
            yield Row(number, {} if problem else fields, FileType.CSV, raw, problem)
        number += len(taken)
