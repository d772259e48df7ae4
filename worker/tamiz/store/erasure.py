"""Keeping an erased user's earlier records out, knowing only a keyed hash of who they were."""

import hmac
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache

from sqlalchemy import Connection, text

from tamiz.ingest.messages import LONGEST_ID, Message
from tamiz.records import Record, Reject, Stretch

_QUOTED = re.compile(rf'"(?=((?:[^"\\]|\\.){{1,{6 * LONGEST_ID}}})")')
_BARE = re.compile(r"\w+"), re.compile(r"[\w@.:+-]+")


def _names_in(payload: bytes) -> set[str]:
    """Whatever could be a user's id in a payload of any shape: its strings and its words."""
    content = payload.decode(errors="replace")
    names = {word for pattern in _BARE for word in pattern.findall(content)}
    for quoted in _QUOTED.findall(content):
        with suppress(ValueError):
            names.add(json.loads(f'"{quoted}"', strict=False))
    return names


def _key(connection: Connection) -> bytes:
    return bytes(connection.execute(text("SELECT key FROM erasure_key")).scalar_one())


def _hash(key: bytes, platform: str, user_id: str) -> bytes:
    return hmac.digest(key, f"{platform}:{user_id}".encode(errors="replace"), "sha256")


def remember(connection: Connection, platform: str, user_id: str) -> None:
    statement = """
    INSERT INTO erasures VALUES (:hash, clock_timestamp())
    ON CONFLICT (user_hash) DO UPDATE SET erased_at = excluded.erased_at
    """
    connection.execute(text(statement), {"hash": _hash(_key(connection), platform, user_id)})


def skip_erased(
    connection: Connection, stretches: Sequence[Stretch], platforms: Mapping[str, str]
) -> None:
    oldest = min(
        (record.sent_at for stretch in stretches for record in stretch.records), default=None
    )
    if not connection.scalar(
        text("SELECT EXISTS (SELECT FROM erasures WHERE erased_at >= :oldest)"), {"oldest": oldest}
    ):
        return
    key = _key(connection)
    hashed = cache(lambda platform, name: _hash(key, platform, name))

    def suspects() -> Iterator[tuple[Record, bytes]]:
        for stretch in stretches:
            platform = platforms[stretch.partition.topic]
            for record in stretch.records:
                if isinstance(record.content, Message):
                    yield record, hashed(platform, record.content.user_id)
                elif isinstance(record.content, Reject):
                    yield from (
                        (record, hashed(platform, name))
                        for name in _names_in(record.payload or b"")
                    )

    found = list(suspects())
    query = text("SELECT user_hash, erased_at FROM erasures WHERE user_hash = ANY(:hashes)")
    rows = connection.execute(query, {"hashes": list({user for _, user in found})})
    erased_at = {bytes(user): moment for user, moment in rows}
    for record, user in found:
        if user in erased_at and record.sent_at <= erased_at[user]:
            record.content = record.verdict = None
