"""What several test modules need: the command, sample texts, and the tables' contents."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from random import Random

import sqlalchemy

from tamiz.embedded.sample import sample_rows
from tamiz.store import database

COMMAND = [sys.executable, "-m", "tamiz"]
DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def environment(settings):
    # One thread each, since several workers share few cores.
    return (
        os.environ
        | {"OMP_NUM_THREADS": "1", "TAMIZ_THREADS": "1"}
        | {f"TAMIZ_{key.upper()}": str(value) for key, value in settings.items()}
    )


def tamiz(*arguments, stdin=b"", **settings):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        env=environment(settings),
        timeout=240,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    return done


@contextmanager
def running(*arguments, log=subprocess.DEVNULL, **settings):
    process = subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        env=environment(settings),
        start_new_session=True,
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@cache
def sample_texts():
    return [row.fields["text"] for row in sample_rows()]


def made_up_messages(count, seed=0):
    rng, texts = Random(seed), sample_texts()
    return [
        {
            "id": f"m{number}",
            "user_id": f"u{rng.randrange(40)}",
            "text": f"{rng.choice(texts)} {rng.randrange(1000)}",
            "created_at": f"2026-03-{rng.randint(1, 5):02}T10:00:00Z",
        }
        for number in range(count)
    ]


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def query(engine, statement):
    with database.transaction(engine) as connection:
        result = connection.execute(sqlalchemy.text(statement))
        return [tuple(row) for row in result] if result.returns_rows else None


def value(engine, statement):
    return query(engine, statement)[0][0]


def stored_records(engine):
    return value(engine, "SELECT coalesce(sum(accepted + rejected + skipped), 0) FROM offsets")


def assert_aggregates_match_ledger(engine):
    assert query(
        engine,
        """SELECT user_id, platform, day, messages, moderate, severe, threat, negative,
                  score_sum_tenths, score_max_tenths FROM user_days ORDER BY 1, 2, 3""",
    ) == query(
        engine,
        """SELECT user_id, platform, day, count(*), count(*) FILTER (WHERE level = 1),
                  count(*) FILTER (WHERE level = 2), count(*) FILTER (WHERE categories & 4 > 0),
                  count(*) FILTER (WHERE sentiment = 0), sum(score_tenths), max(score_tenths)
           FROM ledger WHERE counted GROUP BY 1, 2, 3 ORDER BY 1, 2, 3""",
    )
    flagged = "SELECT platform, message_id, day FROM {} ORDER BY 1, 2"
    assert query(engine, flagged.format("items")) == query(
        engine, flagged.format("ledger WHERE level > 0")
    )


def assert_runs_agree(engine, clean):
    """Ids and counts exactly, scores within a point, flags except on a threshold."""
    for statement in (
        "SELECT platform, message_id, user_id, day, text_hash, deleted FROM ledger ORDER BY 1, 2",
        "SELECT user_id, platform, day, messages FROM user_days ORDER BY 1, 2, 3",
        "SELECT DISTINCT reason, payload::text FROM rejects ORDER BY 1, 2",
    ):
        assert query(engine, statement) == query(clean, statement)
    assert_aggregates_match_ledger(engine)
    judged = (
        "SELECT score_tenths, level > 0 FROM ledger WHERE level >= 0 ORDER BY platform, message_id"
    )
    pairs = list(zip(query(engine, judged), query(clean, judged), strict=True))
    assert max(abs(ours[0] - theirs[0]) for ours, theirs in pairs) <= 10
    flipped = sum(ours[1] != theirs[1] for ours, theirs in pairs)
    assert flipped <= 1 + len(pairs) / 500
    items = """SELECT message_id, user_id, status, items.text_hash, text
               FROM items JOIN item_versions USING (platform, message_id)"""
    differing = set(query(engine, items)) ^ set(query(clean, items))
    assert len({row[0] for row in differing}) <= 1 + len(pairs) / 500
