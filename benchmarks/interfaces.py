"""Times what users call, beside the stream: python benchmarks/interfaces.py MESSAGES [PART...]

The parts are commands, library, http and streams. Large inputs use `cnn`, which leaves the most
time to everything around the model.
"""

import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import aiohttp
import streaming
from running import TAMIZ, environment, serving

from tamiz import Moderator
from tamiz.ingest.files import read_rows

LANGUAGES = ("en", "es", "it", "ko", "zh")
TEN_TIMES_AS_MUCH = """
INSERT INTO ledger (platform, message_id, user_id, day, level, deleted, counted)
SELECT 'default', md5(n::text), 'u' || n %% 300000, current_date, 0, false, true
FROM generate_series(1, 1000000) AS n;
INSERT INTO user_days SELECT 'u' || n %% 300000, 'default', current_date - n / 300000,
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 FROM generate_series(1, 600000) AS n;
ANALYZE
"""


def seconds(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def commands(messages):
    def run(*arguments, **settings):
        options = {"env": environment(**settings), "stdout": subprocess.DEVNULL, "check": True}
        return seconds(subprocess.run, [*TAMIZ, *arguments], **options)

    median = statistics.median(run("score", "--text", "see you at lunch") for _ in range(5))
    yield "`score --text`, start to finish", f"{median:.2f} s"
    with tempfile.TemporaryDirectory() as folder, streaming.broker() as broker:
        for count, model in ((10, "transformer"), (1_000_000, "cnn")):
            file = Path(folder, "messages.jsonl")
            with file.open("w") as lines:
                lines.writelines(f"{each}\n" for each in islice(streaming.looped(messages), count))
            yield f"`score`, {count:,} rows, `{model}`", f"{run('score', file, model=model):.1f} s"
            yield f"`send`, {count:,} rows", f"{run('send', file, broker=broker):.1f} s"


def library(messages):
    moderator, texts = Moderator(), [each["text"] for each in messages]
    median = statistics.median(seconds(moderator.check, [text]) for text in texts[:500])
    yield "`Moderator.check`, one text, median", f"{1000 * median:.1f} ms"
    for lang in LANGUAGES:
        some = list({each["text"]: 0 for each in messages if each["lang"] == lang})[:3000]
        yield f"The same, `{lang}` in bulk", f"{len(some) / seconds(moderator.check, some):,.0f}/s"
    whole = " ".join(texts).encode()
    long = [whole[at : at + 10_000].decode(errors="ignore") for at in range(0, 400_000, 10_000)]
    yield "The same, texts of 10 KB", f"{len(long) / seconds(moderator.check, long):,.1f}/s"


async def _clients(url, key, texts, count):
    waits, left = [], iter(texts)

    async def client(session):
        for text in left:
            start = time.perf_counter()
            async with session.post("/api/v1/score", json={"text": text}) as answer:
                await answer.read()
            waits.append(1000 * (time.perf_counter() - start))

    headers, start = {"Authorization": f"Bearer {key}"}, time.perf_counter()
    async with aiohttp.ClientSession(url, headers=headers, raise_for_status=True) as session:
        await asyncio.gather(*(client(session) for _ in range(count)))
    rate, p99 = len(texts) / (time.perf_counter() - start), statistics.quantiles(waits, n=100)[-1]
    return f"{rate:,.0f}/s; median {statistics.median(waits):.1f} ms, p99 {p99:.0f} ms"


def http(messages):
    texts = [each["text"] for each in messages]
    with streaming.rig(0) as parts, serving(parts.url, "transformer") as (url, key):
        for count, some in ((1, texts[:1000]), (64, texts[1000:7000])):
            yield (
                f"HTTP, one text a request, {count} at once",
                asyncio.run(_clients(url, key, some, count)),
            )


def streams(messages):
    rude = [each for each in messages if each.get("known_abusive")]
    raid = {"text": "you are all pathetic idiots"}
    users = [each | {"text": other["text"]} for each, other in zip(messages, cycle(rude))]
    for name, some, before in (
        ("as it is", messages, None),
        (
            "abusive texts only",
            [e | {"text": f"{e['text']} {n}"} for n, e in enumerate(users)],
            None,
        ),
        ("a raid of one abusive text", [each | raid for each in messages], None),
        ("one user sends everything", [each | {"user_id": "one"} for each in messages], None),
        ("tables ten times the size", messages, TEN_TIMES_AS_MUCH),
    ):
        found = streaming.throughput(some, 100_000, before=before, model="cnn")
        figures = f"{found['rate']:,.0f}/s, {found['flagged']:.0%} flagged"
        yield f"Kafka to PostgreSQL, `cnn`, {name}", figures


if __name__ == "__main__":
    file, *wanted = sys.argv[1:]
    rows = [row.fields for row in read_rows(Path(file))]
    for part in (commands, library, http, streams):
        if part.__name__ in (wanted or [part.__name__]):
            for what, figure in part(rows):
                print(f"| {what} | {figure} |", flush=True)
