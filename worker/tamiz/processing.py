"""Records to stored rows. A record that breaks any step is rejected alone."""

import logging
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import msgspec
from sqlalchemy import Engine

from tamiz.errors import TamizError
from tamiz.ingest import formats, messages
from tamiz.ingest.messages import Message
from tamiz.moderator import Moderator
from tamiz.records import Record, Reject, Stretch
from tamiz.settings import Settings
from tamiz.store import batch, rejects
from tamiz.store.database import BadRow, transaction

if TYPE_CHECKING:
    from tamiz.ingest.registry import Registry

log = logging.getLogger(__name__)


def _reject(record: Record, step: str, error: Exception) -> None:
    # The error's own words may quote the text.
    record.content, record.verdict = Reject(f"{step} failed: {type(error).__name__}"), None
    log.warning("a record broke a step", extra={"step": step, "offset": record.offset})


def _halves(stretches: Sequence[Stretch]) -> tuple[Sequence[Stretch], Sequence[Stretch]]:
    if len(stretches) > 1:
        return stretches[: len(stretches) // 2], stretches[len(stretches) // 2 :]
    (whole,) = stretches
    middle = len(whole.records) // 2
    offset = whole.records[middle].offset
    return (
        [msgspec.structs.replace(whole, records=whole.records[:middle], end=offset)],
        [msgspec.structs.replace(whole, records=whole.records[middle:], start=offset)],
    )


class Processor:
    def __init__(self, settings: Settings, moderator: Moderator, engine: Engine) -> None:
        self._moderator, self._engine = moderator, engine
        self._readers = {topic.name: formats.reader(topic) for topic in settings.topics}
        self._context = batch.Context(
            {topic.name: topic.platform for topic in settings.topics},
            moderator.policy_version,
            announce=bool(settings.verdict_topic),
        )
        self._registry: Registry | None = None
        if settings.schema_registry_url:
            from tamiz.ingest import registry

            self._registry = registry.Registry(settings.schema_registry_url)

    def decode(self, stretches: Sequence[Stretch]) -> None:
        for stretch in stretches:
            topic = stretch.partition.topic
            read = self._readers[topic]
            for record in stretch.records:
                if (payload := record.payload) is None:
                    continue
                try:
                    if self._registry and payload.startswith(formats.REGISTRY_MARK):
                        fields = read(self._registry.parse(payload, topic))
                    else:
                        fields = read(messages.parse(payload))
                    record.content = (
                        None if fields is None else messages.to_message(fields, record.sent_at)
                    )
                except messages.Rejected as error:
                    record.content = Reject(str(error))
                except TamizError:
                    raise
                except Exception as error:
                    _reject(record, "decoding", error)

    def score(self, stretches: Sequence[Stretch]) -> None:
        records = (record for stretch in stretches for record in stretch.records)
        self._score([(r, r.content) for r in records if isinstance(r.content, Message)])

    def _score(self, found: Sequence[tuple[Record, Message]]) -> None:
        try:
            verdicts = self._moderator.check([m.text for _, m in found], [m.lang for _, m in found])
        except Exception as error:
            # If this fails too, the fault is the model's or the GPU's, and no message's.
            self._moderator.check(["hello"])
            if len(found) == 1:
                _reject(found[0][0], "scoring", error)
            else:
                self._score(found[: len(found) // 2])
                self._score(found[len(found) // 2 :])
        else:
            for (record, _), verdict in zip(found, verdicts, strict=True):
                record.verdict = verdict

    def write(self, stretches: Sequence[Stretch], stored: Callable[[batch.Tally], None]) -> None:
        """Safe to call again after an error: what was committed is left out the second time."""
        try:
            stored(batch.write(self._engine, stretches, self._context))
        except BadRow as error:
            records = [record for stretch in stretches for record in stretch.records]
            if len(records) > 1:
                for half in _halves(stretches):
                    self.write(half, stored)
            elif records and not isinstance(records[0].content, Reject):
                _reject(records[0], "storing", error)
                self.write(stretches, stored)
            else:
                raise

    def retry(self, topics: Sequence[str], ids: Sequence[int]) -> tuple[int, int]:
        """How many rejects were recovered, and how many were not. No `ids` means all."""
        recovered = left = after = 0
        while True:
            with transaction(self._engine) as connection:
                found = rejects.after(connection, topics, ids, after)
            if not found:
                return recovered, left
            stretches = [each.as_stretch() for each in found]
            self.decode(stretches)
            self.score(stretches)
            with transaction(self._engine) as connection:
                batch.moderate(connection, stretches, self._context)
                outcomes = {
                    each.id: s.records[0].content for each, s in zip(found, stretches, strict=True)
                }
                failed = {
                    key: content.reason
                    for key, content in outcomes.items()
                    if isinstance(content, Reject)
                }
                rejects.remove(connection, [key for key in outcomes if key not in failed])
                rejects.give_reasons(connection, failed)
            recovered, left, after = (
                recovered + len(found) - len(failed),
                left + len(failed),
                found[-1].id,
            )
