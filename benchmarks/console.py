"""Times the console and the API over HTTP, on a large database.

    python benchmarks/console.py [ITEMS]

There are as many users as flagged items, over 60 days, with raids of up to 3% of the items, one
user who wrote 2% of them, and a tenth already decided. Filters, users and days are drawn at random.
"""

import statistics
import sys
import time
from collections import defaultdict
from datetime import timedelta
from random import Random

import httpx
from running import serving

from tamiz.embedded.postgres import installation
from tamiz.store import database, reports, schema

ROUNDS = 200
FILL = """
SELECT setseed(0.5);
CREATE TEMPORARY TABLE made AS
SELECT n, 'u' || CASE WHEN n %% 50 = 1 THEN 0 ELSE floor({n} * random() ^ 2)::int END AS user_id,
    current_date - floor(60 * random())::int AS day,
    CASE WHEN n %% 50 = 0 THEN 0 WHEN n %% 20 = 3 THEN -floor(500 * random() ^ 3)::int ELSE n
    END AS text,
    n %% 10 = 7 AS decided
FROM generate_series(1, {n}) AS n;
CREATE TEMPORARY TABLE judged AS
SELECT *, 100 - abs(hashint4(text) %% 600) / 10.0 AS score,
    (ARRAY['en', 'en', 'en', 'es', 'ko', 'zh', 'it'])[1 + abs(hashint4(text + 1) %% 7)] AS lang,
    CASE abs(hashint4(text + 2) %% 20) WHEN 0 THEN ARRAY['threat'] WHEN 1 THEN ARRAY['hate']
        WHEN 2 THEN ARRAY['profanity', 'insult'] ELSE ARRAY['insult'] END AS reasons
FROM made;
INSERT INTO items (platform, message_id, user_id, day, status, text_hash, version_at, sent_at,
    kafka_offset, score, worst, level, reasons, lang, channel, seq, flagged_at, closed_at, upheld)
SELECT 'default', 'm' || n, user_id, day, 'live', text, day, day, n, score, score,
    CASE WHEN score >= 72 OR 'threat' = ANY(reasons) THEN 'severe' ELSE 'moderate' END,
    reasons, lang,
    CASE n WHEN 50 THEN 'raided' ELSE 'c' || floor(200 * random() ^ 2) END, 1, day,
    CASE WHEN decided THEN now() END, CASE WHEN decided THEN 100 * random() < score END
FROM judged;
INSERT INTO item_versions
SELECT platform, message_id, text_hash, repeat('made-up text ', 8) || text_hash,
    jsonb_build_object('lang', lang, 'score', score, 'level', level, 'flagged', true,
        'abusive', 0.9, 'categories', jsonb_build_object('insult', 0.9), 'target', null,
        'sentiment', null, 'spans', '[[0, 7]]'::jsonb, 'reasons', reasons, 'model', 'made-up'),
    'made-up', 'made-up', 'messages', 0, kafka_offset
FROM items;
INSERT INTO decisions (id, at, moderator, action, messages, waited_s) OVERRIDING SYSTEM VALUE
SELECT kafka_offset, now() - ({n} - kafka_offset) * interval '60 days' / {n},
    'moderator' || kafka_offset %% 23, CASE WHEN upheld THEN 'remove' ELSE 'allow' END, 1,
    600 * random()
FROM items WHERE upheld IS NOT NULL;
SELECT setval('decisions_id_seq', {n} + 1);
INSERT INTO decided SELECT kafka_offset, platform, message_id, user_id, text_hash
FROM items WHERE upheld IS NOT NULL;
INSERT INTO review_days
SELECT user_id, platform, day, count(*) FILTER (WHERE upheld), count(*) FILTER (WHERE NOT upheld)
FROM items WHERE upheld IS NOT NULL GROUP BY 1, 2, 3;
INSERT INTO user_days
SELECT user_id, 'default', day, sum(messages), sum(flagged), 0, 0, sum(flagged), 0, 0,
    sum(flagged), sum(messages - flagged), 0, 900 * sum(flagged), 900 * max(flagged)
FROM (
    SELECT user_id, day, 1 + floor(4 * random())::int AS messages, 1 AS flagged FROM made
    UNION ALL SELECT 'u' || n %% {n}, current_date - floor(60 * random())::int, 5, 0
    FROM generate_series(1, 2 * {n}) AS n
) AS days GROUP BY day, user_id ORDER BY day;
INSERT INTO traffic_days SELECT day, 0, sum(messages), sum(moderate), 0 FROM user_days GROUP BY day;
"""


