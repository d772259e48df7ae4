import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random

import pytest

from harness import query, value
from judged import BOSS, MIA, NED, claim, decide, deleted, report, said, undo, write
from tamiz.errors import Conflict, Forbidden, TamizError
from tamiz.roles import Caller
from tamiz.store import audit, database, leases, outbox, queue
from tamiz.store.users import User


def listed(engine, **filters):
    with database.transaction(engine) as connection:
        return [each.text for each in queue.waiting(connection, queue.Filters(**filters), 50)]


def events(engine):
    sent = []
    outbox.relay(engine, sent.extend)
    return [json.loads(payload) for _, payload in sent]


def test_threats_come_first_then_the_worst_and_each_filter_narrows(engine):
    write(
        engine,
        [
            said("rude", "m1", lang="es"),
            said("vile", "m2", "bo", channel="dev"),
            said("menace", "m3"),
            said("hello", "m4"),
        ],
    )
    assert listed(engine) == ["menace", "vile", "rude"]
    assert listed(engine, lang="es") == listed(engine, level="moderate") == ["rude"]
    assert listed(engine, level="severe") == ["menace", "vile"]
    assert listed(engine, category="threat") == ["menace"]
    assert listed(engine, category="hate") == listed(engine, channel="dev") == ["vile"]
    assert listed(engine, user=User("default", "ann")) == ["menace", "rude"]
    assert listed(engine, category="threat", level="moderate") == []


def test_moderators_who_claim_at_once_never_get_the_same_item_and_leave_none(engine):
    write(engine, [said(f"rude {number}", f"m{number}") for number in range(120)])

    def work(name):
        caller, done = Caller(name, "moderator"), []
        while found := claim(engine, caller, count=3):
            done += [decide(engine, "remove", case, caller).message_id for case in found]
        return done

    with ThreadPoolExecutor(6) as pool:
        done = [name for each in pool.map(work, "abcdef") for name in each]
    assert sorted(done) == sorted(f"m{number}" for number in range(120))


def test_a_decision_needs_its_own_unexpired_and_unused_lease(engine):
    write(engine, [said("rude")])
    (expired,) = claim(engine, seconds=0)
    with pytest.raises(Conflict, match="has expired"):
        decide(engine, "remove", expired)
    (taken_over,) = claim(engine, NED)
    assert claim(engine) == []
    with pytest.raises(Conflict, match="taken over"):
        decide(engine, "remove", expired)
    with pytest.raises(Conflict, match="not yours"):
        decide(engine, "remove", taken_over)
    decide(engine, "allow", taken_over, NED)
    with pytest.raises(Conflict, match="already used"):
        decide(engine, "remove", taken_over, NED)
    assert query(engine, "SELECT moderator, action FROM decisions") == [("ned", "allow")]


@pytest.mark.parametrize(
    ("change", "why", "left"),
    [
        (said("vile", edited=1), "edited", ["vile"]),
        (said("hello", edited=1), "edited", ["rude"]),
        (deleted(), "deleted", []),
    ],
)
def test_a_decision_on_text_that_changed_since_is_refused(engine, change, why, left):
    write(engine, [said("rude")])
    (case,) = claim(engine)
    write(engine, [change])
    with pytest.raises(Conflict, match=why):
        decide(engine, "remove", case)
    assert [each.text for each in claim(engine, NED)] == left
    assert value(engine, "SELECT count(*) FROM decisions") == 0


def test_a_raid_is_one_entry_decided_once_but_for_copies_edited_meanwhile(engine):
    write(engine, [said("vile", f"m{n}", f"u{n % 4}") for n in range(6)] + [said("rude", "other")])
    write(engine, [said("vile", "m0")], partition=1, platform="elsewhere")
    assert listed(engine) == ["vile", "vile", "rude"]
    (case,) = claim(engine, user=User("default", "u1"))
    assert (case.messages, case.accounts, case.user_id) == (6, 4, "u1")
    write(engine, [said("hello", case.id, "u1", edited=1), said("vile", "late", "u9")])
    events(engine)
    assert decide(engine, "remove", case).messages == 6
    told = {each["id"] for each in events(engine)}
    assert told == {"late", *(f"m{n}" for n in range(6))} - {case.id}


def test_events_follow_each_other_and_an_undo_restores_all(engine):
    write(engine, [said("rude")])
    before = report(engine).totals
    escalation = decide(engine, "escalate", note="unsure")
    assert (listed(engine), listed(engine, escalated=True)) == ([], ["rude"])
    with pytest.raises(Forbidden):
        claim(engine, escalated=True)
    (case,) = claim(engine, BOSS, escalated=True)
    assert case.earlier.note == "unsure"
    removal = decide(engine, "remove", case, BOSS)
    assert report(engine).totals.confirmed == 1
    with pytest.raises(Forbidden):
        undo(engine, removal)
    with pytest.raises(Conflict, match="too late"):
        undo(engine, escalation)
    undo(engine, removal, BOSS)
    with pytest.raises(Conflict, match="already undone"):
        undo(engine, removal, BOSS)
    undo(engine, escalation)
    assert (listed(engine), report(engine).totals) == (["rude"], before)
    write(engine, [deleted()])
    assert [(each["seq"], each["type"], each.get("action")) for each in events(engine)] == [
        (1, "flagged", None),
        (2, "decided", "escalate"),
        (3, "decided", "remove"),
        (4, "undone", "remove"),
        (5, "undone", "escalate"),
        (6, "deleted", None),
    ]


