"""File rows to the payloads that `tamiz send` produces."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from tamiz.errors import TamizError
from tamiz.ingest import messages
from tamiz.ingest.dates import AmbiguousDate, DateOrder, DateReader
from tamiz.ingest.rows import FileType, Row

ANONYMOUS = "anonymous"
_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class Payload(NamedTuple):
    line: int
    key: bytes | None
    """The message's id, which keeps its versions in one partition."""
    value: bytes
    problem: str | None
    """Why the worker will reject it."""


def _completed(
    row: Row, ordinal: int, dates: DateReader, note: Callable[[str], None]
) -> dict[str, Any]:
    fields = dict(row.fields)
    if row.type is not FileType.JSONL:
        if "id" not in fields:  # the same on every run, so a file that is sent twice counts once
            seed = f"{ordinal} {fields.get('user_id')} {fields.get('text')}"
            fields["id"] = hashlib.sha256(seed.encode(errors="replace")).hexdigest()[:20]
        if "user_id" not in fields:
            note(f"there is no user_id column, so every message is from {ANONYMOUS}")
            fields["user_id"] = ANONYMOUS
    for key in ("created_at", "edited_at"):
        if isinstance(value := fields.get(key), str) and value.strip():
            try:
                fields[key] = dates.read(value)
            except AmbiguousDate as error:
                raise TamizError(f"line {row.line}: {error}") from error
            if fields[key] is None:
                note(f"some {key} values are not dates, and are left out")
    return fields


def to_payloads(
    rows: Iterable[Row],
    order: DateOrder | None,
    note: Callable[[str], None],
    *,
    native: bool = True,
) -> Iterator[Payload]:
    """Native payloads, or else the rows as they are. A bad row goes too, to be kept as a reject."""
    dates, now = DateReader(order), datetime.now(UTC)
    for ordinal, row in enumerate(rows, 1):
        key, problem, fields = None, row.problem, row.fields
        if problem or not native:
            value = row.raw.rstrip("\r\n").encode(errors="surrogateescape")
        elif row.skipped:
            continue
        else:
            fields = _completed(row, ordinal, dates, note)
            value = messages.storable(_JSON.encode(fields)).encode()
        if not (problem or row.skipped):
            try:
                message = messages.to_message(fields, now)
                key = (
                    message.id if isinstance(message, messages.Message) else message.ids[0]
                ).encode()
            except messages.Rejected as error:
                problem = str(error)
        if len(value) > messages.MOST_BYTES:
            problem = problem or f"larger than {messages.MOST_BYTES >> 20} MiB"
        yield Payload(row.line, key, value[: messages.MOST_BYTES + 1], problem)