def filters(rng, users):
    choices = {
        "lang": rng.choice(["en", "es", "it", "ko", "zh"]),
        "category": rng.choice(["threat", "hate", "insult", "profanity", "blocked_term"]),
        "level": rng.choice(["severe", "moderate"]),
        "channel": f"c{rng.randrange(200)}",
        "user": f"u{rng.choice([0, rng.randrange(users)])}",
    }
    return {name: choices[name] for name in rng.sample(sorted(choices), rng.randint(0, 2))}


def measure(client, users):
    rng, times = Random(0), defaultdict(list)

    def timed(name, method, path, **options):
        start = time.perf_counter()
        answer = client.request(method, path, **options).raise_for_status()
        times[name].append(1000 * (time.perf_counter() - start))
        return answer

    def both(name, api, page, **query):
        timed(name, "GET", f"/api/v1/{api}", params=query)
        timed(f"{name} (page)", "GET", page, params=query)

    (raid,) = client.post("/api/v1/queue/claim", json={"channel": "raided"}).json()
    ruling = {"lease": raid["lease"], "action": "remove"}
    made = timed(f"decide a raid of {raid['messages']:,}", "POST", "/api/v1/decisions", json=ruling)
    client.post(f"/api/v1/decisions/{made.json()['id']}/undo").raise_for_status()
    for _ in range(ROUNDS):
        for case in timed("claim", "POST", "/api/v1/queue/claim", json=filters(rng, users)).json():
            ruling = {"lease": case["lease"], "action": rng.choice(["allow", "remove"])}
            made = timed("decide", "POST", "/api/v1/decisions", json=ruling).json()
            if rng.random() < 0.3:
                timed("undo", "POST", f"/api/v1/decisions/{made['id']}/undo")
        (case,) = client.post("/api/v1/queue/claim").json()
        step = {"do": "remove", "lease": case["lease"]}
        timed("decide and show the next (page)", "POST", "/queue", data=step)
        until, days = reports.today() - timedelta(rng.randrange(30)), rng.choice(reports.WINDOWS)
        both("queue", "queue", "/queue", **filters(rng, users))
        user = f"u{0 if rng.random() < 0.1 else rng.randrange(users)}"
        both("user report", "reports/user", "/users/report", user=user, until=until)
        both("overview", "reports/overview", "/overview", days=days, until=until)
        both("ranking", "reports/ranking", "/users", days=days, order=rng.choice(["rate", "rise"]))
        both("audit log", "decisions", "/log", before=rng.randrange(users))
    for days in reports.WINDOWS:
        query = {"days": days, "until": reports.today() - timedelta(1)}
        timed("ranking of a past day, first read", "GET", "/api/v1/reports/ranking", params=query)
    return times


def main(count=1_000_000):
    with installation() as installed, installed.serve() as url:
        engine = database.connect(url, idle_limit_s=3600)
        schema.migrate(engine)
        with database.transaction(engine) as connection:
            connection.exec_driver_sql(FILL.format(n=count))
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")
            connection.exec_driver_sql("CHECKPOINT")
        with serving(url, "cnn") as (address, key):
            headers = {"Authorization": f"Bearer {key}"}
            with httpx.Client(base_url=address, headers=headers, timeout=300) as client:
                for days in reports.WINDOWS:  # the server makes these as it starts
                    client.get("/api/v1/reports/ranking", params={"days": days})
                times = measure(client, count)
    print("| Milliseconds | Median | p95 | Most |\n|---|---|---|---|")
    for name, each in times.items():
        p95 = sorted(each)[len(each) * 95 // 100]
        print(f"| {name} | {statistics.median(each):.0f} | {p95:.0f} | {max(each):.0f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
