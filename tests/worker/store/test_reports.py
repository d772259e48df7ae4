from datetime import date

import pytest

from harness import query
from judged import decide, report, said, write
from tamiz.store import database, overview, rankings

MARCH_31 = date(2026, 3, 31)


def messages(user, flagged, total, day=30):
    return [
        said("rude" if n < flagged else "hello", f"{user}-{day}-{n}", user, day)
        for n in range(total)
    ]


def ranked(engine, order, days=7):
    with database.transaction(engine) as connection:
        return rankings.ranking(connection, MARCH_31, days, order).users


def test_windows_are_whole_days_up_to_the_chosen_one_with_verdicts_apart(engine):
    days = (0, 1, 23, 24, 29, 30, 31)
    write(
        engine, [said("vile" if day == 24 else f"rude {day}", f"m{day}", day=day) for day in days]
    )
    decide(engine, "allow")
    found = report(engine, until=MARCH_31)
    assert [(each.days, each.flagged, each.overturned) for each in found.windows] == [
        (1, 1, 0),
        (7, 3, 1),
        (30, 5, 1),
    ]
    assert (found.totals.messages, len(found.days), len(found.worst)) == (6, 6, 6)
    assert (found.worst[0].text, found.worst[0].review) == ("vile", "overturned")
    assert [each.action for each in report(engine).decisions] == ["allow"]
    assert report(engine, until=date(2020, 1, 1)).windows[0].flag_rate is None


def test_small_samples_do_not_lead_and_only_a_clear_rise_counts_as_worse(engine):
    for user, before, now in (
        ("once", (0, 0), (1, 1)),
        ("twice", (0, 1), (2, 2)),
        ("steady", (40, 100), (40, 100)),
        ("turning", (1, 50), (12, 50)),
        ("wobbling", (1, 20), (2, 20)),
        ("kind", (5, 10), (0, 10)),
    ):
        write(engine, messages(user, *before, day=20) + messages(user, *now))
    users = ranked(engine, "rate")
    assert [each.user_id for each in users] == ["steady", "twice", "once", "turning", "wobbling"]
    assert users[0].rate_at_least == pytest.approx(0.2839, abs=1e-4)
    assert [each.user_id for each in ranked(engine, "rise")] == ["turning"]


def test_a_ranking_is_kept_only_for_a_multiple_of_the_time_that_it_took(engine):
    write(engine, messages("ann", 1, 1))
    assert len(ranked(engine, "rate")) == 1
    write(engine, messages("bo", 1, 1))
    query(engine, "UPDATE rankings SET took = interval '10 seconds'")
    assert len(ranked(engine, "rate")) == 1
    query(engine, "UPDATE rankings SET made_at = made_at - interval '1 hour'")
    assert len(ranked(engine, "rate")) == 2


def test_the_overview_shows_what_a_higher_threshold_would_have_done(engine):
    texts = ("menace", "vile", "rude", "rude 2", "hello")
    write(
        engine, [said(text, text, day=30, lang="es" if "rude" in text else "en") for text in texts]
    )
    for action in ("remove", "remove", "allow"):
        decide(engine, action)
    with database.transaction(engine) as connection:
        found = overview.overview(connection, MARCH_31, 7, 40)
    assert [each.messages for each in found.traffic] == [0, 0, 0, 0, 0, 0, 5]
    assert (found.backlog.total, found.backlog.moderate) == (1, 1)
    assert {lang: each.overturn_rate for lang, each in found.by_lang.items()} == {"en": 0, "es": 1}
    assert {low: each.flagged for low, each in found.by_score.items()} == {
        "95-99": 1,
        "60-70": 2,
        "0-40": 1,
    }
    at = {score: (each.flagged, each.precision) for score, each in found.by_threshold.items()}
    assert (found.outcomes.precision, at) == (2 / 3, {65: (2, 1), 96: (1, 1)})
