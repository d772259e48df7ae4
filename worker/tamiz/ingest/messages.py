"""The native payload. Only broken JSON, a limit or a missing required field rejects one."""

import json
import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any
from uuid import UUID

import msgspec

MOST_BYTES = 1 << 20
MOST_DEPTH = 64
LONGEST_ID = 256
EARLIEST = datetime(1990, 1, 1, tzinfo=UTC)
LATEST = datetime(2100, 1, 1, tzinfo=UTC)
_CLOCK_SKEW = timedelta(days=2)

_JSON = json.JSONDecoder(strict=False)  # a raw control character is something an author can type
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_EPOCH_DIGITS = re.compile(r"\d{9,16}(\.\d+)?")
_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]{1,8})*")


class Rejected(ValueError):
    """A payload is no message. The reason never quotes it."""


class Message(msgspec.Struct, frozen=True, gc=False):
    id: str
    user_id: str
    text: str
    lang: str | None = None
    created_at: datetime | None = None
    edited_at: datetime | None = None
    channel: str | None = None
    parent_id: str | None = None


class Deletion(msgspec.Struct, frozen=True, gc=False):
    ids: tuple[str, ...]


def _too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MOST_DEPTH):
        children = (
            part.values() if isinstance(part, dict) else part
            for part in level
            if isinstance(part, dict | list)
        )
        level = [child for group in children for child in group if isinstance(child, dict | list)]
        if not level:
            return False
    return True


def parse(payload: bytes, most_bytes: int = MOST_BYTES) -> dict[str, Any]:
    if len(payload) > most_bytes:
        raise Rejected(f"larger than {most_bytes >> 20} MiB")
    try:
        fields = _JSON.decode(payload.decode(errors="replace").removeprefix("\ufeff"))
        too_deep = payload.count(b"{") + payload.count(b"[") > MOST_DEPTH and _too_deep(fields)
    except RecursionError:
        too_deep = True
    except ValueError as error:
        raise Rejected(f"not JSON: {error}") from None
    if too_deep:
        raise Rejected(f"nested more than {MOST_DEPTH} deep")
    if not isinstance(fields, dict):
        raise Rejected("not a JSON object")
    return fields


def storable(text: str) -> str:
    """PostgreSQL holds neither NUL nor a lone surrogate. Offsets stay as they were."""
    return text if text.isascii() and "\x00" not in text else _UNSTORABLE.sub("\ufffd", text)


def _string(value: object) -> str | None:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, UUID):  # from Avro
        return str(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(int(value) if value == int(value) else value)


def optional_id(value: object) -> str | None:
    name = _string(value)
    return name if name and len(name) <= LONGEST_ID else None


def _required_id(fields: Mapping[str, Any], key: str) -> str:
    if name := optional_id(fields.get(key)):
        return name
    if fields.get(key) in (None, ""):
        raise Rejected(f"{key} is missing")
    raise Rejected(f"{key} must be a number, or a string of at most {LONGEST_ID} characters")


def text_of(fields: Mapping[str, Any]) -> str:
    text = _string(fields.get("text"))
    if text is None:
        raise Rejected("text is missing" if fields.get("text") is None else "text must be a string")
    return text


@lru_cache(maxsize=256)
def _primary_language(tag: str) -> str | None:
    match = _LANGUAGE_TAG.fullmatch(tag.strip().lower())
    return match[1] if match and match[1] != "und" else None


def lang_of(fields: Mapping[str, Any]) -> str | None:
    tag = fields.get("lang")
    return _primary_language(tag) if isinstance(tag, str) and len(tag) < 40 else None


def is_deletion(fields: Mapping[str, Any]) -> bool:
    return fields.get("deleted") is True


def _time(value: object, sent_at: datetime) -> datetime | None:
    """ISO 8601, or seconds, milliseconds or microseconds since 1970. None if it cannot be true."""
    try:
        if isinstance(value, str):
            value = (
                float(value) if _EPOCH_DIGITS.fullmatch(value) else datetime.fromisoformat(value)
            )
        if isinstance(value, datetime):
            moment = value
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        elif isinstance(value, int | float):
            moment = datetime.fromtimestamp(
                value / (1 if value < 1e11 else 1e3 if value < 1e14 else 1e6), UTC
            )
        else:
            return None
    except (ValueError, OverflowError, OSError):
        return None
    latest = sent_at + _CLOCK_SKEW if sent_at >= EARLIEST else LATEST
    return moment if EARLIEST <= moment <= latest else None


def to_message(fields: Mapping[str, Any], sent_at: datetime) -> Message | Deletion:
    """`sent_at` is when Kafka stamped it. A bad optional field is left out."""
    if is_deletion(fields):
        ids = (
            fields["id"]
            if isinstance(fields.get("id"), list) and fields["id"]
            else [fields.get("id")]
        )
        return Deletion(tuple(_required_id({"id": each}, "id") for each in ids))
    return Message(
        _required_id(fields, "id"),
        _required_id(fields, "user_id"),
        text_of(fields),
        lang_of(fields),
        _time(fields.get("created_at"), sent_at),
        _time(fields["edited_at"], sent_at) if "edited_at" in fields else None,
        optional_id(fields["channel"]) if "channel" in fields else None,
        optional_id(fields["parent_id"]) if "parent_id" in fields else None,
    )
