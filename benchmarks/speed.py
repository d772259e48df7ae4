"""Kafka to committed PostgreSQL rows for each model, beside the peer's model alone.

python benchmarks/speed.py MESSAGES.jsonl.gz
python benchmarks/speed.py MESSAGES.jsonl.gz --device cuda --processes 12 --random-peer
"""

import argparse
from pathlib import Path

import peer
import streaming

from tamiz.ingest.files import read_rows

ON_CPU = {"transformer": 25_000, "cascade": 50_000, "cnn": 200_000}
ON_GPU = 200_000


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--models", nargs="+", default=list(ON_CPU))
    parser.add_argument("--messages", type=int, help="for each model and process")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--random-peer", action="store_true", help="download nothing")
    asked = parser.parse_args()
    messages = [row.fields for row in read_rows(asked.file)]
    threads = {"threads": 1} if asked.processes > 1 else {}
    print(
        "The embedded broker is filled first, with under 5 MiB in each partition; "
        f"each of {asked.processes} worker processes has its own topics and group."
    )
    plain, tuned = peer.prepare(
        [each["text"] for each in messages], asked.device, asked.random_peer
    )
    rows = [f"| {peer.NAME}, as Detoxify calls it | {plain:,.0f} | | |"]
    for model in asked.models:
        settings = {"model": model, "device": asked.device} | threads
        each = asked.messages or (ON_CPU.get(model, 25_000) if asked.device == "cpu" else ON_GPU)
        # A shared machine's speed drifts, so the peer runs just before and just after.
        before = tuned()
        found = streaming.throughput(messages, each * asked.processes, asked.processes, **settings)
        rate, theirs = found.pop("rate"), (before + tuned()) / 2
        rows.append(f"| {model} | {rate:,.0f} | {theirs:,.0f} | {rate / theirs:.1f}× |")
        print(f"{model}: {rate:,.0f} messages/s, {found.pop('flagged'):.1%} flagged")
        median, p99 = streaming.latency(messages, rate / asked.processes / 5, **settings)
        found["ms from produce to commit at a fifth of that"] = f"{median:.0f}, p99 {p99:.0f}"
        for name, figure in found.items():
            print(f"  {name}: {figure}", flush=True)
    print("\n| | Messages/s | The tuned peer's | Ratio |\n|---|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    main()
