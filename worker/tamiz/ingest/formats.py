"""A topic's format: how a parsed payload becomes native fields."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import get_args

from tamiz.ingest import messages
from tamiz.ingest.presets import PRESETS, Fields, at, debezium
from tamiz.settings import Format, Topic

Reader = Callable[[Fields], Fields | None]
"""Gives None for a payload to skip, and may raise `Rejected`."""
REGISTRY_MARK = b"\x00"


def _mapped(paths: Mapping[str, list[str]], payload: Fields) -> Fields:
    return (
        payload | {field: at(payload, *path) for field, path in paths.items()} if paths else payload
    )


def reader(topic: Topic) -> Reader:
    mapped = partial(_mapped, {field: path.split(".") for field, path in topic.fields.items()})
    if topic.format == "debezium":
        return partial(debezium, row_to_fields=mapped)
    return PRESETS.get(topic.format, mapped)


def likely_format(payload: bytes) -> str | None:
    """Advice for a payload that its topic's format rejected."""
    if payload.startswith(REGISTRY_MARK):
        return "they look like Schema Registry values: set schema_registry_url"
    for name in get_args(Format):
        with suppress(messages.Rejected):
            if fields := reader(Topic(name="guess", format=name))(messages.parse(payload)):
                messages.to_message(fields, datetime.now(UTC))
                return f"they look like {name} payloads: set the topic's format to {name}"
    return None
