"""JSON Lines, CSV, TSV or plain lines, gzipped or not, read as a stream of rows."""

import codecs
import csv
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from tamiz.errors import TamizError
from tamiz.ingest import columns
from tamiz.ingest.formats import Reader, reader
from tamiz.ingest.messages import Rejected, parse
from tamiz.ingest.rows import LONGEST_ROW, FileType, Row, problem_of
from tamiz.ingest.tables import find_header, table_rows
from tamiz.settings import Topic

STANDARD_INPUT = Path("-")
_HEAD_BYTES = 1 << 16
_HEADER_WITHIN = 20
_NOT_TEXT = (".xlsx", ".xls", ".ods", ".zip", ".parquet", ".pdf")


_BY_SUFFIX = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), FileType.JSONL),
    **dict.fromkeys((".csv", ".tsv", ".tab"), FileType.CSV),
}


def _guess_type(head: list[str]) -> FileType:
    first = next((line.strip() for line in head if line.strip()), "")
    if re.match(r'\{\s*"', first):
        return FileType.JSONL
    header = find_header(head)
    # A line of chat such as "ok, text" looks like a header too, so ask for a second known column.
    return (
        FileType.CSV if header and {"id", "user_id", "lang"} & set(header.names) else FileType.LINES
    )


def _lines(text: TextIO) -> Iterator[str]:
    """A line past the limit comes cut, one character over it, so memory stays bounded."""
    while line := text.readline(LONGEST_ROW + 1):
        yield line
        while len(line) > LONGEST_ROW and not line.endswith(("\n", "\r")):
            line = text.readline(LONGEST_ROW + 1)


def _plain_rows(lines: Iterator[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            problem = problem_of(line)
            yield Row(
                number,
                {} if problem else {"text": line.rstrip("\r\n")},
                FileType.LINES,
                line,
                problem,
            )


def _renamed(fields: dict[str, Any]) -> dict[str, Any]:
    return dict(zip(columns.canonical(fields), fields.values(), strict=True))


def _json_rows(lines: Iterator[str], read: Reader) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                fields = read(parse(line.encode(errors="surrogateescape"), LONGEST_ROW))
            except Rejected as error:
                yield Row(number, {}, FileType.JSONL, line, str(error))
            else:
                yield Row(number, fields or {}, FileType.JSONL, line, skipped=fields is None)


def _open(path: Path, stack: ExitStack) -> "io.BufferedReader[Any]":
    source = sys.stdin.fileno() if path == STANDARD_INPUT else path
    binary = stack.enter_context(open(source, "rb", _HEAD_BYTES, closefd=path != STANDARD_INPUT))  # noqa: SIM115
    assert isinstance(binary, io.BufferedReader)
    return (
        io.BufferedReader(gzip.GzipFile(fileobj=binary), _HEAD_BYTES)
        if binary.peek(2)[:2] == b"\x1f\x8b"
        else binary
    )


def read_rows(
    path: Path,
    file_type: FileType | None = None,
    encoding: str = "utf-8",
    topic: Topic | None = None,
) -> Iterator[Row]:
    """Blank rows are skipped. A row that cannot be read says why, and the rest go on.

    JSON Lines are read in the format of `topic`, and other files only in the native one.
    """
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _NOT_TEXT:
        raise TamizError(f"{path} is not a text file: save it as CSV or JSON Lines")
    try:
        with ExitStack() as stack:
            encoding = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
            binary = _open(path, stack)
            start = binary.peek(_HEAD_BYTES).decode(encoding, errors="replace")
            if start[:40].count("\x00") > max(2, len(start[:40]) // 5):
                raise TamizError(
                    f"{path} is not UTF-8 text: save it as UTF-8, or add --encoding utf-16"
                )
            head = list(islice(io.StringIO(start, newline=""), _HEADER_WITHIN))
            file_type = file_type or _BY_SUFFIX.get(suffix) or _guess_type(head)
            foreign = reader(topic) if topic and topic.format != "native" else None
            if foreign and file_type is not FileType.JSONL and start.strip():
                raise TamizError(
                    f"{path} is not JSON Lines, which a format other than native needs"
                )
            lines = _lines(io.TextIOWrapper(binary, encoding, errors="surrogateescape", newline=""))
            if file_type is FileType.LINES:
                yield from _plain_rows(lines)
            elif file_type is FileType.JSONL:
                if re.match(r"\s*(\[\s*\{|\{\s*\n)", start):
                    raise TamizError(f"{path} is one JSON document: write one object a line")
                yield from _json_rows(lines, foreign or _renamed)
            elif header := find_header(head):
                yield from table_rows(lines, header)
            elif start.strip():
                raise TamizError(
                    f"{path} has no column named text in its first {_HEADER_WITHIN} lines"
                )
    except (OSError, EOFError, zlib.error, LookupError, UnicodeError, csv.Error) as error:
        raise TamizError(
            f"cannot read {path}: {getattr(error, 'strerror', None) or error}"
        ) from error
