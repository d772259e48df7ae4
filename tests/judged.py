"""Messages with set verdicts, so that tests of the store need no model."""

from datetime import UTC, datetime, timedelta

from tamiz.ingest.messages import Deletion, Message
from tamiz.records import Extent, Partition, Record, Stretch
from tamiz.roles import Caller
from tamiz.store import batch, cases, database, decisions, leases, offsets, queue, reports, users
from tamiz.verdict import Verdict

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
MIA, NED, BOSS = Caller("mia", "moderator"), Caller("ned", "moderator"), Caller("boss", "admin")
JUDGED = {
    "hello": (5.0, "ok", []),
    "harsh": (55.0, "ok", []),
    "rude": (60.0, "moderate", ["insult"]),
    "vile": (95.0, "severe", ["hate"]),
    "menace": (30.0, "severe", ["threat"]),
}


def said(text, id="m1", user="ann", day=0, edited=None, judged_as=None, lang="en", channel=None):
    score, level, reasons = JUDGED[judged_as or text.split()[0]]
    verdict = Verdict(
        lang=lang,
        score=score,
        level=level,
        flagged=level != "ok",
        abusive=score / 100,
        categories={"hate": 0, "insult": 0, "threat": 0, "profanity": 0},
        target=None,
        sentiment={"negative": score / 100, "neutral": 0.5, "positive": 0},
        spans=[],
        reasons=reasons,
        model="test",
    )
    edited_at = None if edited is None else NOON + timedelta(days=9, minutes=edited)
    return Message(id, user, text, None, NOON + timedelta(days=day), edited_at, channel), verdict


def deleted(id="m1"):
    return Deletion((id,)), None


def write(engine, contents, start=None, partition=0, platform="default", sent_at=NOON, payload=b""):
    """Store contents and verdicts as one batch, by default after the last one."""
    key = Partition("chat", partition)
    ((position, _),) = offsets.resume(engine, lambda: {key: Extent(None, 0, 10**9)}).values()
    start = position.next_offset if start is None else start
    records = [Record(at, sent_at, payload, *each) for at, each in enumerate(contents, start)]
    stretch = Stretch(key, 0, start, start + len(records), records, NOON)
    return batch.write(
        engine, [stretch], batch.Context({"chat": platform}, "policy", announce=True)
    )


def report(engine, name="ann", until=None):
    with database.transaction(engine) as connection:
        return reports.user_report(connection, users.find(connection, name, ["default"]), until)


def claim(engine, caller=MIA, count=1, seconds=60, **filters):
    with database.transaction(engine) as connection:
        taken = leases.claim(connection, caller, queue.Filters(**filters), count, seconds)
        return [cases.read(connection, lease) for lease in taken]


def decide(engine, action, case=None, caller=MIA, note=None):
    """On the case, or else on the worst that is free."""
    (case,) = [case] if case else claim(engine, caller)
    with database.transaction(engine) as connection:
        return decisions.decide(connection, caller, case.lease, action, note, announce=True)


def undo(engine, decision, caller=MIA):
    with database.transaction(engine) as connection:
        return decisions.undo(connection, caller, decision.id, announce=True)
