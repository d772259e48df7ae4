"""The whole platform, for a lead. Read from running totals, so its size does not matter."""

from datetime import date
from itertools import pairwise

import msgspec
from sqlalchemy import Connection

from tamiz.store import audit, queue
from tamiz.store.database import fetch, mappings
from tamiz.store.reports import first_day

_STEPS = (*range(0, 95, 5), *range(95, 100))
"""The bands of `flag_days`: most flags score near 100."""
_BANDS = (0, *range(40, 100, 10), 95, 99, 100)
TIMED_DECISIONS = 5000
_TRAFFIC = """
SELECT day, coalesce(sum(messages), 0)::bigint AS messages,
    coalesce(sum(moderate), 0)::bigint AS moderate, coalesce(sum(severe), 0)::bigint AS severe
FROM (SELECT :since + step AS day FROM generate_series(0, :until - :since) AS step) AS days
LEFT JOIN traffic_days USING (day) GROUP BY day ORDER BY day
"""
_FLAGS = """
SELECT lang, band, whatever_score, sum(flagged)::bigint AS flagged,
    sum(confirmed)::bigint AS confirmed, sum(overturned)::bigint AS overturned
FROM flag_days WHERE day BETWEEN :since AND :until GROUP BY 1, 2, 3 HAVING sum(flagged) > 0
"""
_WAITS = f"""
SELECT count(*) AS decisions, percentile_disc(0.5) WITHIN GROUP (ORDER BY waited_s) AS median_s,
    percentile_disc(0.9) WITHIN GROUP (ORDER BY waited_s) AS p90_s
FROM (
    SELECT waited_s FROM decisions WHERE action IN ('allow', 'remove') AND {audit.STANDS}
    AND at >= :since AND at < :until + 1 ORDER BY at DESC LIMIT {TIMED_DECISIONS}
) AS latest
"""


class Traffic(msgspec.Struct, frozen=True):
    day: date
    messages: int
    moderate: int
    severe: int


class Waits(msgspec.Struct, frozen=True):
    """From flag to decision, over the window's latest decisions."""

    decisions: int
    median_s: float | None
    p90_s: float | None


class Outcomes(msgspec.Struct, frozen=True):
    """`precision` and `overturn_rate` are shares of what was reviewed."""

    flagged: int
    confirmed: int
    overturned: int
    precision: float | None
    overturn_rate: float | None


class Overview(msgspec.Struct, frozen=True):
    """`by_threshold` is keyed by the values of `policy.flag_score` that would drop some flag."""

    since: date
    until: date
    traffic: list[Traffic]
    backlog: queue.Backlog
    waits: Waits
    outcomes: Outcomes
    by_lang: dict[str, Outcomes]
    by_score: dict[str, Outcomes]
    by_threshold: dict[int, Outcomes]


def _outcomes(rows: list[dict[str, int]]) -> Outcomes:
    flagged, confirmed, overturned = (
        sum(row[name] for row in rows) for name in ("flagged", "confirmed", "overturned")
    )
    if not (reviewed := confirmed + overturned):
        return Outcomes(flagged, 0, 0, None, None)
    return Outcomes(flagged, confirmed, overturned, confirmed / reviewed, overturned / reviewed)


def _by_threshold(flags: list[dict[str, int]], flag_score: float) -> dict[int, Outcomes]:
    """Only the thresholds that drop some flag. Threats and blocked terms pass any."""
    by_score = {row["band"] for row in flags if not row["whatever_score"]}
    return {
        score: _outcomes([row for row in flags if row["whatever_score"] or row["band"] >= score])
        for below, score in pairwise(_STEPS)
        if score > flag_score and below in by_score
    }


def overview(connection: Connection, until: date, days: int, flag_score: float) -> Overview:
    scope = {"since": first_day(until, days), "until": until}
    flags = mappings(connection, _FLAGS, **scope)
    by_lang = {
        lang: _outcomes([row for row in flags if row["lang"] == lang])
        for lang in sorted({row["lang"] for row in flags})
    }
    return Overview(
        **scope,
        traffic=fetch(connection, Traffic, _TRAFFIC, **scope),
        backlog=queue.backlog(connection),
        waits=fetch(connection, Waits, _WAITS, **scope)[0],
        outcomes=_outcomes(flags),
        by_lang=dict(sorted(by_lang.items(), key=lambda pair: -pair[1].flagged)),
        by_score={
            f"{low}-{high}": _outcomes(rows)
            for low, high in reversed(list(pairwise(_BANDS)))
            if (rows := [row for row in flags if low <= row["band"] < high])
        },
        by_threshold=_by_threshold(flags, flag_score),
    )
