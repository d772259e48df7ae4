"""One transaction a batch: its rows, events and offsets are stored together or not at all."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Engine

from tamiz.ingest.messages import Deletion, Message
from tamiz.records import Reject, Stretch
from tamiz.store import aggregates, erasure, items, ledger, locks, offsets, rejects
from tamiz.store.database import transaction

Tally = Counter[tuple[str, str]]
"""By topic and outcome: those of `offsets.OUTCOMES`, and the levels of flags."""


class Context(NamedTuple):
    platforms: Mapping[str, str]
    """By topic."""
    policy_version: str
    announce: bool


def moderate(connection: Connection, stretches: Sequence[Stretch], context: Context) -> None:
    """Apply the messages and deletions. Erased users' records become skipped ones, for good."""
    locks.share(connection, locks.MESSAGES)
    erasure.skip_erased(connection, stretches, context.platforms)
    entries, flags = [], []
    horizons = ledger.horizons(connection)
    for stretch in stretches:
        platform = context.platforms[stretch.partition.topic]
        horizon = horizons.get(platform)
        for record in stretch.records:
            content, verdict = record.content, record.verdict
            if isinstance(content, Message):
                assert verdict is not None
                entries.append(ledger.entry_of(platform, record, content, verdict, horizon))
                if verdict.flagged:
                    flags.append(items.Flag(entries[-1], content, verdict, stretch.partition))
            elif isinstance(content, Deletion):
                entries += [ledger.Entry(platform, name, deleted=True) for name in content.ids]
    changes = ledger.record(connection, entries)
    items.update(connection, flags, changes, context.policy_version, announce=context.announce)
    # Late, because busy users' rows are what workers wait on each other for.
    aggregates.update(connection, changes.values())


def write(engine: Engine, stretches: Sequence[Stretch], context: Context) -> Tally:
    tally: Tally = Counter()
    try:
        with transaction(engine) as connection:
            claim = offsets.Claim(connection, stretches)
            moderate(connection, claim.fresh, context)
            rejected = []
            for stretch in claim.fresh:
                partition, outcomes = stretch.partition, claim.outcomes[stretch.partition]
                for record in stretch.records:
                    if isinstance(record.content, Reject):
                        rejected.append(
                            (context.platforms[partition.topic], partition, record, record.content)
                        )
                        outcomes["rejected"] += 1
                    else:
                        outcomes["skipped" if record.content is None else "accepted"] += 1
                        if record.verdict and record.verdict.flagged:
                            tally[partition.topic, record.verdict.level] += 1
            rejects.keep(connection, rejected)
            claim.advance()
            rejects.require_understood(connection, rejected)
    except rejects.WrongFormat as error:
        rejects.unread(engine, error.topic)
        raise
    for partition, outcomes in claim.outcomes.items():
        tally.update({(partition.topic, outcome): count for outcome, count in outcomes.items()})
    return tally