def test_a_decided_item_waits_again_for_a_new_flagged_text_and_not_for_a_copy(engine):
    write(engine, [said("rude")])
    allowed = decide(engine, "allow")
    write(engine, [said("rude"), said("hello", edited=1)])
    assert listed(engine) == []
    write(engine, [said("vile", edited=2)])
    assert listed(engine) == ["vile"]
    with pytest.raises(Conflict, match="too late"):
        undo(engine, allowed)


def test_undoing_does_not_bring_back_a_deleted_message(engine):
    write(engine, [said("rude")])
    removal = decide(engine, "remove")
    write(engine, [deleted()])
    undo(engine, removal)
    assert (listed(engine), report(engine).totals.confirmed) == ([], 0)


def test_a_skipped_item_goes_to_others(engine):
    write(engine, [said("rude")])
    (case,) = claim(engine)
    with database.transaction(engine) as connection:
        leases.skip(connection, MIA, case.lease)
    assert (len(claim(engine)), len(claim(engine, NED))) == (0, 1)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE decisions SET action = 'allow'",
        "UPDATE decisions SET note = 'other'",
        "UPDATE decided SET user_id = 'bo'",
        "DELETE FROM decided",
        "TRUNCATE decisions CASCADE",
    ],
)
def test_the_audit_log_cannot_be_rewritten(engine, statement):
    write(engine, [said("rude")])
    decide(engine, "remove", note="clear")
    with pytest.raises(TamizError, match="append-only"):
        query(engine, statement)


def test_the_labels_are_the_decisions_that_stand(engine):
    write(engine, [said(text, text) for text in ("menace", "vile", "rude", "rude 2")])
    undo(engine, decide(engine, "allow"))
    for action in ("remove", "allow", "escalate"):
        decide(engine, action)
    with database.transaction(engine) as connection:
        labels = {row["text"]: row["abusive"] for row in audit.labelled(connection, None)}
    assert labels == {"menace": 1, "vile": 0}


def test_the_running_totals_match_the_items_whatever_workers_and_moderators_do_at_once(engine):
    def worker(partition):
        rng = Random(partition)
        for minute in range(25):
            contents = [
                deleted(name)
                if rng.random() < 0.05
                else said(
                    f"{rng.choice(['rude', 'vile', 'menace', 'hello'])} {rng.randrange(3)}",
                    name,
                    f"u{name[-1]}",
                    rng.randrange(3),
                    minute,
                )
                for name in (f"m{rng.randrange(60)}" for _ in range(12))
            ]
            write(engine, contents, partition=partition)

    def moderator(seed):
        rng, caller = Random(seed), Caller(f"m{seed}", "admin")
        for _ in range(40):
            for case in claim(engine, caller, seconds=0.2):
                with suppress(Conflict):
                    made = decide(engine, rng.choice(["allow", "remove", "escalate"]), case, caller)
                    if rng.random() < 0.3:
                        undo(engine, made, caller)

    with ThreadPoolExecutor(4) as pool:
        for each in [pool.submit(job, number) for job in (worker, moderator) for number in (0, 1)]:
            each.result()
    verdicts = "count(*) FILTER (WHERE upheld), count(*) FILTER (WHERE NOT upheld)"
    for total, recount in {
        "SELECT sum(waiting) FROM backlog": "SELECT count(*) FROM items WHERE closed_at IS NULL",
        """SELECT day, sum(messages), sum(severe) FROM traffic_days
        GROUP BY 1 HAVING sum(messages) <> 0 ORDER BY 1""": (
            "SELECT day, sum(messages), sum(severe) FROM user_days GROUP BY 1 ORDER BY 1"
        ),
        "SELECT sum(flagged), sum(confirmed), sum(overturned) FROM flag_days": (
            f"SELECT count(*), {verdicts} FROM items"
        ),
        """SELECT user_id, day, confirmed, overturned FROM review_days
        WHERE confirmed + overturned > 0 ORDER BY 1, 2""": f"""SELECT user_id, day, {verdicts}
        FROM items WHERE upheld IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2""",
    }.items():
        assert query(engine, total) == query(engine, recount)
    assert value(engine, "SELECT count(*) FROM decisions") > 5
    by_message = (
        "SELECT array_agg((payload->>'seq')::int ORDER BY id) FROM outbox GROUP BY message_id"
    )
    assert all(seqs == list(range(1, len(seqs) + 1)) for (seqs,) in query(engine, by_message))
